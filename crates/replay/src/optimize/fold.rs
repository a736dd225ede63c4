//! Integer arithmetic on constants.

use mufu::{Backend, Rom, Simulator};

use crate::form::op::{MAX_OPERANDS, Op};
use crate::meaning::evaluate;

/// `None` for any other kind of operation.
pub(super) fn on_constants(op: Op, constants: impl Iterator<Item = u64>) -> Option<u64> {
    let mut operands = [0; MAX_OPERANDS];
    operands.iter_mut().zip(constants).for_each(|(operand, bits)| *operand = bits);
    let simulator = Simulator { rom: Rom::silicon(), backend: Backend::SCALAR };
    matches!(op, Op::Integer(..)).then(|| evaluate(simulator, op, operands))
}
