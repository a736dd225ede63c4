//! The loop that runs blocks, follows their edges and makes calls.

use std::sync::atomic::Ordering;

use bytemuck::{cast_slice, cast_slice_mut};
use mufu::Simulator;

use super::effects::World;
use super::frame::Frame;
use super::global::Global;
use super::kernels::Lanes;
use super::local::LocalMemory;
use super::mask::{Bits, Mask};
use super::plan::{Act, Block, Compute, Edge, Exit, Plan, Routine, Step};
use super::registers::Registers;
use super::threads::{Findings, Shape, Threads};
use super::trace::{Tracer, describe};
use crate::error::{Error, ErrorKind, Result};
use crate::form::address::{CODE, start_of};
use crate::form::op::Op;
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
        Self { plan, simulator, world, pool, steps: 0, step_limit: 0, depth: 0, tracer: None }
    }

    /// Runs the first routine as the block of a kernel that has this rank.
    pub(super) fn run_block(&mut self, rank: u64) -> Result<()> {
        self.world.threads.start(self.world.shape, rank);
        let (mut frame, lanes) = (self.start(limits::BLOCK_STEPS)?, self.world.threads.all);
        for (&slot, &word) in frame.routine.parameters.iter().zip(&self.world.shape.arguments) {
            frame.registers.fill(self.simulator.backend, slot, &lanes, word);
        }
        self.run(&mut frame, lanes)?;
        self.leave(0, frame);
        Ok(())
    }

    /// Runs the first routine on one tile of elements. Each array comes with its elements' size.
    pub fn map<'e>(
        &mut self,
        operands: impl Iterator<Item = (&'e [u8], usize)>,
        results: impl Iterator<Item = (&'e mut [u8], usize)>,
        count: usize,
    ) -> Result<()> {
        let mut frame = self.start(limits::STEPS)?;
        for (&slot, (bytes, size)) in frame.routine.parameters.iter().zip(operands) {
            read_elements(frame.registers.words_mut(slot), bytes, size);
        }
        self.run(&mut frame, Mask::first(count))?;
        for (&slot, (bytes, size)) in frame.routine.results.iter().zip(results) {
            write_elements(bytes, frame.registers.words(slot), size);
        }
        self.leave(0, frame);
        Ok(())
    }

    fn start(&mut self, step_limit: u64) -> Result<Frame<'a>> {
        (self.steps, self.step_limit) = (0, step_limit);
        self.world.local.reset(self.plan.chunks);
        self.enter(0)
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

    fn run(&mut self, frame: &mut Frame<'a>, lanes: Mask) -> Result<()> {
        let mut next = Some((0, lanes));
        loop {
            let (index, released_at, lanes) = match next.take().or_else(|| frame.next_waiting()) {
                Some((index, lanes)) => (index, None, lanes),
                None => match frame.next_released(self.simulator.backend, &self.world.threads.live)
                {
                    Ok(Some(((index, step), lanes))) => (index, Some(step), lanes),
                    Ok(None) => return Ok(()),
                    Err(error) => return Err(self.stuck(error, &lanes)),
                },
            };
            let block = &frame.routine.blocks[index];
            self.count_steps(block)?;
            if let Some(lanes) = self.run_steps(frame, index, released_at, lanes)? {
                next = self.leave_block(frame, block, lanes)?;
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
        self.steps += 1 + block.steps.len() as u64;
        if self.world.shape.stop.is_some_and(|stop| stop.load(Ordering::Relaxed)) {
            return Err(Error {
                kind: ErrorKind::Stopped,
                ..Error::fault("the launch was stopped")
            });
        }
        if self.steps > self.step_limit { Err(endless(block, self.step_limit)) } else { Ok(()) }
    }

    /// Runs a block from its start, or from the step at which its lanes were released. It gives the
    /// lanes that reach its end, unless they are parked.
    fn run_steps(
        &mut self,
        frame: &mut Frame<'a>,
        index: usize,
        released_at: Option<usize>,
        mut lanes: Mask,
    ) -> Result<Option<Mask>> {
        let (steps, mut chunks) = (&frame.routine.blocks[index].steps, lanes.chunks());
        for (place, step) in steps.iter().enumerate().skip(released_at.unwrap_or(0)) {
            match step {
                Step::Compute(compute) => self.compute(frame, compute, &lanes, chunks)?,
                Step::Effect(act) => {
                    if act.effect.waits() && released_at != Some(place) {
                        let live = &self.world.threads.live;
                        let Some(met) =
                            frame.meet(self.simulator.backend, (index, place), act, lanes, live)
                        else {
                            return Ok(None);
                        };
                        (lanes, chunks) = (met, met.chunks());
                    }
                    self.act(frame, act, &lanes).map_err(|error| error.at(act.line))?
                }
            }
        }
        Ok(Some(lanes))
    }

    /// Sends lanes along a block's edges. If all go one way and no others wait, it gives their block.
    fn leave_block(
        &mut self,
        frame: &mut Frame,
        block: &Block,
        lanes: Mask,
    ) -> Result<Option<(usize, Mask)>> {
        let backend = self.simulator.backend;
        let parts = match &block.exit {
            Exit::Jump(edge) => [(edge, lanes), (edge, Mask::default())],
            Exit::Branch { condition, edges: [yes, no], line } => {
                if let Some(tracer) = &mut self.tracer {
                    let branch = ("bra".into(), vec![(Type::Pred, *condition)], Vec::new());
                    tracer.note((&frame.registers, &lanes), *line, branch, None)?;
                }
                let taken = frame.registers.holding(backend, *condition, &lanes);
                [(yes, taken), (no, lanes.without(&taken))]
            }
        };
        for (Edge { to, copies }, part) in parts.into_iter().filter(|(_, part)| !part.is_empty()) {
            copies.iter().for_each(|&(to, from)| frame.registers.copy(backend, to, from, &part));
            match *to {
                Some(to) if part == lanes && !frame.is_divided() => return Ok(Some((to, part))),
                Some(to) => frame.wait_at(to, part),
                None if self.depth == 1 => {
                    self.world.threads.live = self.world.threads.live.without(&part)
                }
                None => (),
            }
        }
        Ok(None)
    }

    #[inline(always)]
    fn compute(
        &mut self,
        frame: &mut Frame,
        step: &Compute,
        lanes: &Mask,
        chunks: Bits,
    ) -> Result<()> {
        let (op, scratch) = (step.op, frame.routine.scratch);
        let written = match (step.crosses_blocks && frame.is_divided(), step.result.is_wide) {
            (false, _) => step.result,
            (true, true) => scratch,
            (true, false) => scratch.narrowed(),
        };
        let (result, operands) = frame.registers.split(written, step.operands);
        (step.kernel)(Lanes {
            simulator: &self.simulator,
            op: &step.op,
            result,
            operands,
            active: lanes,
            chunks,
        });
        frame.registers.copy(self.simulator.backend, step.result, written, lanes);
        if let Some(tracer) = self.tracer.as_mut().filter(|_| !matches!(op, Op::Move(_))) {
            let operands = op.operands().into_iter().zip(step.operands).collect();
            let unit = if let Op::Unit(unit) = op { Some(unit.0) } else { None };
            let described = (op.to_string(), operands, vec![(op.result(), step.result)]);
            tracer.note((&frame.registers, lanes), step.line, described, unit)?;
        }
        Ok(())
    }

    fn act(&mut self, frame: &mut Frame, step: &Act, lanes: &Mask) -> Result<()> {
        let backend = self.simulator.backend;
        let lanes =
            &step.guard.map_or(*lanes, |guard| frame.registers.holding(backend, guard, lanes));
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
        if is_call { self.call_each(frame, step, *lanes) } else { Ok(()) }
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
        self.run(&mut callee, *lanes)?;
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
        (_, Some(Step::Compute(Compute { line, .. }) | Step::Effect(Act { line, .. }))) => {
            error.at(*line)
        }
        _ => error,
    }
}

fn read_elements(words: &mut [u64], bytes: &[u8], size: usize) {
    let lanes: &mut [u32] = cast_slice_mut(words);
    match size {
        1 => lanes.iter_mut().zip(bytes).for_each(|(lane, &byte)| *lane = byte.into()),
        2 => lanes
            .iter_mut()
            .zip(bytes.as_chunks().0)
            .for_each(|(lane, &half)| *lane = u16::from_ne_bytes(half).into()),
        _ => cast_slice_mut(lanes)[..bytes.len()].copy_from_slice(bytes),
    }
}

fn write_elements(bytes: &mut [u8], words: &[u64], size: usize) {
    let lanes: &[u32] = cast_slice(words);
    match size {
        1 => bytes.iter_mut().zip(lanes).for_each(|(byte, &lane)| *byte = lane as u8),
        2 => bytes
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(lanes)
            .for_each(|(half, &lane)| *half = (lane as u16).to_ne_bytes()),
        _ => bytes.copy_from_slice(&cast_slice(lanes)[..bytes.len()]),
    }
}
