//! Stains what an access reads beyond its array or from unwritten memory, and follows stains into memory.

use std::ops::Range;

use super::bytes::in_block;
use super::checker::Checker;
use super::copies::rank_of;
use super::watch::Watch;
use crate::execute::memory::part::Part;
use crate::execute::memory::region::Region;
use crate::execute::memory::spaces::Memory;
use crate::execute::tile::registers::Registers;
use crate::execute::tile::taint::{Doubt, Stain, Suspect};
use crate::form::address::{LOCAL, SHARED};
use crate::form::cooperation::Update;
use crate::form::program::Effect;
use crate::form::site::Base;

/// The greatest that is usual. Padding follows a member within so many aligned bytes.
const STRUCTURE_ALIGNMENT: usize = 8;

impl Watch<'_> {
    fn suspect(&self, doubt: Doubt, lane: usize, address: u64) -> Suspect {
        let in_frame = (address as u32).wrapping_sub(self.frame as u32);
        let address = if address < SHARED { LOCAL + u64::from(in_frame) } else { address };
        Suspect { doubt, site: self.access.site, lane: lane as u16, address }
    }

    /// Some bits of one byte that a lane reads are suspect.
    fn distrust(&mut self, registers: &mut Registers, lane: usize, byte: usize, stain: Stain) {
        let size = self.access.ty.size();
        if let Some(result) = self.step.results.get(byte / size) {
            registers.taint.add(
                result.key(),
                lane,
                Stain { bits: stain.bits << (8 * (byte % size)), ..stain },
            );
        }
    }

    /// A gang has moved the part so far from where its addresses point.
    #[inline(always)]
    pub(super) fn check_bounds(
        &mut self,
        registers: &mut Registers,
        part: &Part,
        displacement: u64,
    ) {
        let is_inside = |bytes: Range<u64>| {
            self.checker.is_within_its_array(
                (self.access.site, self.frame),
                part.region,
                bytes.start - displacement..bytes.end - displacement,
            )
        };
        if is_inside(part.hull()) {
            return;
        }
        let mut beyond = Vec::new();
        part.each_lane(|lane, start| {
            let is_beyond =
                |&byte: &usize| !is_inside(start + byte as u64..start + byte as u64 + 1);
            beyond.extend((0..part.size).filter(is_beyond).map(|byte| (lane, start, byte)))
        });
        for (lane, start, byte) in beyond {
            let suspect = self.suspect(Doubt::Overrun, lane, start + byte as u64);
            match self.step.effect {
                Effect::Load(_) => {
                    self.distrust(registers, lane, byte, Stain { bits: 0xff, suspect })
                }
                _ => self.checker.report(suspect, None),
            }
        }
    }

    #[inline(always)]
    pub(super) fn check_written(&mut self, registers: &mut Registers, part: &Part) {
        let Checker { cluster, block, list, .. } = &mut self.checker;
        match (&self.step.effect, part.region) {
            (Effect::Store(_), Region::Shared(rank)) => {
                cluster.written[rank].fill(part);
                if list.has_readings {
                    cluster.written[rank].await_fence(part);
                }
            }
            (Effect::Store(_), _) => block.local.fill(part),
            (_, Region::Shared(rank)) if cluster.written[rank].bytes.covers(part) => (),
            (_, Region::Local) if block.local.covers(part) => (),
            _ => self.distrust_unwritten(registers, part),
        }
    }

    /// What an atomic makes of such memory is suspect in its turn, unless it only replaces that.
    #[inline(never)]
    fn distrust_unwritten(&mut self, registers: &mut Registers, part: &Part) {
        part.each_lane(|lane, start| {
            for byte in 0..part.size {
                let Some(stain) = self.unwritten(part.region, lane, start, byte) else { continue };
                self.distrust(registers, lane, byte, stain);
                if let (Effect::Atomic(_, update), Region::Shared(rank)) =
                    (&self.step.effect, part.region)
                {
                    let (written, address) =
                        (&mut self.checker.cluster.written[rank], start + byte as u64);
                    match update {
                        Update::Exchange => {
                            written.fill(&Part::of_lane(part.region, lane, address, 1))
                        }
                        _ => written.stain(address, stain.computed(stain.bits)),
                    }
                }
            }
        });
    }

    fn is_written(&self, region: Region, lane: usize, address: u64) -> bool {
        match region {
            Region::Shared(rank) => self.checker.cluster.written[rank].bytes.has(in_block(address)),
            _ => self.checker.block.local.has(lane, address, 1),
        }
    }

    /// Why one byte of an access cannot be trusted, if it cannot.
    fn unwritten(&self, region: Region, lane: usize, start: u64, byte: usize) -> Option<Stain> {
        let (Checker { cluster, block, list, .. }, address) = (&self.checker, start + byte as u64);
        let stained = match region {
            _ if self.is_written(region, lane, address) => return None,
            Region::Shared(rank) => cluster.written[rank].stains.get(&in_block(address)),
            _ => block.local.stains.get(&(lane, (address - LOCAL) as usize)),
        };
        let may_be_padding = || {
            let is_piece = list.sites[self.access.site as usize].is_among_members;
            let reach = (in_block(address) % STRUCTURE_ALIGNMENT).min(if is_piece {
                usize::MAX
            } else {
                byte
            });
            (1..=reach as u64).any(|distance| self.is_written(region, lane, address - distance))
        };
        let doubt = || match self.checker.unawaited(address) {
            Some(doubt) => doubt,
            None if may_be_padding() => Doubt::Padding,
            None => Doubt::Unwritten,
        };
        Some(
            stained.copied().unwrap_or_else(|| Stain {
                bits: 0xff,
                suspect: self.suspect(doubt(), lane, address),
            }),
        )
    }

    /// A stained value stains shared or local memory, and is a result anywhere else.
    #[inline(never)]
    pub(super) fn follow_stored_stains(&mut self, memory: &mut Memory, registers: &Registers) {
        let Self { checker, step, access, lanes, .. } = self;
        let size = access.ty.size();
        for (value, offset) in step.operands[1..].iter().zip((0..).step_by(size)) {
            for (lane, Stain { bits, suspect }) in registers.taint.stains(value.key(), lanes) {
                let start = access.generic(registers.get(step.operands[0], lane)) + offset;
                for byte in (0..size as u64).filter(|byte| bits >> (8 * byte) & 0xff != 0) {
                    let (address, stain) =
                        (start + byte, Stain { bits: bits >> (8 * byte) & 0xff, suspect });
                    match memory.locate(address).map(|extent| extent.region) {
                        Some(region @ Region::Shared(rank)) => {
                            checker.leave_precedent();
                            let address = address + memory.displacement(region, lane) as u64;
                            checker.cluster.written[rank].stain(address, stain)
                        }
                        Some(Region::Local) => checker.block.local.stain(lane, address, stain),
                        _ if matches!(suspect.doubt, Doubt::Padding) => (),
                        _ => checker.report(suspect, Some((lane, step.line))),
                    }
                }
            }
        }
    }
}

