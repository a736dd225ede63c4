//! A program made ready to run: each value has a slot, and each operation a kernel.
//!
//! A value that stays within its block is written in whole chunks, since nothing reads its inactive
//! lanes. One that crosses blocks is written only in the active lanes, since the others may be
//! waiting elsewhere with theirs. The two kinds never share a slot.

use std::collections::HashMap;

use super::kernels::{self, Kernel};
use super::registers::Slot;
use crate::error::{Error, Result};
use crate::form::cooperation::{WARP, WarpOp};
use crate::form::op::{MAX_OPERANDS, Op};
use crate::form::program::{
    self as form, Action, Effect, Instruction, Operand, Program, TRUE, Value, Variable,
};
use crate::form::types::Type;
use crate::limits;

pub(crate) struct Plan {
    pub(super) routines: Vec<Routine>,
    pub variables: Vec<Variable>,
    /// The chunks of lanes in a tile.
    pub(super) chunks: usize,
}

pub(super) struct Routine {
    pub blocks: Vec<Block>,
    pub parameters: Vec<Slot>,
    pub results: Vec<Slot>,
    /// A wide slot for a result on its way to the active lanes of another.
    pub scratch: Slot,
    pub constants: Vec<(Slot, u64)>,
    /// The slots of the values that stay within their blocks.
    pub slots_within_blocks: Vec<Slot>,
    /// The `u64`s that all of the slots take.
    pub size: usize,
    pub local_bytes: u64,
}

pub(super) struct Block {
    pub steps: Vec<Step>,
    pub exit: Exit,
}

pub(super) enum Step {
    Compute(Compute),
    Effect(Act),
}

pub(super) struct Compute {
    pub kernel: Kernel,
    pub op: Op,
    /// The first is repeated to fill the array.
    pub operands: [Slot; MAX_OPERANDS],
    pub result: Slot,
    pub crosses_blocks: bool,
    pub line: u32,
}

pub(super) struct Act {
    pub effect: Effect,
    /// `None` if it always holds.
    pub guard: Option<Slot>,
    pub operands: Vec<Slot>,
    pub results: Vec<Slot>,
    pub results_are_read: bool,
    /// For a shuffle with a constant pattern, the lane that each lane reads.
    pub shuffle_sources: Option<[u8; WARP]>,
    pub line: u32,
}

pub(super) enum Exit {
    Jump(Edge),
    Branch { condition: Slot, edges: [Edge; 2], line: u32 },
}

pub(super) struct Edge {
    /// `None` returns from the routine.
    pub to: Option<usize>,
    /// Each destination, with its source.
    pub copies: Vec<(Slot, Slot)>,
}

impl Plan {
    pub fn new(program: Program, chunks: usize) -> Result<Self> {
        let routines = program.routines.into_iter().map(|routine| plan(routine, chunks));
        Ok(Self {
            routines: routines.collect::<Result<_>>()?,
            variables: program.variables,
            chunks,
        })
    }
}

/// Slots that are given out and taken back.
#[derive(Default)]
struct Pool {
    /// The narrow ones, and the wide ones. The last to be freed is the first reused, while it is
    /// still in the cache.
    free: [Vec<Slot>; 2],
    made: usize,
}

struct Planner<'a> {
    types: &'a [Type],
    chunks: usize,
    size: usize,
    slots: Vec<Slot>,
    constants: HashMap<(u64, bool), Slot>,
}

