//! A cluster's barrier. A phase is complete when every thread that has not exited has arrived.

use crate::error::{Error, Result};
use crate::execute::tile::mask::Mask;

/// It is empty if the kernel has no use for clusters.
#[derive(Default)]
pub(crate) struct ClusterPhase(Vec<Member>);

/// The threads of one block.
#[derive(Clone, Copy, Default)]
struct Member {
    live: Mask,
    /// In the current phase.
    arrived: Mask,
    /// They have arrived, and have not yet come to wait.
    between: Mask,
}

impl ClusterPhase {
    pub fn reset(&mut self, blocks: usize, all: &Mask) {
        self.0.clear();
        self.0.resize(blocks, Member { live: *all, ..Member::default() });
    }

    pub fn arrive(&mut self, rank: usize, lanes: &Mask) -> Result<()> {
        let member = &mut self.0[rank];
        refuse(
            member.between.intersection(lanes),
            "arrives twice at its cluster's barrier, with no wait between",
        )?;
        (member.arrived, member.between) =
            (member.arrived.union(lanes), member.between.union(lanes));
        self.settle();
        Ok(())
    }

    pub fn wait(&mut self, rank: usize, lanes: &Mask) -> Result<()> {
        let member = &mut self.0[rank];
        refuse(
            lanes.without(&member.between),
            "waits at its cluster's barrier, but has not arrived there",
        )?;
        member.between = member.between.without(lanes);
        Ok(())
    }

    #[inline(always)]
    pub fn exit(&mut self, rank: usize, lanes: &Mask) {
        if let Some(member) = self.0.get_mut(rank) {
            member.live = member.live.without(lanes);
            self.settle();
        }
    }

    /// The threads of a block whose phase is not complete.
    pub fn incomplete(&self, rank: usize) -> &Mask {
        &self.0[rank].arrived
    }

    fn settle(&mut self) {
        if self.0.iter().all(|member| member.live.without(&member.arrived).is_empty()) {
            self.0.iter_mut().for_each(|member| member.arrived = Mask::default());
        }
    }
}

fn refuse(lanes: Mask, what: &str) -> Result<()> {
    match lanes.lanes().next() {
        None => Ok(()),
        lane => Err(Error::fault(format!("it {what}")).in_lane(lane)),
    }
}
