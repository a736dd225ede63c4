//! Tells when lanes that go round a loop should let the others run.
//!
//! They are *idle* if a round has changed neither the values that steer it nor anything that another
//! thread can see. They then rest until something does change, and if nothing can, that is a deadlock.
//! A loop that polls may also be waiting though it is never idle, as when it counts its tries. Its
//! lanes lose their *patience* after many rounds, and rest until the block's next turn.

use crate::execute::tile::saved::Saved;

/// The polling rounds of a turn.
const PATIENCE: u32 = 1024;
/// A loop that does not poll is looked at once in so many rounds. It is prime, so that nested loops
/// each get their share.
const SAMPLE: u32 = 1021;
/// What a reading adds to a block's clock.
pub(super) const TICK: u64 = 1024;

/// The state of one block.
#[derive(Default)]
pub(crate) struct Spin {
    /// Since the last round, a thread has run an instruction that is meant to watch for others.
    pub has_polled: bool,
    /// A loop would be idle but for its stores, so it is worth asking whether those change anything.
    pub compares_stores: bool,
    pub clock: u64,
    plain_rounds: u32,
    polling_rounds: u32,
}

/// Counts that go up whenever something happens.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Moment {
    /// Of what other threads can see.
    pub changes: u64,
    pub global_accesses: u64,
    pub clock: u64,
}

/// What would let resting lanes get further.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hope {
    /// Only another turn.
    pub in_a_turn: bool,
    pub in_other_clusters: bool,
    pub in_time: bool,
}

impl Hope {
    pub fn or(self, other: Self) -> Self {
        Self {
            in_a_turn: self.in_a_turn || other.in_a_turn,
            in_other_clusters: self.in_other_clusters || other.in_other_clusters,
            in_time: self.in_time || other.in_time,
        }
    }
}

/// How some lanes last came back to the head of a loop.
pub(super) struct Round {
    pub head: usize,
    pub steering: Saved,
    pub moment: Moment,
}

impl Spin {
    pub fn read_clock(&mut self) -> u64 {
        (self.has_polled, self.clock) = (true, self.clock.wrapping_add(TICK));
        self.clock
    }

    /// Counts a round, and tells whether it is one to look at.
    #[inline(always)]
    pub(super) fn is_due(&mut self) -> bool {
        self.plain_rounds += 1;
        self.has_polled || self.plain_rounds >= SAMPLE
    }

    /// Looks at a round, given the last one of that loop. If its lanes should rest, it tells for what.
    pub(super) fn judge(&mut self, round: &Round, last: Option<&Round>) -> Option<Hope> {
        self.plain_rounds = 0;
        self.polling_rounds += u32::from(std::mem::take(&mut self.has_polled));
        if self.polling_rounds == PATIENCE {
            self.polling_rounds = 0;
            return Some(Hope { in_a_turn: true, ..Hope::default() });
        }
        let (now, then) =
            (round.moment, last.filter(|last| last.steering == round.steering)?.moment);
        self.compares_stores |= now.changes != then.changes;
        (now.changes == then.changes).then_some(Hope {
            in_a_turn: false,
            in_other_clusters: now.global_accesses != then.global_accesses,
            in_time: now.clock != then.clock,
        })
    }
}
