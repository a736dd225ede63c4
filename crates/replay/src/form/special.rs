//! The special registers, which tell a thread its position and the time.

use std::fmt;

/// An axis is 0, 1 or 2, for x, y or z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Special {
    Axis(Triple, usize),
    /// The thread's position in its block, with x varying fastest.
    Rank,
    RankInCluster,
    ClusterSize,
    IsExplicitCluster,
    /// The address that this offset in the block's shared memory has in its cluster.
    SharedAddress(u32),
    DynamicSharedBytes,
    /// The static and the dynamic, in whole units of allocation.
    TotalSharedBytes,
    /// The static, the dynamic, and what the card reserves.
    AllSharedBytes,
    /// The driver sets these.
    Environment(u8),
    Multiprocessor,
    Multiprocessors,
    GridNumber,
    /// It stands for the timers too.
    Clock,
}

/// A register with an x, a y and a z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Triple {
    Thread,
    BlockExtent,
    Block,
    GridExtent,
    Cluster,
    Clusters,
    BlockInCluster,
    ClusterExtent,
}

impl Triple {
    pub const NAMES: [(&str, Self); 8] = [
        ("%tid", Self::Thread),
        ("%ntid", Self::BlockExtent),
        ("%ctaid", Self::Block),
        ("%nctaid", Self::GridExtent),
        ("%clusterid", Self::Cluster),
        ("%nclusterid", Self::Clusters),
        ("%cluster_ctaid", Self::BlockInCluster),
        ("%cluster_nctaid", Self::ClusterExtent),
    ];
}

impl Special {
    pub const NAMES: [(&str, Self); 10] = [
        ("%cluster_ctarank", Self::RankInCluster),
        ("%cluster_nctarank", Self::ClusterSize),
        ("%is_explicit_cluster", Self::IsExplicitCluster),
        ("%dynamic_smem_size", Self::DynamicSharedBytes),
        ("%total_smem_size", Self::TotalSharedBytes),
        ("%aggr_smem_size", Self::AllSharedBytes),
        ("%smid", Self::Multiprocessor),
        ("%nsmid", Self::Multiprocessors),
        ("%gridid", Self::GridNumber),
        ("%clock64", Self::Clock),
    ];

    pub fn is_of_clusters(self) -> bool {
        use {Special::*, Triple::*};
        matches!(
            self,
            Axis(Cluster | Clusters | BlockInCluster | ClusterExtent, _)
                | RankInCluster
                | ClusterSize
                | IsExplicitCluster
        )
    }

    /// Whether a thread of one block reads what the same thread of any other does, and at any time.
    pub fn is_same_in_every_block(self) -> bool {
        use {Special::*, Triple::*};
        !matches!(
            self,
            Axis(Block | Cluster | BlockInCluster, _)
                | RankInCluster
                | SharedAddress(_)
                | Multiprocessor
                | Clock
        )
    }
}

impl fmt::Display for Special {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn name<T: PartialEq>(names: &[(&'static str, T)], wanted: T) -> &'static str {
            names.iter().find(|entry| entry.1 == wanted).map_or("", |entry| entry.0)
        }
        match *self {
            Self::Axis(triple, axis) => {
                write!(f, "{}.{}", name(&Triple::NAMES, triple), ["x", "y", "z"][axis])
            }
            Self::Rank => f.write_str("(the thread's rank in its block)"),
            Self::SharedAddress(_) => f.write_str("(an address in shared memory)"),
            Self::Environment(number) => write!(f, "%envreg{number}"),
            other => f.write_str(name(&Self::NAMES, other)),
        }
    }
}
