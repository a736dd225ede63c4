//! The values of the special registers.

use mufu::Backend;

use super::schedule::block::Block;
use super::shape::{MULTIPROCESSORS, Shape, coordinates};
use super::tile::mask::Mask;
use super::tile::registers::{Registers, Slot, blend, chunks_mut};
use crate::form::address::{RANK_SHIFT, RESERVED_SHARED};
use crate::form::special::{Special, Triple};

/// Shared memory is given out in multiples of this.
const SHARED_UNIT: u64 = 128;

const CLOCK: &str = "a card's clocks and timers differ in each run; here they start at 0 in each block, \
    and go on at each reading";
const PLACEMENT: &str = "the card leaves open where and when a block runs; here the blocks go round \
    132 multiprocessors in order, and each grid has the number 1";
const ENVIRONMENT: &str = "the driver leaves this %envreg open, and here it is 0";

/// Gives these lanes a register's value. If the card leaves that open, it gives a note.
pub(super) fn read(
    backend: Backend,
    (shape, block): (&Shape, &mut Block),
    register: Special,
    (registers, to, lanes): (&mut Registers, Slot, &Mask),
) -> Option<&'static str> {
    let mut each_its_own = |axis: usize| {
        let (to, places) = (chunks_mut(registers.words_mut(to)), &shape.threads.places[axis]);
        lanes.chunks().for_each(|i| blend(&mut to[i], &places[i], lanes.chunk(i)));
        None
    };
    let (place, total_shared) =
        (block.place, (shape.shared.end - RESERVED_SHARED).next_multiple_of(SHARED_UNIT));
    let value = match register {
        Special::Rank => return each_its_own(3),
        Special::Axis(triple, axis) => u64::from(
            match triple {
                Triple::Thread => return each_its_own(axis),
                Triple::BlockExtent => shape.threads.extents,
                Triple::Block => shape.block_at(place),
                Triple::GridExtent => shape.grid,
                Triple::Cluster => coordinates(place.cluster, shape.cluster_grid()),
                Triple::Clusters => shape.cluster_grid(),
                Triple::BlockInCluster => coordinates(place.rank as u64, shape.cluster),
                Triple::ClusterExtent => shape.cluster,
            }[axis],
        ),
        Special::RankInCluster => place.rank as u64,
        Special::ClusterSize => shape.cluster_size() as u64,
        Special::IsExplicitCluster => shape.is_explicit_cluster.into(),
        Special::SharedAddress(offset) => {
            offset.wrapping_add((place.rank as u32) << RANK_SHIFT).into()
        }
        Special::DynamicSharedBytes => shape.dynamic_shared_bytes.into(),
        Special::TotalSharedBytes => total_shared,
        Special::AllSharedBytes => shape.shared.end,
        Special::Environment(1) => shape.grid_barrier >> 32,
        Special::Environment(2) => shape.grid_barrier & u64::from(u32::MAX),
        Special::Environment(_) => 0,
        Special::Multiprocessor => {
            (place.cluster * shape.cluster_size() as u64 + place.rank as u64) % MULTIPROCESSORS
        }
        Special::Multiprocessors => MULTIPROCESSORS,
        Special::GridNumber => 1,
        Special::Clock => block.spin.read_clock(),
    };
    registers.fill(backend, to, lanes, value);
    match register {
        Special::Clock => Some(CLOCK),
        Special::Multiprocessor | Special::Multiprocessors | Special::GridNumber => Some(PLACEMENT),
        Special::Environment(0 | 3..) => Some(ENVIRONMENT),
        _ => None,
    }
}
