//! The loop that runs blocks, follows their edges and makes calls.

use std::ops::Range;
use std::sync::atomic::Ordering;

use mufu::{Backend, Simulator};

use super::effects::World;
use super::frame::Frame;
use super::global::Global;
use super::guards::FixedGuards;
use super::kernels::{Lanes, Tile, Work};
use super::local::LocalMemory;
use super::mask::{CHUNK, MAX_CHUNKS, Mask};
use super::plan::{Act, Block, Compute, Edge, Exit, Plan, Routine, Step};
use super::registers::Registers;
use super::threads::{Findings, Shape, Threads};
use super::trace::{Tracer, describe};
use crate::error::{Error, ErrorKind, Result};
use crate::form::address::{CODE, start_of};
use crate::form::program::Effect;
use crate::form::types::Type;
use crate::limits;

/// Frames start at multiples of this, which is the size of the widest access.
const FRAME_ALIGNMENT: u64 = 32;

/// The memory that running a plan needs. It can serve one tile after another.
#[derive(Default)]
pub(crate) struct Workspace {
    pool: RegisterPool,
    local: LocalMemory,
    threads: Threads,
}

impl Workspace {
    pub(super) fn findings(&mut self) -> &mut Findings {
        &mut self.threads.findings
    }
}

#[derive(Default)]
struct RegisterPool {
    /// For each routine, the registers that no call is using.
    idle: Vec<Vec<Registers>>,
    /// Those of all the registers that have been made.
    bytes: usize,
}

pub(crate) struct Machine<'a> {
    plan: &'a Plan,
    simulator: Simulator<'a>,
    world: World<'a>,
    pool: &'a mut RegisterPool,
    steps: u64,
    step_limit: u64,
    depth: usize,
    guards: FixedGuards,
    pub tracer: Option<Tracer>,
}

impl<'a> Machine<'a> {
    pub fn new(
        plan: &'a Plan,
        simulator: Simulator<'a>,
        shape: &'a Shape<'a>,
        global: &'a mut dyn Global,
        workspace: &'a mut Workspace,
    ) -> Self {
        let Workspace { pool, local, threads } = workspace;
        pool.idle.resize_with(plan.routines.len(), Vec::new);
        let world = World { simulator, shape, global, local, threads };
        Self {
            plan,
            simulator,
            world,
            pool,
            steps: 0,
            step_limit: 0,
            depth: 0,
            guards: FixedGuards::default(),
            tracer: None,
        }
    }

    /// Runs the first routine as each of a kernel's blocks with these ranks.
    pub(super) fn run_blocks(&mut self, ranks: Range<u64>) -> Result<()> {
        self.with_first_frame(|machine, frame| {
            let shape = machine.world.shape;
            for rank in ranks.clone() {
                machine.world.threads.start(shape, rank);
                machine.world.local.forget();
                frame.restart();
                (machine.steps, machine.step_limit) = (0, limits::BLOCK_STEPS);
                let (has_had_prologue, lanes) =
                    (frame.routine.has_prologue && rank > ranks.start, machine.world.threads.all);
                if !has_had_prologue {
                    for (&slot, &word) in frame.routine.parameters.iter().zip(&shape.arguments) {
                        frame.registers.fill(machine.simulator.backend, slot, &lanes, word);
                    }
                }
                machine.run(frame, has_had_prologue.into(), &lanes)?;
            }
            Ok(())
        })
    }

    /// The rank of the block that began last.
    pub(super) fn rank(&self) -> u64 {
        self.world.threads.rank
    }

    pub(super) fn backend(&self) -> Backend {
        self.simulator.backend
    }

    pub(super) fn tile_lanes(&self) -> usize {
        self.plan.chunks * CHUNK
    }

