//! The loop that runs a block's lanes through basic blocks, and follows their edges.

use std::sync::atomic::Ordering;

use super::frame::{Frame, Next, Now, Position};
use super::pool::RegisterPool;
use crate::error::{Error, ErrorKind, Result};
use crate::execute::effects::World;
use crate::execute::implicit::memo::Memos;
use crate::execute::output::trace::Tracer;
use crate::execute::plan::steps::{Act, BasicBlock, Edge, Exit, Passing, Plan, SlotSet, Step};
use crate::execute::tile::mask::Mask;
use crate::execute::tile::registers::Slot;
use crate::execute::tile::saved::Saved;
use crate::execute::vector::Tile;
use crate::form::program::Effect;
use crate::limits;

/// It lasts for one turn of one block.
pub(super) struct Machine<'a, 'p> {
    pub plan: &'p Plan,
    pub world: World<'a>,
    pub pool: &'a mut RegisterPool,
    pub memos: &'a mut Memos,
    pub tracer: Option<&'a mut Tracer>,
}

impl<'p> Machine<'_, 'p> {
    /// Runs a call until each of its lanes has returned or has to wait. They start at a basic block, or
    /// else go on from where they waited.
    pub fn run(&mut self, frame: &mut Frame<'p>, start: Option<(usize, &Mask)>) -> Result<()> {
        self.world.simulator.backend.vectorize(
            #[inline(always)]
            || self.run_basic_blocks(frame, start),
        )
    }

    #[inline(always)]
    fn run_basic_blocks(
        &mut self,
        frame: &mut Frame<'p>,
        start: Option<(usize, &Mask)>,
    ) -> Result<()> {
        self.world.block.local.set_top(frame.stack.end);
        let (mut index, mut lanes) =
            (start.map(|(bb, _)| bb), *start.map_or(&Mask::NONE, |(_, lanes)| lanes));
        loop {
            let (bb, resumed_at) = match index.take() {
                Some(bb) => (bb, None),
                None if !frame.is_divided() => return Ok(()),
                None => match frame.next(self.now()) {
                    Some(Next::Start(bb, ready)) => {
                        lanes = ready;
                        (bb, None)
                    }
                    Some(Next::Resume((bb, step))) => {
                        lanes = Mask::NONE;
                        (bb, Some(step))
                    }
                    None => return Ok(()),
                },
            };
            self.count_steps(&frame.routine.basic_blocks[bb])?;
            if self.run_steps(frame, bb, resumed_at, &mut lanes)? {
                index = self.leave_basic_block(frame, bb, &mut lanes)?;
            }
        }
    }

    pub(super) fn now(&self) -> Now<'_> {
        Now { blocked: &self.world.block.waits.blocked, changes: self.world.ledger.changes }
    }

    #[inline(always)]
    fn count_steps(&mut self, bb: &BasicBlock) -> Result<()> {
        if self.world.shape.stop.is_some_and(|stop| stop.load(Ordering::Relaxed)) {
            return Err(Error {
                kind: ErrorKind::Stopped,
                ..Error::fault("the launch was stopped")
            });
        }
        let left = &mut self.world.block.steps_left;
        *left = left.checked_sub(1 + bb.instructions).ok_or_else(|| endless(bb, self.plan))?;
        Ok(())
    }

    /// Runs a basic block from its start, or from a step at which lanes are parked. Lanes may leave on
    /// the way, and parked ones may join. It tells whether any reach the end.
    #[inline(always)]
    fn run_steps(
        &mut self,
        frame: &mut Frame<'p>,
        index: usize,
        resumed_at: Option<usize>,
        lanes: &mut Mask,
    ) -> Result<bool> {
        let steps = &frame.routine.basic_blocks[index].steps;
        let mut held = frame.held();
        for (position, step) in steps.iter().enumerate().skip(resumed_at.unwrap_or(0)) {
            match step {
                Step::Compute(steps)
                    if self.tracer.is_some() || !frame.registers.taint.is_empty() =>
                {
                    self.compute_singly(frame, steps, (lanes, held))?
                }
                Step::Compute(steps) => self.compute(frame, steps, (lanes, held)),
                Step::Effect(act) if act.may_hold_lanes => {
                    self.act_or_hold(frame, (index, position), act, lanes)
                        .map_err(|error| error.at(act.line))?;
                    if lanes.is_empty() {
                        return Ok(false);
                    }
                    held = frame.held();
                }
                Step::Effect(act) => {
                    self.act(frame, act, (lanes, held)).map_err(|error| error.at(act.line))?
                }
            }
        }
        Ok(true)
    }

    /// Sends lanes along a basic block's edges. If some of them are the next to run, it gives their next one.
    #[inline(always)]
    fn leave_basic_block(
        &mut self,
        frame: &mut Frame,
        index: usize,
        lanes: &mut Mask,
    ) -> Result<Option<usize>> {
        let (backend, mut room) = (self.world.simulator.backend, None);
        let only = match &frame.routine.basic_blocks[index].exit {
            Exit::Jump(edge) => edge,
            Exit::Branch { condition, edges: [yes, no], line } => {
                if let Some(tracer) = &mut self.tracer {
                    tracer.note_branch((&frame.registers, lanes), *condition, *line)?;
                }
                if !frame.registers.taint.is_empty() {
                    if let Some(join) = frame.routine.basic_blocks[index].quiet_join {
                        frame.registers.taint.branch(condition.key(), lanes, join);
                    }
                    self.world.check(|checker| {
                        checker.use_of(&frame.registers, *condition, lanes, *line)
                    });
                }
                match self.memos.patterns.holding(
                    backend,
                    (&frame.registers, *condition),
                    lanes,
                    &mut room,
                ) {
                    taken if taken.is_empty() => no,
                    taken if taken == lanes => yes,
                    taken => {
                        let (taken, others) = (*taken, lanes.without(taken));
                        // A detour goes first, since its lanes may leave. Otherwise those that will have to wait do.
                        let is_no_first = no.is_detour || !yes.is_detour && no.to > yes.to;
                        let [(edge, part), (last_edge, last_part)] = match is_no_first {
                            true => [(no, &others), (yes, &taken)],
                            false => [(yes, &taken), (no, &others)],
                        };
                        if let Some(to) = self.follow(frame, edge, part, last_edge.held)
                            && !(edge.is_detour && frame.sets_aside(backend, to, part))
                        {
                            frame.queue(to, part);
                        }
                        *lanes = *last_part;
                        last_edge
                    }
                }
            }
        };
        match self.follow(frame, only, lanes, 0) {
            Some(to) if !frame.lets_run(to, lanes) => frame.queue(to, lanes),
            to => return Ok(to),
        }
        Ok(None)
    }

    /// Passes an edge's arguments, and gives its basic block, unless the lanes return or rest. Lanes that
    /// have yet to follow the branch's other edge have values in the `held` slots.
    #[inline(always)]
    fn follow(
        &mut self,
        frame: &mut Frame,
        edge: &Edge,
        lanes: &Mask,
        held: SlotSet,
    ) -> Option<usize> {
        if !edge.copies.is_empty() {
            let (held, simulator) = (held | frame.held(), self.world.simulator);
            let tile = &mut Tile { simulator, registers: &mut frame.registers, active: lanes };
            for &passing in &edge.copies {
                self.pass(tile, passing, held);
            }
        }
        if self.tracer.is_some() || !frame.registers.taint.is_empty() {
            self.follow_closely(frame, edge, lanes);
        }
        match edge.to {
            None if frame.stack.depth == 1 && self.plan.is_kernel => self.world.exit(lanes),
            None => frame.held_after_return = frame.routine.held_after_return,
            Some(head) if edge.ends_a_round => {
                while frame.rounds.pop_if(|inner| inner.head > head).is_some() {}
                if self.world.block.spin.is_due() && self.rests(frame, head, lanes) {
                    return None;
                }
            }
            _ => (),
        }
        edge.to
    }

    /// The part of that for a trace, and for stains.
    #[inline(never)]
    fn follow_closely(&mut self, frame: &mut Frame, edge: &Edge, lanes: &Mask) {
        if let Some(tracer) = self.tracer.as_mut().filter(|_| frame.stack.depth == 1) {
            edge.copies
                .iter()
                .for_each(|&Passing { to, from, .. }| tracer.lineage.copy(to, from, lanes));
        }
        if !frame.registers.taint.is_empty() {
            for &Passing { to, from, .. } in &edge.copies {
                let stains = frame.registers.taint.stains(from.key(), lanes);
                frame.registers.taint.replace(to.key(), lanes, stains);
            }
            if let Some(to) = edge.to {
                let parameters = frame.routine.basic_blocks[to].parameters.iter();
                frame.registers.taint.join(
                    to,
                    lanes,
                    parameters.map(|&(slot, bits)| (slot.key(), bits)),
                );
            }
        }
    }

    /// Lets lanes rest at the head of a loop, if they are waiting for other threads there.
    #[inline(never)]
    fn rests(&mut self, frame: &mut Frame, head: usize, lanes: &Mask) -> bool {
        let slots = &frame.routine.basic_blocks[head].steering;
        self.spell_out(frame, slots, lanes);
        let steering = Saved::of(&frame.registers, slots, lanes);
        let (moment, bb) = (self.world.moment(), &mut *self.world.block);
        let round = bb.spin.end_round(head, steering, moment);
        let last = frame.rounds.pop_if(|last| last.head == head);
        let hope = bb.spin.judge(&round, last.as_ref(), bb.steps_left);
        hope.inspect(|&hope| frame.rest(head, lanes, hope, round.moment.changes));
        frame.rounds.push(round);
        hope.is_some()
    }

    #[inline(always)]
    fn spell_out(&self, frame: &mut Frame, slots: &[Slot], lanes: &Mask) {
        for &slot in slots {
            self.memos.patterns.spell_out(
                self.world.simulator.backend,
                &mut frame.registers,
                slot,
                lanes,
            );
        }
    }

    /// Runs a step after which all of its lanes go on.
    #[inline(always)]
    fn act(
        &mut self,
        frame: &mut Frame,
        step: &Act,
        (active, held): (&Mask, SlotSet),
    ) -> Result<()> {
        if let (Effect::Special(register), None) = (&step.effect, step.guard)
            && step.results[0].may_be_implicit
            && held & step.written == 0
            && let Some(value) = self.world.read_implicitly(
                *register,
                self.memos,
                (&mut frame.registers, step.results[0]),
            )
        {
            frame.registers.taint.clean(step.results[0].key(), active);
            frame.registers.set_implicit(step.results[0], value);
            return Ok(());
        }
        let (backend, patterns, mut room) =
            (self.world.simulator.backend, &self.memos.patterns, None);
        let lanes = match step.guard {
            None => active,
            Some(guard) => patterns.holding(backend, (&frame.registers, guard), active, &mut room),
        };
        // An access can do without its address's lanes.
        let is_apart = step.address_number.is_some()
            && step.operands[0].may_be_implicit
            && frame.registers.taint.is_empty();
        self.spell_out(frame, &step.implicit_operands[is_apart.into()..], lanes);
        if step.results.first().is_some_and(|slot| slot.may_be_implicit) {
            step.results
                .iter()
                .for_each(|&slot| patterns.make_explicit(backend, &mut frame.registers, slot));
        }
        if !frame.registers.taint.is_empty() {
            self.world
                .check(|checker| checker.follow_stains(&mut frame.registers, step, active, lanes));
        }
        if matches!(step.effect, Effect::Load(_)) && step.operands.len() > 1 && lanes != active {
            for (&result, &default) in step.results.iter().zip(&step.operands[1..]) {
                frame.registers.fill(backend, result, active, frame.registers.get(default, 0));
            }
        }
        if lanes.is_empty() {
            return Ok(());
        }
        if self.tracer.is_some() {
            self.world.ledger.events = Some(Vec::new());
        }
        (self.world.act((&mut frame.registers, patterns), &mut frame.stack, step, lanes))
            .map_err(|error| error.in_lane(lanes.first_lane()))?;
        trace(&mut self.tracer, &mut self.world, frame, (step, lanes))
    }

    /// Runs a step that may keep some of its lanes, or let go some that were parked there.
    #[inline(always)]
    fn act_or_hold(
        &mut self,
        frame: &mut Frame<'p>,
        position: Position,
        step: &'p Act,
        active: &mut Mask,
    ) -> Result<()> {
        let (backend, mut room) = (self.world.simulator.backend, None);
        let guarded;
        let acting = match step.guard {
            Some(guard) => {
                guarded = *self.memos.patterns.holding(
                    backend,
                    (&frame.registers, guard),
                    active,
                    &mut room,
                );
                &guarded
            }
            None => &*active,
        };
        self.spell_out(frame, &step.implicit_operands, acting);
        let gives_implicit = step.results.first().is_some_and(|slot| slot.may_be_implicit);
        if gives_implicit {
            step.results.iter().for_each(|&slot| frame.registers.set_explicit(slot));
        }
        if !frame.registers.taint.is_empty() {
            self.world
                .check(|checker| checker.follow_stains(&mut frame.registers, step, active, acting));
        }
        match step.effect {
            Effect::Call => {
                let callers = *acting;
                let returned = self.call_each(frame, position, step, callers)?;
                if let Some(tracer) = self.tracer.as_mut().filter(|_| frame.stack.depth == 1) {
                    step.results.iter().for_each(|&result| tracer.lineage.clear(result, &returned));
                }
                if returned != callers {
                    *active = active.without(&callers).union(&returned);
                }
            }
            Effect::Exit => {
                self.world.exit(acting);
                *active = active.without(acting);
            }
            _ => {
                if !acting.is_empty() {
                    self.world.synchronize(&mut frame.registers, step, acting)?;
                }
                if !self.world.block.waits.is_quiet() || frame.has_parked() {
                    self.trade_lanes(frame, position, step, active);
                }
                // Only a shuffle in the prologue does, and all threads run that together.
                if gives_implicit {
                    step.results.iter().for_each(|&slot| {
                        _ = self.memos.patterns.adopt(backend, &mut frame.registers, slot, active)
                    });
                }
                trace(&mut self.tracer, &mut self.world, frame, (step, active))?;
            }
        }
        Ok(())
    }

    /// Parks the lanes that a step has blocked, and takes in those that it has released.
    #[inline(never)]
    fn trade_lanes(
        &mut self,
        frame: &mut Frame<'p>,
        position: Position,
        step: &'p Act,
        active: &mut Mask,
    ) {
        self.make_explicit_within_blocks(frame);
        let waits = &mut self.world.block.waits;
        let (held, released) =
            (active.intersection(&waits.blocked), frame.unpark(position, &waits.blocked));
        if !held.is_empty() {
            frame.park(position, step, held, None);
        }
        *active = active.without(&held).union(&released);
        waits.deliver(&mut frame.registers, step, active);
    }
}

/// Adds an effect that has just run to the trace, if there is one.
#[inline(always)]
fn trace(
    tracer: &mut Option<&mut Tracer>,
    World { ledger, shape, block, .. }: &mut World,
    frame: &Frame,
    (step, lanes): (&Act, &Mask),
) -> Result<()> {
    let Some(tracer) = tracer else { return Ok(()) };
    let events = ledger.events.take().unwrap_or_default();
    let products = match frame.stack.depth {
        1 => tracer.lineage.act(&frame.registers, (step, lanes), events, shape.watched),
        _ => Vec::new(),
    };
    let is_writer = ledger.findings.writer.take() == Some((block.position, tracer.lane));
    tracer.note_effect((&frame.registers, lanes), step, is_writer.then_some(products))
}

#[cold]
fn endless(block: &BasicBlock, plan: &Plan) -> Error {
    let limit = if plan.is_kernel { limits::BLOCK_STEPS } else { limits::STEPS };
    let error =
        Error::limit(format!("it has not ended after {limit} instructions; a loop may be endless"));
    Error { line: Some(block.line()).filter(|&line| line > 0), ..error }
}
