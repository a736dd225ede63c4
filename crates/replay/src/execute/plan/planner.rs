//! Gives each value a slot, and each operation a vector loop.
//!
//! A value that stays within its basic block is written in whole chunks, since nothing reads its inactive
//! lanes. One that crosses basic blocks is written only in the active lanes, if others are waiting
//! elsewhere with a value in its slot. The two kinds never share a slot.

use std::collections::HashMap;

use super::lifetimes::{Destination, free_destinations, spans, stage_arguments};
use super::steps::{
    Act, BasicBlock, Compute, Edge, Exit, Manner, Passing, Plan, Routine, SlotSet, Step,
};
use super::{implicit, payloads, steering, uniform};
use crate::error::{Error, Result};
use crate::execute::implicit::memo;
use crate::execute::memory::laid;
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
    let mut addresses = is_kernel.then(HashMap::new);
    let routines =
        routines.into_iter().map(|routine| plan_routine(routine, chunks, &mut addresses));
    Ok(Plan { routines: routines.collect::<Result<_>>()?, by_address, chunks, is_kernel })
}

/// In a kernel, the number of each address: by its routine's own, its operand, and the size and the shift of its accesses.
type Addresses = Option<HashMap<(u64, Operand, usize, u8), usize>>;

/// Slots that are given out and taken back.
#[derive(Default)]
struct Pool {
    /// By their kinds. The last to be freed is the first reused, while it is
    /// still in the cache.
    free: [Vec<Slot>; 4],
    made: usize,
}

fn kind(is_wide: bool, may_be_implicit: bool) -> usize {
    2 * usize::from(is_wide) + usize::from(may_be_implicit)
}

struct Planner<'a> {
    types: &'a [Type],
    is_likely_uniform: Vec<bool>,
    may_be_implicit: Vec<bool>,
    payload_matters: Vec<bool>,
    implicit_steps: usize,
    /// By their keys, for the slots of the values that cross basic blocks. Those of a prologue have none.
    sets: HashMap<u32, SlotSet>,
    routine_address: u64,
    addresses: &'a mut Addresses,
    chunks: usize,
    size: usize,
    slots: Vec<Slot>,
    constants: HashMap<(u64, bool), Slot>,
}

