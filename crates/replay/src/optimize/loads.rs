//! A guarded load mostly has a constant for the lanes that skip it, as Triton's `other` is. It can
//! give that itself, with no select after it.

use crate::form::op::Op;
use crate::form::program::{Action, Effect, Instruction, Operand, Position, Routine, Value};
use crate::form::uses::{Replacements, Uses};

pub(super) fn take_in_defaults(routine: &mut Routine) {
    let (uses, mut replacements) = (Uses::of(routine), Replacements::none(routine));
    let mut selects = Vec::new();
    for bb in 0..routine.basic_blocks.len() {
        for index in 0..routine.basic_blocks[bb].instructions.len() {
            let load = &routine.basic_blocks[bb].instructions[index];
            let Some(found) = selects_after(routine, &uses, load) else { continue };
            for (nth, (select, default)) in found.into_iter().enumerate() {
                let chosen = routine.at(select).results[0];
                let load = &mut routine.basic_blocks[bb].instructions[index];
                load.operands.push(default);
                replacements.set(chosen, Operand::Value(load.results[nth]));
                selects.push(select);
            }
        }
    }
    routine.remove_instructions(selects);
    replacements.apply_everywhere(routine);
}

/// For each result of a load, the select that alone reads it, and that select's constant.
fn selects_after(
    routine: &Routine,
    uses: &Uses,
    load: &Instruction,
) -> Option<Vec<(Position, Operand)>> {
    let Action::Effect(Effect::Load(_)) = load.action else { return None };
    let select_after = |&result: &Value| {
        let [Some(position)] = uses.readers[result][..] else { return None };
        let reader = routine.at(position);
        match (reader.op()?, &reader.operands[..]) {
            (Op::Select(_), &[_, default @ Operand::Constant(_), guard])
                if guard == load.operands[0] =>
            {
                Some((position, default))
            }
            _ => None,
        }
    };
    load.results.iter().map(select_after).collect()
}
