//! Much of a kernel's start depends only on its arguments and on a thread's position in its block. That
//! part becomes a prologue, which runs once and serves every block.

use crate::form::cooperation::WarpOp;
use crate::form::program::{Action, BasicBlock, Edge, Effect, Exit, Instruction, Routine, TRUE};

/// The most instructions in a prologue, since each result may keep a register for good.
const LONGEST: usize = 256;

pub(super) fn split_off(kernel: &mut Routine) {
    let parameters = std::mem::take(&mut kernel.basic_blocks[0].parameters);
    let mut is_fixed = vec![false; kernel.types.len()];
    parameters.iter().for_each(|&parameter| is_fixed[parameter] = true);

    let mut is_same_in_every_block = |instruction: &Instruction| {
        let is_pure = match instruction.action {
            Action::Effect(Effect::Special(special)) => special.is_same_in_every_block(),
            // All of a block's threads run its start together.
            Action::Effect(Effect::Warp(WarpOp::Shuffle(_))) => instruction.operands[0] == TRUE,
            Action::Effect(_) => false,
            Action::Compute(_) | Action::Chain(_) => true,
        };
        let mut values = instruction.operands.iter().filter_map(|operand| operand.value());
        let verdict = is_pure && values.all(|value| is_fixed[value]);
        instruction.results.iter().for_each(|&result| is_fixed[result] = verdict);
        verdict
    };
    let (mut instructions, mut has_accessed) = (Vec::new(), false);
    for instruction in std::mem::take(&mut kernel.basic_blocks[0].instructions) {
        let is_of_the_warp = matches!(instruction.action, Action::Effect(Effect::Warp(_)));
        if instructions.len() == LONGEST || !is_same_in_every_block(&instruction) {
            has_accessed = !is_of_the_warp && (has_accessed || instruction.op().is_none());
            kernel.basic_blocks[0].instructions.push(instruction);
            continue;
        }
        // A shuffle also orders its lanes' accesses, and that must stay in its place.
        if is_of_the_warp && std::mem::take(&mut has_accessed) {
            let (action, operands) =
                (Action::Effect(Effect::Warp(WarpOp::Sync)), instruction.operands[..2].into());
            kernel.basic_blocks[0].instructions.push(Instruction {
                action,
                operands,
                results: Vec::new(),
                ..instruction
            });
        }
        instructions.push(instruction);
    }

    kernel.basic_blocks.iter_mut().flat_map(|bb| bb.exit.edges_mut()).for_each(|edge| edge.to += 1);
    kernel
        .basic_blocks
        .insert(0, BasicBlock { parameters, instructions, exit: Exit::Jump(Edge::to(1)) });
    kernel.has_prologue = true;
}
