//! Global memory for blocks that run ahead of their turn. They read it as it stood, and their writes
//! wait in a journal until it is known that no earlier block wrote what they read.

use std::ops::Range;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use super::global::{Allocation, Global, Rows, allow_write};
use super::in_place::{InPlace, Reached};
use super::region::Extent;
use crate::error::{Error, Result};

/// The most that one journal holds.
const JOURNAL_BYTES: usize = 4 << 20;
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

/// A kernel's memory while several threads use it.
pub(crate) struct Common<'a> {
    regions: Vec<Guarded<'a>>,
    reached: &'a Reached,
}

/// An allocation. A commit to it waits only for the runs that are reading it, and most
/// kernels never read their outputs.
struct Guarded<'a> {
    name: &'a str,
    is_writable: bool,
    bytes: RwLock<&'a mut [u8]>,
}

impl<'a> Common<'a> {
    pub fn of(memory: &'a mut InPlace) -> Self {
        let regions =
            memory.allocations.iter_mut().map(|Allocation { name, bytes, is_writable, .. }| {
                Guarded { name, is_writable: *is_writable, bytes: RwLock::new(&mut **bytes) }
            });
        Self { regions: regions.collect(), reached: &memory.reached }
    }
}

/// What some blocks may have touched, in each region.
#[derive(Clone, Default)]
pub(crate) struct Footprint(Vec<Hull>);

impl Footprint {
    pub fn meets(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).any(|(own, other)| own.meets(&other.0))
    }
}

#[derive(Default)]
pub(crate) struct Journal {
    pub read: Footprint,
    pub written: Footprint,
    /// Their bytes follow one another in `bytes`, and their rows' places in `places`.
    writes: Vec<Write>,
    places: Vec<u32>,
    /// Only the first `used` count. The others are left from earlier runs.
    bytes: Vec<u8>,
    used: usize,
}

struct Write {
    region: usize,
    range: Range<usize>,
    /// The number of its rows, and of all their bytes; `None` if it fills the range.
    rows: Option<(usize, usize)>,
}

impl Journal {
    /// Empties the journal, and gives the memory that writes to it.
    pub fn over<'a, 'm>(&'a mut self, memory: &'a Common<'m>) -> Journalled<'a, 'm> {
        self.read = Footprint(vec![Hull::default(); memory.regions.len()]);
        self.written = self.read.clone();
        self.writes.clear();
        self.places.clear();
        self.used = 0;
        Journalled { memory, held: memory.regions.iter().map(|_| None).collect(), journal: self }
    }

    pub fn size(&self) -> usize {
        self.used + size_of_val(&self.writes[..]) + size_of_val(&self.places[..])
    }

    pub fn commit(&self, memory: &Common) {
        let (mut bytes, mut places) = (&self.bytes[..], &self.places[..]);
        for writes in self.writes.chunk_by(|a, b| a.region == b.region) {
            let region = &memory.regions[writes[0].region];
            let mut to = region.bytes.write().unwrap_or_else(PoisonError::into_inner);
            for Write { range, rows, .. } in writes {
                let (to, (count, length)) =
                    (&mut to[range.clone()], rows.unwrap_or((0, range.len())));
                let own = Rows { places: &places[..count], bytes: &bytes[..length] };
                (places, bytes) = (&places[count..], &bytes[length..]);
                if rows.is_some() { own.put(to) } else { to.copy_from_slice(own.bytes) }
            }
        }
    }

    /// Notes a write, and gives the place for its bytes.
    fn add(&mut self, write: Write) -> Result<&mut [u8]> {
        if self.size() > JOURNAL_BYTES {
            return Err(Error::limit("the journal is full"));
        }
        self.written.0[write.region].add(write.range.clone());
        let own = self.used..self.used + write.rows.map_or(write.range.len(), |(_, length)| length);
        self.used = own.end;
        if self.bytes.len() < own.end {
            self.bytes.resize(own.end.next_multiple_of(PAGE), 0);
        }
        match (self.writes.last_mut(), &write) {
            (Some(last @ Write { rows: None, .. }), Write { region, range, rows: None })
                if (last.region, last.range.end) == (*region, range.start) =>
            {
                last.range.end = range.end
            }
            _ => self.writes.push(write),
        }
        Ok(&mut self.bytes[own])
    }
}

/// Its errors never reach a user: the blocks then run again in their turn.
pub(crate) struct Journalled<'a, 'm> {
    memory: &'a Common<'m>,
    /// A region is held from its first read on.
    held: Vec<Option<RwLockReadGuard<'a, &'m mut [u8]>>>,
    journal: &'a mut Journal,
}

impl Global for Journalled<'_, '_> {
    fn find(&mut self, address: u64) -> Option<Extent> {
        self.memory.reached.nearest(address)
    }

    fn name(&self, index: usize) -> &str {
        self.memory.regions[index].name
    }

    fn read(&mut self, index: usize, range: Range<usize>) -> Result<&[u8]> {
        if self.journal.written.0[index].meets(&range) {
            return Err(Error::limit("the blocks may read what is in their journal"));
        }
        self.journal.read.0[index].add(range);
        let hold =
            || self.memory.regions[index].bytes.read().unwrap_or_else(PoisonError::into_inner);
        Ok(self.held[index].get_or_insert_with(hold))
    }

    fn write(&mut self, region: usize, range: Range<usize>) -> Result<&mut [u8]> {
        allow_write(self.memory.regions[region].is_writable)?;
        self.journal.add(Write { region, range, rows: None })
    }

    fn scatter(&mut self, region: usize, range: Range<usize>, rows: Rows) -> Result<()> {
        allow_write(self.memory.regions[region].is_writable)?;
        let write = Write { region, range, rows: Some((rows.places.len(), rows.bytes.len())) };
        self.journal.add(write)?.copy_from_slice(rows.bytes);
        self.journal.places.extend(rows.places);
        Ok(())
    }
}
