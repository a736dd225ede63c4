//! Global memory for blocks that run ahead of their turn. They read it as it stood, and their writes
//! wait in a journal until it is known that no earlier block wrote what they read.

use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use mufu::Simulator;

use super::change::{Change, Rows};
use super::global::{Allocation, Global, allow_write};
use super::in_place::{InPlace, Reached};
use super::layout::Layout;
use super::moves::copy;
use super::region::Extent;
use super::update::Updater;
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
    writes: Vec<Write>,
    locations: Vec<u32>,
    /// Only the first `used` count. The others are left from earlier runs.
    bytes: Vec<u8>,
    used: usize,
    /// By region.
    tallies: Vec<Option<Tally>>,
}

struct Write {
    region: usize,
    range: Range<usize>,
    /// Its own, among the journal's.
    bytes: Range<usize>,
    form: Form,
}

/// A [`Change`], or the like for a whole range. The ranges here are among the journal's locations.
enum Form {
    Whole,
    Scatter(Range<usize>),
    Laid(Arc<Layout>),
    Update(Updater, Range<usize>),
    /// It has an operand for each element.
    UpdateOfAll(Updater),
}

/// The latest writes to a region, while they are all updates of one kind that commute. Once there have
/// been more of those than their hull has elements, further ones are gathered into an operand for each.
struct Tally {
    updater: Updater,
    hull: Hull,
    /// The bytes of the operands that have not been gathered.
    listed: usize,
    /// The index of the write that gathers them.
    write: Option<usize>,
}

impl Journal {
    /// Empties the journal, and gives the memory that writes to it.
    pub fn over<'a, 'm>(&'a mut self, memory: &'a Common<'m>) -> Journalled<'a, 'm> {
        self.read = Footprint(vec![Hull::default(); memory.regions.len()]);
        self.written = self.read.clone();
        self.writes.clear();
        self.locations.clear();
        self.used = 0;
        self.tallies = memory.regions.iter().map(|_| None).collect();
        Journalled { memory, held: memory.regions.iter().map(|_| None).collect(), journal: self }
    }

    pub fn size(&self) -> usize {
        self.used + size_of_val(&self.writes[..]) + size_of_val(&self.locations[..])
    }

    pub fn commit(&self, simulator: Simulator, memory: &Common) {
        for writes in self.writes.chunk_by(|a, b| a.region == b.region) {
            let region = &memory.regions[writes[0].region];
            let mut to = region.bytes.write().unwrap_or_else(PoisonError::into_inner);
            for Write { range, bytes, form, .. } in writes {
                let (to, bytes) = (&mut to[range.clone()], &self.bytes[bytes.clone()]);
                let rows = |locations: &Range<usize>| Rows {
                    locations: &self.locations[locations.clone()],
                    bytes,
                };
                let all_locations: Vec<_>;
                let change = match form {
                    Form::Whole => {
                        simulator.backend.vectorize(
                            #[inline(always)]
                            || copy(to, bytes),
                        );
                        continue;
                    }
                    Form::Scatter(locations) => Change::Scatter(rows(locations)),
                    Form::Laid(layout) => Change::Laid(layout, bytes),
                    Form::Update(updater, locations) => {
                        Change::Update(*updater, rows(locations), None)
                    }
                    Form::UpdateOfAll(updater) => {
                        all_locations = (0..(bytes.len() / updater.size) as u32).collect();
                        Change::Update(*updater, Rows { locations: &all_locations, bytes }, None)
                    }
                };
                change.make(simulator, to);
            }
        }
    }

    /// Notes a write, and gives the location for its bytes, of which there are `length`.
    fn add(
        &mut self,
        region: usize,
        range: Range<usize>,
        form: Form,
        length: usize,
    ) -> Result<&mut [u8]> {
        if self.size() > JOURNAL_BYTES {
            return Err(Error::limit("the journal is full"));
        }
        self.written.0[region].add(range.clone());
        let bytes = self.used..self.used + length;
        self.used = bytes.end;
        if self.bytes.len() < bytes.end {
            self.bytes.resize(bytes.end.next_multiple_of(PAGE), 0);
        }
        match (self.writes.last_mut(), &form) {
            (Some(last @ Write { form: Form::Whole, .. }), Form::Whole)
                if (last.region, last.range.end) == (region, range.start) =>
            {
                (last.range.end, last.bytes.end) = (range.end, bytes.end)
            }
            _ => self.writes.push(Write { region, range, bytes: bytes.clone(), form }),
        }
        Ok(&mut self.bytes[bytes])
    }

    fn keep(&mut self, locations: &[u32]) -> Range<usize> {
        self.locations.extend(locations);
        self.locations.len() - locations.len()..self.locations.len()
    }

    /// For an update by so many bytes of operands: the operands that it can be gathered into, if there are any.
    fn tally(
        &mut self,
        region: usize,
        range: &Range<usize>,
        updater: Updater,
        length: usize,
    ) -> Result<Option<&mut [u8]>> {
        let earlier = self.tallies[region].take().filter(|tally| tally.updater == updater);
        let Some(identity) = updater.identity() else { return Ok(None) };
        let mut tally =
            earlier.unwrap_or(Tally { updater, hull: Hull::default(), listed: 0, write: None });
        let holds =
            |write: &Write| write.range.start <= range.start && range.end <= write.range.end;
        if !tally.write.is_some_and(|index| holds(&self.writes[index])) {
            tally.hull.add(range.clone());
            tally.listed += length;
            let whole = tally.hull.0.clone();
            if tally.listed < whole.len() {
                self.tallies[region] = Some(tally);
                return Ok(None);
            }
            let operands =
                self.add(region, whole.clone(), Form::UpdateOfAll(updater), whole.len())?;
            let identity = &identity.to_le_bytes()[..updater.size];
            operands.chunks_exact_mut(updater.size).for_each(|each| each.copy_from_slice(identity));
            (tally.listed, tally.write) = (0, Some(self.writes.len() - 1));
        }
        let gathering = self.tallies[region].insert(tally).write.map(|index| &self.writes[index]);
        Ok(gathering.map(|write| {
            &mut self.bytes[write.bytes.start + range.start - write.range.start..][..range.len()]
        }))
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
        self.journal.tallies[region] = None;
        self.journal.add(region, range.clone(), Form::Whole, range.len())
    }

    fn change(
        &mut self,
        simulator: Simulator,
        region: usize,
        range: Range<usize>,
        change: Change,
    ) -> Result<bool> {
        allow_write(self.memory.regions[region].is_writable)?;
        let journal = &mut *self.journal;
        let (form, bytes) = match change {
            Change::Scatter(rows) => (Form::Scatter(journal.keep(rows.locations)), rows.bytes),
            Change::Laid(layout, rows) => (Form::Laid(layout.clone()), rows),
            Change::Update(.., Some(_)) => return Err(Error::limit("an atomic needs its turn")),
            Change::Update(updater, rows, None) => {
                if let Some(operands) = journal.tally(region, &range, updater, rows.bytes.len())? {
                    change.make(simulator, operands);
                    return Ok(true);
                }
                (Form::Update(updater, journal.keep(rows.locations)), rows.bytes)
            }
        };
        if !matches!(form, Form::Update(..)) {
            journal.tallies[region] = None;
        }
        journal.add(region, range, form, bytes.len())?.copy_from_slice(bytes);
        Ok(true)
    }
}
