//! Global memory for blocks that run ahead of their turn. They read it as it stood, and their writes
//! wait in a journal until it is known that no earlier block wrote what they read.

use std::ops::Range;

use super::global::{Global, InPlace};
use crate::error::{Error, Result};

/// The most that one journal holds.
pub(super) const JOURNAL_BYTES: usize = 4 << 20;
const PAGE: usize = 4096;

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
    /// Only the first `used` count. The others are left from earlier runs.
    bytes: Vec<u8>,
    used: usize,
}

impl Journal {
    /// Empties the journal, and gives the memory that writes to it.
    pub fn over<'a>(&'a mut self, memory: &'a InPlace<'a>) -> Journalled<'a> {
        self.read = vec![Hull::default(); memory.0.len()];
        self.written = self.read.clone();
        self.writes.clear();
        self.used = 0;
        Journalled { memory, journal: self }
    }

    pub fn size(&self) -> usize {
        self.used + size_of_val(&self.writes[..])
    }

    /// Whether its blocks may have read something that those of another wrote.
    pub fn depends_on(&self, earlier: &Self) -> bool {
        self.read.iter().zip(&earlier.written).any(|(read, written)| written.meets(&read.0))
    }

    /// Makes those of its writes, or the parts of them, that fall in one share of the memory.
    pub fn commit(&self, share: &mut Share) {
        let mut bytes = &self.bytes[..];
        for (index, range) in &self.writes {
            let (start, to) = &mut share.0[*index];
            let both = range.start.max(*start)..range.end.min(*start + to.len());
            if !both.is_empty() {
                to[both.start - *start..][..both.len()]
                    .copy_from_slice(&bytes[both.start - range.start..][..both.len()]);
            }
            bytes = &bytes[range.len()..];
        }
    }
}

/// For each variable and buffer, the part that one thread commits to, with its offset.
pub(super) struct Share<'a>(Vec<(usize, &'a mut [u8])>);

/// Divides what some journals have written into as many equal shares.
pub(super) fn shares<'a>(memory: &'a mut InPlace, journals: &[&Journal]) -> Vec<Share<'a>> {
    let mut shares: Vec<_> = journals.iter().map(|_| Share(Vec::new())).collect();
    for (index, (_, bytes)) in memory.0.iter_mut().enumerate() {
        let mut written = Hull::default();
        let ranges = journals.iter().map(|journal| journal.written[index].0.clone());
        ranges.filter(|range| !range.is_empty()).for_each(|range| written.add(range));
        let length = written.0.len().div_ceil(journals.len().max(1)).max(1);
        let mut parts = bytes[written.0.clone()].chunks_mut(length);
        for (number, share) in shares.iter_mut().enumerate() {
            share.0.push((written.0.start + number * length, parts.next().unwrap_or_default()));
        }
    }
    shares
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

    fn write(&mut self, index: usize, range: Range<usize>) -> Result<&mut [u8]> {
        let journal = &mut *self.journal;
        if journal.size() > JOURNAL_BYTES {
            return Err(Error::limit("the journal is full"));
        }
        journal.written[index].add(range.clone());
        let own = journal.used..journal.used + range.len();
        journal.used = own.end;
        if journal.bytes.len() < own.end {
            journal.bytes.resize(own.end.next_multiple_of(PAGE), 0);
        }
        match journal.writes.last_mut() {
            Some((own, last)) if (*own, last.end) == (index, range.start) => last.end = range.end,
            _ => journal.writes.push((index, range)),
        }
        Ok(&mut journal.bytes[own])
    }
}
