//! The layouts that one thread of the host has met, and which of them each address has had.

use std::collections::HashMap;
use std::hash::BuildHasherDefault;
use std::sync::Arc;

use super::layout::{Kind, Layout};
use super::lines::Lines;
use crate::execute::gang::Gang;
use crate::execute::hasher::{WordHasher, mix};
use crate::execute::tile::mask::{CHUNK, Mask};
use crate::execute::tile::registers::{Implicit, PatternId, Registers, Slot};

/// To study a layout costs as much as so many accesses without one, so it must have come that often.
const SIGHTINGS: u8 = 12;
/// One whose address is implicit will nearly always come again, and counts for so many.
const IMPLICIT_SIGHTING: u8 = 4;
/// The signatures whose sightings are counted at once.
const COUNTERS: usize = 1024;
/// One address goes round at most so many layouts, as in the steps of a reduction.
const LONGEST_CYCLE: usize = 24;
/// With more layouts than this, they are all forgotten.
const MOST_LAYOUTS: usize = 1024;

#[derive(Default)]
pub(crate) struct Layouts {
    pub known: Known,
    /// For the rows of an access, on their way between memory and registers.
    pub room: Vec<u8>,
    pub lines: Lines,
}

#[derive(Default)]
pub(crate) struct Known {
    by_signature: HashMap<u64, Arc<Layout>, BuildHasherDefault<WordHasher>>,
    /// A signature, and how often it has come.
    counters: Vec<(u64, u8)>,
    /// By the numbers of the plan's addresses.
    histories: Vec<History>,
}

#[derive(Default)]
struct History {
    entries: Vec<Entry>,
    /// The index of the latest.
    latest: usize,
}

struct Entry {
    layout: Arc<Layout>,
    /// The pattern of an implicit address that had it, and the step there of the layout's first lane.
    pattern: Option<(PatternId, u64)>,
}

/// A layout, and the operand of its first lane.
pub(crate) type Found<'a> = (&'a Arc<Layout>, u64);

impl Known {
    /// For an implicit address with some number: the index of an entry that these lanes had with its pattern.
    #[inline(always)]
    pub fn recall(&mut self, number: usize, address: Implicit, lanes: &Mask) -> Option<usize> {
        self.histories.get_mut(number)?.find(
            #[inline(always)]
            |Entry { layout, pattern }| {
                pattern.is_some_and(|(own, _)| own == address.pattern) && layout.lanes == *lanes
            },
        )
    }

    /// The same for any address that is spelled out, if its layout is known by now.
    #[inline(always)]
    pub fn recognize(
        &mut self,
        number: usize,
        (registers, address): (&Registers, Slot),
        lanes: &Mask,
        (kind, gang): (Kind, Gang),
    ) -> Option<usize> {
        if number >= self.histories.len() {
            self.histories.resize_with(number + 1, History::default);
        }
        let index = match self.histories[number].find(
            #[inline(always)]
            |entry| entry.layout.is_that_of(kind, registers.words(address), lanes),
        ) {
            Some(index) => index,
            None => self.add(number, (registers, address), lanes, (kind, gang))?,
        };
        let Entry { layout, pattern } = &mut self.histories[number].entries[index];
        let step = |value: Implicit| {
            (value.pattern, registers.get(address, layout.first_lane).wrapping_sub(value.first))
        };
        *pattern = registers.implicit(address).map(step).or(*pattern);
        Some(index)
    }

    /// The layout of an entry that has just been found, and the operand of its first lane.
    #[inline(always)]
    pub fn entry(
        &self,
        (number, index): (usize, usize),
        (registers, address): (&Registers, Slot),
    ) -> Found<'_> {
        let Entry { layout, pattern } = &self.histories[number].entries[index];
        let first = match (registers.implicit(address), pattern) {
            (Some(value), Some((_, step))) if address.is_wide => value.first.wrapping_add(*step),
            (Some(value), Some((_, step))) => (value.first.wrapping_add(*step) as u32).into(),
            _ => registers.get(address, layout.first_lane),
        };
        (layout, first)
    }

    #[inline(never)]
    fn add(
        &mut self,
        number: usize,
        (registers, address): (&Registers, Slot),
        lanes: &Mask,
        (kind, gang): (Kind, Gang),
    ) -> Option<usize> {
        let (operands, signature) =
            (registers.words(address), signature(registers, address, lanes, kind));
        self.counters.resize(COUNTERS, (0, 0));
        let (latest, sightings) = &mut self.counters[(signature >> 32) as usize % COUNTERS];
        let earlier =
            if std::mem::replace(latest, signature) == signature { *sightings } else { 0 };
        *sightings = earlier.saturating_add(if registers.implicit(address).is_some() {
            IMPLICIT_SIGHTING
        } else {
            1
        });
        let fits = |known: &&Arc<Layout>| known.is_that_of(kind, operands, lanes);
        let layout = match self.by_signature.get(&signature).filter(fits) {
            Some(known) => known.clone(),
            None if *sightings < SIGHTINGS => return None,
            None => {
                // Other operands may have this signature, and must earn a layout of their own.
                *sightings = 0;
                let layout = Arc::new(Layout::of(kind, operands, lanes, gang)?);
                if self.by_signature.len() >= MOST_LAYOUTS {
                    self.by_signature.clear();
                }
                self.by_signature.insert(signature, layout.clone());
                layout
            }
        };
        let History { entries, latest } = &mut self.histories[number];
        if entries.len() == LONGEST_CYCLE {
            entries.clear();
        }
        *latest = entries.len();
        entries.push(Entry { layout, pattern: None });
        Some(*latest)
    }
}

impl History {
    /// It goes round from the latest.
    #[inline(always)]
    fn find(&mut self, is_it: impl Fn(&Entry) -> bool) -> Option<usize> {
        let mut index = self.latest;
        for _ in 0..self.entries.len() {
            if is_it(&self.entries[index]) {
                self.latest = index;
                return Some(index);
            }
            index = if index + 1 == self.entries.len() { 0 } else { index + 1 };
        }
        None
    }
}

/// A hash of the lanes, and of where two in each chunk go.
fn signature(registers: &Registers, address: Slot, lanes: &Mask, kind: Kind) -> u64 {
    let first = registers.get(address, lanes.extent().start);
    let flags = [kind.size, kind.shift, kind.is_wide.into(), kind.is_in_shared_memory.into()];
    lanes.chunks().fold(u32::from_le_bytes(flags).into(), |hash, index| {
        let own = lanes.chunk(index);
        let second =
            Some(own & (own - 1)).filter(|&rest| rest != 0).unwrap_or(own).trailing_zeros();
        let step = |lane: u32| {
            registers.get(address, index * CHUNK + lane as usize).wrapping_sub(first) as u32
        };
        let steps = u64::from(step(second)) << 32 | u64::from(step(own.ilog2()));
        mix(mix(hash, own.wrapping_add(index as u64)), steps)
    })
}