impl Planner<'_> {
    fn give_slot(&mut self, pool: &mut Pool, value: Value) -> Result<()> {
        let is_wide = self.types[value].is_wide();
        self.slots[value] = pool.free[usize::from(is_wide)].pop().unwrap_or_else(|| {
            pool.made += 1;
            Slot::after(&mut self.size, self.chunks, is_wide)
        });
        match pool.made <= limits::LIVE_VALUES {
            true => Ok(()),
            false => Err(Error::limit(format!(
                "the function holds more than {} values at once",
                limits::LIVE_VALUES
            ))),
        }
    }

    fn free_slot(&self, pool: &mut Pool, value: Value) {
        pool.free[usize::from(self.slots[value].is_wide)].push(self.slots[value]);
    }

    fn slot(&mut self, operand: Operand, is_wide: bool) -> Slot {
        match operand {
            Operand::Value(value) => self.slots[value],
            Operand::Constant(bits) => *self
                .constants
                .entry((bits, is_wide))
                .or_insert_with(|| Slot::after(&mut self.size, 1, is_wide)),
        }
    }

    fn step(
        &mut self,
        instruction: &Instruction,
        crosses_blocks: bool,
        results_are_read: bool,
    ) -> Step {
        let Instruction { operands, line, .. } = instruction;
        let results =
            instruction.results.iter().map(|&result| self.slots[result]).collect::<Vec<_>>();
        match &instruction.action {
            &Action::Compute(op) => {
                let slots: Vec<_> = operands
                    .iter()
                    .zip(op.operands())
                    .map(|(&x, ty)| self.slot(x, ty.is_wide()))
                    .collect();
                let operands = std::array::from_fn(|i| *slots.get(i).unwrap_or(&slots[0]));
                Step::Compute(Compute {
                    kernel: kernels::choose(op),
                    op,
                    operands,
                    result: results[0],
                    crosses_blocks,
                    line: *line,
                })
            }
            // An effect takes a slot of either width, so its constants can all be wide.
            Action::Effect(effect) => Step::Effect(Act {
                effect: effect.clone(),
                guard: (operands[0] != TRUE).then(|| self.slot(operands[0], false)),
                operands: operands[1..].iter().map(|&x| self.slot(x, true)).collect(),
                results,
                results_are_read,
                shuffle_sources: shuffle_sources(effect, operands),
                line: *line,
            }),
        }
    }

    fn edge(&mut self, to: Option<usize>, destinations: &[Slot], arguments: &[Operand]) -> Edge {
        let copies = destinations
            .iter()
            .zip(arguments)
            .map(|(&to, &from)| (to, self.slot(from, to.is_wide)));
        Edge { to, copies: copies.collect() }
    }
}

fn shuffle_sources(effect: &Effect, operands: &[Operand]) -> Option<[u8; WARP]> {
    let (Effect::Warp(WarpOp::Shuffle(mode)), &[.., Operand::Constant(b), Operand::Constant(c)]) =
        (effect, operands)
    else {
        return None;
    };
    Some(std::array::from_fn(|lane| mode.source_lane(lane, b, c).unwrap_or(lane) as u8))
}

