//! Tells the accesses by which threads signal to each other from those that only move data.

use std::collections::{HashMap, HashSet};

use crate::form::lists::Lists;
use crate::form::program::{
    Access, Action, Effect, Exit, Instruction, Operand, Program, Routine, Value,
};
use crate::form::site::{Fate, Role, Site};
use crate::form::synchronization::Order;

/// The most bytes between two loads that are taken for members of one structure.
const MEMBERS_APART: u64 = 16;

pub(crate) fn assign(program: &mut Program) {
    let has_atomics = program.effects().any(|(effect, _)| matches!(effect, Effect::Atomic(..)));
    for routine in &program.routines {
        assign_in(routine, &mut program.sites, has_atomics);
        find_members(routine, &mut program.sites);
    }
}

fn assign_in(routine: &Routine, sites: &mut [Site], has_atomics: bool) {
    let sources = sources(routine);
    let (steers, fates) =
        (sources.reached_from(deciding(routine, |_| true)), fates(routine, &sources));
    // With `-G`, each atomic is in a function of its own.
    let is_atomic = |each: &&Instruction| {
        matches!(each.action, Action::Effect(Effect::Atomic(..) | Effect::Call))
    };
    let atomics = routine.instructions().map(|(_, each)| each).filter(is_atomic);
    let feeds_an_atomic = sources.reached_from(
        atomics.flat_map(|each| &each.operands).filter_map(|operand| operand.value()).collect(),
    );
    let mut fence_in = None;
    let before_atomics =
        if has_atomics { loads_before_atomics(routine, sites) } else { HashSet::new() };
    for (position, each) in routine.instructions() {
        let any = |marked: &[bool]| each.results.iter().any(|&result| marked[result]);
        let Action::Effect(effect) = &each.action else { continue };
        match effect {
            Effect::Fence(_) => fence_in = Some(position.0),
            Effect::Atomic(access, _) => sites[access.site as usize].steers = any(&steers),
            Effect::Load(access) => {
                let site = &mut sites[access.site as usize];
                site.steers = any(&steers);
                site.role = match access.order {
                    Order::Weak
                        if before_atomics.contains(&access.site)
                            && (site.steers || any(&feeds_an_atomic)) =>
                    {
                        Role::Guess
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

/// The sites from which a thread can come to an atomic on the same array, with no barrier on the way.
fn loads_before_atomics(routine: &Routine, sites: &[Site]) -> HashSet<u32> {
    let (predecessors, mut loads, mut seen) =
        (routine.predecessors(), HashSet::new(), HashSet::new());
    let mut pending =
        Vec::from_iter(routine.instructions().filter_map(|(position, each)| match each.action {
            Action::Effect(Effect::Atomic(access, _)) => {
                Some((position, sites[access.site as usize].base))
            }
            Action::Effect(Effect::Call) => Some((position, None)),
            _ => None,
        }));
    while let Some(((bb, end), base)) = pending.pop() {
        if !seen.insert((bb, end, base)) {
            continue;
        } else if end == 0 {
            let ends = predecessors[bb]
                .iter()
                .map(|&from| (from, routine.basic_blocks[from].instructions.len()));
            pending.extend(ends.map(|position| (position, base)));
            continue;
        }
        match routine.at((bb, end - 1)).action {
            Action::Effect(Effect::Barrier(_)) => continue,
            Action::Effect(Effect::Load(Access { site, .. }))
                if base.zip(sites[site as usize].base).is_none_or(|(one, other)| one == other) =>
            {
                loads.insert(site);
            }
            _ => (),
        }
        pending.push(((bb, end - 1), base));
    }
    loads
}

fn find_members(routine: &Routine, sites: &mut [Site]) {
    let mut by_pointer = HashMap::<_, Vec<_>>::new();
    for (_, each) in routine.instructions() {
        if let Action::Effect(Effect::Load(access)) = each.action {
            let address = access.generic(each.operands[1].constant().unwrap_or(0));
            by_pointer.entry(each.operands[1].value()).or_default().push((address, access.site));
        }
    }
    for loads in by_pointer.values_mut() {
        loads.sort_unstable();
        for pair in
            loads.windows(2).filter(|pair| (1..=MEMBERS_APART).contains(&(pair[1].0 - pair[0].0)))
        {
            pair.iter().for_each(|&(_, site)| sites[site as usize].is_among_members = true);
        }
    }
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
    for edge in routine.edges() {
        links.extend(routine.passed_values(edge));
    }
    for (index, bb) in routine.basic_blocks.iter().enumerate() {
        if let Exit::Branch { condition: Operand::Value(condition), .. } = bb.exit
            && let Some(join) = routine.quiet_join(index)
        {
            links.extend(
                routine.basic_blocks[join].parameters.iter().map(|&chosen| (chosen, condition)),
            );
        }
    }
    Lists::of(routine.types.len(), &links)
}

/// The conditions of the branches of some basic blocks, and its results, on which a caller may branch.
fn deciding(routine: &Routine, counts: impl Fn(usize) -> bool) -> Vec<Value> {
    let operands = routine.basic_blocks.iter().enumerate().flat_map(|(index, bb)| match &bb.exit {
        Exit::Branch { condition, .. } if counts(index) => std::slice::from_ref(condition),
        Exit::Return(results) => results,
        _ => &[],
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
    // A branch that only chooses values, as in `tanhf`, shares their fate.
    let deciding = deciding(routine, |bb| routine.quiet_join(bb).is_none());
    let mut pending = Vec::from_iter(deciding.into_iter().map(|value| (value, Fate::Anywhere)));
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
