//! FMAs that each pass a sum to the next become one [`Chain`], whose sums stay in the host's registers.

use crate::form::chain::{Chain, Link};
use crate::form::op::{FloatOp, Op};
use crate::form::program::{Action, Instruction, Operand, Routine};
use crate::form::types::Type;
use crate::form::uses::Uses;

pub(super) fn join_fmas(routine: &mut Routine) {
    let (uses, mut joined) = (Uses::of(routine), Vec::new());
    for bb in 0..routine.basic_blocks.len() {
        for index in 0..routine.basic_blocks[bb].instructions.len() {
            let instructions = &routine.basic_blocks[bb].instructions;
            let Some((mut chain, mut operands)) = as_chain(routine, &uses, &instructions[index])
            else {
                continue;
            };
            let sum = operands[0];
            if let Some((own_basic_block, earlier)) = sum.value().and_then(|sum| uses.writer[sum])
                && own_basic_block == bb
                && uses.is_read_once(sum)
                && let Instruction { action: Action::Chain(before), operands: its, .. } =
                    &instructions[earlier]
                && (before.op, before.link, &its[1..]) == (chain.op, chain.link, &operands[1..])
                && before.constants.len() < Chain::LONGEST
            {
                chain.constants.splice(..0, before.constants.iter().copied());
                operands[0] = its[0];
                joined.push((bb, earlier));
            }
            let instruction = &mut routine.basic_blocks[bb].instructions[index];
            (instruction.action, instruction.operands) = (Action::Chain(chain), operands);
        }
    }
    routine.remove_instructions(joined);
}

/// An FMA with a constant as a chain of one, and the operands of that.
fn as_chain(
    routine: &Routine,
    uses: &Uses,
    instruction: &Instruction,
) -> Option<(Chain, Vec<Operand>)> {
    use Operand::{Constant, Value};
    let op @ Op::Float(FloatOp::Fma, Type::F32 | Type::F64, mode) = instruction.op()? else {
        return None;
    };
    let (link, constant, operands) = match instruction.operands[..] {
        [sum, x @ Value(_), Constant(addend)] => (Link::Addend, [addend; 2], vec![sum, x]),
        [x, Constant(factor), sum] => (Link::Factor, [factor; 2], vec![sum, x]),
        [sum, x, addend] => match uses.source(routine, addend)? {
            (Op::Select(_), &[Constant(yes), Constant(no), predicate]) => {
                (Link::ChosenAddend, [no, yes], vec![sum, x, predicate])
            }
            _ => return None,
        },
        _ => return None,
    };
    mode.is_plain_but_for_ftz().then(|| (Chain { op, link, constants: vec![constant] }, operands))
}
