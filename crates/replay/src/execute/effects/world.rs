//! All that a block's threads can reach, beyond their registers.

use mufu::Simulator;

use crate::error::Result;
use crate::execute::checks::checker::Checker;
use crate::execute::checks::state::{ClusterMemo, LaunchMemo};
use crate::execute::checks::views::{BETWEEN_ELEMENTS, Reach};
use crate::execute::memory::global::Global;
use crate::execute::memory::layouts::Layouts;
use crate::execute::memory::shared::SharedMemory;
use crate::execute::memory::spaces::{Memory, Recent};
use crate::execute::output::findings::Findings;
use crate::execute::output::lineage::Event;
use crate::execute::schedule::block::Block;
use crate::execute::schedule::spin::{Moment, Spin};
use crate::execute::shape::Shape;
use crate::execute::sync::cluster::ClusterPhase;
use crate::execute::sync::waits::{Context, Waits};
use crate::execute::tensor::multiply::Strips;
use crate::form::cooperation::Update;

const ATOMIC_ORDER: &str = "the card leaves the order of atomics open; here blocks go in order, \
    and at each instruction the lowest thread goes first";

/// It lasts for one turn of one block.
pub(crate) struct World<'a> {
    pub simulator: Simulator<'a>,
    pub shape: &'a Shape<'a>,
    pub global: &'a mut dyn Global,
    pub neighbourhood: &'a mut Neighbourhood,
    pub block: &'a mut Block,
    pub ledger: &'a mut Ledger,
}

/// What the blocks of a cluster have in common.
#[derive(Default)]
pub(crate) struct Neighbourhood {
    pub shared: SharedMemory,
    pub phase: ClusterPhase,
    pub memo: ClusterMemo,
}

/// What all the blocks on one thread of the host add to.
#[derive(Default)]
pub(crate) struct Ledger {
    /// It goes up whenever a thread does what another may be waiting for.
    pub changes: u64,
    pub findings: Findings,
    pub memo: LaunchMemo,
    /// What the running step has done, while it is traced.
    pub events: Option<Vec<Event>>,
    pub(super) strips: Option<Box<Strips>>,
    pub layouts: Layouts,
    recent: Recent,
}

impl Ledger {
    /// Whether there is anything to report, or two threads may have met in global memory.
    pub fn has_met_anything(&self) -> bool {
        let Findings { notes, hazards, .. } = &self.findings;
        !notes.is_empty() || !hazards.found.is_empty() || self.memo.global.has_shadow()
    }
}

impl World<'_> {
    #[inline(always)]
    pub(super) fn memory(&mut self) -> Memory<'_> {
        self.parts().0
    }

    /// Its memory, its checker if the launch looks for hazards, and the layouts that it knows.
    #[inline(always)]
    pub(super) fn parts(&mut self) -> (Memory<'_>, Option<Checker<'_>>, &mut Layouts) {
        let (Ledger { findings, memo: launch, recent, layouts, .. }, shape) =
            (&mut *self.ledger, self.shape);
        let (
            Neighbourhood { shared, memo: cluster, .. },
            Block { position, local, memo: block, .. },
        ) = (&mut *self.neighbourhood, &mut *self.block);
        let hazards = &mut findings.hazards;
        let checker = shape.checklist.as_ref().map(|list| Checker {
            shape,
            list,
            position: *position,
            launch,
            cluster,
            block,
            hazards,
        });
        (
            Memory {
                simulator: self.simulator,
                global: self.global,
                recent,
                shared,
                local,
                confinement: None,
            },
            checker,
            layouts,
        )
    }

    /// Tells the checker something, if there is one.
    #[inline(always)]
    pub fn check(&mut self, tell: impl FnOnce(&mut Checker)) {
        if let Some(mut checker) = self.parts().1 {
            tell(&mut checker);
        }
    }

    #[inline(always)]
    pub(super) fn waits(&mut self) -> (&mut Waits, Context<'_>) {
        let (Block { waits, live, .. }, all) = (&mut *self.block, &self.shape.threads.all);
        (
            waits,
            Context { simulator: self.simulator, all, live, findings: &mut self.ledger.findings },
        )
    }

    pub fn moment(&self) -> Moment {
        let Ledger { changes, recent, .. } = &*self.ledger;
        let Spin { private_changes, clock, .. } = self.block.spin;
        Moment { changes: *changes, private_changes, global_accesses: recent.accesses, clock }
    }

    #[inline(always)]
    pub(super) fn note_change(&mut self) {
        self.ledger.changes += 1;
        self.block.spin.compares_stores = false;
    }

    #[inline(always)]
    pub(super) fn note_private_change(&mut self) {
        self.block.spin.private_changes += 1;
        self.block.spin.compares_stores = false;
    }

    /// Notes an update of memory, unless that ends the same in any order.
    pub(super) fn note_order(&mut self, update: Update, is_read: bool, line: u32) {
        if is_read || !update.commutes() {
            self.ledger.findings.note(ATOMIC_ORDER, line);
        }
    }

    /// Checks an access against the launch's views, and notes the thread if it writes the watched address.
    #[inline(never)]
    pub(super) fn inspect_lane(
        &mut self,
        lane: usize,
        reach: Reach,
        writes: bool,
        line: u32,
    ) -> Result<()> {
        let findings = &mut self.ledger.findings;
        if writes {
            reach.check_writable(self.shape).map_err(|error| error.in_lane(Some(lane)))?;
            if self
                .shape
                .watched
                .is_some_and(|watched| watched.wrapping_sub(reach.address) < reach.size as u64)
            {
                findings.writer = Some((self.block.position, lane));
            }
        }
        if reach.goes_between_elements(self.shape) {
            findings.note(BETWEEN_ELEMENTS, line);
        }
        Ok(())
    }
}
