//! A product mostly hands its sums straight to the next one along k. Nothing else looks at those, so they
//! can stay in the order in which the arithmetic takes them.

use crate::form::program::{Action, Effect, Instruction, Operand, Routine, TRUE};
use crate::form::uses::Uses;

pub(super) fn pass_sums_on(routine: &mut Routine) {
    let (uses, mut links) = (Uses::of(routine), Vec::new());
    for (position, later) in routine.instructions() {
        let Action::Effect(Effect::Product(product)) = &later.action else { continue };
        let sums = product.operands(&later.operands[1..]).sums;
        let Some(source) = sums[0].value().and_then(|sum| uses.writer[sum]) else { continue };
        let Instruction { action: Action::Effect(Effect::Product(own)), operands, results, .. } =
            routine.at(source)
        else {
            continue;
        };
        if [operands[0], later.operands[0]] == [TRUE; 2]
            && [own, product].map(|each| each.arithmetic.sum_bits()) == [32; 2]
            && results.iter().copied().map(Operand::Value).eq(sums.iter().copied())
            && sums.iter().all(|&sum| uses.is_read_once(sum))
        {
            links.extend([(position, 0), (source, 1)]);
        }
    }
    for ((bb, index), end) in links {
        if let Action::Effect(Effect::Product(product)) =
            &mut routine.basic_blocks[bb].instructions[index].action
        {
            product.has_sums_by_columns[end] = true;
        }
    }
}
