//! The steps after which all of their lanes go on.

use crate::error::{Error, Result};
use crate::execute::checks::views::Reach;
use crate::execute::memory::access::{load, store, store_and_compare};
use crate::execute::memory::atomic;
use crate::execute::memory::transfer::Transfer;
use crate::execute::plan::steps::Act;
use crate::execute::schedule::stack::Stack;
use crate::execute::special;
use crate::execute::tile::mask::Mask;
use crate::execute::tile::registers::Registers;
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
        let (Act { effect, operands, results, line, .. }, simulator) = (step, self.simulator);
        match effect {
            Effect::Load(access) => {
                let access = &self.with_array(access);
                self.inspect(registers, (access, step), lanes)?;
                self.block.spin.has_polled |= access.order != Order::Weak;
                load(
                    &mut self.memory(),
                    Transfer { registers, access, address: operands[0], values: results, lanes },
                )?
            }
            Effect::Store(access) => {
                let (access, address, values) =
                    (&self.with_array(access), operands[0], &operands[1..]);
                self.inspect(registers, (access, step), lanes)?;
                let transfer = Transfer { registers, access, address, values, lanes };
                let has_changed = match self.block.spin.compares_stores {
                    true => store_and_compare(&mut self.memory(), transfer)?,
                    false => store(&mut self.memory(), transfer).map(|()| true)?,
                };
                if has_changed {
                    self.note_change();
                }
            }
            Effect::Atomic(access, update) => {
                self.inspect(registers, (access, step), lanes)?;
                self.block.spin.has_polled |= step.results_are_read;
                if atomic::update(
                    simulator,
                    &mut self.memory(),
                    registers,
                    (access, *update),
                    step,
                    lanes,
                )? {
                    self.note_change();
                }
                self.note_order(*update, step.results_are_read, *line);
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
            Effect::Fence => self.block.spin.has_polled = true,
            // Each copy has ended already.
            Effect::CopyGroup(_) => (),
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
