//! Tells the accesses by which threads signal to each other from those that only move data.

use std::collections::HashMap;

use crate::form::lists::Lists;
use crate::form::program::{
    Access, Action, Effect, Exit, Instruction, Operand, Program, Routine, Value,
};
use crate::form::site::{Fate, Role, Site};
use crate::form::synchronization::Order;

pub(crate) fn assign(Program { routines, sites, .. }: &mut Program) {
    routines.iter().for_each(|routine| assign_in(routine, sites));
}

fn assign_in(routine: &Routine, sites: &mut [Site]) {
    let sources = sources(routine);
    let (steers, fates) = (sources.reached_from(deciding(routine)), fates(routine, &sources));
    // The last atomic at each address, and what it takes.
    let (mut atomics, mut taken) = (HashMap::new(), Vec::new());
    for (position, each) in routine.instructions() {
        if let Action::Effect(Effect::Atomic(access, _)) = each.action {
            atomics.insert(target(&access, each), position);
            taken.extend(each.operands.iter().filter_map(|operand| operand.value()));
        }
    }
    let (feeds_an_atomic, mut fence_in) = (sources.reached_from(taken), None);
    for (position, each) in routine.instructions() {
        let any = |marked: &[bool]| each.results.iter().any(|&result| marked[result]);
        let Action::Effect(effect) = &each.action else { continue };
        match effect {
            Effect::Fence(_) => fence_in = Some(position.0),
            Effect::Atomic(access, _) => sites[access.site as usize].steers = any(&steers),
            Effect::Load(access) => {
                let site = &mut sites[access.site as usize];
                let precedes_an_atomic =
                    atomics.get(&target(access, each)).is_some_and(|&atomic| position < atomic);
                site.steers = any(&steers);
                site.role = match access.order {
                    Order::Weak if precedes_an_atomic && (site.steers || any(&feeds_an_atomic)) => {
                        Role::Poll
                    }
                    Order::Weak => Role::Read,
                    Order::Volatile if !site.steers => Role::VolatileRead,
                    _ => Role::Poll,
                };
                site.fate =
                    each.results.iter().map(|&result| fates[result]).max().unwrap_or(Fate::Unused);
            }
            Effect::Store(access) => {
                let site = &mut sites[access.site as usize];
                // A flag is often set by a plain store of a constant, just after a fence.
                let sets_a_flag =
                    fence_in.take() == Some(position.0) && each.operands[2].constant().is_some();
                site.role = if access.order != Order::Weak || sets_a_flag {
                    Role::Signal
                } else {
                    Role::Write
                };
                site.fate = fate_of_operands(each);
            }
            _ => (),
        }
    }
}

fn target(access: &Access, instruction: &Instruction) -> (Operand, u64) {
    (instruction.operands[1], access.space.generic(access.offset))
}

/// For each value, those that it is made from, in the thread or in its warp.
fn sources(routine: &Routine) -> Lists<Value> {
    let mut links = Vec::new();
    for (_, each) in routine.instructions() {
        if matches!(
            each.action,
            Action::Compute(_) | Action::Effect(Effect::Warp(_) | Effect::Barrier(_))
        ) {
            let operands = each.operands.iter().filter_map(|operand| operand.value());
            links.extend(
                operands
                    .flat_map(|operand| each.results.iter().map(move |&result| (result, operand))),
            );
        }
    }
    for edge in routine.blocks.iter().flat_map(|block| block.exit.edges()) {
        let passed = routine.blocks[edge.to].parameters.iter().zip(&edge.arguments);
        links.extend(passed.filter_map(|(&to, argument)| Some((to, argument.value()?))));
    }
    Lists::of(routine.types.len(), &links)
}

/// The conditions of its branches, and its results, on which a caller may branch.
fn deciding(routine: &Routine) -> Vec<Value> {
    let operands = routine.blocks.iter().flat_map(|block| match &block.exit {
        Exit::Branch { condition, .. } => std::slice::from_ref(condition),
        Exit::Return(results) => results,
        Exit::Jump(_) => &[],
    });
    operands.filter_map(|operand| operand.value()).collect()
}

/// What an instruction itself does with the operands after its guard, whatever becomes of its results.
fn fate_of_operands(instruction: &Instruction) -> Fate {
    match (&instruction.action, instruction.operands.first()) {
        (Action::Effect(Effect::Store(_)), Some(Operand::Value(_))) => Fate::OwnGuardedStores,
        (Action::Effect(Effect::Warp(_)), _) => Fate::Unused,
        (Action::Effect(_), _) => Fate::Anywhere,
        _ => Fate::Unused,
    }
}

/// By value.
fn fates(routine: &Routine, sources: &Lists<Value>) -> Vec<Fate> {
    let mut pending =
        Vec::from_iter(deciding(routine).into_iter().map(|value| (value, Fate::Anywhere)));
    let mut is_exchanged = vec![false; routine.types.len()];
    for (_, each) in routine.instructions() {
        let Action::Effect(effect) = &each.action else { continue };
        each.results
            .iter()
            .for_each(|&result| is_exchanged[result] = matches!(effect, Effect::Warp(_)));
        let own = std::iter::once(Fate::Anywhere).chain(std::iter::repeat(fate_of_operands(each)));
        pending.extend(
            each.operands
                .iter()
                .zip(own)
                .filter_map(|(operand, fate)| Some((operand.value()?, fate))),
        );
    }
    let mut fates = vec![Fate::Unused; routine.types.len()];
    while let Some((value, fate)) = pending.pop() {
        if fate > fates[value] {
            fates[value] = fate;
            let before =
                if is_exchanged[value] { fate.max(Fate::WarpsGuardedStores) } else { fate };
            pending.extend(sources[value].iter().map(|&source| (source, before)));
        }
    }
    fates
}
