//! A grid's blocks: on several threads for as long as that is safe, and then one after another.

use std::ops::Range;

use mufu::Simulator;

use super::global::{Global, InPlace};
use super::machine::{Machine, Workspace};
use super::plan::Plan;
use super::schedule::run_ahead;
use super::threads::{Findings, Shape, coordinates};
use super::trace::{TraceStep, Tracer};
use crate::error::{Error, Result};

pub(crate) struct Grid<'a> {
    pub plan: &'a Plan,
    pub simulator: Simulator<'a>,
    pub shape: &'a Shape<'a>,
}

impl Grid<'_> {
    /// Runs every block, and adds what they leave to `findings`, even after an error.
    pub fn run(&self, memory: &mut InPlace, threads: usize, findings: &mut Findings) -> Result<()> {
        let (mut done, blocks) = (0, self.shape.blocks());
        if threads > 1 && blocks > 1 {
            done = run_ahead(blocks, threads, memory, findings, |workspace, memory, run| {
                self.in_order(workspace, memory, run)
            });
        }
        let mut workspace = Workspace::default();
        std::mem::swap(workspace.findings(), findings);
        let result = self.in_order(&mut workspace, memory, done..blocks);
        std::mem::swap(workspace.findings(), findings);
        result
    }

    /// Runs the blocks up to one, and gives the steps of one of its threads.
    pub fn trace(&self, memory: &mut InPlace, block: u64, lane: usize) -> Result<Vec<TraceStep>> {
        let mut workspace = Workspace::default();
        self.in_order(&mut workspace, memory, 0..block)?;
        let mut machine =
            Machine::new(self.plan, self.simulator, self.shape, memory, &mut workspace);
        machine.tracer = Some(Tracer::of(lane));
        machine.run_blocks(block..block + 1).map_err(|error| self.placed(error, block))?;
        Ok(machine.tracer.map(Tracer::through_watched_write).unwrap_or_default())
    }

    fn in_order(
        &self,
        workspace: &mut Workspace,
        memory: &mut dyn Global,
        blocks: Range<u64>,
    ) -> Result<()> {
        if blocks.is_empty() {
            return Ok(());
        }
        let mut machine = Machine::new(self.plan, self.simulator, self.shape, memory, workspace);
        machine.run_blocks(blocks).map_err(|error| self.placed(error, machine.rank()))
    }

    /// Names the block and the thread in an error's message.
    fn placed(&self, mut error: Error, block: u64) -> Error {
        let words = |rank, extents| {
            let [x, y, z] = coordinates(rank, extents);
            format!("({x}, {y}, {z})")
        };
        let thread =
            error.lane.map(|lane| format!(", thread {}", words(lane as u64, self.shape.block)));
        error.message = format!(
            "block {}{}: {}",
            words(block, self.shape.grid),
            thread.unwrap_or_default(),
            error.message
        );
        error
    }
}
