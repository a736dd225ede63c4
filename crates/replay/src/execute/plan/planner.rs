//! Gives each value a slot, and each operation a vector loop.
//!
//! A value that stays within its basic block is written in whole chunks, since nothing reads its inactive
//! lanes. One that crosses basic blocks is written only in the active lanes, since the others may be
//! waiting elsewhere with theirs. The two kinds never share a slot.

use std::collections::HashMap;

use super::lifetimes::{Destination, free_destinations, spans, stage_arguments};
use super::steps::{Act, BasicBlock, Compute, Edge, Exit, Plan, Routine, Step};
use super::{steering, uniform};
use crate::error::{Error, Result};
use crate::execute::tile::registers::Slot;
use crate::execute::vector::{self, WarpLoop, Work};
use crate::form::cooperation::{Shuffle, Tree, WarpOp};
use crate::form::op::Op;
use crate::form::program::{self as form, Action, Effect, Instruction, Operand, TRUE, Value};
use crate::form::types::Type;
use crate::limits;

/// A plan for tiles of so many chunks.
pub(crate) fn plan(routines: Vec<form::Routine>, chunks: usize, is_kernel: bool) -> Result<Plan> {
    let by_address = routines.iter().map(|routine| routine.address).zip(0..).skip(1).collect();
    let routines = routines.into_iter().map(|routine| plan_routine(routine, chunks, is_kernel));
    Ok(Plan { routines: routines.collect::<Result<_>>()?, by_address, chunks, is_kernel })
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
    is_likely_uniform: Vec<bool>,
    /// The numbers of the predicates that a kernel's prologue leaves for every block.
    fixed: HashMap<Value, usize>,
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
                .or_insert_with(|| Slot::constant_after(&mut self.size, is_wide)),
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
        let is_uniform: Vec<_> = match instruction.op() {
            Some(Op::Unit(_)) => operands
                .iter()
                .map(|x| x.value().is_none_or(|x| self.is_likely_uniform[x]))
                .collect(),
            _ => Vec::new(),
        };
        let mut compute = |run, op: Op, constants: &[[u64; 2]]| {
            let mut types = op.operands();
            if let Action::Chain(_) = instruction.action {
                types[2] = Type::Pred;
            }
            let typed = operands.iter().zip(types);
            let slots: Vec<_> = typed.map(|(&x, ty)| self.slot(x, ty.is_wide())).collect();
            let work = Work {
                op,
                operands: std::array::from_fn(|i| *slots.get(i).unwrap_or(&slots[0])),
                result: results[0],
                constants: std::array::from_fn(|i| *constants.get(i).unwrap_or(&[0; 2])),
            };
            Step::Compute(vec![Compute { run, work, crosses_blocks, line: *line }])
        };
        match (&instruction.action, &operands[..]) {
            (
                &Action::Compute(op @ Op::Select(ty)),
                &[Operand::Constant(yes), Operand::Constant(no), _],
            ) => compute(vector::choose_for_select_of_constants(ty), op, &[[no, yes]]),
            (&Action::Compute(op @ Op::Unit(unit)), _) => {
                compute(vector::choose_for_uniform(unit, &is_uniform), op, &[])
            }
            (&Action::Compute(op), _) => compute(vector::choose(op), op, &[]),
            (Action::Chain(chain), _) => {
                compute(vector::choose_for_chain(chain), chain.op, &chain.constants)
            }
            (Action::Effect(effect), _) => Step::Effect(Act {
                effect: effect.clone(),
                guard: (operands[0] != TRUE).then(|| self.slot(operands[0], false)),
                fixed_guard: operands[0].value().and_then(|guard| self.fixed.get(&guard).copied()),
                operands: (operands[1..].iter().enumerate())
                    .map(|(place, &x)| self.slot(x, is_constant_wide(effect, place)))
                    .collect(),
                results,
                results_are_read,
                may_hold_lanes: effect.waits() || matches!(effect, Effect::Call | Effect::Exit),
                in_whole_warps: warp_loop(instruction, self.types),
                line: *line,
            }),
        }
    }

    fn edge(&mut self, to: Option<usize>, destinations: &[Slot], arguments: &[Operand]) -> Edge {
        let copies = destinations
            .iter()
            .zip(arguments)
            .map(|(&to, &from)| (to, self.slot(from, to.is_wide)));
        Edge { to, copies: copies.collect(), is_detour: false, ends_a_round: false }
    }
}

/// A store takes its elements at their own width, and a product its registers. For any other operand, an
/// effect takes either.
fn is_constant_wide(effect: &Effect, place: usize) -> bool {
    match effect {
        Effect::Store(access) => place == 0 || access.ty.is_wide(),
        Effect::Product(product) => product.takes_a_descriptor_at(place),
        _ => true,
    }
}

