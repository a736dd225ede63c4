//! The values of the special registers.

use mufu::Backend;

use super::implicit::memo::Memos;
use super::schedule::block::Block;
use super::shape::{MULTIPROCESSORS, Shape, coordinates};
use super::tile::mask::{CHUNK, Mask};
use super::tile::registers::{Implicit, Registers, Slot, blend, chunks_mut};
use crate::form::address::{RANK_SHIFT, RESERVED_SHARED};
use crate::form::special::{Special, Triple};

/// Shared memory is given out in multiples of this.
const SHARED_UNIT: u64 = 128;

const CLOCK: &str = "a card's clocks and timers differ in each run; here they start at 0 in each block, \
    and go on at each reading";
const PLACEMENT: &str = "the card leaves open where and when a block runs; here the blocks go round \
    132 multiprocessors in order, and each grid has the number 1";
const ENVIRONMENT: &str = "the driver leaves this %envreg open, and here it is 0";

/// Which of a tile's [positions](super::shape::Threads::positions) these are.
const RANKS: usize = 3;
const BLOCKS: usize = 4;

/// What a register holds in a tile.
enum Value {
    Uniform(u64),
    /// One of the positions, plus a number.
    Positions(usize, u32),
    /// The coordinate along this axis, in a gang whose blocks are not all in one row of the grid.
    OfEachBlock(usize),
}

/// Gives these lanes a register's value. If the card leaves that open, it gives a note.
pub(super) fn read(
    backend: Backend,
    (shape, block): (&Shape, &mut Block),
    register: Special,
    (registers, to, lanes): (&mut Registers, Slot, &Mask),
) -> Option<&'static str> {
    match value((shape, block), register) {
        Value::Uniform(bits) => registers.fill(backend, to, lanes, bits),
        Value::Positions(index, first) => {
            write_places(&shape.threads.positions[index], first, (registers, to, lanes))
        }
        Value::OfEachBlock(axis) => {
            let blocks = shape.threads.positions[BLOCKS].as_flattened();
            for lane in lanes.lanes() {
                let coordinates =
                    coordinates(block.position.cluster + u64::from(blocks[lane]), shape.grid);
                registers.set(to, lane, coordinates[axis].into());
            }
        }
    }
    note(register)
}

/// The same as an implicit value, if it is one and needs no note. It may write any lanes of the slot.
#[inline(always)]
pub(super) fn read_implicitly(
    backend: Backend,
    (shape, block): (&Shape, &mut Block),
    register: Special,
    memos: &mut Memos,
    (registers, to): (&mut Registers, Slot),
) -> Option<Implicit> {
    if note(register).is_some() {
        return None;
    }
    match value((shape, block), register) {
        Value::Uniform(bits) => Some(Implicit::uniform(bits)),
        Value::Positions(index, first) => {
            if memos.positions[index].is_none() {
                registers.set_explicit(to);
                write_places(
                    &shape.threads.positions[index],
                    0,
                    (registers, to, &shape.threads.all),
                );
                memos.positions[index] =
                    memos.patterns.adopt(backend, registers, to, &shape.threads.all);
            }
            Some(Implicit { first: first.into(), pattern: memos.positions[index]? })
        }
        Value::OfEachBlock(_) => None,
    }
}

fn write_places(
    positions: &[[u32; CHUNK]],
    first: u32,
    (registers, to, lanes): (&mut Registers, Slot, &Mask),
) {
    let to = chunks_mut(registers.words_mut(to));
    lanes.chunks().for_each(|i| {
        blend(&mut to[i], &positions[i].map(|position| position + first), lanes.chunk(i))
    });
}

fn value((shape, block): (&Shape, &mut Block), register: Special) -> Value {
    let (position, gang) = (block.position, shape.threads.gang);
    Value::Uniform(match register {
        Special::Rank => return Value::Positions(RANKS, 0),
        Special::Axis(triple, axis) => u64::from(
            match triple {
                Triple::Thread => return Value::Positions(axis, 0),
                Triple::BlockExtent => shape.threads.extents,
                Triple::Block => match shape.block_at(position) {
                    [x, ..] if shape.grid[0] - x < gang.blocks as u32 => {
                        return Value::OfEachBlock(axis);
                    }
                    [x, ..] if axis == 0 && gang.blocks > 1 => return Value::Positions(BLOCKS, x),
                    coordinates => coordinates,
                },
                Triple::GridExtent => shape.grid,
                Triple::Cluster => coordinates(position.cluster, shape.cluster_grid()),
                Triple::Clusters => shape.cluster_grid(),
                Triple::BlockInCluster => coordinates(position.rank as u64, shape.cluster),
                Triple::ClusterExtent => shape.cluster,
            }[axis],
        ),
        Special::RankInCluster => position.rank as u64,
        Special::ClusterSize => shape.cluster_size() as u64,
        Special::IsExplicitCluster => shape.is_explicit_cluster.into(),
        Special::SharedAddress(offset) => {
            offset.wrapping_add((position.rank as u32) << RANK_SHIFT).into()
        }
        Special::DynamicSharedBytes => shape.dynamic_shared_bytes.into(),
        Special::TotalSharedBytes => {
            (shape.shared.end - RESERVED_SHARED).next_multiple_of(SHARED_UNIT)
        }
        Special::AllSharedBytes => shape.shared.end,
        Special::Environment(1) => shape.grid_barrier >> 32,
        Special::Environment(2) => shape.grid_barrier & u64::from(u32::MAX),
        Special::Environment(_) => 0,
        Special::Multiprocessor => {
            (position.cluster * shape.cluster_size() as u64 + position.rank as u64)
                % MULTIPROCESSORS
        }
        Special::Multiprocessors => MULTIPROCESSORS,
        Special::GridNumber => 1,
        Special::Clock => block.spin.read_clock(),
    })
}

#[inline(always)]
fn note(register: Special) -> Option<&'static str> {
    match register {
        Special::Clock => Some(CLOCK),
        Special::Multiprocessor | Special::Multiprocessors | Special::GridNumber => Some(PLACEMENT),
        Special::Environment(0 | 3..) => Some(ENVIRONMENT),
        _ => None,
    }
}