fn plan(mut routine: form::Routine, chunks: usize) -> Result<Routine> {
    stage_arguments(&mut routine);
    let spans = spans(&routine)?;
    let (slots, constants) = (vec![Slot::default(); routine.types.len()], HashMap::new());
    let mut planner = Planner { types: &routine.types, chunks, size: 0, slots, constants };
    let scratch = Slot::after(&mut planner.size, chunks, true);
    let results: Vec<_> = routine
        .results
        .iter()
        .map(|ty| Slot::after(&mut planner.size, chunks, ty.is_wide()))
        .collect();

    // A value that crosses blocks keeps its slot from the first block of its span to the last.
    let mut events: Vec<_> = (spans.iter().enumerate())
        .filter_map(|(value, span)| {
            span.map(|[first, last]| [(first, false, value), (last, true, value)])
        })
        .flatten()
        .collect();
    events.sort_unstable();
    let mut pool = Pool::default();
    for (_, is_end, value) in events {
        match is_end {
            true => planner.free_slot(&mut pool, value),
            false => planner.give_slot(&mut pool, value)?,
        }
    }

    let mut reads_left = vec![0_usize; routine.types.len()];
    routine.blocks.iter().flat_map(form::Block::reads).for_each(|value| reads_left[value] += 1);
    let is_read: Vec<_> = reads_left.iter().map(|&reads| reads > 0).collect();
    let parameters = |planner: &Planner, block: usize| {
        routine.blocks[block].parameters.iter().map(|&p| planner.slots[p]).collect::<Vec<_>>()
    };
    let (mut pool, mut blocks) = (Pool::default(), Vec::new());
    for block in &routine.blocks {
        let mut steps = Vec::new();
        let mut finish_reading = |planner: &Planner,
                                  pool: &mut Pool,
                                  operands: &mut dyn Iterator<Item = &Operand>,
                                  written: &[Value]| {
            let mut done: Vec<_> =
                written.iter().copied().filter(|&value| reads_left[value] == 0).collect();
            for value in operands.filter_map(|operand| operand.value()) {
                reads_left[value] -= 1;
                done.extend((reads_left[value] == 0).then_some(value));
            }
            done.into_iter()
                .filter(|&value| spans[value].is_none())
                .for_each(|value| planner.free_slot(pool, value));
        };
        for instruction in &block.instructions {
            // A result gets its slot before the operands give up theirs, so the two never overlap.
            for &result in instruction.results.iter().filter(|&&result| spans[result].is_none()) {
                planner.give_slot(&mut pool, result)?;
            }
            steps.push(planner.step(
                instruction,
                instruction.results.iter().any(|&result| spans[result].is_some()),
                instruction.results.iter().any(|&result| is_read[result]),
            ));
            finish_reading(
                &planner,
                &mut pool,
                &mut instruction.operands.iter(),
                &instruction.results,
            );
        }
        let edge = |planner: &mut Planner, edge: &form::Edge| {
            planner.edge(Some(edge.to), &parameters(planner, edge.to), &edge.arguments)
        };
        let exit = match &block.exit {
            form::Exit::Return(values) => Exit::Jump(planner.edge(None, &results, values)),
            form::Exit::Jump(only) => Exit::Jump(edge(&mut planner, only)),
            form::Exit::Branch { condition, edges, line } => Exit::Branch {
                condition: planner.slot(*condition, false),
                edges: edges.each_ref().map(|each| edge(&mut planner, each)),
                line: *line,
            },
        };
        finish_reading(&planner, &mut pool, &mut block.exit.operands(), &[]);
        blocks.push(Block { steps, exit });
    }
    Ok(Routine {
        blocks,
        parameters: parameters(&planner, 0),
        results,
        scratch,
        constants: planner.constants.iter().map(|(&(bits, _), &slot)| (slot, bits)).collect(),
        slots_within_blocks: pool.free.concat(),
        size: planner.size,
        local_bytes: routine.local_bytes,
    })
}

/// An edge's copies happen one after another, so an argument that is another parameter of the same
/// block is copied aside first.
fn stage_arguments(routine: &mut form::Routine) {
    let mut owner = vec![None; routine.types.len()];
    for (index, block) in routine.blocks.iter().enumerate() {
        block
            .parameters
            .iter()
            .enumerate()
            .for_each(|(place, &parameter)| owner[parameter] = Some((index, place)));
    }
    for index in 0..routine.blocks.len() {
        let mut exit = std::mem::take(&mut routine.blocks[index].exit);
        for edge in exit.edges_mut() {
            for (place, argument) in edge.arguments.iter_mut().enumerate() {
                if let Operand::Value(value) = *argument
                    && owner[value].is_some_and(|(block, own)| block == edge.to && own != place)
                {
                    let ty = routine.types[value];
                    let copy = routine.new_value(ty);
                    routine.blocks[index].instructions.push(Instruction::compute(
                        Op::Move(ty),
                        &[*argument],
                        copy,
                        0,
                    ));
                    *argument = Operand::Value(copy);
                }
            }
        }
        routine.blocks[index].exit = exit;
    }
}

/// For each value that crosses blocks, the first and the last block in which it needs its slot.
fn spans(routine: &form::Routine) -> Result<Vec<Option<[usize; 2]>>> {
    let mut spans = vec![None; routine.types.len()];
    let neighbours = routine.live_in()?.into_iter().zip(routine.predecessors());
    for (index, (block, (live, predecessors))) in routine.blocks.iter().zip(neighbours).enumerate()
    {
        let around = predecessors
            .iter()
            .fold([index; 2], |[first, last], &from| [first.min(from), last.max(from)]);
        for &value in live.iter().chain(&block.parameters) {
            let [first, last]: [usize; 2] = spans[value].unwrap_or(around);
            spans[value] = Some([first.min(around[0]), last.max(around[1])]);
        }
    }
    Ok(spans)
}
