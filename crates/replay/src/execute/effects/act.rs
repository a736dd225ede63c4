//! The steps after which all of their lanes go on.

use crate::error::{Error, Result};
use crate::execute::implicit::memo::Memos;
use crate::execute::implicit::patterns::Patterns;
use crate::execute::plan::steps::Act;
use crate::execute::schedule::stack::Stack;
use crate::execute::special;
use crate::execute::tile::mask::Mask;
use crate::execute::tile::registers::{Implicit, Registers, Slot};
use crate::form::cooperation::WARP;
use crate::form::program::Effect;
use crate::form::special::Special;

use super::world::World;

impl World<'_> {
    /// Runs a step that keeps no lane waiting. There is at least one lane. Only an access's address may be unspelled.
    #[inline(always)]
    pub fn act(
        &mut self,
        (registers, patterns): (&mut Registers, &Patterns),
        stack: &mut Stack,
        step: &Act,
        lanes: &Mask,
    ) -> Result<()> {
        match &step.effect {
            Effect::Load(access) | Effect::Store(access) | Effect::Atomic(access, _) => {
                self.access((registers, patterns), (access, step), lanes, stack.start)
            }
            _ => self.act_rarely(registers, stack, step, lanes),
        }
    }

    /// A special register as an implicit value, if it is one. It may write any lanes of the slot.
    #[inline(always)]
    pub fn read_implicitly(
        &mut self,
        register: Special,
        memos: &mut Memos,
        to: (&mut Registers, Slot),
    ) -> Option<Implicit> {
        special::read_implicitly(
            self.simulator.backend,
            (self.shape, self.block),
            register,
            memos,
            to,
        )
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
            Effect::Frame => registers.fill(backend, results[0], lanes, stack.start),
            Effect::Special(register) => {
                let note = special::read(
                    backend,
                    (self.shape, self.block),
                    *register,
                    (registers, results[0], lanes),
                );
                if let Some(note) = note.filter(|_| step.results_are_read) {
                    self.ledger.findings.note(note, step.line);
                }
            }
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
}
