//! Tells when lanes that go round a loop should let the others run.
//!
//! They are *idle* if a round has changed neither the values that steer it nor anything that another
//! thread can see. They then rest until something does change, and if nothing can, that is a deadlock.
//! A loop may also be waiting though it is never idle, as when it counts its tries. Its lanes lose their
//! *patience* after some rounds that poll, or a *slice* of instructions, and rest until the block's next turn.

use crate::execute::tile::saved::Saved;

/// The polling rounds of a turn.
const PATIENCE: u32 = 1024;
/// The instructions that a block runs before others get a turn, whatever it does.
const SLICE: u64 = 1 << 24;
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
    /// The stores that may have changed local memory, which no other thread can see.
    pub private_changes: u64,
    /// A hash of the addresses that were polled since the last round.
    polled: u64,
    plain_rounds: u32,
    polling_rounds: u32,
    /// The times in a row that lanes have let others run, and found nothing changed.
    vain_turns: u32,
    /// The count of changes when they last did.
    changes_then: u64,
    /// The slice ends when the block has fewer instructions left.
    slice_end: u64,
    progress: Progress,
}

/// What a block's loops have done lately.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Progress {
    #[default]
    None,
    /// Some lanes have entered a loop anew.
    Entered,
    /// Some lanes have changed what steers a loop.
    Advanced,
}

/// Counts that go up whenever something happens.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Moment {
    /// Of what other threads can see.
    pub changes: u64,
    pub private_changes: u64,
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
    pub polled: u64,
}

impl Spin {
    pub fn read_clock(&mut self) -> u64 {
        (self.has_polled, self.clock) = (true, self.clock.wrapping_add(TICK));
        self.clock
    }

    #[inline(always)]
    pub fn poll(&mut self, address: u64) {
        (self.has_polled, self.polled) = (true, self.polled.rotate_left(7).wrapping_add(address));
    }

    pub(super) fn begin_slice(&mut self, steps_left: u64) {
        self.slice_end = steps_left.saturating_sub(SLICE);
    }

    pub(super) fn has_used_its_slice(&self, steps_left: u64) -> bool {
        steps_left < self.slice_end
    }

    pub(super) fn take_progress(&mut self) -> Progress {
        std::mem::take(&mut self.progress)
    }

    pub(super) fn end_round(&mut self, head: usize, steering: Saved, moment: Moment) -> Round {
        Round { head, steering, moment, polled: std::mem::take(&mut self.polled) }
    }

    /// Counts a round, and tells whether it is one to look at.
    #[inline(always)]
    pub(super) fn is_due(&mut self) -> bool {
        self.plain_rounds += 1;
        self.has_polled || self.plain_rounds >= SAMPLE
    }

    /// Looks at a round, given the last one of that loop. If its lanes should rest, it tells for what.
    pub(super) fn judge(
        &mut self,
        round: &Round,
        last: Option<&Round>,
        steps_left: u64,
    ) -> Option<Hope> {
        self.plain_rounds = 0;
        self.polling_rounds += u32::from(std::mem::take(&mut self.has_polled));
        let progress = match last {
            None => Progress::Entered,
            Some(last) if last.steering != round.steering => Progress::Advanced,
            Some(_) => Progress::None,
        };
        self.progress = self.progress.max(progress);
        let idle = last
            .filter(|_| progress == Progress::None)
            .and_then(|last| self.idle(round.moment, last.moment));
        let is_impatient = || {
            self.polling_rounds >= self.patience(round, last) || self.has_used_its_slice(steps_left)
        };
        if idle.is_some() {
            self.polling_rounds = 0;
            return idle;
        } else if !is_impatient() {
            return None;
        }
        let is_vain =
            std::mem::replace(&mut self.changes_then, round.moment.changes) == round.moment.changes;
        (self.polling_rounds, self.vain_turns) = (0, if is_vain { self.vain_turns + 1 } else { 0 });
        Some(Hope { in_a_turn: true, ..Hope::default() })
    }

    fn idle(&mut self, now: Moment, then: Moment) -> Option<Hope> {
        let has_stored = (now.changes, now.private_changes) != (then.changes, then.private_changes);
        self.compares_stores |= has_stored;
        (!has_stored).then_some(Hope {
            in_a_turn: false,
            in_other_clusters: now.global_accesses != then.global_accesses,
            in_time: now.clock != then.clock,
        })
    }

    /// It is short for lanes that ask the same addresses again, which nobody has changed.
    fn patience(&self, round: &Round, last: Option<&Round>) -> u32 {
        let asks_again = |last: &Round| {
            (last.polled, last.moment.changes) == (round.polled, round.moment.changes)
        };
        match round.polled != 0 && last.is_some_and(asks_again) {
            true => 1 << (self.vain_turns / 8).min(PATIENCE.ilog2()),
            false => PATIENCE,
        }
    }
}
