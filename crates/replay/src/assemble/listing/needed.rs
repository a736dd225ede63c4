//! The values that the machine code must compute. The assembler may know more of a loop's turns, or of
//! the branches that are taken, and so find more dead code than the passes here do.

use crate::form::op::Op;
use crate::form::program::{
    Action, BasicBlock, Effect, Exit, Instruction, Operand, Routine, Value,
};
use crate::form::uses::Uses;

use super::written::is_move;

/// What the machine code has of an instruction.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Code {
    /// It is a sum, a product or a store, and has none.
    Missing,
    /// Each of its operands was traced to a source. Any other source is then on a path that is never taken.
    Traced,
    Other,
}

struct Walk<'a> {
    routine: &'a Routine,
    uses: Uses,
    code: &'a dyn Fn(&Instruction) -> Code,
    /// The arguments of each parameter of a basic block.
    arguments: Vec<Vec<Operand>>,
    /// Whether each value has been reached from a reader that was not traced, and from one that was.
    seen: Vec<[bool; 2]>,
    is_needed: Vec<bool>,
}

/// `is_reached` tells which basic blocks have any code.
pub(super) fn needed(
    routine: &Routine,
    is_reached: &[bool],
    code: &dyn Fn(&Instruction) -> Code,
) -> Vec<bool> {
    let count = routine.types.len();
    let mut arguments = vec![Vec::new(); count];
    for edge in routine.edges() {
        for (parameter, argument) in routine.passed(edge) {
            arguments[parameter].push(argument);
        }
    }
    let (uses, seen, is_needed) = (Uses::of(routine), vec![[false; 2]; count], vec![false; count]);
    let mut walk = Walk { routine, uses, code, arguments, seen, is_needed };
    for (bb, _) in
        routine.basic_blocks.iter().zip(is_reached).filter(|(_, is_reached)| **is_reached)
    {
        bb.instructions
            .iter()
            .filter(|each| acts(each) && code(each) != Code::Missing)
            .for_each(|effect| walk.need(&effect.operands));
    }
    for bb in &routine.basic_blocks {
        if let Exit::Return(results) = &bb.exit {
            walk.need(results);
        }
    }
    for (index, bb) in routine.basic_blocks.iter().enumerate().rev() {
        if let Exit::Branch { condition, .. } = bb.exit
            && walk.branch_matters(index)
        {
            walk.need(&[condition]);
        }
    }
    walk.is_needed
}

fn acts(instruction: &Instruction) -> bool {
    !matches!(
        instruction.action,
        Action::Compute(_) | Action::Effect(Effect::Load(_) | Effect::Special(_) | Effect::Frame)
    )
}

impl Walk<'_> {
    fn need(&mut self, operands: &[Operand]) {
        let mut pending: Vec<_> = operands.iter().map(|&operand| (operand, false)).collect();
        while let Some((operand, is_traced)) = pending.pop() {
            let Some(value) = operand.value() else { continue };
            if std::mem::replace(&mut self.seen[value][usize::from(is_traced)], true) {
                continue;
            }
            let writer = self.uses.writer[value].map(|position| self.routine.at(position));
            let (operands, stays_traced) = match writer.map(|each| (each, (self.code)(each))) {
                None => (&self.arguments[value], is_traced),
                Some((moved, _)) if is_move(moved) => (&moved.operands, is_traced),
                Some((_, Code::Missing)) if is_traced => continue,
                Some((instruction, code)) => (&instruction.operands, code == Code::Traced),
            };
            self.is_needed[value] = true;
            let is_select = writer.is_some_and(|each| matches!(each.op(), Some(Op::Select(_))));
            pending.extend(
                operands
                    .iter()
                    .enumerate()
                    .map(|(index, &x)| (x, stays_traced && !(is_select && index == 2))),
            );
        }
    }

    /// Whether anything is done between a branch and the place where its two sides meet.
    fn branch_matters(&self, from: usize) -> bool {
        let any_needed = |values: &[Value]| values.iter().any(|&value| self.is_needed[value]);
        let works = |bb: &BasicBlock| {
            bb.instructions.iter().any(|each| acts(each) || any_needed(&each.results))
        };
        let (basic_blocks, mut start, mut meeting) =
            (&self.routine.basic_blocks, from + 1, from + 1);
        for (index, bb) in basic_blocks.iter().enumerate().skip(from) {
            if index == meeting {
                break;
            } else if bb.exit.edges().is_empty() || index > from && works(bb) {
                return true;
            }
            for edge in bb.exit.edges() {
                (start, meeting) = (start.min(edge.to), meeting.max(edge.to));
            }
        }
        // If the branch is in a loop, it decides how often all of that runs.
        basic_blocks[start..from + 1].iter().any(works)
            || basic_blocks[start..]
                .iter()
                .take(meeting + 1 - start)
                .any(|bb| any_needed(&bb.parameters))
    }
}
