//! A ROM whose rows serve unequal numbers of keys.

use super::word::{Word, ones};

#[derive(Clone, Debug, Default)]
pub struct Table {
    /// The name and width of each field, from the top of the ROM's word down.
    pub fields: Vec<(&'static str, u32)>,
    /// In the order of their keys, all of which they serve.
    pub rows: Vec<Row>,
}

/// It serves the 2^`width` keys from `first`, which is a multiple of that.
#[derive(Clone, Debug)]
pub struct Row {
    pub first: u32,
    pub width: u32,
    /// The fields side by side.
    pub word: u128,
}

impl Row {
    pub fn last(&self) -> u32 {
        self.first + ((1 << self.width) - 1)
    }
}

impl Table {
    pub fn word_bits(&self) -> u32 {
        self.fields.iter().map(|(_, bits)| bits).sum()
    }

    pub fn field(&self, row: &Row, column: usize) -> u64 {
        let below: u32 = self.fields[column + 1..].iter().map(|(_, bits)| bits).sum();
        (row.word >> below) as u64 & ones(self.fields[column].1)
    }

    /// The top bits of a key, which tell one row from another.
    pub fn tested(&self, key: &Word) -> Word {
        key.top(key.bits() - self.rows.iter().map(|row| row.width).min().unwrap_or(0))
    }

    pub fn row(&self, key: u32) -> &Row {
        &self.rows[self.rows.partition_point(|row| row.first <= key) - 1]
    }
}

/// The rows form a binary tree. For those of a subtree, unless it is a leaf: the bit of the key
/// that its root tests, and the rows where that is 0 and 1.
pub fn branches(rows: &[Row]) -> Option<(u32, &[Row], &[Row])> {
    let bit = (rows[0].first ^ rows[rows.len() - 1].first).checked_ilog2()?;
    let (low, high) = rows.split_at(rows.partition_point(|row| row.first >> bit & 1 == 0));
    Some((bit, low, high))
}
