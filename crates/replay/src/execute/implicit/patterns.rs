//! The patterns that one thread of the host has met.

use std::collections::HashMap;

use bytemuck::{Pod, cast_slice};
use mufu::Backend;

use crate::execute::hasher::mix;
use crate::execute::tile::mask::{Bits, CHUNK, Mask, gather, spread};
use crate::execute::tile::registers::{
    Implicit, PatternId, Registers, Slot, Word, chunks, chunks_mut,
};

/// With so many, any further values stay explicit.
const MOST_PATTERNS: usize = 2048;

pub(crate) struct Pattern {
    /// In a slot's form: each lane's value less the first lane's, or 0 if it has no thread.
    steps: Vec<u64>,
    /// The least of those and the greatest, as signed numbers.
    pub ends: [i64; 2],
    /// The lanes whose step is 0, and the others.
    lanes: [Mask; 2],
}

/// The first is that of a value which is the same in every lane.
pub(crate) struct Patterns {
    all: Vec<Pattern>,
    /// By the hashes of their steps.
    known: HashMap<u64, PatternId>,
}

impl Default for Patterns {
    fn default() -> Self {
        let uniform = Pattern { steps: Vec::new(), ends: [0; 2], lanes: [Mask::FULL, Mask::NONE] };
        Self { all: vec![uniform], known: HashMap::new() }
    }
}

impl Patterns {
    #[inline(always)]
    pub fn ends(&self, value: Implicit) -> [i64; 2] {
        self.all[usize::from(value.pattern)].ends
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.all.len() >= MOST_PATTERNS
    }

    /// Makes a value implicit, which is written out for `all` of a tile's threads, unless there is no room.
    #[inline(never)]
    pub fn adopt(
        &mut self,
        backend: Backend,
        registers: &mut Registers,
        slot: Slot,
        all: &Mask,
    ) -> Option<PatternId> {
        let (new, hash) = backend.vectorize(
            #[inline(always)]
            || match slot.is_wide {
                true => Pattern::of::<u64, i64>(registers.words(slot), all),
                false => Pattern::of::<u32, i32>(registers.words(slot), all),
            },
        );
        let pattern = match self.known.get(&hash) {
            _ if new.ends == [0; 2] => Implicit::UNIFORM,
            Some(&known) if self.all[usize::from(known)].steps == new.steps => known,
            _ if self.is_full() => return None,
            _ => {
                let id = self.all.len() as PatternId;
                self.known.insert(hash, id);
                self.all.push(new);
                id
            }
        };
        registers.set_implicit(slot, Implicit { first: registers.get(slot, 0), pattern });
        Some(pattern)
    }

    /// Writes a value into the chunks of some lanes, unless it is there already.
    #[inline(always)]
    pub fn spell_out(&self, backend: Backend, registers: &mut Registers, slot: Slot, lanes: &Mask) {
        if registers.unspelled(slot) & lanes.chunks().0 != 0 {
            self.write(backend, registers, slot, lanes.chunks());
        }
    }

    /// Spells out all of a value, so that some of its lanes can then be given another.
    #[inline(always)]
    pub fn make_explicit(&self, backend: Backend, registers: &mut Registers, slot: Slot) {
        if registers.unspelled(slot) != 0 {
            self.write(backend, registers, slot, slot.chunks());
        }
        registers.set_explicit(slot);
    }

    #[inline(never)]
    fn write(&self, backend: Backend, registers: &mut Registers, slot: Slot, wanted: Bits) {
        #[inline(always)]
        fn sized<W: Word>(to: &mut [u64], steps: &[u64], first: u64, missing: Bits) {
            let (to, steps) = (chunks_mut::<W>(to), chunks::<W>(steps));
            for index in missing {
                let mut words = [W::cut(first); CHUNK];
                if let Some(steps) = steps.get(index) {
                    words
                        .iter_mut()
                        .zip(steps)
                        .for_each(|(word, &step)| *word = W::cut(first.wrapping_add(step.into())));
                }
                to[index] = words;
            }
        }
        let (Implicit { first, pattern }, missing) = registers.take_unspelled(slot, wanted);
        let (to, steps) = (registers.words_mut(slot), &self.all[usize::from(pattern)].steps);
        backend.vectorize(
            #[inline(always)]
            || match slot.is_wide {
                true => sized::<u64>(to, steps, first, missing),
                false => sized::<u32>(to, steps, first, missing),
            },
        )
    }

    /// The lanes among these in which a predicate is true. If they must be worked out, they are kept in `room`.
    #[inline(always)]
    pub fn holding<'m>(
        &'m self,
        backend: Backend,
        (registers, predicate): (&Registers, Slot),
        among: &'m Mask,
        room: &'m mut Option<Mask>,
    ) -> &'m Mask {
        match registers.implicit(predicate) {
            None => registers.holding(backend, predicate, among, room),
            Some(Implicit { pattern: Implicit::UNIFORM, first: 0 }) => &Mask::NONE,
            Some(Implicit { pattern: Implicit::UNIFORM, .. }) => among,
            Some(Implicit { pattern, first }) => {
                let all = &self.all[usize::from(pattern)].lanes[usize::from(first == 0)];
                if all.is_within(among) { all } else { room.insert(all.intersection(among)) }
            }
        }
    }
}

impl Pattern {
    /// That of a slot's value in `all` of a tile's threads, and its hash.
    #[inline(always)]
    fn of<W: Word, Signed: Pod + Ord + Into<i64>>(value: &[u64], all: &Mask) -> (Self, u64) {
        let (mut steps, mut different) = (value.to_vec(), Mask::NONE);
        let first: u64 = chunks::<W>(value)[0][0].into();
        for (index, own) in chunks_mut::<W>(&mut steps).iter_mut().enumerate() {
            let (has_thread, mut differs) = (spread(all.chunk(index)), [0; CHUNK]);
            for lane in 0..CHUNK {
                own[lane] = W::cut(
                    own[lane].into().wrapping_sub(first) & i64::from(has_thread[lane]) as u64,
                );
                differs[lane] = u32::from(own[lane] != W::default());
            }
            different.add(index, gather(&differs));
        }
        let mut ends = [Signed::zeroed(); 2];
        for &step in cast_slice::<_, Signed>(&steps) {
            ends = [step.min(ends[0]), step.max(ends[1])];
        }
        let ends = ends.map(Into::into);
        let hash = steps
            .chunks(8)
            .map(|line| line.iter().fold(0, |sum: u64, word| sum.rotate_left(5) ^ word))
            .fold(0, mix);
        (Self { steps, ends, lanes: [all.without(&different), different] }, hash)
    }
}
