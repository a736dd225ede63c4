//! Whether the assembler has anything to decide about a program. It errs toward saying that it has.

use super::known::reached_from;
use super::products::{factors, is_free_sum, scaled_products};
use crate::form::op::{FloatOp, Op};
use crate::form::program::{Action, Effect, Instruction, Program, Routine, Value};
use crate::form::types::Type;
use crate::form::uses::Uses;

/// This adds to the places that the rules list, and looks at a program before they have rewritten it.
pub(super) fn has_choices(program: &Program) -> bool {
    let instructions =
        || program.routines.iter().flat_map(Routine::instructions).map(|(_, each)| each);
    // A product can reach a sum through memory or a call too, so any two count.
    let may_fuse = instructions().any(ends_in_a_product) && instructions().any(is_free_sum);
    let calls = instructions().any(|each| matches!(each.action, Action::Effect(Effect::Call)));
    // A function that is inlined may find its operands constant.
    let may_fold_inlined =
        calls && instructions().any(|each| matches!(each.op(), Some(Op::Unit(_))));
    may_fuse
        || may_fold_inlined
        || program
            .routines
            .iter()
            .any(|routine| may_scale(routine) || may_fold(routine) || may_settle(routine))
}

fn ends_in_a_product(instruction: &Instruction) -> bool {
    match instruction.op() {
        Some(Op::Unit(unit)) => {
            matches!(unit.0.meanings[0], mufu::Meaning::Divide | mufu::Meaning::Reciprocal)
        }
        _ => factors(instruction).is_some(),
    }
}

fn results_of(routine: &Routine, is_chosen: impl Fn(Option<Op>) -> bool) -> Vec<Value> {
    let chosen = routine.instructions().filter(|(_, instruction)| is_chosen(instruction.op()));
    chosen.flat_map(|(_, instruction)| instruction.results.clone()).collect()
}

fn may_scale(routine: &Routine) -> bool {
    let uses = Uses::of(routine);
    routine.instructions().any(|(_, each)| !scaled_products(routine, &uses, each).is_empty())
}

/// Whether an approximate instruction has an operand that comes from constants alone.
fn may_fold(routine: &Routine) -> bool {
    let starts =
        [results_of(routine, |op| op.is_none()), routine.basic_blocks[0].parameters.clone()]
            .concat();
    let varies = reached_from(routine, starts, |_| usize::MAX);
    let mut units =
        routine.instructions().filter(|(_, each)| matches!(each.op(), Some(Op::Unit(_))));
    units.any(|(_, unit)| {
        unit.operands.last().and_then(|operand| operand.value()).is_none_or(|value| !varies[value])
    })
}

/// Whether a comparison has an operand of which the assembler may know the range.
fn may_settle(routine: &Routine) -> bool {
    let mut starts = results_of(routine, |op| match op {
        Some(Op::Convert { mode, .. } | Op::Float(_, _, mode)) if mode.sat => true,
        op => matches!(
            op,
            Some(
                Op::Unit(_)
                    | Op::Float(FloatOp::Abs | FloatOp::Sqrt | FloatOp::Min | FloatOp::Max, ..)
            )
        ),
    });
    let squares = routine.instructions().filter(|(_, each)| {
        matches!(each.op(), Some(Op::Float(FloatOp::Mul | FloatOp::Fma, ..)))
            && each.operands[0] == each.operands[1]
    });
    starts.extend(squares.map(|(_, square)| square.results[0]));
    let is_bounded =
        reached_from(routine, starts, |each| if each.op().is_some() { usize::MAX } else { 0 });
    let mut comparisons = routine.instructions().filter(|(_, each)| {
        matches!(each.op(), Some(Op::Compare { ty: Type::F32 | Type::F64, .. }))
    });
    comparisons.any(|(_, each)| {
        each.operands.iter().filter_map(|operand| operand.value()).any(|value| is_bounded[value])
    })
}
