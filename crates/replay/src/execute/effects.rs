//! The steps that reach beyond a thread's own registers, other than calls.

use mufu::Simulator;

use super::access::{load, store};
use super::frame::Frame;
use super::global::Global;
use super::local::LocalMemory;
use super::mask::Mask;
use super::memory::Memory;
use super::plan::Act;
use super::registers::{Registers, Slot, blend, chunks_mut};
use super::threads::{Shape, Threads, coordinates};
use super::transfer::Transfer;
use super::views::{BETWEEN_ELEMENTS, Reach};
use super::{atomic, printf, warp};
use crate::error::{Error, Result};
use crate::form::cooperation::{Special, Update, WARP};
use crate::form::op::{IntegerOp, Op};
use crate::form::program::{Access, Effect};
use crate::limits;

const ATOMIC_ORDER: &str = "the card leaves the order of atomics open; here blocks go in order, \
    and at each instruction the lowest thread goes first";
const ABSENT_LANE: &str = "a shuffle reads a thread that takes no part in it; the card leaves that value open, and here it is 0";
const EXITED: &str =
    "some threads exit and never reach this barrier; as on the card, the others go on without them";

/// All that a tile's threads can reach.
pub(super) struct World<'a> {
    pub simulator: Simulator<'a>,
    pub shape: &'a Shape<'a>,
    pub global: &'a mut dyn Global,
    pub local: &'a mut LocalMemory,
    pub threads: &'a mut Threads,
}