impl Checker<'_> {
    /// An address that is computed from one array must stay within it. The call's frame starts at this offset.
    #[inline(always)]
    pub(super) fn is_within_its_array(
        &self,
        (site, frame): (u32, u64),
        region: Region,
        bytes: Range<u64>,
    ) -> bool {
        let Some(Base::Array(index)) = self.list.sites[site as usize].base else {
            return true;
        };
        let array = &self.list.arrays[index];
        let offset = |address: u64| match region {
            Region::Local => (address - LOCAL).wrapping_sub(frame),
            _ => in_block(address) as u64,
        };
        let is_inside = |address: u64| array.offsets.contains(&offset(address));
        is_inside(bytes.start) && is_inside(bytes.end - 1)
            || (region == Region::Local) != (array.window == LOCAL)
    }

    /// The doubt about a byte, if a copy to it is on its way.
    fn unawaited(&self, address: u64) -> Option<Doubt> {
        let mut copies = self.cluster.copies.iter().rev();
        copies.find_map(|copy| {
            Some(Doubt::Unawaited(copy.site, copy.rank as u8, copy.lane_at(address)? as u16))
        })
    }

    /// Why a byte of shared memory that a product or a copy reads cannot be trusted, if it cannot.
    pub(super) fn unwritten_in_shared(
        &self,
        lane: usize,
        address: u64,
        site: u32,
    ) -> Option<Stain> {
        let written = &self.cluster.written[rank_of(address)];
        let fresh = || {
            let doubt = self.unawaited(address).unwrap_or(Doubt::Unwritten);
            Stain { bits: 0xff, suspect: Suspect { doubt, site, lane: lane as u16, address } }
        };
        let stain = || written.stains.get(&in_block(address)).copied().unwrap_or_else(fresh);
        (!written.bytes.has(in_block(address))).then(stain)
    }
}