fn warp_loop(instruction: &Instruction, types: &[Type]) -> Option<WarpLoop> {
    use Operand::{Constant, Value};
    let Action::Effect(Effect::Warp(op)) = instruction.action else { return None };
    match (op, &instruction.operands[2..], &instruction.results[..]) {
        (WarpOp::Shuffle(mode), &[Value(x), Constant(b), Constant(c)], &[result])
            if !(types[x].is_wide() || types[result].is_wide()) =>
        {
            Some(vector::choose_for_shuffle(mode, b, c))
        }
        (
            WarpOp::Shuffle(Shuffle::Index),
            &[Value(x), Value(_), Constant(Tree::CLAMP)],
            &[result],
        ) if !(types[x].is_wide() || types[result].is_wide()) => {
            Some(vector::choose_for_named_lanes())
        }
        (WarpOp::Tree(tree), [Value(_)], _) => Some(vector::choose_for_tree(tree)),
        _ => None,
    }
}

fn plan_routine(mut routine: form::Routine, chunks: usize, is_kernel: bool) -> Result<Routine> {
    stage_arguments(&mut routine);
    let live_in = routine.live_in()?;
    let spans = spans(&routine, &live_in);
    let (slots, constants) = (vec![Slot::default(); routine.types.len()], HashMap::new());
    let from_prologue = if routine.has_prologue { &live_in[1][..] } else { &[] };
    let predicates = from_prologue.iter().copied().filter(|&x| routine.types[x] == Type::Pred);
    let mut planner = Planner {
        types: &routine.types,
        is_likely_uniform: uniform::likely(&routine),
        fixed: predicates.zip(0..).collect(),
        chunks,
        size: 0,
        slots,
        constants,
    };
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

    let mut keeps_slot: Vec<_> = spans.iter().map(Option::is_some).collect();
    let mut reads_left = vec![0_usize; routine.types.len()];
    routine
        .blocks
        .iter()
        .flat_map(form::BasicBlock::reads)
        .for_each(|value| reads_left[value] += 1);
    let is_read: Vec<_> = reads_left.iter().map(|&reads| reads > 0).collect();
    let parameters = |planner: &Planner, block: usize| {
        routine.blocks[block].parameters.iter().map(|&p| planner.slots[p]).collect::<Vec<_>>()
    };
    let (mut pool, mut blocks) = (Pool::default(), Vec::new());
    let (heads_loop, detours) = (routine.loop_heads(), routine.detours());
    let steers = steering::steers(&routine);
    for (number, block) in routine.blocks.iter().enumerate() {
        for (value, destination) in free_destinations(&routine, number, &heads_loop) {
            let slot = match destination {
                Destination::Parameter(parameter) => planner.slots[parameter],
                Destination::Result(index) => results[index],
            };
            if !keeps_slot[value] {
                (planner.slots[value], keeps_slot[value]) = (slot, true);
            }
        }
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
                .filter(|&value| !keeps_slot[value])
                .for_each(|value| planner.free_slot(pool, value));
        };
        for instruction in &block.instructions {
            // A result gets its slot before the operands give up theirs, so the two never overlap.
            for &result in instruction.results.iter().filter(|&&result| !keeps_slot[result]) {
                planner.give_slot(&mut pool, result)?;
            }
            let step = planner.step(
                instruction,
                instruction.results.iter().any(|&result| keeps_slot[result]),
                instruction.results.iter().any(|&result| is_read[result]),
            );
            match (steps.last_mut(), step) {
                (Some(Step::Compute(earlier)), Step::Compute(own)) => earlier.extend(own),
                (_, step) => steps.push(step),
            }
            finish_reading(
                &planner,
                &mut pool,
                &mut instruction.operands.iter(),
                &instruction.results,
            );
        }
        let edge = |planner: &mut Planner, edge: &form::Edge| Edge {
            ends_a_round: is_kernel && edge.to <= number,
            ..planner.edge(Some(edge.to), &parameters(planner, edge.to), &edge.arguments)
        };
        let exit = match &block.exit {
            form::Exit::Return(values) => Exit::Jump(planner.edge(None, &results, values)),
            form::Exit::Jump(only) => Exit::Jump(edge(&mut planner, only)),
            form::Exit::Branch { condition, edges, line } => Exit::Branch {
                condition: planner.slot(*condition, false),
                edges: [0, 1].map(|side| Edge {
                    is_detour: detours[number][side],
                    ..edge(&mut planner, &edges[side])
                }),
                line: *line,
            },
        };
        finish_reading(&planner, &mut pool, &mut block.exit.operands(), &[]);
        let instructions = block.instructions.len() as u64;
        let steering = block.parameters.iter().filter(|&&value| steers[value]);
        let steering = steering.map(|&value| planner.slots[value]).collect();
        let with_bits = |&value: &Value| (planner.slots[value], routine.types[value].mask());
        let parameters = block.parameters.iter().map(with_bits).collect();
        let quiet_join = (is_kernel && matches!(exit, Exit::Branch { .. }))
            .then(|| routine.quiet_join(number))
            .flatten();
        blocks.push(BasicBlock {
            steps,
            instructions,
            live: Vec::new(),
            steering,
            parameters,
            quiet_join,
            exit,
        });
    }
    for (block, sides) in routine.blocks.iter().zip(detours) {
        for (edge, _) in block.exit.edges().iter().zip(sides).filter(|&(_, is_detour)| is_detour) {
            let values = live_in[edge.to].iter().chain(&routine.blocks[edge.to].parameters);
            blocks[edge.to].live = values.map(|&value| planner.slots[value]).collect();
        }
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
        has_prologue: routine.has_prologue,
    })
}
