//! One call of a routine, and the choice of which of its lanes run next.
//!
//! The earliest basic block runs first, so lanes that a branch divided meet again where their paths
//! do. That brings nearly every barrier all of its threads at once. Lanes that do come early are
//! *parked* there until they are released, and so are those whose call cannot go on. Lanes that
//! wait in a loop *rest* at its head.

use mufu::Backend;

use super::aside::Aside;
use super::spin::{Hope, Round};
use super::stack::Stack;
use crate::execute::plan::steps::{Act, Routine, SlotSet};
use crate::execute::tile::mask::{CHUNK, Mask};
use crate::execute::tile::registers::Registers;
use crate::execute::tile::saved::Saved;

/// A basic block, and the index of a step there.
pub(super) type Position = (usize, usize);

pub(crate) struct Frame<'p> {
    /// Of its routine, in the plan.
    pub(super) index: usize,
    pub(super) routine: &'p Routine,
    pub(super) registers: Registers,
    pub(super) stack: Stack,
    /// The slots of the results, once some lanes have returned.
    pub(super) held_after_return: SlotSet,
    /// The index of the element in the first lane, if lanes may be set aside.
    pub(super) first_element: Option<usize>,
    pub(super) asides: Vec<Aside<'p>>,
    /// The lanes that are ready at the start of each basic block, with the earliest last.
    ready: Vec<(usize, Mask)>,
    parked: Vec<Parked<'p>>,
    resting: Vec<Resting>,
    /// The latest of each loop that some lanes are in, with the outermost first.
    pub(super) rounds: Vec<Round>,
}

struct Parked<'p> {
    position: Position,
    step: &'p Act,
    lanes: Mask,
    /// Other lanes overwrite the values that stay within a basic block, so these are kept aside.
    saved: Saved,
    callee: Option<Box<Frame<'p>>>,
}

struct Resting {
    head: usize,
    lanes: Mask,
    hope: Hope,
    /// The count of changes when they began to rest.
    since: u64,
}

/// What decides which lanes can run.
#[derive(Clone, Copy)]
pub(super) struct Now<'a> {
    pub blocked: &'a Mask,
    pub changes: u64,
}

/// Where lanes go on.
pub(super) enum Next {
    Start(usize, Mask),
    /// At a step where some are parked.
    Resume(Position),
}

/// Lanes that cannot go on.
pub(crate) struct Stalled<'a> {
    pub lanes: &'a Mask,
    pub line: u32,
    /// Where they are blocked; `None` if they rest in a loop.
    pub step: Option<&'a Act>,
    pub hope: Hope,
}

impl Parked<'_> {
    fn can_run(&self, now: Now) -> bool {
        match &self.callee {
            Some(callee) => callee.can_run(now),
            None => !self.lanes.without(now.blocked).is_empty(),
        }
    }
}

impl Resting {
    fn can_run(&self, now: Now) -> bool {
        !self.hope.in_a_turn && self.since != now.changes
    }
}

