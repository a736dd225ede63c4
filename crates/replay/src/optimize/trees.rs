//! The stages of a reduction by shuffles become one [`Tree`].
//!
//! It stands where the first shuffle did, so no stage may move past another step that waits. Lanes on the
//! other side of a branch would otherwise meet the wrong one.

use std::collections::HashSet;

use crate::form::cooperation::{Shuffle, Tree, WarpOp};
use crate::form::program::{
    Action, Effect, Instruction, Operand, Position, Routine, TRUE, Value, WHOLE_WARP,
};
use crate::form::uses::Uses;

pub(super) fn join_stages(routine: &mut Routine) {
    let uses = Uses::of(routine);
    drop_unread_predicates(routine, &uses);
    let (mut trees, mut joined) = (Vec::new(), HashSet::new());
    for (position, instruction) in routine.instructions() {
        let Some(first) = stage(routine, &uses, position).filter(|_| !joined.contains(&position))
        else {
            continue;
        };
        let (Stage { mut tree, operand, mut result, .. }, mut previous) = (first, position);
        joined.insert(first.combination);
        while let [Some(one), Some(other)] = uses.readers[result][..]
            && let Some(next) = stage(routine, &uses, one)
            && (next.operand, next.combination, one.0) == (result, other, position.0)
            && !is_held_back(routine, previous, one)
            && (next.tree.shuffle, next.tree.op) == (tree.shuffle, tree.op)
            && next.tree.distances.trailing_zeros() < tree.distances.trailing_zeros()
        {
            joined.extend([one, other]);
            previous = one;
            tree.lines[next.tree.distances.ilog2() as usize] = routine.at(one).line;
            (tree.distances, result) = (tree.distances | next.tree.distances, next.result);
        }
        let whole = Instruction {
            action: Action::Effect(Effect::Warp(WarpOp::Tree(tree))),
            operands: vec![TRUE, WHOLE_WARP, Operand::Value(operand)],
            results: vec![result],
            line: instruction.line,
        };
        trees.push((position, whole));
    }
    routine.replace_instructions(trees);
    routine.remove_instructions(joined.into_iter().collect());
}

/// Whether a stage must stay after something that lies between: a step that may wait, or a store that the
/// stage orders among the warp's lanes.
fn is_held_back(routine: &Routine, (bb, previous): Position, (_, stage): Position) -> bool {
    let between =
        routine.basic_blocks[bb].instructions.get(previous + 1..stage).unwrap_or_default();
    between.iter().any(|each| match &each.action {
        Action::Effect(Effect::Store(_) | Effect::Atomic(..) | Effect::Call | Effect::Exit) => true,
        Action::Effect(effect) => effect.waits(),
        _ => false,
    })
}

/// CUDA's shuffles all tell whether their source was in range, and few programs ask.
fn drop_unread_predicates(routine: &mut Routine, uses: &Uses) {
    for instruction in routine.basic_blocks.iter_mut().flat_map(|bb| &mut bb.instructions) {
        if let Action::Effect(Effect::Warp(WarpOp::Shuffle(_))) = instruction.action
            && instruction.results.get(1).is_some_and(|&second| uses.readers[second].is_empty())
        {
            instruction.results.pop();
        }
    }
}

/// A shuffle, and the instruction that alone reads it, to combine it with the lane's own value.
#[derive(Clone, Copy)]
struct Stage {
    tree: Tree,
    operand: Value,
    combination: Position,
    result: Value,
}

fn stage(routine: &Routine, uses: &Uses, position: Position) -> Option<Stage> {
    use Operand::Constant;
    let Instruction { action, operands, results, line } = routine.at(position);
    let (
        &Action::Effect(Effect::Warp(WarpOp::Shuffle(
            shuffle @ (Shuffle::Butterfly | Shuffle::Down),
        ))),
        &[TRUE, WHOLE_WARP, own, Constant(distance @ (1 | 2 | 4 | 8 | 16)), Constant(Tree::CLAMP)],
        &[other],
    ) = (action, &operands[..], &results[..])
    else {
        return None;
    };
    let [Some(combination)] = uses.readers[other][..] else { return None };
    let (reader, other) = (routine.at(combination), Operand::Value(other));
    let tree = Tree { shuffle, op: reader.op()?, distances: distance as u32, lines: [*line; 5] };
    let is_stage = Tree::takes(tree.op)
        && combination.0 == position.0
        && (reader.operands == [own, other] || reader.operands == [other, own]);
    is_stage.then_some(Stage {
        tree,
        operand: own.value()?,
        combination,
        result: reader.results[0],
    })
}