    /// Lends a call of the first routine, which can run one tile after another.
    pub(super) fn with_first_frame(
        &mut self,
        work: impl FnOnce(&mut Self, &mut Frame<'a>) -> Result<()>,
    ) -> Result<()> {
        self.world.local.reset(self.plan.chunks);
        let mut frame = self.enter(0)?;
        work(self, &mut frame)?;
        self.leave(0, frame);
        Ok(())
    }

    /// Runs a function of arrays in its first `count` lanes, from a block whose values are in place.
    pub(super) fn run_tile(
        &mut self,
        frame: &mut Frame<'a>,
        block: usize,
        count: usize,
    ) -> Result<()> {
        (self.steps, self.step_limit) = (0, limits::STEPS);
        self.world.local.forget();
        // A mask that was just built is slow to copy, since its narrow stores are still on their way.
        match count == MAX_CHUNKS * CHUNK {
            true => self.run(frame, block, &Mask::FULL),
            false => self.run(frame, block, &Mask::first(count)),
        }
    }

    fn enter(&mut self, index: usize) -> Result<Frame<'a>> {
        let (routine, local_start) = (&self.plan.routines[index], self.world.local.top());
        let local_end = local_start + routine.local_bytes.next_multiple_of(FRAME_ALIGNMENT);
        let idle = self.pool.idle[index].pop();
        self.pool.bytes += if idle.is_some() { 0 } else { 8 * routine.size };
        self.depth += 1;
        if self.depth > limits::CALL_DEPTH {
            return Err(Error::limit(format!(
                "calls are nested more than {} deep",
                limits::CALL_DEPTH
            )));
        }
        if local_end > limits::LOCAL_BYTES || self.pool.bytes > limits::REGISTER_BYTES {
            return Err(Error::limit(format!(
                "the {} nested call(s) need too much local memory or too many registers",
                self.depth
            )));
        }
        self.world.local.set_top(local_end);
        let registers = idle.unwrap_or_else(|| Registers::new(routine.size, &routine.constants));
        Ok(Frame::new(routine, registers, local_start))
    }

    fn leave(&mut self, index: usize, frame: Frame) {
        self.depth -= 1;
        self.world.local.set_top(frame.local_start);
        self.pool.idle[index].push(frame.registers);
    }

    fn run(&mut self, frame: &mut Frame<'a>, first_block: usize, called: &Mask) -> Result<()> {
        frame.called = *called;
        let (mut index, mut lanes, mut released_at) = (first_block, *called, None);
        loop {
            let block = &frame.routine.blocks[index];
            self.count_steps(block)?;
            if self.run_steps(frame, index, released_at.take(), &mut lanes)?
                && let Some(next) = self.leave_block(frame, block, &mut lanes)?
            {
                index = next;
            } else if !frame.is_divided() {
                return Ok(());
            } else if let Some(waiting) = frame.next_waiting() {
                (index, lanes) = waiting;
            } else {
                let released =
                    frame.next_released(self.simulator.backend, &self.world.threads.live);
                let Some(((block, step), parked)) =
                    released.map_err(|error| self.stuck(error, &frame.called))?
                else {
                    return Ok(());
                };
                (index, released_at, lanes) = (block, Some(step), parked);
            }
        }
    }

    /// The threads that a callee's lanes wait for may only be held up in the caller.
    fn stuck(&self, error: Error, called: &Mask) -> Error {
        match self.world.threads.live.without(called).is_empty() {
            true => error,
            false => Error {
                line: error.line,
                ..Error::not_modelled(
                    "waiting, inside a call, for threads that have not made that call",
                )
            },
        }
    }

    fn count_steps(&mut self, block: &Block) -> Result<()> {
        self.steps += 1 + block.instructions;
        if self.world.shape.stop.is_some_and(|stop| stop.load(Ordering::Relaxed)) {
            return Err(Error {
                kind: ErrorKind::Stopped,
                ..Error::fault("the launch was stopped")
            });
        }
        if self.steps > self.step_limit { Err(endless(block, self.step_limit)) } else { Ok(()) }
    }

