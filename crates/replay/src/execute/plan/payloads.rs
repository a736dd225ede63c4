//! Which f32 values need not be the card's own NaN, since only arithmetic reads them, to which all NaNs are alike.

use crate::form::lists::Lists;
use crate::form::op::{FloatOp, Op};
use crate::form::program::{Action, Exit, Routine};
use crate::form::types::Type::F32;

/// For each value, whether its exact bits may matter where it is a NaN.
pub(super) fn matter(routine: &Routine) -> Vec<bool> {
    let (mut sources, mut pending) = (Vec::new(), Vec::new());
    for bb in &routine.basic_blocks {
        for instruction in &bb.instructions {
            let values = instruction.operands.iter().filter_map(|operand| operand.value());
            match instruction.op() {
                Some(Op::Select(_)) => {
                    sources.extend(values.map(|value| (instruction.results[0], value)))
                }
                Some(op @ Op::SelectIf(..)) => {
                    let (arms, compared) = instruction.operands.split_at(2);
                    sources.extend(
                        arms.iter().filter_map(|arm| Some((instruction.results[0], arm.value()?))),
                    );
                    let is_blind =
                        matches!(op, Op::SelectIf(_, F32, mask) if mask << 1 == u32::MAX << 1);
                    pending.extend(
                        compared.iter().filter_map(|operand| operand.value()).filter(|_| !is_blind),
                    );
                }
                Some(op) if is_blind(op) => (),
                None if matches!(&instruction.action, Action::Chain(chain) if is_blind(chain.op)) =>
                    {}
                _ => pending.extend(values),
            }
        }
        for edge in bb.exit.edges() {
            sources.extend(routine.passed_values(edge));
        }
        if let Exit::Return(results) = &bb.exit {
            pending.extend(results.iter().filter_map(|result| result.value()));
        }
    }
    Lists::of(routine.types.len(), &sources).reached_from(pending)
}

/// Whether an operation reads its operands as f32s, and gives the same for any NaN.
pub(crate) fn is_blind(op: Op) -> bool {
    match op {
        Op::Float(op, F32, mode) => op != FloatOp::Copysign && !mode.xorsign_abs,
        Op::Compare { ty: F32, .. } => true,
        Op::Convert { to: F32, from: F32, .. } => true,
        Op::Unit(unit) => unit.ty() == F32,
        _ => false,
    }
}
