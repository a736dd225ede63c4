//! The barriers and the asynchronous copies, by which warps and blocks wait for each other.

use std::fmt;

/// How an access is ordered among those of other threads. Accesses here happen one at a time, which
/// every order allows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Order {
    #[default]
    Weak,
    Volatile,
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
}

/// The threads for which a fence or an access gives its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    Block,
    Cluster,
    Grid,
}

/// One of a block's named barriers. Its operands are its number, the threads that it waits for or 0
/// for all, and a predicate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Barrier {
    /// It may give the number of threads for which the predicate is true.
    Sync,
    /// A thread waits only for the rest of its warp.
    Arrive,
    /// Each warpgroup has one of its own for `wgmma`, which orders no access.
    Warpgroup,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ClusterBarrier {
    Arrive,
    Wait,
}

/// An operation on a barrier in shared memory. Its operands are the barrier's address and one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mbarrier {
    /// The arrivals of each phase.
    Init,
    Invalidate,
    /// The arrivals that it stands for, or if it `expects`, the bytes to come. It may give the
    /// barrier's state before it.
    Arrive {
        expects: bool,
        drops: bool,
    },
    /// The bytes to come.
    Expect,
    /// The bytes that have come.
    Complete,
    /// The arrivals to make when the thread's earlier copies end, beyond those that it adds to the phase.
    AfterCopies,
    /// A state or a parity. It gives whether that phase is complete.
    Test {
        by_parity: bool,
    },
}

impl Mbarrier {
    /// In a state, the position of the 20 bits that hold the negated count of pending arrivals.
    pub const PENDING_SHIFT: u32 = 43;
    pub const COUNT_MASK: u64 = (1 << 20) - 1;
}

/// The kinds of asynchronous work, each of which a thread gathers in groups of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Queue {
    Copies,
    BulkCopies,
    Products,
}

/// An operation on those groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Group {
    Commit,
    /// Its operand is the number of the latest groups that may still be on their way.
    Wait,
}

impl fmt::Display for Mbarrier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Init => "mbarrier.init",
            Self::Invalidate => "mbarrier.inval",
            Self::Arrive { drops: false, .. } => "mbarrier.arrive",
            Self::Arrive { drops: true, .. } => "mbarrier.arrive_drop",
            Self::Expect => "mbarrier.expect_tx",
            Self::Complete => "mbarrier.complete_tx",
            Self::AfterCopies => "cp.async.mbarrier.arrive",
            Self::Test { .. } => "mbarrier.test_wait",
        })
    }
}
