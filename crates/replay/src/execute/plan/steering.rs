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
    for (index, bb) in routine.basic_blocks.iter().enumerate().rev() {
        earliest_head = bb.exit.edges().iter().map(|edge| edge.to).fold(earliest_head, usize::min);
        if earliest_head > index {
            continue;
        }
        for instruction in &bb.instructions {
            let operands = instruction.operands.iter().filter_map(|operand| operand.value());
            match instruction.action {
                Action::Effect(_) => pending.extend(operands),
                _ => sources.extend(operands.map(|operand| (instruction.results[0], operand))),
            }
        }
        if let Exit::Branch { condition, .. } = bb.exit {
            pending.extend(condition.value());
        }
        for edge in bb.exit.edges() {
            sources.extend(routine.passed_values(edge));
        }
    }
    Lists::of(routine.types.len(), &sources).reached_from(pending)
}
