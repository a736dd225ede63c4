//! A copy of some values, in the chunks of some lanes.

use super::mask::{CHUNK, Mask};
use super::registers::{Registers, Slot, Word, blend, chunks, chunks_mut};

#[derive(Default, PartialEq)]
pub(crate) struct Saved {
    pub lanes: Mask,
    /// For each slot, each of those chunks, with zeros in the other lanes.
    words: Vec<u64>,
}

impl Saved {
    pub fn of(registers: &Registers, slots: &[Slot], lanes: &Mask) -> Self {
        fn take<W: Word>(from: &[u64], lanes: &Mask, words: &mut Vec<u64>) {
            for index in lanes.chunks() {
                let start = words.len();
                words.resize(start + size_of::<[W; CHUNK]>() / 8, 0);
                blend::<W>(
                    &mut chunks_mut(&mut words[start..])[0],
                    &chunks(from)[index],
                    lanes.chunk(index),
                );
            }
        }
        let mut words = Vec::with_capacity(slots.len() * lanes.chunks().count() * CHUNK);
        for &slot in slots {
            let take = if slot.is_wide { take::<u64> } else { take::<u32> };
            take(registers.words(slot), lanes, &mut words);
        }
        Self { lanes: *lanes, words }
    }

    /// Puts the same slots back, in some of the saved lanes.
    pub fn restore(&self, registers: &mut Registers, slots: &[Slot], lanes: &Mask) {
        fn put<W: Word>(to: &mut [u64], index: usize, from: &[u64], lanes: u64) {
            blend::<W>(&mut chunks_mut(to)[index], &chunks(from)[0], lanes);
        }
        let mut words = &self.words[..];
        for &slot in slots {
            let put = if slot.is_wide { put::<u64> } else { put::<u32> };
            for index in self.lanes.chunks() {
                let own = words.split_off(..chunk_length(slot)).expect("these slots were saved");
                put(registers.words_mut(slot), index, own, lanes.chunk(index));
            }
        }
    }
}

/// In `u64`s.
fn chunk_length(slot: Slot) -> usize {
    if slot.is_wide { CHUNK } else { CHUNK / 2 }
}
