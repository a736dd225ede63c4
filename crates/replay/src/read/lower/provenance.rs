//! The argument, variable or array that each access's address is computed from.
//!
//! This looks at registers, before constants are folded and an array's start is lost among its offsets.
//! It ignores the order of instructions, since compilers write most registers once.

use crate::form::address::{CONSTANT, MALLOC};
use crate::form::op::IntegerOp::{Add, And, MadLo, Or, Sub, Xor};
use crate::form::op::Op;
use crate::form::program::{Action, Effect, Instruction, Operand, Routine, Value};
use crate::form::site::{Base, Fate, Role, Site};
use crate::form::synchronization::Mbarrier;

/// After so many passes with a change in each, nothing is known.
const MOST_PASSES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Unset,
    /// A number, or a pointer from memory.
    Plain,
    From(Base),
    Mixed,
}

impl Origin {
    /// Of a value that is one or the other.
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unset, only) | (only, Self::Unset) => only,
            _ if self == other => self,
            _ => Self::Mixed,
        }
    }

    /// Of a sum.
    fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unset, _) | (_, Self::Unset) => Self::Unset,
            (Self::Plain, only) | (only, Self::Plain) => only,
            _ => Self::Mixed,
        }
    }
}

struct Origins(Vec<Origin>);

/// Gives each access of a routine a site. `seeds` are the registers whose base is known.
pub(super) fn add_sites(routine: &mut Routine, seeds: &[(Value, Base)], sites: &mut Vec<Site>) {
    let origins = Origins::of(routine, seeds);
    for Instruction { action, operands, line, .. } in
        routine.basic_blocks.iter_mut().flat_map(|bb| &mut bb.instructions)
    {
        // Each with its role, and with the position of its address among the operands, if that is there.
        let accesses = match action {
            Action::Effect(Effect::Load(access)) => vec![(access, Role::Read, Some(1))],
            Action::Effect(Effect::Store(access) | Effect::Mbarrier(access, Mbarrier::Init)) => {
                vec![(access, Role::Write, Some(1))]
            }
            Action::Effect(Effect::Atomic(access, _)) => vec![(access, Role::Atomic, Some(1))],
            Action::Effect(Effect::Mbarrier(access, _)) => vec![(access, Role::Probe, Some(1))],
            Action::Effect(Effect::Copy(copy)) => {
                let role = if copy.update.is_some() { Role::Atomic } else { Role::Write };
                vec![(&mut copy.to, role, Some(1)), (&mut copy.from, Role::Read, Some(2))]
            }
            Action::Effect(Effect::TensorCopy(copy)) => {
                let role = if copy.reduction.is_some() { Role::Atomic } else { Role::Write };
                let [tile, tensor] =
                    if copy.is_load() { [role, Role::Read] } else { [Role::Read, role] };
                vec![(&mut copy.tile, tile, Some(1)), (&mut copy.tensor, tensor, Some(2))]
            }
            Action::Effect(Effect::Product(product)) => {
                let shared = product.factors.iter_mut().filter_map(|factor| factor.shared.as_mut());
                shared.map(|access| (access, Role::Read, None)).collect()
            }
            _ => continue,
        };
        for (access, role, position) in accesses {
            let base = match position.map(|position| origins.get(operands[position])) {
                Some(Origin::From(base)) => Some(base),
                _ => None,
            };
            let (line, space, element) = (*line, access.space, access.ty.size() as u8);
            access.site = sites.len() as u32;
            sites.push(Site {
                line,
                role,
                space,
                element,
                base,
                steers: false,
                is_among_members: false,
                fate: Fate::Anywhere,
            });
        }
    }
}

/// The site of a tensor has its map's base so far. The tensor's own is known only if that map is one of the
/// `maps`, which are arguments: each has its array, and the word with its tensor's address.
pub(super) fn follow_maps(routine: &Routine, maps: &[(usize, usize)], sites: &mut [Site]) {
    for (_, instruction) in routine.instructions() {
        if let Action::Effect(Effect::TensorCopy(copy)) = &instruction.action {
            let base = &mut sites[copy.tensor.site as usize].base;
            let map = maps.iter().find(|&&(array, _)| *base == Some(Base::Array(array)));
            *base = map.map(|&(_, word)| Base::Argument(word));
        }
    }
}

impl Origins {
    fn of(routine: &Routine, seeds: &[(Value, Base)]) -> Self {
        let (mut origins, mut is_seed) =
            (Self(vec![Origin::Unset; routine.types.len()]), vec![false; routine.types.len()]);
        routine.basic_blocks[0]
            .parameters
            .iter()
            .for_each(|&register| origins.0[register] = Origin::Plain);
        let mut writes = vec![0; routine.types.len()];
        routine
            .instructions()
            .flat_map(|(_, each)| &each.results)
            .for_each(|&register| writes[register] += 1);
        for &(register, base) in seeds.iter().filter(|&&(register, _)| writes[register] <= 1) {
            (origins.0[register], is_seed[register]) = (Origin::From(base), true);
        }
        for _ in 0..MOST_PASSES {
            let mut has_changed = false;
            for (_, instruction) in routine.instructions() {
                let origin = origins.of_result(instruction);
                for &register in instruction.results.iter().filter(|&&register| !is_seed[register])
                {
                    let merged = origins.0[register].or(origin);
                    has_changed |= std::mem::replace(&mut origins.0[register], merged) != merged;
                }
            }
            if !has_changed {
                return origins;
            }
        }
        Self(vec![Origin::Mixed; routine.types.len()])
    }

    fn get(&self, operand: Operand) -> Origin {
        match operand {
            Operand::Value(register) => self.0[register],
            Operand::Constant(address) if (MALLOC..2 * CONSTANT).contains(&address) => {
                Origin::From(Base::Address(address))
            }
            Operand::Constant(_) => Origin::Plain,
        }
    }

    fn of_result(&self, instruction: &Instruction) -> Origin {
        let operand = |position: usize| self.get(instruction.operands[position]);
        match (instruction.op(), &instruction.operands[..]) {
            (Some(Op::Move(_)), _) => operand(0),
            (Some(Op::Convert { to, from, .. }), _) if to.is_integer() && from.is_integer() => {
                operand(0)
            }
            (Some(Op::Select(_)), _) => operand(0).or(operand(1)),
            (Some(Op::Integer(Add | Or | Xor, _)), _) => operand(0).plus(operand(1)),
            (Some(Op::Integer(Sub, _)), _)
                if matches!(operand(1), Origin::Plain | Origin::Unset) =>
            {
                operand(0).plus(operand(1))
            }
            (Some(Op::Integer(Sub, _)), _) => Origin::Mixed,
            (Some(Op::Integer(MadLo, _)), _) => operand(2),
            // A mask that keeps the high bits aligns a pointer.
            (Some(Op::Integer(And, _)), &[_, Operand::Constant(mask)]) if mask >> 31 & 1 == 1 => {
                operand(0)
            }
            _ => Origin::Plain,
        }
    }
}
