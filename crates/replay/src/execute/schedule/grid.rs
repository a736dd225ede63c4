//! A grid's clusters: in gangs and on several threads of the host for as long as that is safe, and then in order.

use std::ops::Range;

use mufu::Simulator;

use super::cluster::{Host, Workspace};
use super::residency::{self, Errand};
use super::run_ahead::run_ahead;
use crate::error::Result;
use crate::execute::checks::frontier::Frontier;
use crate::execute::memory::global::Global;
use crate::execute::memory::in_place::InPlace;
use crate::execute::output::findings::Findings;
use crate::execute::output::trace::{TraceStep, Tracer};
use crate::execute::plan::steps::Plan;
use crate::execute::shape::{BlockPosition, Shape};

#[derive(Clone, Copy)]
pub(crate) struct Grid<'a> {
    pub plan: &'a Plan,
    pub simulator: Simulator<'a>,
    pub shape: &'a Shape<'a>,
}

impl Grid<'_> {
    /// Runs every block, and gives what they leave, even after an error. `ganged` is the same grid in gangs.
    pub fn run(
        &self,
        ganged: Option<Self>,
        memory: &mut InPlace,
        threads: usize,
    ) -> (Result<()>, Findings) {
        let mut workspace = Workspace::default();
        (self.run_in(ganged, &mut workspace, memory, threads), workspace.ledger.findings)
    }

    fn run_in(
        &self,
        ganged: Option<Self>,
        workspace: &mut Workspace,
        memory: &mut InPlace,
        threads: usize,
    ) -> Result<()> {
        let singly = (threads > 1 && !self.shape.blocks_listen).then_some(*self);
        let (mut left, mut may_run_ahead) = (0..self.shape.clusters(), ganged.or(singly).is_some());
        let shape = ganged.unwrap_or(*self).shape;
        workspace.ledger.memo.global =
            Frontier::new(shape.checklist.as_ref().map_or(0, |list| list.shadow_bytes), shape);
        while !left.is_empty() {
            let reached = memory.count();
            for grid in [ganged, singly].iter().flatten().filter(|_| may_run_ahead) {
                let run = |workspace: &mut Workspace, memory: &mut dyn Global, mut run| {
                    grid.in_order(workspace, memory, &mut run, Errand::Ahead)
                };
                let common = (grid.simulator, grid.shape, &mut *memory);
                left.start = run_ahead(left.clone(), threads, common, &mut workspace.ledger, run);
            }
            // The cluster that stopped the others may only have needed an allocation to be borrowed.
            self.in_order(
                workspace,
                memory,
                &mut left,
                if may_run_ahead { Errand::First } else { Errand::All },
            )?;
            may_run_ahead &= memory.count() > reached;
        }
        Ok(())
    }

    /// Runs the blocks up to one, and gives the steps of one of its threads, up to its last write to the watched address.
    pub fn trace(
        &self,
        memory: &mut InPlace,
        block: BlockPosition,
        lane: usize,
    ) -> Result<Vec<TraceStep>> {
        let mut workspace =
            Workspace { tracer: Some((block, Tracer::of(lane))), ..Workspace::default() };
        let mut left = 0..self.shape.clusters();
        while left.contains(&block.cluster) {
            self.in_order(&mut workspace, memory, &mut left, Errand::First)?;
        }
        Ok(workspace.tracer.map(|(_, tracer)| tracer.through_watched_write()).unwrap_or_default())
    }

    fn in_order(
        &self,
        workspace: &mut Workspace,
        global: &mut dyn Global,
        ranks: &mut Range<u64>,
        errand: Errand,
    ) -> Result<()> {
        let Self { plan, simulator, shape } = *self;
        residency::run(&mut Host { plan, simulator, shape, global, workspace }, ranks, errand)
    }
}
