//! Looks at each part of a load, a store or an atomic.

use super::checker::Checker;
use super::races::Excuse;
use super::shadow::Encounter;
use crate::error::Result;
use crate::execute::memory::part::{Part, Watcher};
use crate::execute::memory::region::Region;
use crate::execute::memory::spaces::Memory;
use crate::execute::plan::steps::Act;
use crate::execute::tile::mask::Mask;
use crate::execute::tile::registers::Registers;
use crate::execute::tile::taint::{Doubt, Stain, Suspect};
use crate::form::address::Space;
use crate::form::cooperation::WARP;
use crate::form::program::{Access, Effect};
use crate::form::site::{Fate, Role};

pub(crate) struct Watch<'a> {
    pub checker: Checker<'a>,
    pub step: &'a Act,
    /// Its offset includes the address of any array that it indexes.
    pub access: &'a Access,
    pub lanes: &'a Mask,
    /// Where the call's frame starts in local memory.
    pub frame: u64,
}

impl Watcher for Watch<'_> {
    fn see(&mut self, memory: &mut Memory, registers: &mut Registers, part: &Part) -> Result<()> {
        if let Region::Shared(_) = part.region {
            self.checker.leave_precedent();
        }
        if !matches!(part.region, Region::Global(_)) {
            self.check_bounds(registers, part, memory.displacement(part.region, part.lane) as u64);
            self.check_written(registers, part);
        }
        // A race's excuse needs the memory as it is before the store.
        let mut failure = Ok(());
        let Self { checker, step, access, lanes, .. } = self;
        let (list, own_block) = (checker.list, checker.number_of(checker.position.rank));
        let (site, rank) = (&list.sites[access.site as usize], checker.position.rank as u8);
        checker.find_races(part, access.site, &mut |met: &Encounter| {
            let in_one_block = met.earlier.block == own_block;
            let fates = (list.sites[met.earlier.site as usize].fate, site.fate);
            match (met.earlier.role, site.role) {
                (Role::Read, Role::Write)
                    if in_one_block && is_spare(fates, met.earlier_lane, lanes) =>
                {
                    Excuse::Unused
                }
                (Role::Write, Role::Read) if in_one_block && fates.1 < Fate::Anywhere => {
                    let doubt = Doubt::Racing(met.earlier.site, rank, met.earlier_lane as u16);
                    let suspect = Suspect {
                        doubt,
                        site: access.site,
                        lane: met.lane as u16,
                        address: met.address,
                    };
                    step.results.iter().for_each(|slot| {
                        registers.taint.add(
                            slot.key(),
                            met.lane,
                            Stain { bits: access.ty.mask(), suspect },
                        )
                    });
                    Excuse::Unused
                }
                (old, new) if new.stores() && old != Role::Atomic => {
                    let beside = Some(met.earlier_lane).filter(|&lane| {
                        in_one_block && met.earlier.site == access.site && lanes.contains(lane)
                    });
                    match stores_the_same(memory, registers, (step, access), met.lane, beside) {
                        Ok(false) => Excuse::None,
                        Ok(true) => Excuse::SameValue,
                        Err(error) => {
                            failure = Err(error);
                            Excuse::Unused
                        }
                    }
                }
                _ => Excuse::None,
            }
        });

        failure
    }
}

/// Whether a lane's load was a spare copy, given the fates of that and of a later store by some lanes.
fn is_spare(fates: (Fate, Fate), lane: usize, storing: &Mask) -> bool {
    match fates {
        (Fate::Unused, _) => true,
        (Fate::OwnGuardedStores, Fate::OwnGuardedStores) => !storing.contains(lane),
        (Fate::WarpsGuardedStores, Fate::OwnGuardedStores) => storing.warp(lane / WARP) == 0,
        _ => false,
    }
}

/// Whether a lane stores what is there, or what a lower lane `beside` it stores there in the same step.
fn stores_the_same(
    memory: &mut Memory,
    registers: &Registers,
    (step, access): (&Act, &Access),
    lane: usize,
    beside: Option<usize>,
) -> Result<bool> {
    let (address, values) =
        (|lane| access.generic(registers.get(step.operands[0], lane)), &step.operands[1..]);
    if let Some(other) = beside.filter(|&other| other < lane && address(other) == address(lane)) {
        return Ok(values
            .iter()
            .all(|&value| registers.get(value, other) == registers.get(value, lane)));
    }
    for (&value, offset) in values.iter().zip((0..).step_by(access.ty.size())) {
        if memory.read_one(lane, address(lane) + offset, access.ty.size())?
            != registers.get(value, lane)
        {
            return Ok(false);
        }
    }
    Ok(true)
}

impl Watch<'_> {
    /// The access has happened.
    #[inline(always)]
    pub fn finish(&mut self, memory: &mut Memory, registers: &Registers) {
        if !registers.taint.is_empty() && matches!(self.step.effect, Effect::Store(_)) {
            self.follow_stored_stains(memory, registers);
        }
        if !self.checker.list.is_plain(self.access.site) {
            self.checker.signal(registers, self.access, self.step, self.lanes);
        }
        if self.checker.block.fenced.is_some()
            && !matches!(self.step.effect, Effect::Load(_))
            && self.access.space == Space::Generic
        {
            self.checker.publish(self.lanes);
        }
    }
}
