//! The loop that runs blocks, follows their edges and makes calls.

use std::collections::BTreeMap;

use bytemuck::{cast_slice, cast_slice_mut};
use mufu::Simulator;

use super::kernels::Lanes;
use super::local::LocalMemory;
use super::mask::{Bits, Mask};
use super::memory::Memory;
use super::plan::{Act, Block, Compute, Edge, Exit, Plan, Routine, Step};
use super::registers::{Registers, Slot};
use super::trace::{TraceStep, Typed};
use crate::error::{Error, Result};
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
    /// For each routine, the registers that no call is using.
    idle: Vec<Vec<Registers>>,
    register_bytes: usize,
    local: LocalMemory,
}

pub(crate) struct Machine<'a> {
    plan: &'a Plan,
    simulator: Simulator<'a>,
    workspace: &'a mut Workspace,
    steps_left: u64,
    depth: usize,
    /// The steps of the first lane, if they are wanted.
    pub trace: Option<Vec<TraceStep>>,
}

/// One call of a routine.
struct Frame<'a> {
    routine: &'a Routine,
    registers: Registers,
    local_start: u64,
    /// The lanes that wait at the start of each block.
    waiting: BTreeMap<usize, Mask>,
}

impl<'a> Machine<'a> {
    pub fn new(plan: &'a Plan, simulator: Simulator<'a>, workspace: &'a mut Workspace) -> Self {
        workspace.idle.resize_with(plan.routines.len(), Vec::new);
        Self { plan, simulator, workspace, steps_left: 0, depth: 0, trace: None }
    }

