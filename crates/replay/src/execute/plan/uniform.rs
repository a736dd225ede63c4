//! Which of a kernel's values are likely to be the same in every thread of a block, as what follows a
//! reduction is. It is only a hint: a step that acts on it looks at the lanes first.

use crate::form::program::{Action, Effect, Routine};
use crate::form::special::{Special, Triple};

pub(crate) fn likely(routine: &Routine) -> Vec<bool> {
    let mut is_uniform = vec![false; routine.types.len()];
    if !routine.has_prologue {
        return is_uniform;
    }
    routine.basic_blocks[0].parameters.iter().for_each(|&argument| is_uniform[argument] = true);
    for (_, instruction) in routine.instructions() {
        let follows_its_operands = match instruction.action {
            Action::Effect(Effect::Special(Special::Axis(Triple::Thread, _) | Special::Rank)) => {
                false
            }
            Action::Effect(Effect::Special(_) | Effect::Load(_)) => true,
            Action::Effect(_) => false,
            Action::Compute(_) | Action::Chain(_) => true,
        };
        let mut values = instruction.operands.iter().filter_map(|operand| operand.value());
        let verdict = follows_its_operands && values.all(|value| is_uniform[value]);
        instruction.results.iter().for_each(|&result| is_uniform[result] = verdict);
    }
    is_uniform
}
