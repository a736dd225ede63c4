//! Asynchronous copies, and the mbarriers that count them.

use crate::error::{Error, Result};
use crate::execute::checks::views::Reach;
use crate::execute::memory::copy;
use crate::execute::plan::steps::Act;
use crate::execute::sync::mbarrier;
use crate::execute::tile::mask::{Bits, Mask};
use crate::execute::tile::registers::Registers;
use crate::form::address::RANK_SHIFT;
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
            let [address, number] = [0, 1].map(|place| registers.get(step.operands[place], lane));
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
        let (simulator, mut room) = (self.simulator, Vec::new());
        let mut one = |lane| {
            let operand =
                |place: usize| step.operands.get(place).map(|&slot| registers.get(slot, lane));
            let [to, from, size, read, barrier] =
                [0, 1, 2, 3, 4].map(|place| operand(place).unwrap_or(0));
            let (from, size, read) =
                (copy.from.generic(from), size as usize, read.min(size) as usize);
            self.inspect_lane(lane, Reach { address: from, size: read }, false, step.line)?;
            // A multicast goes to the same offsets in each block that it names.
            for block in Bits(operand(5).unwrap_or(1)) {
                let moved = |address: u64| match operand(5) {
                    Some(_) => address & !(0xff << RANK_SHIFT) | (block as u64) << RANK_SHIFT,
                    None => address,
                };
                let to = moved(copy.to.generic(to));
                self.inspect_lane(lane, Reach { address: to, size }, true, step.line)?;
                let (job, barrier) = (
                    copy::Job { lane, to, from, size, read },
                    copy.barrier.map(|access| moved(access.generic(barrier))),
                );
                let [source, target] =
                    copy::run(simulator, &mut self.memory(), copy, job, &mut room)?;
                self.check(|checker| {
                    target
                        .into_iter()
                        .for_each(|target| checker.copy(copy, source, target, barrier, step.line))
                });
                if let Some(address) = barrier {
                    let (_, has_passed) = mbarrier::run(
                        &mut self.memory(),
                        lane,
                        Mbarrier::Complete,
                        [address, size as u64],
                    )?;
                    self.check(|checker| {
                        checker.mbarrier(
                            Mbarrier::Complete,
                            (None, address),
                            &Mask::from_iter([lane]),
                            has_passed,
                        )
                    });
                }
            }
            Ok::<_, Error>(())
        };
        lanes.lanes().try_for_each(|lane| one(lane).map_err(|error| error.in_lane(Some(lane))))
    }
}
