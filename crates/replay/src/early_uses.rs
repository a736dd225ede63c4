//! Finds where a kernel uses a result of `wgmma` that no wait can have covered.
//!
//! A value's *age* is the number of groups that have been committed since its product started. Where paths
//! meet, the oldest counts, so only a use that is early on every path is found.

use std::collections::BTreeMap;

use crate::form::op::Op;
use crate::form::program::{
    Action, BasicBlock, Effect, Instruction, Operand, Routine, TRUE, Value,
};
use crate::form::synchronization::{Group, Queue};

/// That of a value whose product has been awaited. One that is too old to tell has it too.
const AWAITED: u64 = 8;

/// The age of each value that a product gave, with that product's site.
type Ages = BTreeMap<Value, (u64, u32)>;

/// Puts an [`Effect::EarlyUse`] before each such use.
pub(crate) fn mark(routine: &mut Routine) {
    let is_asynchronous = |each: &Instruction| matches!(&each.action, Action::Effect(Effect::Product(product)) if product.is_of_a_warpgroup());
    let Some(live_in) = routine
        .instructions()
        .any(|(_, each)| is_asynchronous(each))
        .then(|| routine.live_in().ok())
        .flatten()
    else {
        return;
    };
    let (mut at_start, mut has_changed) = (vec![Ages::new(); routine.blocks.len()], true);
    while std::mem::take(&mut has_changed) {
        for (index, block) in routine.blocks.iter().enumerate() {
            let ages = through(block, at_start[index].clone(), |_, _| ());
            for edge in block.exit.edges() {
                let passed = routine.blocks[edge.to]
                    .parameters
                    .iter()
                    .zip(edge.arguments.iter().map(|argument| argument.value()));
                for (&to, from) in
                    passed.chain(live_in[edge.to].iter().map(|value| (value, Some(*value))))
                {
                    let Some(&age) = from.and_then(|from| ages.get(&from)) else { continue };
                    if at_start[edge.to].get(&to).is_none_or(|old| old.0 < age.0) {
                        at_start[edge.to].insert(to, age);
                        has_changed = true;
                    }
                }
            }
        }
    }
    let mut uses = Vec::new();
    for (index, (block, ages)) in routine.blocks.iter().zip(at_start).enumerate() {
        through(block, ages, |place, site| uses.push(((index, place), site)));
    }
    routine.expand_instructions(uses, |routine, block, instruction, site| {
        let guard = if instruction.op().is_some() { TRUE } else { instruction.operands[0] };
        let action = Action::Effect(Effect::EarlyUse(site));
        let marker = Instruction {
            action,
            operands: vec![guard],
            results: Vec::new(),
            line: instruction.line,
        };
        routine.blocks[block].instructions.extend([marker, instruction]);
    });
}

/// The ages at a basic block's end. `found` gets the index of each early use there, and its product's site.
fn through(block: &BasicBlock, mut ages: Ages, mut found: impl FnMut(usize, u32)) -> Ages {
    for (place, Instruction { action, operands, results, .. }) in
        block.instructions.iter().enumerate()
    {
        let oldest = |operands: &[Operand], ages: &Ages| {
            operands.iter().filter_map(|x| ages.get(&x.value()?).copied()).max()
        };
        match action {
            Action::Effect(Effect::Group(Queue::Products, Group::Commit)) => {
                ages.values_mut().for_each(|(age, _)| *age = AWAITED.min(*age + 1))
            }
            Action::Effect(Effect::Group(Queue::Products, Group::Wait)) => {
                let latest = operands[1].constant().unwrap_or(0);
                ages.values_mut()
                    .filter(|(age, _)| *age > latest)
                    .for_each(|(age, _)| *age = AWAITED);
            }
            // Another product may go on with the sums at once.
            Action::Effect(Effect::Product(product)) if product.is_of_a_warpgroup() => {
                let site = product.factors[1].shared.map_or(0, |access| access.site);
                ages.extend(results.iter().map(|&result| (result, (0, site))))
            }
            Action::Compute(Op::Select(_) | Op::Move(_) | Op::Pack(_) | Op::Extract { .. }) => {
                ages.extend(oldest(operands, &ages).map(|age| (results[0], age)))
            }
            _ => {
                if let Some((_, site)) =
                    operands.chunks(1).filter_map(|x| oldest(x, &ages)).find(|age| age.0 < AWAITED)
                {
                    found(place, site);
                    // One report serves for all of that product's results.
                    ages.values_mut()
                        .filter(|each| each.1 == site)
                        .for_each(|(age, _)| *age = AWAITED);
                }
            }
        }
    }
    ages
}