    /// Runs the first routine on one tile of elements. Each array comes with its elements' size.
    pub fn map<'e>(
        &mut self,
        operands: impl Iterator<Item = (&'e [u8], usize)>,
        results: impl Iterator<Item = (&'e mut [u8], usize)>,
        count: usize,
    ) -> Result<()> {
        self.steps_left = limits::STEPS;
        self.workspace.local.reset(self.plan.chunks);
        let mut frame = self.enter(0)?;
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

    fn enter(&mut self, index: usize) -> Result<Frame<'a>> {
        let (routine, workspace) = (&self.plan.routines[index], &mut *self.workspace);
        let local_start = workspace.local.top();
        let local_end = local_start + routine.local_bytes.next_multiple_of(FRAME_ALIGNMENT);
        let idle = workspace.idle[index].pop();
        workspace.register_bytes += if idle.is_some() { 0 } else { 8 * routine.size };
        self.depth += 1;
        if self.depth > limits::CALL_DEPTH {
            return Err(Error::limit(format!(
                "calls are nested more than {} deep",
                limits::CALL_DEPTH
            )));
        }
        if local_end > limits::LOCAL_BYTES || workspace.register_bytes > limits::REGISTER_BYTES {
            return Err(Error::limit(format!(
                "the {} nested call(s) need too much local memory or too many registers",
                self.depth
            )));
        }
        workspace.local.set_top(local_end);
        let registers = idle.unwrap_or_else(|| Registers::new(routine.size, &routine.constants));
        Ok(Frame { routine, registers, local_start, waiting: BTreeMap::new() })
    }

    fn leave(&mut self, index: usize, frame: Frame) {
        self.depth -= 1;
        self.workspace.local.set_top(frame.local_start);
        self.workspace.idle[index].push(frame.registers);
    }

    fn run(&mut self, frame: &mut Frame, lanes: Mask) -> Result<()> {
        let mut next = Some((0, lanes));
        while let Some((index, lanes)) = next.take().or_else(|| frame.waiting.pop_first()) {
            let (block, chunks) = (&frame.routine.blocks[index], lanes.chunks());
            for step in &block.steps {
                match step {
                    Step::Compute(compute) => self.compute(frame, compute, &lanes, chunks)?,
                    Step::Effect(act) => {
                        self.act(frame, act, &lanes).map_err(|error| error.at(act.line))?
                    }
                }
            }
            self.steps_left = self
                .steps_left
                .checked_sub(1 + block.steps.len() as u64)
                .ok_or_else(|| endless(block))?;

            let parts = match &block.exit {
                Exit::Jump(edge) => [(edge, lanes), (edge, Mask::default())],
                Exit::Branch { condition, edges: [yes, no], line } => {
                    self.note(frame, &lanes, *line, || {
                        ("bra".into(), vec![(Type::Pred, *condition)], Vec::new())
                    })?;
                    let taken = frame.registers.holding(self.simulator.backend, *condition, &lanes);
                    [(yes, taken), (no, lanes.without(&taken))]
                }
            };
            for (edge, part) in parts.into_iter().filter(|(_, part)| !part.is_empty()) {
                self.follow(frame, edge, &part);
                match edge.to {
                    Some(to) if part == lanes && frame.waiting.is_empty() => {
                        next = Some((to, part))
                    }
                    Some(to) => drop(
                        frame
                            .waiting
                            .entry(to)
                            .and_modify(|there| *there = there.union(&part))
                            .or_insert(part),
                    ),
                    None => (),
                }
            }
        }
        Ok(())
    }

    fn follow(&self, frame: &mut Frame, edge: &Edge, lanes: &Mask) {
        edge.copies
            .iter()
            .for_each(|&(to, from)| frame.registers.copy(self.simulator.backend, to, from, lanes));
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
        let written = match (step.crosses_blocks && !frame.waiting.is_empty(), step.result.is_wide)
        {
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
        if self.trace.is_some() && !matches!(op, Op::Move(_)) {
            let describe = || {
                (
                    op.to_string(),
                    op.operands().into_iter().zip(step.operands).collect(),
                    vec![(op.result(), step.result)],
                )
            };
            if let (Some(noted), Op::Unit(unit)) =
                (self.note(frame, lanes, step.line, describe)?, op)
            {
                noted.unit = Some(unit.0);
            }
        }
        Ok(())
    }

    fn act(&mut self, frame: &mut Frame, step: &Act, lanes: &Mask) -> Result<()> {
        let Act { effect, guard, operands, results, line } = step;
        let backend = self.simulator.backend;
        let lanes = &guard.map_or(*lanes, |guard| frame.registers.holding(backend, guard, lanes));
        if lanes.is_empty() {
            return Ok(());
        }
        let mut memory =
            Memory { backend, variables: &self.plan.variables, local: &mut self.workspace.local };
        let typed =
            |ty: Type, slots: &[Slot]| slots.iter().map(|&slot| (ty, slot)).collect::<Vec<_>>();
        match effect {
            Effect::Load(access) => {
                memory.load(&mut frame.registers, access, operands[0], results, lanes)?;
                self.note(frame, lanes, *line, || {
                    (format!("ld.{}", access.ty), Vec::new(), typed(access.ty, results))
                })?;
            }
            Effect::Store(access) => {
                memory.store(&mut frame.registers, access, operands[0], &operands[1..], lanes)?;
                self.note(frame, lanes, *line, || {
                    (format!("st.{}", access.ty), typed(access.ty, &operands[1..]), Vec::new())
                })?;
            }
            Effect::Frame => frame.registers.fill(backend, results[0], lanes, frame.local_start),
            Effect::Call => {
                self.note(frame, lanes, *line, || ("call".into(), Vec::new(), Vec::new()))?;
                self.call_each(frame, step, *lanes)?;
            }
            Effect::Trap => {
                return Err(Error::fault("the program trapped, or failed an assertion"));
            }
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
        self.run(&mut callee, *lanes)?;
        for (&to, &from) in step.results.iter().zip(&callee.routine.results) {
            caller.registers.pass(backend, to, &callee.registers, from, lanes);
        }
        self.leave(index, callee);
        Ok(())
    }

    /// Adds a step to the trace, if there is one. `describe` gives its opcode, operands and results.
    fn note(
        &mut self,
        frame: &Frame,
        lanes: &Mask,
        line: u32,
        describe: impl FnOnce() -> (String, Vec<(Type, Slot)>, Vec<(Type, Slot)>),
    ) -> Result<Option<&mut TraceStep>> {
        let Some(trace) = self.trace.as_mut().filter(|_| lanes.contains(0)) else {
            return Ok(None);
        };
        if trace.len() == limits::TRACE_STEPS {
            return Err(Error::limit(format!(
                "the trace is over the limit of {} instructions",
                limits::TRACE_STEPS
            )));
        }
        let (instruction, operands, results) = describe();
        let values = |slots: Vec<(Type, Slot)>| {
            slots
                .into_iter()
                .map(|(ty, slot)| Typed { ty, bits: frame.registers.get(slot, 0) })
                .collect()
        };
        trace.push(TraceStep {
            line,
            instruction,
            operands: values(operands),
            results: values(results),
            unit: None,
        });
        Ok(trace.last_mut())
    }
}

fn endless(block: &Block) -> Error {
    let error = Error::limit(format!(
        "it has not ended after {} instructions; a loop may be endless",
        limits::STEPS
    ));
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
