//! A comparison with a constant takes in a mask before it, and a select or two after it.

use crate::form::op::{FloatOp, IntegerOp, Mode, Op, Relation};
use crate::form::program::{Instruction, Operand, Routine};
use crate::form::types::Type;
use crate::form::uses::Uses;

pub(super) fn into_selects(routine: &mut Routine) {
    let (uses, mut merged) = (Uses::of(routine), Vec::new());
    let at = |position| routine.at(position);
    for (own_position, comparison) in routine.instructions() {
        let (
            Some(Op::Compare {
                relation,
                ty: ty @ (Type::F32 | Type::U32 | Type::S32),
                ftz: false,
            }),
            &[x, limit @ Operand::Constant(_)],
        ) = (comparison.op(), &comparison.operands[..])
        else {
            continue;
        };
        let masked = uses.source(routine, x).and_then(|source| as_mask(source, ty));
        let (x, mask) = masked.unwrap_or((x, u32::MAX));
        let mut merge = |position, [yes, no]: [Operand; 2]| {
            // The kernels know only the relations that do not hold for NaN.
            let (relation, arms) = match relation.0 & Relation::UNORDERED {
                0 => (relation, [yes, no]),
                _ => (Relation(!relation.0 % Relation::UNORDERED), [no, yes]),
            };
            let (op, operands) = (Op::SelectIf(relation, ty, mask), [arms, [x, limit]].concat());
            let Instruction { results, line, .. } = at(position);
            merged.push((position, Instruction::compute(op, &operands, results[0], *line)));
        };

        let predicate = comparison.results[0];
        let readers = &uses.readers[predicate];
        if readers.len() <= 2
            && readers.iter().all(|reader| reader.map(at).is_some_and(selects_a_word))
        {
            for &position in readers.iter().flatten() {
                merge(position, [0, 1].map(|nth| at(position).operands[nth]));
            }
        } else if masked.is_some() {
            merge(own_position, [1, 0].map(Operand::Constant));
        }
    }
    routine.replace_instructions(merged);
}

/// The operand and the mask of an operation that, to a comparison of this type, only clears some bits.
fn as_mask(source: (Op, &[Operand]), compared: Type) -> Option<(Operand, u32)> {
    match source {
        (Op::Integer(IntegerOp::And, Type::U32), &[x, Operand::Constant(mask)]) => {
            Some((x, mask as u32))
        }
        // It also replaces a NaN's payload, which only an integer comparison would see.
        (Op::Float(FloatOp::Abs, Type::F32, Mode::PLAIN), &[x]) if compared == Type::F32 => {
            Some((x, u32::MAX >> 1))
        }
        _ => None,
    }
}

fn selects_a_word(instruction: &Instruction) -> bool {
    matches!(instruction.op(), Some(Op::Select(ty)) if ty.bits() == 32)
}