impl World<'_> {
    fn memory(&mut self) -> Memory<'_> {
        let (backend, shared) = (self.simulator.backend, &mut self.threads.shared);
        Memory { backend, global: self.global, shared, local: self.local }
    }

    /// Runs a step in these lanes, of which there is at least one.
    pub fn act(&mut self, frame: &mut Frame, step: &Act, lanes: &Mask) -> Result<()> {
        let Act { effect, operands, results, line, .. } = step;
        let (simulator, backend, registers) =
            (self.simulator, self.simulator.backend, &mut frame.registers);
        if !self.shape.views.is_empty() {
            self.check_views(registers, step, lanes)?;
        }
        let mut note = None;
        match effect {
            Effect::Load(access) => {
                let access = &self.with_array(access);
                let transfer =
                    Transfer { registers, access, address: operands[0], values: results, lanes };
                load(&mut self.memory(), transfer)?
            }
            Effect::Store(access) => {
                let (access, address, values) =
                    (&self.with_array(access), operands[0], &operands[1..]);
                store(&mut self.memory(), Transfer { registers, access, address, values, lanes })?;
                self.watch(registers, access, operands[0], lanes);
            }
            Effect::Atomic(access, update) => {
                atomic::update(
                    simulator,
                    &mut self.memory(),
                    registers,
                    (access, *update),
                    step,
                    lanes,
                )?;
                self.watch(registers, access, operands[0], lanes);
                note =
                    (step.results_are_read || !commutes(*update)).then_some((ATOMIC_ORDER, *line));
            }
            Effect::Frame => registers.fill(backend, results[0], lanes, frame.local_start),
            Effect::Special(register) => self.special(registers, *register, results[0], lanes),
            Effect::Warp(op) => {
                let absent_at = warp::exchange(simulator, registers, *op, step, lanes);
                note = absent_at.map(|line| (ABSENT_LANE, line));
            }
            Effect::ActiveMask => lanes
                .lanes()
                .for_each(|lane| registers.set(results[0], lane, lanes.warp(lane / WARP).into())),
            Effect::Barrier => {
                if let [result] = results[..] {
                    let count =
                        lanes.lanes().filter(|&lane| registers.get(operands[2], lane) != 0).count();
                    registers.fill(backend, result, lanes, count as u64);
                }
                let waits_for_all = registers.get(operands[1], 0) == 0 && !frame.has_met_apart;
                note = (waits_for_all && self.threads.live != self.threads.all)
                    .then_some((EXITED, *line));
            }
            Effect::Print => {
                lanes.lanes().try_for_each(|lane| self.print(registers, step, lane))?
            }
            Effect::FailedAssertion => {
                return Err(self.failed_assertion(registers, operands, lanes)?);
            }
            Effect::Trap(cause) => return Err(Error::fault(*cause).in_lane(lanes.lanes().next())),
            Effect::Call => unreachable!("the machine makes the calls"),
        }
        if let Some((note, line)) = note {
            self.threads.findings.notes.entry(note).or_insert(line);
        }
        Ok(())
    }

    fn check_views(&mut self, registers: &Registers, step: &Act, lanes: &Mask) -> Result<()> {
        let (Effect::Load(access) | Effect::Store(access) | Effect::Atomic(access, _)) =
            &step.effect
        else {
            return Ok(());
        };
        let reach =
            Reach { registers, access: &self.with_array(access), address: step.operands[0], lanes };
        if !matches!(step.effect, Effect::Load(_)) {
            reach.check_writable(self.shape)?;
        }
        let notes = &mut self.threads.findings.notes;
        if !notes.contains_key(BETWEEN_ELEMENTS) && reach.goes_between_elements(self.shape) {
            notes.insert(BETWEEN_ELEMENTS, step.line);
        }
        Ok(())
    }

    /// Adds the address of the array that an access indexes to its offset.
    #[inline(always)]
    fn with_array(&self, access: &Access) -> Access {
        let start =
            access.indexing.argument.map_or(0, |word| self.shape.arguments[usize::from(word)]);
        Access { offset: access.offset.wrapping_add(start), ..*access }
    }

    fn special(&self, registers: &mut Registers, register: Special, to: Slot, lanes: &Mask) {
        let mut each_its_own = |axis: usize| {
            let to = chunks_mut(registers.words_mut(to));
            lanes
                .chunks()
                .for_each(|i| blend(&mut to[i], &self.threads.places[axis][i], lanes.chunk(i)));
        };
        let value = match register {
            Special::Thread(axis) => return each_its_own(axis),
            Special::Rank => return each_its_own(3),
            Special::BlockExtent(axis) => self.shape.block[axis],
            Special::Block(axis) => coordinates(self.threads.rank, self.shape.grid)[axis],
            Special::GridExtent(axis) => self.shape.grid[axis],
            Special::DynamicSharedBytes => self.shape.dynamic_shared_bytes,
        };
        registers.fill(self.simulator.backend, to, lanes, value.into());
    }

    /// Notes the thread that has just written the watched address, if any has.
    fn watch(&mut self, registers: &Registers, access: &Access, address: Slot, lanes: &Mask) {
        let Some(watched) = self.shape.watched else { return };
        let covers = |&lane: &usize| {
            watched.wrapping_sub(access.generic(registers.get(address, lane)))
                < access.size() as u64
        };
        if let Some(lane) = lanes.lanes().filter(covers).last() {
            self.threads.findings.writer = Some((self.threads.rank, lane));
        }
    }

    fn print(&mut self, registers: &mut Registers, step: &Act, lane: usize) -> Result<()> {
        let [format, arguments] = [0, 1].map(|place| registers.get(step.operands[place], lane));
        let (text, count) = printf::format(&mut self.memory(), lane, format, arguments)?;
        step.results.iter().for_each(|&result| registers.set(result, lane, count));
        let printed = &mut self.threads.findings.printed;
        *printed += &text;
        match printed.len() <= limits::PRINTED_BYTES {
            true => Ok(()),
            false => Err(Error::limit(format!(
                "the kernel prints more than {} MB",
                limits::PRINTED_BYTES >> 20
            ))),
        }
    }

    fn failed_assertion(
        &mut self,
        registers: &Registers,
        operands: &[Slot],
        lanes: &Mask,
    ) -> Result<Error> {
        let lane = lanes.lanes().next().unwrap_or(0);
        let [message, file, line] = [0, 1, 2].map(|place| registers.get(operands[place], lane));
        let (message, file) =
            (self.memory().string(lane, message)?, self.memory().string(lane, file)?);
        Ok(Error::fault(format!("the assertion `{message}` failed, at {file}:{line}")))
    }
}

/// Whether memory ends the same in any order.
fn commutes(update: Update) -> bool {
    use IntegerOp::*;
    matches!(update, Update::Combine(Op::Integer(Add | Min | Max | And | Or | Xor, _)))
}
