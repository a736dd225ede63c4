//! Looks at each part of a load, a store or an atomic.

use super::checker::Checker;
use super::races::Excuse;
use super::shadow::Encounter;
use super::written::in_block;
use crate::error::Result;
use crate::execute::memory::part::{Part, Watcher};
use crate::execute::memory::region::Region;
use crate::execute::memory::spaces::Memory;
use crate::execute::plan::steps::Act;
use crate::execute::tile::mask::Mask;
use crate::execute::tile::registers::Registers;
use crate::execute::tile::taint::{Doubt, Stain, Suspect};
use crate::form::address::{LOCAL, SHARED};
use crate::form::cooperation::{Update, WARP};
use crate::form::program::{Access, Effect};
use crate::form::site::{Base, Fate, Role};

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
        if !matches!(part.region, Region::Global(_)) {
            self.check_bounds(registers, part);
            if !matches!(self.step.effect, Effect::Store(_)) {
                self.check_written(registers, part);
            }
        }
        // A race's excuse needs the memory as it is before the store.
        let mut failure = Ok(());
        let Self { checker, step, access, lanes, .. } = self;
        let (list, own_block) = (checker.list, checker.number_of(checker.place.rank));
        let (site, rank) = (&list.sites[access.site as usize], checker.place.rank as u8);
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
        if !matches!(self.step.effect, Effect::Load(_)) {
            self.note_written(part);
        }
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
    fn suspect(&self, doubt: Doubt, lane: usize, address: u64) -> Suspect {
        let in_frame = (address as u32).wrapping_sub(self.frame as u32);
        let address = if address < SHARED { LOCAL + u64::from(in_frame) } else { address };
        Suspect { doubt, site: self.access.site, lane: lane as u16, address }
    }

    /// One byte of what a lane reads is suspect. A load stains its result, and an atomic is reported at once.
    fn distrust(&mut self, registers: &mut Registers, lane: usize, byte: usize, suspect: Suspect) {
        let size = self.access.ty.size();
        match self.step.effect {
            Effect::Load(_) => {
                let stain = Stain { bits: 0xff << (8 * (byte % size)), suspect };
                registers.taint.add(self.step.results[byte / size].key(), lane, stain)
            }
            _ => self.checker.report(suspect, None),
        }
    }

    /// An address that is computed from one array must stay within it.
    #[inline(always)]
    fn check_bounds(&mut self, registers: &mut Registers, part: &Part) {
        let Some(Base::Array(index)) = self.checker.list.sites[self.access.site as usize].base
        else {
            return;
        };
        let (array, hull) = (&self.checker.list.arrays[index], part.hull());
        let offset = |address: u64| match part.region {
            Region::Local => (address - LOCAL).wrapping_sub(self.frame),
            _ => in_block(address) as u64,
        };
        let is_inside = |address: u64| array.offsets.contains(&offset(address));
        if is_inside(hull.start) && is_inside(hull.end - 1)
            || (part.region == Region::Local) != (array.window == LOCAL)
        {
            return;
        }
        let mut beyond = Vec::new();
        part.each_lane(|lane, start| {
            beyond.extend(
                (0..part.size)
                    .filter(|&byte| !is_inside(start + byte as u64))
                    .map(|byte| (lane, start, byte)),
            )
        });
        for (lane, start, byte) in beyond {
            self.distrust(
                registers,
                lane,
                byte,
                self.suspect(Doubt::Overrun, lane, start + byte as u64),
            );
        }
    }

    #[inline(always)]
    fn check_written(&mut self, registers: &mut Registers, part: &Part) {
        let only_writes = matches!(self.step.effect, Effect::Atomic(_, Update::Exchange))
            && !self.step.results_are_read;
        let is_covered = match part.region {
            Region::Shared(rank) => self.checker.cluster.written[rank].covers(part),
            _ => self.checker.block.local.covers(part),
        };
        if !is_covered && !only_writes {
            self.distrust_unwritten(registers, part);
        }
    }

    #[inline(never)]
    fn distrust_unwritten(&mut self, registers: &mut Registers, part: &Part) {
        part.each_lane(|lane, start| {
            for byte in 0..part.size {
                if let Some(suspect) = self.unwritten(part.region, lane, start + byte as u64) {
                    self.distrust(registers, lane, byte, suspect);
                }
            }
        });
    }

    /// Why a byte cannot be trusted, if it cannot.
    fn unwritten(&self, region: Region, lane: usize, address: u64) -> Option<Suspect> {
        let Checker { cluster, block, .. } = &self.checker;
        let stained = match region {
            Region::Shared(rank) if cluster.written[rank].has(in_block(address)) => return None,
            Region::Shared(rank) => cluster.written[rank].stains.get(&in_block(address)),
            _ if block.local.has(lane, address, 1) => return None,
            _ => block.local.stains.get(&(lane, (address - LOCAL) as usize)),
        };
        let on_its_way = || {
            cluster
                .copies
                .iter()
                .rfind(|copy| address.wrapping_sub(copy.address) < copy.size as u64)
        };
        Some(stained.copied().unwrap_or_else(|| {
            let doubt = on_its_way().map_or(Doubt::Unwritten, |copy| {
                Doubt::Unawaited(copy.site, copy.rank as u8, copy.lane as u16)
            });
            self.suspect(doubt, lane, address)
        }))
    }

    #[inline(always)]
    fn note_written(&mut self, part: &Part) {
        match part.region {
            Region::Shared(rank) => {
                let written = &mut self.checker.cluster.written[rank];
                part.each_run(|run| written.set(run.address, run.count * run.size, true))
            }
            Region::Local => self.checker.block.local.fill(part),
            Region::Global(_) => (),
        }
    }

    /// The access has happened.
    #[inline(always)]
    pub fn finish(&mut self, memory: &mut Memory, registers: &Registers) {
        if !registers.taint.is_empty() && matches!(self.step.effect, Effect::Store(_)) {
            self.follow_stored_stains(memory, registers);
        }
        if !matches!(
            self.checker.list.sites[self.access.site as usize].role,
            Role::Read | Role::Write
        ) {
            self.checker.signal(registers, self.access, self.step, self.lanes);
        }
    }

    /// A stained value stains shared or local memory, and is a result anywhere else.
    #[inline(never)]
    fn follow_stored_stains(&mut self, memory: &mut Memory, registers: &Registers) {
        let Self { checker, step, access, lanes, .. } = self;
        let size = access.ty.size();
        for (value, offset) in step.operands[1..].iter().zip((0..).step_by(size)) {
            for (lane, Stain { bits, suspect }) in registers.taint.stains(value.key(), lanes) {
                let start = access.generic(registers.get(step.operands[0], lane)) + offset;
                for address in (0..size as u64)
                    .filter(|byte| bits >> (8 * byte) & 0xff != 0)
                    .map(|byte| start + byte)
                {
                    match memory.locate(address).map(|extent| extent.region) {
                        Some(Region::Shared(rank)) => {
                            checker.cluster.written[rank].set(address, 1, false);
                            checker.cluster.written[rank].stains.insert(in_block(address), suspect);
                        }
                        Some(Region::Local) => checker.block.local.stain(lane, address, suspect),
                        _ => checker.report(suspect, Some((lane, step.line))),
                    }
                }
            }
        }
    }
}
