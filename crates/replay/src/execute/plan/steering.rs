//! The values that steer a loop: those that reach a branch or an effect within any loop.
//!
//! If a round leaves these as they were, and memory too, then every later round does the same. The
//! loop is then waiting for another thread, whatever else it counts.

use crate::form::lists::Lists;
use crate::form::program::{Action, Exit, Routine};

/// For each value.
pub(super) fn steers(routine: &Routine) -> Vec<bool> {
    let (mut sources, mut pending) = (Vec::new(), Vec::new());
    // Each basic block of a loop lies between the two ends of some edge that leads back.
    let mut earliest_head = usize::MAX;
    for (index, block) in routine.blocks.iter().enumerate().rev() {
        earliest_head =
            block.exit.edges().iter().map(|edge| edge.to).fold(earliest_head, usize::min);
        if earliest_head > index {
            continue;
        }
        for instruction in &block.instructions {
            let operands = instruction.operands.iter().filter_map(|operand| operand.value());
            match instruction.action {
                Action::Effect(_) => pending.extend(operands),
                _ => sources.extend(operands.map(|operand| (instruction.results[0], operand))),
            }
        }
        if let Exit::Branch { condition, .. } = block.exit {
            pending.extend(condition.value());
        }
        for edge in block.exit.edges() {
            let passed = routine.blocks[edge.to].parameters.iter().zip(&edge.arguments);
            sources.extend(passed.filter_map(|(&to, argument)| Some((to, argument.value()?))));
        }
    }
    Lists::of(routine.types.len(), &sources).reached_from(pending)
}
