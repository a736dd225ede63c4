//! The hazards that some blocks have, before they are put in words.

use std::collections::HashSet;

use crate::limits;

/// The kinds of [`Hazard`](crate::Hazard).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HazardKind {
    /// Two threads reach the same bytes with nothing to order them, and one of them writes.
    Race,
    /// A result depends on shared or local memory that nothing has written.
    UnwrittenRead,
    /// A result depends on what an asynchronous copy brings, and is read before any wait for that.
    UnawaitedCopy,
    /// An index goes beyond its shared or local array, to where another lies.
    Overrun,
    /// Shared memory is written while an asynchronous product or copy may still be reading it.
    EarlyOverwrite,
    /// Such a product or copy reads what a plain store wrote, with no `fence.proxy.async` between.
    UnfencedWrite,
    /// A result of `wgmma` is used before any wait for that.
    UnawaitedProduct,
    /// A bulk copy goes to where an mbarrier is, which has not been invalidated.
    CopyOverMbarrier,
}

/// What one thread does.
#[derive(Clone, Copy)]
pub(crate) struct Deed {
    /// Its number among all of the launch's.
    pub block: u64,
    pub lane: usize,
    pub line: u32,
    /// `None` where it only uses a value.
    pub site: Option<u32>,
}

#[derive(Clone, Copy)]
pub(crate) struct Found {
    pub kind: HazardKind,
    /// A generic one. In local memory it counts from the frame's start.
    pub address: u64,
    /// In the order in which they ran.
    pub first: Deed,
    pub second: Option<Deed>,
}

/// The first of each kind at each pair of lines, in the order of the blocks.
#[derive(Default)]
pub(crate) struct Hazards {
    pub found: Vec<Found>,
    known: HashSet<(HazardKind, [u32; 2])>,
    /// The latest that was offered, since the next lane mostly has the same.
    latest: Option<(HazardKind, [u32; 2])>,
}

impl Hazards {
    pub fn add(&mut self, found: Found) {
        // However many results a bad read reaches, it is one mistake.
        let other =
            found.second.filter(|second| second.site.is_some()).map_or(0, |second| second.line);
        let key = (found.kind, [found.first.line.min(other), found.first.line.max(other)]);
        if self.latest.replace(key) != Some(key)
            && self.found.len() < limits::HAZARDS
            && self.known.insert(key)
        {
            self.found.push(found);
        }
    }
}
