//! Which of a grid's clusters are resident, and their turns.
//!
//! One is, for as long as each ends by itself. While they all wait, and a later cluster may be what
//! they wait for, their number doubles, up to what the card holds. So memory grows with the blocks that
//! must be resident, and not with the grid.

use std::ops::Range;

use super::cluster::{Cluster, Host};
use super::spin::{Hope, Progress, TICK};
use crate::error::{Error, Result};
use crate::execute::checks::deadlock;

/// While threads wait only for their clocks, time jumps by twice as much each round, this many times.
const TIME_JUMPS: u32 = 50;
/// The sleeps in a row, with nothing else between them, that are taken for an endless wait.
const SLEEPS: u32 = 256;

/// Which of some clusters to run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Errand {
    All,
    /// The first, and those that start while it waits.
    First,
    /// All, but ahead of their turn, where it is an error for one to wait for another.
    Ahead,
}

/// Takes the clusters that it runs out of `ranks`, which has whole gangs.
pub(super) fn run(host: &mut Host, ranks: &mut Range<u64>, errand: Errand) -> Result<()> {
    let mut cluster = Cluster::new(host)?;
    let size = host.shape.threads.gang.blocks as u64;
    while ranks.start < ranks.end {
        cluster.start(host, ranks.start);
        ranks.start += size;
        let is_waiting = cluster.run(host)?.is_some();
        if size > 1 && (is_waiting || host.workspace.ledger.has_met_anything()) {
            return Err(Error::limit("a gang has met something unusual"));
        }
        if is_waiting {
            Residents { clusters: vec![cluster], ranks, may_interleave: errand != Errand::Ahead }
                .run(host)?;
            cluster = Cluster::new(host)?;
        }
        if errand != Errand::Ahead {
            host.shape.note_progress(ranks.start);
        }
        if errand == Errand::First {
            break;
        }
    }
    cluster.retire(&mut host.workspace.pool);
    Ok(())
}

struct Residents<'a, 'p> {
    /// In the order of their ranks.
    clusters: Vec<Cluster<'p>>,
    /// Those that have not started.
    ranks: &'a mut Range<u64>,
    may_interleave: bool,
}

impl<'p> Residents<'_, 'p> {
    /// Gives each a turn, round after round, until none is left.
    fn run(&mut self, host: &mut Host<'_, 'p>) -> Result<()> {
        let (mut jumps, mut sleeps) = (0, 0);
        while !self.clusters.is_empty() {
            let (count, before) = (self.clusters.len(), host.workspace.ledger.changes);
            let hope = self.round(host)?;
            if hope.in_other_clusters && !self.may_interleave {
                return Err(Error::limit("a cluster waits for another"));
            }
            // Lanes that sleep may be backing off from a poll.
            let wants_others = hope.in_other_clusters || hope.in_time && host.shape.blocks_interact;
            let has_grown = wants_others && self.clusters.len() == count && self.admit(host)?;
            let blocks = self.clusters.iter_mut().flat_map(|cluster| &mut cluster.blocks);
            match blocks.map(|(block, _)| block.spin.take_progress()).max().unwrap_or_default() {
                Progress::Advanced => (jumps, sleeps) = (0, 0),
                Progress::Entered => (jumps, sleeps) = (0, sleeps + 1),
                Progress::None => (),
            }
            if has_grown || hope.in_a_turn || host.workspace.ledger.changes != before {
                (jumps, sleeps) = (0, 0);
            } else if hope.in_time && jumps < TIME_JUMPS && sleeps < SLEEPS {
                self.pass_time(host, TICK << jumps);
                jumps += 1;
            } else {
                return Err(self.deadlock(host, &self.clusters));
            }
        }
        Ok(())
    }

    fn round(&mut self, host: &mut Host<'_, 'p>) -> Result<Hope> {
        let mut all = Hope::default();
        for mut cluster in std::mem::take(&mut self.clusters) {
            match cluster.run(host)? {
                None => cluster.retire(&mut host.workspace.pool),
                Some(hope) if hope.in_other_clusters || hope.in_time => {
                    all = all.or(hope);
                    self.clusters.push(cluster);
                }
                Some(_) => return Err(self.deadlock(host, &[cluster])),
            }
        }
        Ok(all)
    }

    /// Starts more clusters, and tells whether there were any with room to start.
    fn admit(&mut self, host: &mut Host<'_, 'p>) -> Result<bool> {
        let count = self.clusters.len();
        let room = (host.shape.resident_clusters() as usize).saturating_sub(count);
        for rank in self.ranks.by_ref().take(room.min(count)) {
            let mut cluster = Cluster::new(host)?;
            cluster.start(host, rank);
            self.clusters.push(cluster);
        }
        Ok(self.clusters.len() > count)
    }

    fn pass_time(&mut self, host: &mut Host, ticks: u64) {
        for (block, _) in self.clusters.iter_mut().flat_map(|cluster| &mut cluster.blocks) {
            block.spin.clock = block.spin.clock.wrapping_add(ticks);
        }
        host.workspace.ledger.changes += 1;
    }

    fn deadlock(&self, host: &Host, clusters: &[Cluster]) -> Error {
        let blocks = clusters.iter().flat_map(|cluster| &cluster.blocks);
        let is_full =
            !self.ranks.is_empty() && clusters.len() as u64 == host.shape.resident_clusters();
        deadlock::report(host.shape, blocks, is_full)
    }
}
