//! An address is mostly an array's start plus a scaled index. The access can take the index itself,
//! which saves two steps on wide lanes, and halves the work of finding where the lanes go.

use crate::form::address::{LOCAL, Space};
use crate::form::op::IntegerOp::{Add, MulWide, Shl};
use crate::form::op::{Mode, Op};
use crate::form::program::{Access, Action, Effect, Operand, Routine};
use crate::form::types::Type::{S32, U32};
use crate::form::uses::{Uses, constant_factor};

/// The most steps of an address that are looked through.
const MOST_STEPS: usize = 8;

/// A kernel's own parameters are the launch's arguments, and those of a routine that it calls are not.
pub(super) fn into_indices(routine: &mut Routine, is_kernel: bool) {
    let (uses, mut indexed) = (Uses::of(routine), Vec::new());
    let mut arguments = vec![None; routine.types.len()];
    for (word, &parameter) in (0..=u16::MAX).zip(&routine.basic_blocks[0].parameters) {
        arguments[parameter] =
            Some(word).filter(|_| is_kernel && routine.types[parameter].is_wide());
    }
    for (position, instruction) in routine.instructions() {
        let Action::Effect(_) = instruction.action else { continue };
        let mut instruction = instruction.clone();
        if let Action::Effect(
            Effect::Load(access) | Effect::Store(access) | Effect::Atomic(access, _),
        ) = &mut instruction.action
            && access.space != Space::Window(LOCAL)
        {
            let operand = &mut instruction.operands[1];
            for _ in 0..MOST_STEPS {
                let source = uses.source(routine, *operand);
                let Some(inner) = source.and_then(|source| take_in(access, source, &arguments))
                else {
                    break;
                };
                *operand = inner;
            }
            indexed.push((position, instruction));
        }
    }
    routine.replace_instructions(indexed);
}

/// Makes the step that gives an access's operand part of the access, and gives the new operand.
fn take_in(
    access: &mut Access,
    (op, operands): (Op, &[Operand]),
    arguments: &[Option<u16>],
) -> Option<Operand> {
    use Operand::{Constant, Value};
    // A narrower step wraps where the address would not.
    let address_bits = if access.space == Space::Generic { 64 } else { 32 };
    if !op.result().is_integer() || op.result().bits() < address_bits {
        return None;
    }
    let indexing = &mut access.indexing;
    let (inner, shift) = match (op, operands) {
        (Op::Integer(Add, _), &[x, Constant(bytes)] | &[Constant(bytes), x]) => {
            access.offset = access.offset.wrapping_add(bytes << indexing.shift);
            (x, 0)
        }
        (Op::Integer(Add, _), &[Value(a), Value(b)])
            if indexing.shift == 0 && indexing.argument.is_none() =>
        {
            let (word, x) =
                arguments[a].map(|word| (word, b)).or(arguments[b].map(|word| (word, a)))?;
            indexing.argument = Some(word);
            (Value(x), 0)
        }
        (Op::Integer(Shl, _), &[x, Constant(shift)]) => (x, shift),
        (Op::Integer(MulWide, U32 | S32), _) => {
            let (x, factor) =
                constant_factor(operands).filter(|(_, bits)| bits.is_power_of_two())?;
            (x, factor.ilog2().into())
        }
        (Op::Convert { from: U32 | S32, mode: Mode::PLAIN, .. }, &[x]) => (x, 0),
        _ => return None,
    };
    let shift = u64::from(indexing.shift) + shift;
    if shift > Access::MOST_BYTES.ilog2().into() {
        return None;
    }
    indexing.shift = shift as u8;
    indexing.is_signed = matches!(op, Op::Integer(MulWide, S32) | Op::Convert { from: S32, .. });
    Some(inner)
}
