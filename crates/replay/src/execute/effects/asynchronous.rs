//! Asynchronous copies, and the mbarriers that count them.

use crate::error::Result;
use crate::execute::checks::views::Reach;
use crate::execute::memory::copy;
use crate::execute::memory::part::Part;
use crate::execute::memory::region::Region;
use crate::execute::memory::span::Span;
use crate::execute::output::lineage::Event;
use crate::execute::plan::steps::Act;
use crate::execute::sync::mbarrier;
use crate::execute::tile::mask::{Bits, CHUNK, Mask, gather};
use crate::execute::tile::registers::{Registers, chunks};
use crate::form::address::{RANK_SHIFT, Space};
use crate::form::program::{Access, AsyncCopy};
use crate::form::synchronization::Mbarrier;

use super::world::World;

impl World<'_> {
    pub(super) fn mbarrier(
        &mut self,
        registers: &mut Registers,
        (access, op): (&Access, Mbarrier),
        step: &Act,
        lanes: &Mask,
    ) -> Result<()> {
        let (backend, is_test) = (self.simulator.backend, matches!(op, Mbarrier::Test { .. }));
        self.block.spin.has_polled |= is_test;
        if !is_test {
            self.note_change();
        }
        // A whole group of warps mostly asks the same question.
        let is_one = is_test
            && step.operands.iter().all(|&slot| registers.uniform(backend, slot, lanes).is_some());
        for lane in lanes.lanes().take(if is_one { 1 } else { usize::MAX }) {
            let [address, number] =
                [0, 1].map(|position| registers.get(step.operands[position], lane));
            let address = access.generic(address);
            let result = mbarrier::run(&mut self.memory(), lane, op, [address, number]);
            let (result, has_passed) = result.map_err(|error| error.in_lane(Some(lane)))?;
            let own = if is_one { *lanes } else { Mask::from_iter([lane]) };
            self.check(|checker| {
                checker.mbarrier(op, (Some(access.site), address), &own, has_passed)
            });
            match step.results[..] {
                [slot] if is_one => registers.fill(backend, slot, lanes, result),
                [slot] => registers.set(slot, lane, result),
                _ => (),
            }
        }
        Ok(())
    }

    pub(super) fn copy(
        &mut self,
        registers: &Registers,
        copy: &AsyncCopy,
        step: &Act,
        lanes: &Mask,
    ) -> Result<()> {
        self.note_change();
        if let Some(update) = copy.update {
            self.note_order(update, false, step.line);
        }
        let mut room = Vec::new();
        for chunk in lanes.chunks() {
            let own = lanes.chunk(chunk);
            let is_done = copy.from.space == Space::Generic
                && copy.barrier.is_none()
                && self.simulator.backend.vectorize(
                    #[inline(always)]
                    || self.copy_in_spans(registers, copy, step, (chunk, own)),
                )?;
            for lane in Bits(if is_done { 0 } else { own }).map(|lane| chunk * CHUNK + lane) {
                self.copy_in_lane(registers, copy, step, lane, &mut room)
                    .map_err(|error| error.in_lane(Some(lane)))?;
            }
        }
        Ok(())
    }

    /// The `cp.async` of some lanes of one chunk, if each reads all of its bytes or none, and they all fit
    /// their regions. It tells whether they do.
    #[inline(always)]
    fn copy_in_spans(
        &mut self,
        registers: &Registers,
        copy: &AsyncCopy,
        step: &Act,
        (chunk, lanes): (usize, u64),
    ) -> Result<bool> {
        let (size, wanted) = (copy.alignment, step.operands[3]);
        let (mut reading, mut is_partial) = (lanes, false);
        if !wanted.is_constant() {
            let counts = &chunks::<u32>(registers.words(wanted))[chunk];
            reading &= gather(&counts.map(|count| u32::from(count != 0)));
            is_partial = counts
                .iter()
                .fold(false, |any, &count| any | (count.wrapping_sub(1) < size as u32 - 1));
        }
        is_partial |= wanted.is_constant() && registers.get(wanted, 0) < size as u64;
        if is_partial || copy.to.space == Space::Generic || !self.shape.views.is_empty() {
            return Ok(false);
        }
        let (mut memory, mut rooms) = (self.memory(), [None, None]);
        let [to_room, from_room] = &mut rooms;
        let [to, from] = [copy.to, copy.from].map(|access| Access { elements: size, ..access });
        let to = Span::of(&mut memory, registers, (&to, step.operands[0]), (chunk, lanes), to_room);
        let from = match reading {
            0 => None,
            _ => Span::of(
                &mut memory,
                registers,
                (&from, step.operands[1]),
                (chunk, reading),
                from_room,
            ),
        };
        let is_global = from.as_ref().is_some_and(|span| matches!(span.region, Region::Global(_)));
        let Some(to) = to.filter(|_| reading == 0 || is_global) else { return Ok(false) };
        match size {
            4 => copy::run_in_spans::<4>(&mut memory, &to, from.as_ref())?,
            8 => copy::run_in_spans::<8>(&mut memory, &to, from.as_ref())?,
            _ => copy::run_in_spans::<16>(&mut memory, &to, from.as_ref())?,
        }
        if let Some(from) = &from {
            self.check(|checker| {
                checker.copy_from(&Part::listed(from, size), copy.from.site, false)
            });
        }
        self.copied_to(&Part::listed(&to, size), copy.to.site, None);
        Ok(true)
    }

    fn copy_in_lane(
        &mut self,
        registers: &Registers,
        copy: &AsyncCopy,
        step: &Act,
        lane: usize,
        room: &mut Vec<u8>,
    ) -> Result<()> {
        let operand =
            |position: usize| step.operands.get(position).map(|&slot| registers.get(slot, lane));
        let [to, from, size, read, barrier] =
            [0, 1, 2, 3, 4].map(|position| operand(position).unwrap_or(0));
        let (from, size, read) = (copy.from.generic(from), size as usize, read.min(size) as usize);
        self.inspect_lane(lane, Reach { address: from, size: read }, false, step.line)?;
        let barrier = copy.barrier.map_or(0, |access| access.generic(barrier));
        for [to, barrier] in multicast([copy.to.generic(to), barrier], operand(5)) {
            self.inspect_lane(lane, Reach { address: to, size }, true, step.line)?;
            let (job, barrier) =
                (copy::Job { lane, to, from, size, read }, copy.barrier.and(Some(barrier)));
            let [source, target] = copy::run(self.simulator, &mut self.memory(), copy, job, room)?;
            let leaves = source.zip(target).is_some_and(|(source, target)| {
                matches!((source.region, target.region), (Region::Shared(_), Region::Global(_)))
            });
            if let Some((events, watched)) = self.ledger.events.as_mut().zip(self.shape.watched) {
                events.extend(
                    (watched.wrapping_sub(to) < read as u64)
                        .then(|| Event::WatchedFrom(from + (watched - to))),
                );
            }
            self.check(|checker| {
                source.inspect(|source| checker.copy_from(source, copy.from.site, leaves));
                if leaves {
                    checker.leave_block(lane, from, read, copy.from.site, step.line);
                }
            });
            target.inspect(|target| self.copied_to(target, copy.to.site, barrier));
            barrier.map_or(Ok(()), |address| self.count_bytes(lane, address, size))?;
        }
        Ok(())
    }

    /// Tells the trace and the checks of a part that a copy has written.
    #[inline(always)]
    pub(super) fn copied_to(&mut self, part: &Part, site: u32, barrier: Option<u64>) {
        if let Some(events) = &mut self.ledger.events {
            part.each_run(|run| {
                events.push(Event::Copied(run.address..run.address + (run.count * run.size) as u64))
            });
        }
        self.check(|checker| checker.copy_to(part, site, barrier));
    }

    /// Tells the mbarrier at an address that some of its bytes have come.
    pub(super) fn count_bytes(&mut self, lane: usize, address: u64, bytes: usize) -> Result<()> {
        let op = Mbarrier::Complete;
        let (_, has_passed) = mbarrier::run(&mut self.memory(), lane, op, [address, bytes as u64])?;
        self.check(|checker| {
            checker.mbarrier(op, (None, address), &Mask::from_iter([lane]), has_passed)
        });
        Ok(())
    }
}

/// A destination and its mbarrier. A multicast goes to the same offsets in each of the `blocks` that it names.
pub(super) fn multicast(
    addresses: [u64; 2],
    blocks: Option<u64>,
) -> impl Iterator<Item = [u64; 2]> {
    Bits(blocks.unwrap_or(1)).map(move |block| match blocks {
        Some(_) => {
            addresses.map(|address| address & !(0xff << RANK_SHIFT) | (block as u64) << RANK_SHIFT)
        }
        None => addresses,
    })
}
