//! The record of what one thread did.

use mufu::Operation;

use super::lineage::{Lineage, ProductStep};
use crate::error::{Error, Result};
use crate::execute::plan::steps::{Act, Compute};
use crate::execute::tile::mask::Mask;
use crate::execute::tile::registers::{Registers, Slot};
use crate::execute::vector::Work;
use crate::form::op::Op;
use crate::form::program::{Access, Effect};
use crate::form::synchronization::{Barrier, Group, Queue};
use crate::form::types::Type;
use crate::limits;

/// One instruction that ran, as the assembler's rules left it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TraceStep {
    /// The line of the PTX that it came from.
    pub line: u32,
    /// Its opcode, such as `fma.rn.f32`.
    pub instruction: String,
    /// What it read. For a branch, that is whether it was taken.
    pub operands: Vec<Typed>,
    /// What it wrote.
    pub results: Vec<Typed>,
    /// For an approximate instruction, the operation of the unit's model that gave the result.
    pub unit: Option<&'static Operation>,
    /// For the last step of a kernel's trace: the tensor cores' products that the watched byte comes from, from
    /// the earliest. Each one's C comes from the one before.
    pub products: Vec<ProductStep>,
}

/// A value with its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Typed {
    /// Its type.
    pub ty: Type,
    /// Its bits, with zeros above them.
    pub bits: u64,
}

/// The slots that a step reads or writes, with their types.
type Slots = Vec<(Type, Slot)>;

/// Collects the steps of one lane.
pub(crate) struct Tracer {
    pub(crate) lane: usize,
    pub steps: Vec<TraceStep>,
    /// The number of steps up to the lane's last write to the watched address.
    watched_end: usize,
    pub(crate) lineage: Lineage,
}

impl Tracer {
    pub fn of(lane: usize) -> Self {
        Self { lane, steps: Vec::new(), watched_end: 0, lineage: Lineage::default() }
    }

    pub(crate) fn through_watched_write(mut self) -> Vec<TraceStep> {
        self.steps.truncate(self.watched_end);
        self.steps
    }

    pub(crate) fn note_computed(
        &mut self,
        state: (&Registers, &Mask),
        step: &Compute,
    ) -> Result<()> {
        let Work { op, operands, result, .. } = step.work;
        let unit = match op {
            Op::Move(_) => return Ok(()),
            Op::Unit(unit) => Some(unit.0),
            _ => None,
        };
        let operands = op.operands().into_iter().zip(operands).collect();
        self.note(state, step.line, (op.to_string(), operands, vec![(op.result(), result)]), unit)
    }

    pub(crate) fn note_branch(
        &mut self,
        state: (&Registers, &Mask),
        condition: Slot,
        line: u32,
    ) -> Result<()> {
        self.note(state, line, ("bra".into(), vec![(Type::Pred, condition)], Vec::new()), None)
    }

    /// If the lane has written the watched address in this step, it is given the `products` behind that.
    pub(crate) fn note_effect(
        &mut self,
        state: (&Registers, &Mask),
        step: &Act,
        products: Option<Vec<ProductStep>>,
    ) -> Result<()> {
        describe(step).map_or(Ok(()), |described| self.note(state, step.line, described, None))?;
        if let Some((products, last)) = products.zip(self.steps.last_mut()) {
            last.products = products;
            self.watched_end = self.steps.len();
        }
        Ok(())
    }

    /// Adds a step that has just run, if the lane took part.
    fn note(
        &mut self,
        (registers, lanes): (&Registers, &Mask),
        line: u32,
        (instruction, operands, results): (String, Slots, Slots),
        unit: Option<&'static Operation>,
    ) -> Result<()> {
        if self.steps.len() == limits::TRACE_STEPS {
            return Err(Error::limit(format!(
                "the trace is over the limit of {} instructions",
                limits::TRACE_STEPS
            )));
        }
        let values = |slots: Slots| {
            slots
                .into_iter()
                .map(|(ty, slot)| Typed { ty, bits: registers.get(slot, self.lane) })
                .collect()
        };
        if lanes.contains(self.lane) {
            self.steps.push(TraceStep {
                line,
                instruction,
                operands: values(operands),
                results: values(results),
                unit,
                products: Vec::new(),
            });
        }
        Ok(())
    }
}

/// The opcode, the operands and the results that a trace shows of an effect, if it shows that.
fn describe(step: &Act) -> Option<(String, Slots, Slots)> {
    let typed = |ty: Type, slots: &[Slot]| slots.iter().map(|&slot| (ty, slot)).collect();
    let words = |slots: &[Slot]| typed(Type::U32, slots);
    let as_held = |slots: &[Slot]| {
        typed(
            if slots.iter().any(|slot| slot.is_wide && !slot.is_constant()) {
                Type::U64
            } else {
                Type::U32
            },
            slots,
        )
    };
    let (after_first, results) = (step.operands.get(1..).unwrap_or_default(), &step.results[..]);
    Some(match &step.effect {
        Effect::Load(Access { ty, .. }) => (format!("ld.{ty}"), Vec::new(), typed(*ty, results)),
        Effect::Store(Access { ty, .. }) => {
            (format!("st.{ty}"), typed(*ty, after_first), Vec::new())
        }
        Effect::Atomic(Access { ty, .. }, _) => {
            (format!("atom.{ty}"), typed(*ty, after_first), typed(*ty, results))
        }
        Effect::Special(register) => (format!("mov {register}"), Vec::new(), as_held(results)),
        Effect::Warp(op) => (op.to_string(), as_held(after_first), as_held(results)),
        Effect::ActiveMask => ("activemask".into(), Vec::new(), words(results)),
        Effect::Barrier(Barrier::Sync) => {
            ("bar".into(), words(&step.operands[..1]), words(results))
        }
        Effect::Barrier(Barrier::Arrive) => {
            ("bar.arrive".into(), words(&step.operands[..1]), Vec::new())
        }
        Effect::ClusterBarrier(_) => ("barrier.cluster".into(), Vec::new(), Vec::new()),
        Effect::Mbarrier(_, op) => (op.to_string(), as_held(after_first), as_held(results)),
        Effect::Copy(_) => ("cp.async".into(), words(&step.operands[2..3]), Vec::new()),
        Effect::TensorCopy(copy) => (
            "cp.async.bulk.tensor".into(),
            typed(Type::S32, &step.operands[2..2 + copy.rank]),
            Vec::new(),
        ),
        Effect::Product(product) => {
            let name = if product.is_of_a_warpgroup() { "wgmma" } else { "mma" };
            (name.into(), Vec::new(), Vec::new())
        }
        Effect::Group(queue, op) => {
            let stem = if *queue == Queue::Products { "wgmma" } else { "cp.async" };
            let name = if *op == Group::Commit { "commit_group" } else { "wait_group" };
            (format!("{stem}.{name}"), words(&step.operands), Vec::new())
        }
        Effect::Malloc => ("malloc".into(), as_held(&step.operands), as_held(results)),
        Effect::Call => ("call".into(), Vec::new(), Vec::new()),
        _ => return None,
    })
}