    /// Runs a block from its start, or from the step at which its lanes were released. Parked lanes
    /// may join them. It tells whether they reach its end, and are not parked themselves.
    fn run_steps(
        &mut self,
        frame: &mut Frame<'a>,
        index: usize,
        released_at: Option<usize>,
        lanes: &mut Mask,
    ) -> Result<bool> {
        let steps = &frame.routine.blocks[index].steps;
        for (place, step) in steps.iter().enumerate().skip(released_at.unwrap_or(0)) {
            match step {
                Step::Compute(steps) if self.tracer.is_some() => self.trace(frame, steps, lanes)?,
                Step::Compute(steps) => self.compute(frame, steps, lanes),
                Step::Effect(act) => {
                    let live = &self.world.threads.live;
                    if act.effect.waits() && released_at != Some(place) && *lanes != *live {
                        let Some(met) =
                            frame.meet(self.simulator.backend, (index, place), act, *lanes, live)
                        else {
                            return Ok(false);
                        };
                        *lanes = met;
                    }
                    self.act(frame, act, lanes).map_err(|error| error.at(act.line))?
                }
            }
        }
        Ok(true)
    }

    /// Sends lanes along a block's edges. If those that stay go one way and no others wait, it gives their block.
    fn leave_block(
        &mut self,
        frame: &mut Frame,
        block: &Block,
        lanes: &mut Mask,
    ) -> Result<Option<usize>> {
        let (backend, mut room) = (self.simulator.backend, None);
        let only = match &block.exit {
            Exit::Jump(edge) => edge,
            Exit::Branch { condition, edges: [yes, no], line } => {
                if let Some(tracer) = &mut self.tracer {
                    let branch = ("bra".into(), vec![(Type::Pred, *condition)], Vec::new());
                    tracer.note((&frame.registers, lanes), *line, branch, None)?;
                }
                match frame.registers.holding(backend, *condition, lanes, &mut room) {
                    taken if taken == lanes => yes,
                    taken if taken.is_empty() => no,
                    taken => {
                        let others = lanes.without(taken);
                        // A detour goes first, since its lanes may leave.
                        let [(edge, part), (last_edge, last_part)] = match no.is_detour {
                            true => [(no, &others), (yes, taken)],
                            false => [(yes, taken), (no, &others)],
                        };
                        if let Some(to) = self.follow(frame, edge, part)
                            && !(edge.is_detour && frame.sets_aside(backend, to, part))
                        {
                            frame.wait_at(to, part);
                        }
                        *lanes = *last_part;
                        last_edge
                    }
                }
            }
        };
        match self.follow(frame, only, lanes) {
            Some(to) if frame.is_divided() => frame.wait_at(to, lanes),
            to => return Ok(to),
        }
        Ok(None)
    }

    /// Passes an edge's arguments, and gives its block, unless it returns.
    fn follow(
        &mut self,
        frame: &mut Frame,
        Edge { to, copies, .. }: &Edge,
        lanes: &Mask,
    ) -> Option<usize> {
        copies
            .iter()
            .for_each(|&(to, from)| frame.registers.copy(self.simulator.backend, to, from, lanes));
        if to.is_none() && self.depth == 1 && !self.world.threads.live.is_empty() {
            self.world.threads.live = self.world.threads.live.without(lanes);
        }
        *to
    }

    fn compute(&self, frame: &mut Frame, steps: &[Compute], active: &Mask) {
        let (others_hold_values, scratch) = (*active != frame.called, frame.routine.scratch);
        let tile = &mut Tile { simulator: self.simulator, registers: &mut frame.registers, active };
        for Compute { kernel, work, crosses_blocks, .. } in steps {
            if others_hold_values && *crosses_blocks {
                let result = if work.result.is_wide { scratch } else { scratch.narrowed() };
                kernel(Lanes { tile, work: &Work { result, ..*work } });
                tile.registers.copy(self.simulator.backend, work.result, result, active);
            } else {
                kernel(Lanes { tile, work });
            }
        }
    }

    fn trace(&mut self, frame: &mut Frame, steps: &[Compute], lanes: &Mask) -> Result<()> {
        for step in steps {
            self.compute(frame, std::slice::from_ref(step), lanes);
            if let Some(tracer) = &mut self.tracer {
                tracer.note_computed((&frame.registers, lanes), step)?;
            }
        }
        Ok(())
    }

