//! A function over arrays, a tile of elements at a time.
//!
//! Where some lanes of a tile would take a long detour, such as the sine's reduction of a huge angle,
//! they are set aside. They go on later, in a tile of their own kind.

use bytemuck::{cast_slice, cast_slice_mut};
use mufu::{Backend, Simulator};

use super::aside::scatter;
use super::block::Block;
use super::frame::Frame;
use super::machine::Machine;
use super::pool::RegisterPool;
use crate::error::Result;
use crate::execute::effects::{Ledger, Neighbourhood, World};
use crate::execute::implicit::memo::Memos;
use crate::execute::memory::moves::copy;
use crate::execute::output::trace::Tracer;
use crate::execute::plan::steps::Plan;
use crate::execute::shape::Shape;
use crate::execute::tile::mask::{CHUNK, MAX_CHUNKS, Mask};
use crate::form::program::Variable;
use crate::limits;

/// The memory that a function needs. It can serve one call after another.
#[derive(Default)]
pub(crate) struct TileWorkspace {
    pool: RegisterPool,
    block: Block,
    ledger: Ledger,
    memos: Memos,
    pub tracer: Option<Tracer>,
}

/// Each array comes with the size of its elements.
pub(crate) struct Arrays<'e> {
    pub operands: Vec<(&'e [u8], usize)>,
    pub results: Vec<(&'e mut [u8], usize)>,
    pub count: usize,
}

impl Arrays<'_> {
    /// The variables are in the order of their addresses.
    pub fn map(
        &mut self,
        simulator: Simulator,
        (plan, mut variables): (&Plan, &[Variable]),
        workspace: &mut TileWorkspace,
    ) -> Result<()> {
        let TileWorkspace { pool, block, ledger, memos, tracer } = workspace;
        let (shape, neighbourhood) = (&Shape::default(), &mut Neighbourhood::default());
        block.local.reset(plan.chunks);
        block.live = Mask::FULL;
        let mut frame = pool.enter(plan, 0, None)?;
        let world =
            World { simulator, shape, global: &mut variables, neighbourhood, block, ledger };
        let mut machine = Machine { plan, world, pool, memos, tracer: tracer.as_mut() };
        let (backend, tile) = (simulator.backend, plan.chunks * CHUNK);
        for start in (0..self.count).step_by(tile) {
            let end = self.count.min(start + tile);
            for (&slot, &(bytes, size)) in frame.routine.parameters.iter().zip(&self.operands) {
                read_elements(
                    backend,
                    frame.registers.words_mut(slot),
                    &bytes[start * size..end * size],
                    size,
                );
            }
            frame.first_element = Some(start);
            run_tile(&mut machine, &mut frame, 0, end - start)?;
            for (&slot, (bytes, size)) in frame.routine.results.iter().zip(&mut self.results) {
                write_elements(
                    backend,
                    &mut bytes[start * *size..end * *size],
                    frame.registers.words(slot),
                    *size,
                );
            }
            self.resume(&mut machine, &mut frame, if end == self.count { 1 } else { tile })?;
        }
        machine.pool.leave(frame);
        Ok(())
    }

    /// Runs the lanes that were set aside, wherever at least this many wait.
    fn resume<'a>(
        &mut self,
        machine: &mut Machine<'_, 'a>,
        frame: &mut Frame<'a>,
        least: usize,
    ) -> Result<()> {
        frame.first_element = None;
        while let Some(aside) = frame.asides.iter_mut().find(|aside| aside.count() >= least) {
            let block = aside.bb;
            let (count, origins) = aside.take(&mut frame.registers, machine.plan.chunks * CHUNK);
            run_tile(machine, frame, block, count)?;
            for (&slot, (bytes, size)) in frame.routine.results.iter().zip(&mut self.results) {
                scatter(
                    machine.world.simulator.backend,
                    (bytes, *size),
                    frame.registers.words(slot),
                    &origins,
                );
            }
        }
        Ok(())
    }
}

/// Runs the first `count` lanes, from a basic block whose values are in place.
fn run_tile<'p>(
    machine: &mut Machine<'_, 'p>,
    frame: &mut Frame<'p>,
    block: usize,
    count: usize,
) -> Result<()> {
    machine.world.block.steps_left = limits::STEPS;
    machine.world.block.local.forget();
    // A mask that was just built is slow to copy, since its narrow stores are still on their way.
    let lanes = if count == MAX_CHUNKS * CHUNK { &Mask::FULL } else { &Mask::first(count) };
    frame.start();
    machine.run(frame, Some((block, lanes)))
}

fn read_elements(backend: Backend, words: &mut [u64], bytes: &[u8], size: usize) {
    let lanes: &mut [u32] = cast_slice_mut(words);
    backend.vectorize(
        #[inline(always)]
        || match size {
            1 => lanes.iter_mut().zip(bytes).for_each(|(lane, &byte)| *lane = byte.into()),
            2 => (lanes.iter_mut().zip(bytes.as_chunks().0))
                .for_each(|(lane, &half)| *lane = u16::from_ne_bytes(half).into()),
            _ => copy(&mut cast_slice_mut(lanes)[..bytes.len()], bytes),
        },
    );
}

fn write_elements(backend: Backend, bytes: &mut [u8], words: &[u64], size: usize) {
    let lanes: &[u32] = cast_slice(words);
    backend.vectorize(
        #[inline(always)]
        || match size {
            1 => bytes.iter_mut().zip(lanes).for_each(|(byte, &lane)| *byte = lane as u8),
            2 => (bytes.as_chunks_mut().0.iter_mut().zip(lanes))
                .for_each(|(half, &lane)| *half = (lane as u16).to_ne_bytes()),
            _ => copy(bytes, &cast_slice(lanes)[..bytes.len()]),
        },
    );
}
