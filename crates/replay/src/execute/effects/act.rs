//! The steps after which all of their lanes go on.

use crate::error::{Error, Result};
use crate::execute::checks::views::Reach;
use crate::execute::checks::watch::Watch;
use crate::execute::memory::access::{load, store, store_and_compare, survey};
use crate::execute::memory::atomic;
use crate::execute::memory::part::Watcher;
use crate::execute::memory::transfer::Transfer;
use crate::execute::plan::steps::Act;
use crate::execute::schedule::stack::Stack;
use crate::execute::special;
use crate::execute::tile::mask::Mask;
use crate::execute::tile::registers::Registers;
use crate::form::address::{self, LOCAL, Space};
use crate::form::cooperation::WARP;
use crate::form::program::{Access, Effect};
use crate::form::synchronization::Order;

use super::world::World;

impl World<'_> {
    /// Runs a step that keeps no lane waiting. There is at least one lane.
    pub fn act(
        &mut self,
        registers: &mut Registers,
        stack: &mut Stack,
        step: &Act,
        lanes: &Mask,
    ) -> Result<()> {
        let (Act { effect, results, line, .. }, simulator) = (step, self.simulator);
        match effect {
            Effect::Load(access) | Effect::Store(access) | Effect::Atomic(access, _) => {
                self.access(registers, (&self.with_array(access), step), lanes, stack.start)?
            }
            Effect::Frame => registers.fill(simulator.backend, results[0], lanes, stack.start),
            Effect::Special(register) => {
                let to = (registers, results[0], lanes);
                let note =
                    special::read(simulator.backend, (self.shape, self.block), *register, to);
                if let Some(note) = note.filter(|_| step.results_are_read) {
                    self.ledger.findings.note(note, *line);
                }
            }
            _ => self.act_rarely(registers, stack, step, lanes)?,
        }
        Ok(())
    }

    /// A load, a store or an atomic, in a call whose frame starts at this offset.
    #[inline(always)]
    fn access(
        &mut self,
        registers: &mut Registers,
        (access, step): (&Access, &Act),
        lanes: &Mask,
        frame: u64,
    ) -> Result<()> {
        self.inspect(registers, (access, step), lanes)?;
        let polls = match step.effect {
            Effect::Load(_) => access.order != Order::Weak,
            Effect::Atomic(..) => step.results_are_read,
            _ => false,
        };
        if polls && let Some(lane) = lanes.first_lane() {
            self.block.spin.poll(access.generic(registers.get(step.operands[0], lane)));
        }
        let (simulator, compares, address) =
            (self.simulator, self.block.spin.compares_stores, step.operands[0]);
        let (mut memory, checker) = self.parts();
        let mut watch = checker.map(|checker| Watch { checker, step, access, lanes, frame });
        let watcher = watch
            .as_mut()
            .filter(|watch| watch.checker.list.watches(access.site))
            .map(|watch| watch as &mut dyn Watcher);
        let values = if matches!(step.effect, Effect::Load(_)) {
            &step.results
        } else {
            &step.operands[1..]
        };
        let mut transfer = Transfer { registers, access, address, values, lanes, watcher };
        let has_changed = match step.effect {
            Effect::Load(_) => load(&mut memory, transfer).map(|()| false)?,
            Effect::Atomic(_, update) => {
                survey(&mut memory, &mut transfer)?;
                atomic::update(simulator, &mut memory, registers, (access, update), step, lanes)?
            }
            _ if compares => store_and_compare(&mut memory, transfer)?,
            _ => store(&mut memory, transfer).map(|()| true)?,
        };
        if let Some(watch) = &mut watch {
            watch.finish(&mut memory, registers);
        }
        if has_changed && is_private(registers, (access, step), lanes) {
            self.note_private_change();
        } else if has_changed {
            self.note_change();
        }
        if let Effect::Atomic(_, update) = step.effect {
            self.note_order(update, step.results_are_read, step.line);
        }
        Ok(())
    }

    #[inline(never)]
    fn act_rarely(
        &mut self,
        registers: &mut Registers,
        stack: &mut Stack,
        step: &Act,
        lanes: &Mask,
    ) -> Result<()> {
        let (Act { effect, operands, results, .. }, backend) = (step, self.simulator.backend);
        match effect {
            Effect::Stack => {
                let height = lanes.lanes().map(|lane| registers.get(operands[0], lane)).max();
                let room = stack.allocate(height.unwrap_or(0))?;
                self.block.local.set_top(room.end);
                registers.fill(backend, results[0], lanes, room.start);
            }
            Effect::ActiveMask => lanes
                .lanes()
                .for_each(|lane| registers.set(results[0], lane, lanes.warp(lane / WARP).into())),
            Effect::Fence(scope) => {
                self.block.spin.has_polled = true;
                self.check(|checker| checker.fence(*scope, lanes));
            }
            // All asynchronous work has ended already, so these three matter only to the checks.
            Effect::Group(queue, op) => {
                let latest =
                    operands.first().map_or(0, |&slot| registers.get(slot, lanes.extent().start));
                self.check(|checker| checker.group(*queue, *op, lanes, latest))
            }
            Effect::ProxyFence => self.check(|checker| checker.fence_proxies()),
            Effect::EarlyUse(site) => {
                self.check(|checker| checker.use_product(lanes, *site, step.line))
            }
            Effect::Product(product) => self.multiply(registers, product, step, lanes)?,
            Effect::TensorCopy(copy) => lanes.lanes().try_for_each(|lane| {
                self.copy_tensor(registers, copy, step, lane)
                    .map_err(|error| error.in_lane(Some(lane)))
            })?,
            Effect::Mbarrier(access, op) => self.mbarrier(registers, (access, *op), step, lanes)?,
            Effect::Copy(copy) => self.copy(registers, copy, step, lanes)?,
            Effect::Print | Effect::Malloc | Effect::Free => {
                self.note_change();
                for lane in lanes.lanes() {
                    let result = self
                        .serve(registers, step, lane)
                        .map_err(|error| error.in_lane(Some(lane)))?;
                    results.iter().for_each(|&slot| registers.set(slot, lane, result));
                }
            }
            Effect::FailedAssertion => {
                return Err(self.failed_assertion(registers, operands, lanes)?);
            }
            Effect::Trap(cause) => return Err(Error::fault(*cause)),
            _ => unreachable!("{effect:?} is run elsewhere"),
        }
        Ok(())
    }

    /// Adds the address of the array that an access indexes to its offset.
    #[inline(always)]
    fn with_array(&self, access: &Access) -> Access {
        let start =
            access.indexing.argument.map_or(0, |word| self.shape.arguments[usize::from(word)]);
        Access { offset: access.offset.wrapping_add(start), ..*access }
    }

    /// Looks at each lane's part in a load, a store or an atomic, if the launch asks for that.
    #[inline(always)]
    fn inspect(
        &mut self,
        registers: &Registers,
        (access, step): (&Access, &Act),
        lanes: &Mask,
    ) -> Result<()> {
        if self.shape.views.is_empty() && self.shape.watched.is_none() {
            return Ok(());
        }
        lanes.lanes().try_for_each(|lane| {
            let reach = Reach {
                address: access.generic(registers.get(step.operands[0], lane)),
                size: access.size(),
            };
            self.inspect_lane(lane, reach, !matches!(step.effect, Effect::Load(_)), step.line)
        })
    }
}

/// Whether a store reaches local memory alone.
#[inline(always)]
fn is_private(registers: &Registers, (access, step): (&Access, &Act), lanes: &Mask) -> bool {
    let is_local =
        |lane| address::split(access.generic(registers.get(step.operands[0], lane))).0 == LOCAL;
    match access.space {
        Space::Window(start) => start == LOCAL,
        Space::Generic => matches!(step.effect, Effect::Store(_)) && lanes.lanes().all(is_local),
    }
}