impl<'p> Frame<'p> {
    pub(super) fn new(
        (index, routine): (usize, &'p Routine),
        registers: Registers,
        stack: Stack,
    ) -> Self {
        let (held_after_return, first_element, asides, ready, parked, resting, rounds) =
            Default::default();
        Self {
            index,
            routine,
            registers,
            stack,
            held_after_return,
            first_element,
            asides,
            ready,
            parked,
            resting,
            rounds,
        }
    }

    /// A new tile or call starts.
    #[inline(always)]
    pub(super) fn start(&mut self) {
        self.held_after_return = 0;
        self.rounds.clear();
        self.stack.restart();
        self.registers.taint.forget();
    }

    /// Whether any lanes are elsewhere than in the basic block that is running.
    #[inline(always)]
    pub(super) fn is_divided(&self) -> bool {
        !(self.ready.is_empty() && self.parked.is_empty() && self.resting.is_empty())
    }

    /// The slots in which the lanes that are not running have values.
    #[inline(always)]
    pub(super) fn held(&self) -> SlotSet {
        let basic_blocks = self
            .ready
            .iter()
            .map(|(bb, _)| *bb)
            .chain(self.resting.iter().map(|resting| resting.head));
        let others = if self.has_parked() { SlotSet::MAX } else { self.held_after_return };
        basic_blocks.fold(others, |held, bb| held | self.routine.basic_blocks[bb].held)
    }

    #[inline(always)]
    pub(super) fn has_parked(&self) -> bool {
        !self.parked.is_empty()
    }

    /// Sets lanes aside, if that is allowed, and they leave enough of the tile idle to pay for it.
    pub(super) fn sets_aside(&mut self, backend: Backend, bb: usize, lanes: &Mask) -> bool {
        let is_worth_it = || {
            backend.vectorize(
                #[inline(always)]
                || 4 * lanes.count() < 3 * CHUNK * lanes.chunks().count(),
            )
        };
        let Some(start) = self.first_element.filter(|_| is_worth_it()) else { return false };
        let index = self.asides.iter().position(|aside| aside.bb == bb).unwrap_or_else(|| {
            self.asides.push(Aside::new(bb, &self.routine.basic_blocks[bb].live));
            self.asides.len() - 1
        });
        self.asides[index].add(backend, &self.registers, start, lanes);
        true
    }

    #[inline(always)]
    pub(super) fn queue(&mut self, bb: usize, lanes: &Mask) {
        match self.ready.binary_search_by(|(other, _)| bb.cmp(other)) {
            Ok(index) => self.ready[index].1 = self.ready[index].1.union(lanes),
            Err(index) if index == self.ready.len() => self.ready.push((bb, *lanes)),
            Err(index) => self.ready.insert(index, (bb, *lanes)),
        }
    }

    /// Whether lanes that come to a basic block are then the next to run. Any that are ready there join them.
    #[inline(always)]
    pub(super) fn lets_run(&mut self, bb: usize, lanes: &mut Mask) -> bool {
        match self.ready.last() {
            _ if !(self.parked.is_empty() && self.resting.is_empty()) => false,
            Some((first, others)) if *first == bb => {
                *lanes = lanes.union(others);
                self.ready.truncate(self.ready.len() - 1);
                true
            }
            first => first.is_none_or(|(first, _)| bb < *first),
        }
    }

    pub(super) fn rest(&mut self, head: usize, lanes: &Mask, hope: Hope, since: u64) {
        self.resting.push(Resting { head, lanes: *lanes, hope, since });
    }

    /// `callee` is the call that holds the lanes, unless they are blocked at the step itself.
    pub(super) fn park(
        &mut self,
        position: Position,
        step: &'p Act,
        lanes: Mask,
        callee: Option<Box<Self>>,
    ) {
        let saved = Saved::of(&self.registers, &self.routine.slots_within_blocks, &lanes);
        self.parked.push(Parked { position, step, lanes, saved, callee });
    }

    /// Brings back the lanes at a step that are no longer blocked.
    pub(super) fn unpark(&mut self, position: Position, blocked: &Mask) -> Mask {
        let mut all = Mask::default();
        self.parked.retain_mut(|parked| {
            let released = parked.lanes.without(blocked);
            if parked.position == position && !released.is_empty() {
                parked.saved.restore(
                    &mut self.registers,
                    &self.routine.slots_within_blocks,
                    &released,
                );
                (parked.lanes, all) = (parked.lanes.without(&released), all.union(&released));
            }
            !parked.lanes.is_empty()
        });
        all
    }

    /// Brings back a call at a step that can go on, with its lanes.
    pub(super) fn unpark_call(
        &mut self,
        position: Position,
        now: Now,
    ) -> Option<(Box<Self>, Mask)> {
        let index =
            self.parked.iter().position(|each| each.position == position && each.can_run(now))?;
        let Parked { lanes, saved, callee, .. } = self.parked.remove(index);
        saved.restore(&mut self.registers, &self.routine.slots_within_blocks, &lanes);
        Some((callee?, lanes))
    }

    /// The earliest lanes that can run.
    #[inline(always)]
    pub(super) fn next(&mut self, now: Now) -> Option<Next> {
        if !self.resting.is_empty() {
            self.wake(now.changes, |resting| resting.can_run(now));
        }
        let resumable = self.parked.iter().filter(|parked| parked.can_run(now));
        match (resumable.map(|parked| parked.position).min(), self.ready.last()) {
            (Some(position), first) if first.is_none_or(|&(bb, _)| position.0 < bb) => {
                Some(Next::Resume(position))
            }
            _ => self.ready.pop().map(|(bb, lanes)| Next::Start(bb, lanes)),
        }
    }

    fn can_run(&self, now: Now) -> bool {
        !self.ready.is_empty()
            || self.resting.iter().any(|resting| resting.can_run(now))
            || self.parked.iter().any(|parked| parked.can_run(now))
    }

    /// Wakes the lanes that had lost their patience, here and in each call that is parked.
    pub(super) fn begin_turn(&mut self, changes: u64) {
        self.wake(changes, |resting| resting.hope.in_a_turn);
        let callees = self.parked.iter_mut().filter_map(|parked| parked.callee.as_mut());
        callees.for_each(|callee| callee.begin_turn(changes));
    }

    #[inline(never)]
    fn wake(&mut self, changes: u64, is_chosen: impl Fn(&Resting) -> bool) {
        while let Some(index) = self.resting.iter().position(&is_chosen) {
            let Resting { head, lanes, .. } = self.resting.remove(index);
            self.queue(head, &lanes);
            // Their next round starts now, so one is enough to find them idle again.
            self.rounds
                .iter_mut()
                .filter(|round| round.head == head && round.steering.lanes == lanes)
                .for_each(|round| round.moment.changes = changes);
        }
    }

    /// When no lanes can run, all that are still in this call or in a deeper one.
    pub(crate) fn each_stalled<'a>(&'a self, visit: &mut impl FnMut(Stalled<'a>)) {
        for Resting { head, lanes, hope, .. } in &self.resting {
            visit(Stalled {
                lanes,
                line: self.routine.basic_blocks[*head].line(),
                step: None,
                hope: *hope,
            });
        }
        for Parked { step, lanes, callee, .. } in &self.parked {
            match callee {
                Some(callee) => callee.each_stalled(visit),
                None => visit(Stalled {
                    lanes,
                    line: step.line,
                    step: Some(step),
                    hope: Hope::default(),
                }),
            }
        }
    }
}
