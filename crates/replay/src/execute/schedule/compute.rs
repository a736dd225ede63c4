//! The steps that only compute, and the passing of an edge's arguments.

use super::frame::Frame;
use super::machine::Machine;
use crate::error::Result;
use crate::execute::checks::flow;
use crate::execute::implicit::memo::Outcome;
use crate::execute::plan::steps::{Compute, Manner, Passing, SlotSet};
use crate::execute::tile::mask::Mask;
use crate::execute::tile::registers::Slot;
use crate::execute::vector::{Lanes, Tile, Work};

impl Machine<'_, '_> {
    /// Other lanes have values in the `held` slots.
    #[inline(always)]
    pub(super) fn compute(
        &mut self,
        frame: &mut Frame,
        steps: &[Compute],
        (active, held): (&Mask, SlotSet),
    ) {
        let (simulator, scratch) = (self.world.simulator, frame.routine.scratch);
        let tile = &mut Tile { simulator, registers: &mut frame.registers, active };
        for step @ Compute { run, work, manner, written, .. } in steps {
            let is_held = held & written != 0;
            match *manner {
                Manner::Explicit => (),
                Manner::ReadsImplicit => self.spell_operands(tile, work),
                Manner::Implicit(quick, number) => {
                    let outcome = match is_held {
                        true => Outcome::Explicit,
                        false => quick(self.memos, tile.registers, work, number, &tile.simulator),
                    };
                    match outcome {
                        Outcome::Done => continue,
                        Outcome::Unknown => {
                            self.learn(tile, step, number);
                            continue;
                        }
                        Outcome::Explicit => {
                            self.spell_operands(tile, work);
                            self.give_up_pattern(tile, work.result, is_held);
                        }
                    }
                }
            }
            if is_held {
                let result = if work.result.is_wide { scratch } else { scratch.narrowed() };
                run(Lanes { tile, work: &Work { result, ..*work } });
                tile.registers.copy(simulator.backend, work.result, result, active);
            } else {
                run(Lanes { tile, work });
            }
        }
    }

    /// The same, for a trace or while some values are stained.
    #[inline(never)]
    pub(super) fn compute_singly(
        &mut self,
        frame: &mut Frame,
        steps: &[Compute],
        (lanes, held): (&Mask, SlotSet),
    ) -> Result<()> {
        let simulator = self.world.simulator;
        for step in steps {
            if step.work.operands.iter().any(|slot| frame.registers.taint.has(slot.key())) {
                self.spell_operands(
                    &mut Tile { simulator, registers: &mut frame.registers, active: lanes },
                    &step.work,
                );
            }
            flow::through_computation(simulator, &mut frame.registers, step, lanes);
            self.compute(frame, std::slice::from_ref(step), (lanes, held));
            if let Some(tracer) = &mut self.tracer {
                if frame.stack.depth == 1 {
                    tracer.lineage.compute(simulator, &frame.registers, step, lanes);
                }
                tracer.note_computed((&frame.registers, lanes), step)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn learn(&mut self, tile: &mut Tile, Compute { run, work, .. }: &Compute, number: usize) {
        let all = &self.world.shape.threads.all;
        let tile = &mut Tile { simulator: tile.simulator, registers: tile.registers, active: all };
        self.spell_operands(tile, work);
        tile.registers.set_explicit(work.result);
        run(Lanes { tile, work });
        self.memos.learn(tile.simulator.backend, tile.registers, (work.result, number), all);
    }

    #[inline(always)]
    fn spell_operands(&self, tile: &mut Tile, work: &Work) {
        for &slot in work.operands.iter().filter(|slot| slot.may_be_implicit) {
            self.memos.patterns.spell_out(
                tile.simulator.backend,
                tile.registers,
                slot,
                tile.active,
            );
        }
    }

    /// A slot that may be implicit is about to be written in the active lanes. Others may hold a value there.
    #[inline(always)]
    pub(super) fn give_up_pattern(&self, tile: &mut Tile, slot: Slot, is_held: bool) {
        match is_held {
            true => self.memos.patterns.make_explicit(tile.simulator.backend, tile.registers, slot),
            false => tile.registers.set_explicit(slot),
        }
    }

    #[inline(always)]
    pub(super) fn pass(
        &self,
        tile: &mut Tile,
        Passing { to, from, written }: Passing,
        held: SlotSet,
    ) {
        let (backend, is_held) = (tile.simulator.backend, held & written != 0);
        if to.may_be_implicit {
            match tile.registers.implicit(from) {
                Some(value) if !is_held => return tile.registers.set_implicit(to, value),
                // Lanes that come by two ways often bring the same value.
                value @ Some(_) if value == tile.registers.implicit(to) => return,
                _ => self.give_up_pattern(tile, to, is_held),
            }
        }
        if from.may_be_implicit {
            self.memos.patterns.spell_out(backend, tile.registers, from, tile.active);
        }
        match is_held {
            true => tile.registers.copy(backend, to, from, tile.active),
            false => tile.registers.copy_chunks(to, from, tile.active),
        }
    }

    /// Some lanes are about to be parked, or to come back, with the values that stay within a basic block.
    pub(super) fn make_explicit_within_blocks(&self, frame: &mut Frame) {
        for &slot in frame.routine.slots_within_blocks.iter().filter(|slot| slot.may_be_implicit) {
            self.memos.patterns.make_explicit(
                self.world.simulator.backend,
                &mut frame.registers,
                slot,
            );
        }
    }
}
