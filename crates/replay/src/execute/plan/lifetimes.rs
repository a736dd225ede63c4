//! For how long each value needs its slot, and which values can share one.

use crate::form::op::Op;
use crate::form::program::{BasicBlock, Exit, Instruction, Operand, Routine, Value};

/// An edge's copies happen one after another, so an argument that is another parameter of the same
/// basic block is copied aside first.
pub(crate) fn stage_arguments(routine: &mut Routine) {
    let mut owner = vec![None; routine.types.len()];
    for (index, bb) in routine.basic_blocks.iter().enumerate() {
        bb.parameters
            .iter()
            .enumerate()
            .for_each(|(position, &parameter)| owner[parameter] = Some((index, position)));
    }
    for index in 0..routine.basic_blocks.len() {
        let mut exit = std::mem::take(&mut routine.basic_blocks[index].exit);
        for edge in exit.edges_mut() {
            for (position, argument) in edge.arguments.iter_mut().enumerate() {
                if let Operand::Value(value) = *argument
                    && owner[value].is_some_and(|(bb, own)| bb == edge.to && own != position)
                {
                    let ty = routine.types[value];
                    let copy = routine.new_value(ty);
                    routine.basic_blocks[index].instructions.push(Instruction::compute(
                        Op::Move(ty),
                        &[*argument],
                        copy,
                        0,
                    ));
                    *argument = Operand::Value(copy);
                }
            }
        }
        routine.basic_blocks[index].exit = exit;
    }
}

/// For each value that crosses basic blocks, the first and the last basic block in which it needs its slot.
pub(crate) fn spans(routine: &Routine, live_in: &[Vec<Value>]) -> Vec<Option<[usize; 2]>> {
    let mut spans = vec![None; routine.types.len()];
    let neighbours = live_in.iter().zip(routine.predecessors());
    for (index, (bb, (live, predecessors))) in
        routine.basic_blocks.iter().zip(neighbours).enumerate()
    {
        let around = predecessors
            .iter()
            .fold([index; 2], |[first, last], &from| [first.min(from), last.max(from)]);
        for &value in live.iter().chain(&bb.parameters) {
            let [first, last]: [usize; 2] = spans[value].unwrap_or(around);
            spans[value] = Some([first.min(around[0]), last.max(around[1])]);
        }
    }
    if routine.has_prologue {
        // The grid's next block reads these again.
        let from_prologue = spans.iter_mut().flatten().filter(|[first, _]| *first == 0);
        from_prologue.for_each(|[_, last]| *last = routine.basic_blocks.len());
    }
    spans
}

/// Where an edge's argument goes: to a basic block's parameter, or to the routine's result with this index.
pub(crate) enum Destination {
    Parameter(Value),
    Result(usize),
}

/// The arguments of a basic block's edges, for which the destination holds nothing that is still needed. A
/// value that the basic block computes can be written there at once. A loop's parameters are still needed.
pub(crate) fn free_destinations(
    routine: &Routine,
    number: usize,
    heads_loop: &[bool],
) -> Vec<(Value, Destination)> {
    let BasicBlock { exit, .. } = &routine.basic_blocks[number];
    let pairs: Vec<_> = match exit {
        Exit::Return(results) => results.iter().zip((0..).map(Destination::Result)).collect(),
        Exit::Branch { edges: [yes, no], .. } if yes.to == no.to => Vec::new(),
        _ => (exit.edges().iter().filter(|edge| !heads_loop[edge.to]))
            .flat_map(|edge| {
                edge.arguments.iter().zip(
                    routine.basic_blocks[edge.to]
                        .parameters
                        .iter()
                        .map(|&p| Destination::Parameter(p)),
                )
            })
            .collect(),
    };
    pairs.into_iter().filter_map(|(argument, to)| Some((argument.value()?, to))).collect()
}
