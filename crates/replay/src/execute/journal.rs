//! Global memory for blocks that run ahead of their turn. They read it as it stood, and their writes
//! wait in a journal until it is known that no earlier block wrote what they read.

use std::ops::Range;

use super::global::{Global, InPlace};
use crate::error::{Error, Result};

/// The most that one journal holds.
pub(super) const JOURNAL_BYTES: usize = 4 << 20;

/// The least range that holds some bytes.
#[derive(Clone, Default)]
struct Hull(Range<usize>);

impl Hull {
    fn add(&mut self, range: Range<usize>) {
        self.0 = if self.0.is_empty() {
            range
        } else {
            self.0.start.min(range.start)..self.0.end.max(range.end)
        };
    }

    fn meets(&self, range: &Range<usize>) -> bool {
        self.0.start.max(range.start) < self.0.end.min(range.end)
    }
}

#[derive(Default)]
pub(super) struct Journal {
    /// For each variable and buffer.
    read: Vec<Hull>,
    written: Vec<Hull>,
    /// Where each write goes. Their bytes follow one another in `bytes`.
    writes: Vec<(usize, Range<usize>)>,
    bytes: Vec<u8>,
}

impl Journal {
    /// Empties the journal, and gives the memory that writes to it.
    pub fn over<'a>(&'a mut self, memory: &'a InPlace<'a>) -> Journalled<'a> {
        self.read = vec![Hull::default(); memory.0.len()];
        self.written = self.read.clone();
        self.writes.clear();
        self.bytes.clear();
        Journalled { memory, journal: self }
    }

    pub fn size(&self) -> usize {
        self.bytes.len() + size_of_val(&self.writes[..])
    }

    /// Whether its blocks may have read something that those of another wrote.
    pub fn depends_on(&self, earlier: &Self) -> bool {
        self.read.iter().zip(&earlier.written).any(|(read, written)| written.meets(&read.0))
    }

    pub fn commit(&self, memory: &mut InPlace) -> Result<()> {
        let mut bytes = &self.bytes[..];
        self.writes.iter().try_for_each(|(index, range)| {
            let (own, rest) = bytes.split_at(range.len());
            bytes = rest;
            memory.write(*index, range.start, own)
        })
    }
}

/// Its errors never reach a user: the blocks then run again in their turn.
pub(super) struct Journalled<'a> {
    memory: &'a InPlace<'a>,
    journal: &'a mut Journal,
}

impl Global for Journalled<'_> {
    fn describe(&self, index: usize) -> Option<(&str, usize)> {
        self.memory.describe(index)
    }

    fn read(&mut self, index: usize, range: Range<usize>) -> Result<&[u8]> {
        if self.journal.written[index].meets(&range) {
            return Err(Error::limit("the blocks may read what is in their journal"));
        }
        self.journal.read[index].add(range);
        Ok(self.memory.0[index].1)
    }

    fn write(&mut self, index: usize, offset: usize, bytes: &[u8]) -> Result<()> {
        let (journal, range) = (&mut *self.journal, offset..offset + bytes.len());
        if journal.size() > JOURNAL_BYTES {
            return Err(Error::limit("the journal is full"));
        }
        journal.written[index].add(range.clone());
        journal.bytes.extend_from_slice(bytes);
        match journal.writes.last_mut() {
            Some((own, last)) if (*own, last.end) == (index, offset) => last.end = range.end,
            _ => journal.writes.push((index, range)),
        }
        Ok(())
    }
}