    fn act(&mut self, frame: &mut Frame, step: &Act, active: &Mask) -> Result<()> {
        let (backend, mut room) = (self.simulator.backend, None);
        let lanes = match (step.guard, step.fixed_guard) {
            (None, _) => active,
            (Some(guard), Some(number)) if *active == self.world.threads.all => {
                self.guards.holding(backend, &frame.registers, (number, guard), active)
            }
            (Some(guard), _) => frame.registers.holding(backend, guard, active, &mut room),
        };
        if matches!(step.effect, Effect::Load(_)) && step.operands.len() > 1 && lanes != active {
            for (&result, &default) in step.results.iter().zip(&step.operands[1..]) {
                frame.registers.fill(backend, result, active, frame.registers.get(default, 0));
            }
        }
        if lanes.is_empty() {
            return Ok(());
        }
        let is_call = matches!(step.effect, Effect::Call);
        if !is_call {
            self.world
                .act(frame, step, lanes)
                .map_err(|error| error.in_lane(lanes.lanes().next()))?;
        }
        if let Some(tracer) = &mut self.tracer
            && let Some(described) = describe(step)
        {
            tracer.note((&frame.registers, lanes), step.line, described, None)?;
            if self
                .world
                .threads
                .findings
                .writer
                .take()
                .is_some_and(|(_, lane)| lane == tracer.lane)
            {
                tracer.watched_end = tracer.steps.len();
            }
        }
        if is_call {
            let callers = *lanes;
            self.call_each(frame, step, callers)?;
        }
        Ok(())
    }

    /// Lanes may call different routines, through a pointer.
    fn call_each(&mut self, caller: &mut Frame, step: &Act, mut lanes: Mask) -> Result<()> {
        let callee = |caller: &Frame, lane| caller.registers.get(step.operands[0], lane);
        loop {
            let Some(address) = lanes.lanes().next().map(|first| callee(caller, first)) else {
                return Ok(());
            };
            let mut together = lanes;
            if caller.registers.uniform(self.simulator.backend, step.operands[0], &lanes).is_none()
            {
                together = Mask::default();
                lanes
                    .lanes()
                    .filter(|&lane| callee(caller, lane) == address)
                    .for_each(|lane| together.insert(lane));
            }
            self.call(caller, address.wrapping_sub(start_of(CODE)) as usize, step, &together)?;
            lanes = lanes.without(&together);
        }
    }

    fn call(&mut self, caller: &mut Frame, index: usize, step: &Act, lanes: &Mask) -> Result<()> {
        let (arguments, backend) = (&step.operands[1..], self.simulator.backend);
        let fits = |routine: &&Routine| {
            index > 0
                && (routine.parameters.len(), routine.results.len())
                    == (arguments.len(), step.results.len())
        };
        self.plan
            .routines
            .get(index)
            .filter(fits)
            .ok_or_else(|| Error::fault("a call goes to no function that takes its arguments"))?;
        let mut callee = self.enter(index)?;
        for (&to, &from) in callee.routine.parameters.iter().zip(arguments) {
            callee.registers.pass(backend, to, &caller.registers, from, lanes);
        }
        self.run(&mut callee, 0, lanes)?;
        for (&to, &from) in step.results.iter().zip(&callee.routine.results) {
            caller.registers.pass(backend, to, &callee.registers, from, lanes);
        }
        self.leave(index, callee);
        Ok(())
    }
}

fn endless(block: &Block, limit: u64) -> Error {
    let error =
        Error::limit(format!("it has not ended after {limit} instructions; a loop may be endless"));
    match (&block.exit, block.steps.last()) {
        (Exit::Branch { line, .. }, _) => error.at(*line),
        (_, Some(Step::Compute(steps))) => error.at(steps[0].line),
        (_, Some(Step::Effect(Act { line, .. }))) => error.at(*line),
        _ => error,
    }
}
