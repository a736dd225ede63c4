//! A cluster's barrier. A phase is complete when every thread that has not exited has arrived.

use crate::error::{Error, Result};
use crate::execute::tile::mask::Mask;

/// It is empty if the kernel has no use for clusters.
#[derive(Default)]
pub(crate) struct ClusterPhase {
    members: Vec<Member>,
    has_just_completed: bool,
}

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
        self.members.clear();
        self.members.resize(blocks, Member { live: *all, ..Member::default() });
    }

    pub fn arrive(&mut self, rank: usize, lanes: &Mask) -> Result<()> {
        let member = &mut self.members[rank];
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
        let member = &mut self.members[rank];
        refuse(
            lanes.without(&member.between),
            "waits at its cluster's barrier, but has not arrived there",
        )?;
        member.between = member.between.without(lanes);
        Ok(())
    }

    pub fn exit(&mut self, rank: usize, lanes: &Mask) {
        self.members[rank].live = self.members[rank].live.without(lanes);
        self.settle();
    }

    /// Whether a phase has become complete since the last time that this was asked.
    pub fn take_completion(&mut self) -> bool {
        std::mem::take(&mut self.has_just_completed)
    }

    /// The threads of a block whose phase is not complete.
    pub fn incomplete(&self, rank: usize) -> &Mask {
        &self.members[rank].arrived
    }

    fn settle(&mut self) {
        if self.members.iter().all(|member| member.live.without(&member.arrived).is_empty()) {
            self.members.iter_mut().for_each(|member| member.arrived = Mask::default());
            self.has_just_completed = true;
        }
    }
}

fn refuse(lanes: Mask, what: &str) -> Result<()> {
    match lanes.first_lane() {
        None => Ok(()),
        lane => Err(Error::fault(format!("it {what}")).in_lane(lane)),
    }
}
