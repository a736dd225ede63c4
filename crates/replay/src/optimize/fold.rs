//! Instructions on constants become constants.

use mufu::{Backend, Rom, Simulator};

use crate::form::op::{MAX_OPERANDS, Op};
use crate::form::program::{Instruction, Operand, Routine};
use crate::form::uses::forward_results;
use crate::meaning::evaluate;

pub(super) fn constants(routine: &mut Routine) {
    forward_results(routine, |instruction| constant_result(instruction).map(Operand::Constant));
}

pub(super) fn constant_result(instruction: &Instruction) -> Option<u64> {
    let op = instruction.op()?;
    let operands = instruction.operands.iter().map(|operand| operand.constant());
    on_constants(op, operands.collect::<Option<Vec<_>>>()?)
}

/// `None` for an operation of the unit, whose result depends on the ROM.
pub(super) fn on_constants(op: Op, constants: impl IntoIterator<Item = u64>) -> Option<u64> {
    let mut operands = [0; MAX_OPERANDS];
    operands.iter_mut().zip(constants).for_each(|(operand, bits)| *operand = bits);
    let simulator = Simulator { rom: Rom::silicon(), backend: Backend::SCALAR };
    (!matches!(op, Op::Unit(_))).then(|| evaluate(simulator, op, operands))
}