impl Planner<'_> {
    fn give_slot(&mut self, pool: &mut Pool, value: Value) -> Result<()> {
        let (is_wide, may_be_implicit) = (self.types[value].is_wide(), self.may_be_implicit[value]);
        self.slots[value] = pool.free[kind(is_wide, may_be_implicit)].pop().unwrap_or_else(|| {
            pool.made += 1;
            Slot::after(&mut self.size, self.chunks, is_wide).for_implicit(may_be_implicit)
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
        let slot = self.slots[value];
        pool.free[kind(slot.is_wide, slot.may_be_implicit)].push(slot);
    }

    /// Gives a slot its bit, unless it has one.
    fn enrol(&mut self, slot: Slot) {
        let bit = 1 << (self.sets.len() % SlotSet::BITS as usize);
        self.sets.entry(slot.key()).or_insert(bit);
    }

    fn set_of(&self, slots: impl IntoIterator<Item = Slot>) -> SlotSet {
        slots
            .into_iter()
            .filter_map(|slot| self.sets.get(&slot.key()))
            .fold(0, |set, bit| set | bit)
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

    fn step(&mut self, instruction: &Instruction, results_are_read: bool) -> Step {
        let Instruction { operands, line, .. } = instruction;
        let results =
            instruction.results.iter().map(|&result| self.slots[result]).collect::<Vec<_>>();
        let written = self.set_of(results.iter().copied());
        let gives_any_nan = instruction.results.iter().all(|&result| !self.payload_matters[result]);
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
            let manner = if work.result.may_be_implicit {
                self.implicit_steps += 1;
                Manner::Implicit(memo::choose(op), self.implicit_steps - 1)
            } else if slots.iter().any(|slot| slot.may_be_implicit) {
                Manner::ReadsImplicit
            } else {
                Manner::Explicit
            };
            Step::Compute(vec![Compute { run, work, manner, written, line: *line }])
        };
        match (&instruction.action, &operands[..]) {
            (
                &Action::Compute(op @ Op::Select(ty)),
                &[Operand::Constant(yes), Operand::Constant(no), _],
            ) => compute(vector::choose_for_select_of_constants(ty), op, &[[no, yes]]),
            (&Action::Compute(op @ Op::Unit(unit)), _) => {
                compute(vector::choose_for_uniform(unit, &is_uniform), op, &[])
            }
            (&Action::Compute(op), _) if gives_any_nan => {
                compute(vector::choose_for_any_nan(op), op, &[])
            }
            (&Action::Compute(op), _) => compute(vector::choose(op), op, &[]),
            (Action::Chain(chain), _) => {
                compute(vector::choose_for_chain(chain, gives_any_nan), chain.op, &chain.constants)
            }
            (Action::Effect(effect), _) => Step::Effect(Act {
                effect: effect.clone(),
                guard: (operands[0] != TRUE).then(|| self.slot(operands[0], false)),
                implicit_operands: (operands[1..]
                    .iter()
                    .filter_map(|x| Some(self.slots[x.value()?])))
                .filter(|slot| slot.may_be_implicit)
                .collect(),
                written,
                address_number: self.address_number(effect, operands),
                operands: (operands[1..].iter().enumerate())
                    .map(|(position, &x)| self.slot(x, is_constant_wide(effect, position)))
                    .collect(),
                results,
                results_are_read,
                may_hold_lanes: effect.waits() || matches!(effect, Effect::Call | Effect::Exit),
                in_whole_warps: warp_loop(instruction, self.types),
                line: *line,
            }),
        }
    }

    fn address_number(&mut self, effect: &Effect, operands: &[Operand]) -> Option<usize> {
        let (Effect::Load(access) | Effect::Store(access)) = effect else { return None };
        let addresses = self.addresses.as_mut().filter(|_| laid::serve(access))?;
        let (key, count) = (
            (self.routine_address, operands[1], access.size(), access.indexing.shift),
            addresses.len(),
        );
        Some(*addresses.entry(key).or_insert(count))
    }

    /// `held` is what lanes hold where it leads.
    fn edge(
        &mut self,
        (to, held): (Option<usize>, SlotSet),
        destinations: &[Slot],
        arguments: &[Operand],
    ) -> Edge {
        let pass = |(&to, &from): (&Slot, _)| Passing {
            to,
            from: self.slot(from, to.is_wide),
            written: self.set_of([to]),
        };
        let copies: Vec<_> = destinations
            .iter()
            .zip(arguments)
            .map(pass)
            .filter(|each| each.to != each.from)
            .collect();
        let held = held | self.set_of(copies.iter().map(|each| each.from));
        Edge { to, copies, held, is_detour: false, ends_a_round: false }
    }
}

/// A store or an atomic takes its elements at their own width, and a product its registers. For any other operand, an
/// effect takes either.
fn is_constant_wide(effect: &Effect, position: usize) -> bool {
    match effect {
        Effect::Store(access) | Effect::Atomic(access, _) => position == 0 || access.ty.is_wide(),
        Effect::Product(product) => product.takes_a_descriptor_at(position),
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

fn plan_routine(
    mut routine: form::Routine,
    chunks: usize,
    addresses: &mut Addresses,
) -> Result<Routine> {
    let is_kernel = addresses.is_some();
    stage_arguments(&mut routine);
    let live_in = routine.live_in()?;
    let spans = spans(&routine, &live_in);
    let (slots, constants) = (vec![Slot::default(); routine.types.len()], HashMap::new());
    let mut planner = Planner {
        types: &routine.types,
        is_likely_uniform: uniform::likely(&routine),
        may_be_implicit: implicit::possible(&routine),
        // A trace shows every value.
        payload_matters: if routine.is_optimized {
            payloads::matter(&routine)
        } else {
            vec![true; routine.types.len()]
        },
        implicit_steps: 0,
        sets: HashMap::new(),
        routine_address: routine.address,
        addresses,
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

    // A value that crosses basic blocks keeps its slot from the first basic block of its span to the last.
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

    // Nothing writes a prologue's slots after it.
    let is_rewritten = |span: &Option<[usize; 2]>| {
        span.is_some_and(|[first, _]| first > 0 || !routine.has_prologue)
    };
    for value in (0..spans.len()).filter(|&value| is_rewritten(&spans[value])) {
        planner.enrol(planner.slots[value]);
    }
    results.iter().for_each(|&slot| planner.enrol(slot));
    let held_at = |(live, bb): (&Vec<Value>, &form::BasicBlock)| {
        planner.set_of(live.iter().chain(&bb.parameters).map(|&value| planner.slots[value]))
    };
    let held: Vec<_> = live_in.iter().zip(&routine.basic_blocks).map(held_at).collect();
    let held_after_return = planner.set_of(results.iter().copied());

    let mut keeps_slot: Vec<_> = spans.iter().map(Option::is_some).collect();
    let mut reads_left = vec![0_usize; routine.types.len()];
    routine
        .basic_blocks
        .iter()
        .flat_map(form::BasicBlock::reads)
        .for_each(|value| reads_left[value] += 1);
    let is_read: Vec<_> = reads_left.iter().map(|&reads| reads > 0).collect();
    let parameters = |planner: &Planner, bb: usize| {
        routine.basic_blocks[bb].parameters.iter().map(|&p| planner.slots[p]).collect::<Vec<_>>()
    };
    let (mut pool, mut basic_blocks) = (Pool::default(), Vec::new());
    let (heads_loop, detours) = (routine.loop_heads(), routine.detours());
    let steers = steering::steers(&routine);
    for (number, bb) in routine.basic_blocks.iter().enumerate() {
        for (value, destination) in free_destinations(&routine, number, &heads_loop) {
            let slot = match destination {
                Destination::Parameter(parameter) => planner.slots[parameter],
                Destination::Result(index) => results[index],
            };
            if !keeps_slot[value] && slot.may_be_implicit == planner.may_be_implicit[value] {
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
        for instruction in &bb.instructions {
            // A result gets its slot before the operands give up theirs, so the two never overlap.
            for &result in instruction.results.iter().filter(|&&result| !keeps_slot[result]) {
                planner.give_slot(&mut pool, result)?;
            }
            let step = planner
                .step(instruction, instruction.results.iter().any(|&result| is_read[result]));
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
            ..planner.edge(
                (Some(edge.to), held[edge.to]),
                &parameters(planner, edge.to),
                &edge.arguments,
            )
        };
        let exit = match &bb.exit {
            form::Exit::Return(values) => {
                Exit::Jump(planner.edge((None, held_after_return), &results, values))
            }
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
        finish_reading(&planner, &mut pool, &mut bb.exit.operands(), &[]);
        let instructions = bb.instructions.len() as u64;
        let steering = bb.parameters.iter().filter(|&&value| steers[value]);
        let steering = steering.map(|&value| planner.slots[value]).collect();
        let with_bits = |&value: &Value| (planner.slots[value], routine.types[value].mask());
        let parameters = bb.parameters.iter().map(with_bits).collect();
        let quiet_join = (is_kernel && matches!(exit, Exit::Branch { .. }))
            .then(|| routine.quiet_join(number))
            .flatten();
        basic_blocks.push(BasicBlock {
            steps,
            instructions,
            held: held[number],
            live: Vec::new(),
            steering,
            parameters,
            quiet_join,
            exit,
        });
    }
    for (bb, sides) in routine.basic_blocks.iter().zip(detours) {
        for (edge, _) in bb.exit.edges().iter().zip(sides).filter(|&(_, is_detour)| is_detour) {
            let values = live_in[edge.to].iter().chain(&routine.basic_blocks[edge.to].parameters);
            basic_blocks[edge.to].live = values.map(|&value| planner.slots[value]).collect();
        }
    }
    Ok(Routine {
        basic_blocks,
        parameters: parameters(&planner, 0),
        results,
        held_after_return,
        scratch,
        constants: planner.constants.iter().map(|(&(bits, _), &slot)| (slot, bits)).collect(),
        slots_within_blocks: pool.free.concat(),
        size: planner.size,
        local_bytes: routine.local_bytes,
        has_prologue: routine.has_prologue,
    })
}
