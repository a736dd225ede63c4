//! A branch around a few cheap instructions becomes selects, so that a tile stays together.

use std::mem::take;

use crate::form::op::{FloatOp, IntegerOp, Op};
use crate::form::program::{Edge, Exit, Instruction, Operand, Routine};
use crate::form::uses::forward_results;

/// The most instructions on one side of such a branch. Dividing a tile costs about as much.
const LONGEST_SIDE: usize = 4;

pub(super) fn into_selects(routine: &mut Routine) {
    let mut entries: Vec<_> = routine.predecessors().iter().map(Vec::len).collect();
    for bb in 0..routine.basic_blocks.len() {
        while entries[bb] > 0 || bb == 0 {
            if !(convert(routine, bb, &mut entries) || absorb_next(routine, bb, &mut entries)) {
                break;
            }
        }
    }
    routine.sort_basic_blocks();
    drop_moves(routine);
}

/// Whatever read the result of a move reads its operand.
fn drop_moves(routine: &mut Routine) {
    forward_results(routine, |instruction| {
        matches!(instruction.op(), Some(Op::Move(_))).then(|| instruction.operands[0])
    });
}

/// Every lane will run it, so it must have no effect, and must take little time. One of the
/// unit's functions may, since it costs less than dividing the tile, as such a branch mostly does.
fn is_cheap(instruction: &Instruction) -> bool {
    instruction.op().is_some_and(|op| {
        !matches!(
            op,
            Op::Float(FloatOp::Div | FloatOp::Rcp | FloatOp::Sqrt, ..)
                | Op::Integer(IntegerOp::Div | IntegerOp::Rem, _)
        )
    })
}

/// One side of a branch: the short basic block that it goes through, if any, and its edge from there on.
fn side<'r>(routine: &'r Routine, edge: &'r Edge, entries: &[usize]) -> (Option<usize>, &'r Edge) {
    let bb = &routine.basic_blocks[edge.to];
    let is_short = entries[edge.to] == 1
        && bb.parameters.is_empty()
        && bb.instructions.len() <= LONGEST_SIDE
        && bb.instructions.iter().all(is_cheap);
    match &bb.exit {
        Exit::Jump(onward) if is_short => (Some(edge.to), onward),
        _ => (None, edge),
    }
}

/// Turns a basic block's branch into a jump, if its two sides meet at once. `entries` counts the edges
/// into each basic block.
fn convert(routine: &mut Routine, bb: usize, entries: &mut [usize]) -> bool {
    let &Exit::Branch { condition, ref edges, line } = &routine.basic_blocks[bb].exit else {
        return false;
    };
    let [(taken, yes), (not_taken, no)] = edges.each_ref().map(|edge| side(routine, edge, entries));
    if yes.to != no.to {
        return false;
    }
    let (join, yes, no) = (yes.to, yes.arguments.clone(), no.arguments.clone());

    let mut instructions = Vec::new();
    for short in [taken, not_taken].into_iter().flatten() {
        instructions.append(&mut take(&mut routine.basic_blocks[short]).instructions);
        entries[short] = 0;
    }
    let mut arguments = Vec::new();
    for (position, (yes, no)) in yes.into_iter().zip(no).enumerate() {
        let ty = routine.types[routine.basic_blocks[join].parameters[position]];
        arguments.push(if yes == no {
            yes
        } else {
            let chosen = routine.new_value(ty);
            instructions.push(Instruction::compute(
                Op::Select(ty),
                &[yes, no, condition],
                chosen,
                line,
            ));
            Operand::Value(chosen)
        });
    }
    routine.basic_blocks[bb].instructions.append(&mut instructions);
    routine.basic_blocks[bb].exit = Exit::Jump(Edge { to: join, arguments });
    entries[join] -= 1;
    true
}

/// Appends to a basic block the one that it jumps to, if nothing else leads there.
fn absorb_next(routine: &mut Routine, bb: usize, entries: &mut [usize]) -> bool {
    let Exit::Jump(Edge { to, arguments }) = routine.basic_blocks[bb].exit.clone() else {
        return false;
    };
    if entries[to] != 1 || to == bb {
        return false;
    }
    entries[to] = 0;
    let mut next = take(&mut routine.basic_blocks[to]);
    let own = &mut routine.basic_blocks[bb];
    for (&parameter, argument) in next.parameters.iter().zip(arguments) {
        let pass =
            Instruction::compute(Op::Move(routine.types[parameter]), &[argument], parameter, 0);
        own.instructions.push(pass);
    }
    own.instructions.append(&mut next.instructions);
    own.exit = next.exit;
    true
}
