//! Much of a kernel's start depends only on its arguments and on a thread's place in its block. That
//! part becomes a prologue, which runs once and serves every block.

use crate::form::cooperation::WarpOp;
use crate::form::program::{Action, BasicBlock, Edge, Effect, Exit, Instruction, Routine, TRUE};

/// The most instructions in a prologue, since each result may keep a register for good.
const LONGEST: usize = 256;

pub(super) fn split_off(kernel: &mut Routine) {
    let parameters = std::mem::take(&mut kernel.blocks[0].parameters);
    let mut is_fixed = vec![false; kernel.types.len()];
    parameters.iter().for_each(|&parameter| is_fixed[parameter] = true);

    let is_same_in_every_block = |instruction: &mut Instruction| {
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
    let instructions = kernel.blocks[0]
        .instructions
        .extract_if(.., is_same_in_every_block)
        .take(LONGEST)
        .collect();

    kernel.blocks.iter_mut().flat_map(|block| block.exit.edges_mut()).for_each(|edge| edge.to += 1);
    kernel.blocks.insert(0, BasicBlock { parameters, instructions, exit: Exit::Jump(Edge::to(1)) });
    kernel.has_prologue = true;
}
