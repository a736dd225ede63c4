//! A comparison with a constant that only decides a select or two is made inside them.

use crate::form::op::{Op, Relation};
use crate::form::program::{Action, Instruction, Operand, Routine};
use crate::form::types::Type;
use crate::form::uses::Uses;

pub(super) fn into_selects(routine: &mut Routine) {
    let (uses, mut merged) = (Uses::of(routine), Vec::new());
    let at = |(block, index): (usize, usize)| &routine.blocks[block].instructions[index];
    for comparison in routine.blocks.iter().flat_map(|block| &block.instructions) {
        let (Some(Op::Compare { relation, ty, ftz: false }), &[x, limit @ Operand::Constant(_)]) =
            (comparison.op(), &comparison.operands[..])
        else {
            continue;
        };
        let readers = &uses.readers[comparison.results[0]];
        if readers.len() > 2
            || !matches!(ty, Type::F32 | Type::U32 | Type::S32)
            || !readers.iter().all(|reader| reader.map(at).is_some_and(selects_a_word))
        {
            continue;
        }
        for &position in readers.iter().flatten() {
            let [yes, no] = [0, 1].map(|place| at(position).operands[place]);
            // The kernels know only the relations that do not hold for NaN.
            let (relation, arms) = match relation.0 & Relation::UNORDERED {
                0 => (relation, [yes, no]),
                _ => (Relation(!relation.0 % Relation::UNORDERED), [no, yes]),
            };
            merged.push((position, Op::SelectIf(relation, ty), [arms, [x, limit]].concat()));
        }
    }
    for ((block, index), op, operands) in merged {
        let select = &mut routine.blocks[block].instructions[index];
        (select.action, select.operands) = (Action::Compute(op), operands);
    }
}

fn selects_a_word(instruction: &Instruction) -> bool {
    matches!(instruction.op(), Some(Op::Select(ty)) if ty.bits() == 32)
}
