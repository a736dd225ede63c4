//! A ROM whose rows serve unequal numbers of keys.

use super::word::{Word, ones};

#[derive(Clone, Debug, Default)]
pub struct Table {
    /// From the top of the ROM's word down.
    pub fields: Vec<Field>,
    /// In the order of their keys, from 0 on. A key beyond the last row's gets any row.
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: &'static str,
    pub bits: u32,
    /// What its bits stand for, if that is more than an unsigned number.
    pub meaning: Option<String>,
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
        self.first + ones(self.width) as u32
    }
}

impl Table {
    pub fn word_bits(&self) -> u32 {
        self.fields.iter().map(|field| field.bits).sum()
    }

    pub fn bits(&self) -> u64 {
        self.rows.len() as u64 * u64::from(self.word_bits())
    }

    pub fn field_names(&self) -> Vec<&'static str> {
        self.fields.iter().map(|field| field.name).collect()
    }

    /// A row's fields, each after a separator.
    pub fn fields_in_words(&self, row: &Row, separator: &str) -> String {
        (0..self.fields.len())
            .map(|column| format!("{separator}{}", self.field(row, column)))
            .collect()
    }

    pub fn field(&self, row: &Row, column: usize) -> u64 {
        let below: u32 = self.fields[column + 1..].iter().map(|field| field.bits).sum();
        (row.word >> below) as u64 & ones(self.fields[column].bits)
    }

    /// The top bits of a key, which tell one row from another.
    pub fn tested(&self, key: &Word) -> Word {
        key.top(key.bits() - self.least_width())
    }

    pub fn least_width(&self) -> u32 {
        self.rows.iter().map(|row| row.width).min().unwrap_or(0)
    }
}

/// The rows form a binary tree. For those of a subtree, unless it is a leaf: the bit of the key
/// that its root tests, and the rows where that is 0 and 1.
pub fn branches(rows: &[Row]) -> Option<(u32, &[Row], &[Row])> {
    let bit = (rows[0].first ^ rows[rows.len() - 1].first).checked_ilog2()?;
    let (low, high) = rows.split_at(rows.partition_point(|row| row.first >> bit & 1 == 0));
    Some((bit, low, high))
}
