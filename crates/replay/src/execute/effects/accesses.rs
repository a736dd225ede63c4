//! Loads, stores and atomics, and all that looks on.

use super::world::World;
use crate::error::Result;
use crate::execute::checks::views::Reach;
use crate::execute::checks::watch::Watch;
use crate::execute::implicit::patterns::Patterns;
use crate::execute::memory::access::{load, store, store_and_compare, survey};
use crate::execute::memory::layout::Kind;
use crate::execute::memory::layouts::Layouts;
use crate::execute::memory::part::Watcher;
use crate::execute::memory::transfer::Transfer;
use crate::execute::memory::{atomic, laid};
use crate::execute::plan::steps::Act;
use crate::execute::tile::mask::Mask;
use crate::execute::tile::registers::{Registers, Slot};
use crate::form::address::{self, LOCAL, SHARED, Space};
use crate::form::program::{Access, Effect};
use crate::form::synchronization::Order;

impl World<'_> {
    /// In a call whose frame starts at this offset.
    #[inline(always)]
    pub(super) fn access(
        &mut self,
        (registers, patterns): (&mut Registers, &Patterns),
        (access, step): (&Access, &Act),
        lanes: &Mask,
        frame: u64,
    ) -> Result<()> {
        let (access, backend) = (&self.with_array(access), self.simulator.backend);
        let is_plain = access.order == Order::Weak && !self.shape.inspects_lanes();
        if !is_plain || step.address_number.is_none() {
            patterns.spell_out(backend, registers, step.operands[0], lanes);
            self.look_at_lanes(registers, (access, step), lanes)?;
        }
        if !self.access_by_layout((registers, patterns), (access, step), lanes, frame)? {
            patterns.spell_out(backend, registers, step.operands[0], lanes);
            self.access_by_chunks(registers, (access, step), lanes, frame)?;
        }
        if self.shape.checklist.as_ref().is_some_and(|list| {
            !list.is_plain(access.site)
                || !registers.taint.is_empty()
                || self.block.memo.has_fenced()
        }) {
            patterns.spell_out(backend, registers, step.operands[0], lanes);
            self.finish_watch(registers, (access, step), lanes, frame);
        }
        Ok(())
    }

    /// It tells whether it has done the access.
    #[inline(always)]
    fn access_by_layout(
        &mut self,
        (registers, patterns): (&mut Registers, &Patterns),
        (access, step): (&Access, &Act),
        lanes: &Mask,
        frame: u64,
    ) -> Result<bool> {
        let (is_load, address, shape) =
            (matches!(step.effect, Effect::Load(_)), step.operands[0], self.shape);
        let Some(number) =
            step.address_number.filter(|_| is_load || !self.block.spin.compares_stores)
        else {
            return Ok(false);
        };
        let (mut memory, checker, Layouts { known, room, lines }) = self.parts();
        let (backend, gang) = (memory.simulator.backend, shape.threads.gang);
        let recalled = match registers.implicit(address) {
            Some(value) => known.recall(number, value, lanes),
            None => None,
        };
        let index = if let Some(index) = recalled {
            index
        } else {
            patterns.spell_out(backend, registers, address, lanes);
            let first = access.generic(registers.get(address, lanes.extent().start));
            let kind = Kind {
                size: access.size() as u8,
                shift: access.indexing.shift,
                is_wide: address.is_wide,
                is_in_shared_memory: address::split(first).0 == SHARED,
            };
            let Some(index) = known.recognize(number, (registers, address), lanes, (kind, gang))
            else {
                return Ok(false);
            };
            index
        };
        let (layout, first) = known.entry((number, index), (registers, address));
        memory.confinement = shape.confinement(access.site);
        let Some(placed) = layout.locate(&mut memory, access, first) else { return Ok(false) };
        if !(is_load || layout.has_lanes_apart) {
            return Ok(false);
        }
        // What is not plainly harmless is shown in the same parts as if its layout were not known.
        if let Some(mut checker) = checker
            && checker.list.watches(access.site)
            && !checker.admit_whole(&placed, access.site)
        {
            patterns.spell_out(backend, registers, address, lanes);
            let watcher =
                Some(&mut Watch { checker, step, access, lanes, frame } as &mut dyn Watcher);
            survey(
                &mut memory,
                &mut Transfer { registers, access, address, values: &[], lanes, watcher },
            )?;
        }
        if is_load {
            laid::load(&mut memory, (registers, &step.results, access), &placed, (room, lines))?;
        } else {
            laid::store(&mut memory, (registers, &step.operands[1..], access), &placed, room)?;
            self.note_change();
        }
        Ok(true)
    }

    #[inline(never)]
    fn access_by_chunks(
        &mut self,
        registers: &mut Registers,
        (access, step): (&Access, &Act),
        lanes: &Mask,
        frame: u64,
    ) -> Result<()> {
        let (compares, confinement) =
            (self.block.spin.compares_stores, self.shape.confinement(access.site));
        let (mut memory, checker, _) = self.parts();
        memory.confinement = confinement;
        let checker = checker.filter(|checker| checker.list.watches(access.site));
        let mut watch = checker.map(|checker| Watch { checker, step, access, lanes, frame });
        let watcher = watch.as_mut().map(|watch| watch as &mut dyn Watcher);
        let values: &[Slot] = if matches!(step.effect, Effect::Load(_)) {
            &step.results
        } else {
            &step.operands[1..]
        };
        let transfer =
            Transfer { registers, access, address: step.operands[0], values, lanes, watcher };
        let has_changed = match step.effect {
            Effect::Load(_) => load(&mut memory, transfer).map(|()| false)?,
            Effect::Atomic(_, update) => atomic::update(&mut memory, transfer, update, step)?,
            _ if compares => store_and_compare(&mut memory, transfer)?,
            _ => store(&mut memory, transfer).map(|()| true)?,
        };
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
    fn finish_watch(
        &mut self,
        registers: &Registers,
        (access, step): (&Access, &Act),
        lanes: &Mask,
        frame: u64,
    ) {
        if let (mut memory, Some(checker), _) = self.parts() {
            Watch { checker, step, access, lanes, frame }.finish(&mut memory, registers);
        }
    }

    /// Adds the address of the array that an access indexes to its offset.
    #[inline(always)]
    fn with_array(&self, access: &Access) -> Access {
        let start =
            access.indexing.argument.map_or(0, |word| self.shape.arguments[usize::from(word)]);
        Access { offset: access.offset.wrapping_add(start), ..*access }
    }

    /// Notes an access that polls, and looks at each lane's part in it if the launch asks for that.
    #[inline(never)]
    fn look_at_lanes(
        &mut self,
        registers: &Registers,
        (access, step): (&Access, &Act),
        lanes: &Mask,
    ) -> Result<()> {
        let address = |lane| access.generic(registers.get(step.operands[0], lane));
        let (polls, writes) = match step.effect {
            Effect::Load(_) => (access.order != Order::Weak, false),
            Effect::Atomic(..) => (step.results_are_read, true),
            _ => (false, true),
        };
        if self.shape.inspects_lanes() {
            for lane in lanes.lanes() {
                self.inspect_lane(
                    lane,
                    Reach { address: address(lane), size: access.size() },
                    writes,
                    step.line,
                )?;
            }
        }
        if polls {
            self.block.spin.poll(address(lanes.extent().start));
        }
        Ok(())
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
