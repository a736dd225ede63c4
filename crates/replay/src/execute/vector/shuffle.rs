//! The usual shuffles, and trees of them, for warps that have all of their lanes.

use std::convert::identity;

use bytemuck::{cast, cast_slice, cast_slice_mut};
use mufu::Backend;

use super::float::{greatest, least, sum};
use super::host::exact;
use crate::execute::tile::mask::{CHUNK, Mask};
use crate::execute::tile::registers::{Registers, Slot};
use crate::form::cooperation::{Shuffle, Tree, WARP};
use crate::form::op::{FloatOp, Mode, Op};

type Warp = [u32; WARP];

/// It takes the narrow slots of the result and of the operands, and the lanes.
type Run = dyn Fn(Backend, &mut Registers, Slot, &[Slot], &Mask) + Send + Sync;

pub(crate) struct WarpLoop(pub Box<Run>);

/// Makes a loop from one warp's work on its values.
fn each_warp(work: impl Fn(Warp) -> Warp + Send + Sync + 'static) -> WarpLoop {
    each_warp_with::<0>(
        #[inline(always)]
        move |values, _| work(values),
    )
}

/// The same for work that also takes the operand in place `OTHER`.
fn each_warp_with<const OTHER: usize>(
    work: impl Fn(Warp, &Warp) -> Warp + Send + Sync + 'static,
) -> WarpLoop {
    WarpLoop(Box::new(move |backend, registers, to, operands, lanes| {
        backend.vectorize(
            #[inline(always)]
            || {
                let (to, [from, other]) = registers.split(to, [operands[0], operands[OTHER]]);
                let to: &mut [Warp] = cast_slice_mut(to).as_chunks_mut().0;
                let [from, other]: [&[Warp]; 2] =
                    [from, other].map(|words| cast_slice(words).as_chunks().0);
                for warp in 0..lanes.chunks_in_use() * (CHUNK / WARP) {
                    if lanes.warp(warp) != 0 {
                        to[warp] = work(from[warp], &other[warp]);
                    }
                }
            },
        )
    }))
}

/// Each lane names the one that it reads, among the whole warp.
pub(crate) fn choose_for_named_lanes() -> WarpLoop {
    each_warp_with::<1>(
        #[inline(always)]
        |values, lanes| std::array::from_fn(|lane| values[lanes[lane] as usize % WARP]),
    )
}

/// Each lane reads the one whose number differs in `BIT`.
#[inline(always)]
fn butterfly<const BIT: usize>(values: Warp) -> Warp {
    // In groups this small, the compiler sees a constant permutation, and not a gather.
    let (from, mut swapped): ([[u32; 16]; 2], _) = (cast(values), [[0; 16]; 2]);
    for (number, group) in swapped.iter_mut().enumerate() {
        *group = std::array::from_fn(|lane| from[number ^ (BIT / 16)][lane ^ (BIT % 16)]);
    }
    cast(swapped)
}

/// Each lane reads the one that is `DISTANCE` above it, or else itself.
#[inline(always)]
fn down<const DISTANCE: usize>(values: Warp) -> Warp {
    let mut moved = values;
    moved[..WARP - DISTANCE].copy_from_slice(&values[DISTANCE..]);
    moved
}

/// `b` and `c` are the shuffle's operands of those names.
pub(crate) fn choose_for_shuffle(mode: Shuffle, b: u64, c: u64) -> WarpLoop {
    match (mode, b, c) {
        (Shuffle::Butterfly, 1, Tree::CLAMP) => each_warp(butterfly::<1>),
        (Shuffle::Butterfly, 2, Tree::CLAMP) => each_warp(butterfly::<2>),
        (Shuffle::Butterfly, 4, Tree::CLAMP) => each_warp(butterfly::<4>),
        (Shuffle::Butterfly, 8, Tree::CLAMP) => each_warp(butterfly::<8>),
        (Shuffle::Butterfly, 16, Tree::CLAMP) => each_warp(butterfly::<16>),
        _ => {
            let sources: [_; WARP] =
                std::array::from_fn(|lane| mode.source_lane(lane, b, c).unwrap_or(lane) as u8);
            each_warp(
                #[inline(always)]
                move |values| std::array::from_fn(|lane| values[usize::from(sources[lane]) % WARP]),
            )
        }
    }
}

/// Its operation is one that a tree [takes](Tree::takes).
pub(crate) fn choose_for_tree(tree: Tree) -> WarpLoop {
    match tree.op {
        Op::Float(op, _, Mode { ftz: true, .. }) => of_floats::<true>(tree, op),
        Op::Float(op, ..) => of_floats::<false>(tree, op),
        _ => of_tree(tree, u32::wrapping_add, identity),
    }
}

fn of_floats<const FTZ: bool>(tree: Tree, op: FloatOp) -> WarpLoop {
    match op {
        FloatOp::Min => of_tree(tree, least::<FTZ>, identity),
        FloatOp::Max => of_tree(tree, greatest::<FTZ>, identity),
        _ if FTZ => of_tree(tree, sum::<FTZ>, identity),
        // A NaN goes down all the stages, so only the last needs the card's own.
        _ => of_tree(
            tree,
            |a, b| (f32::from_bits(a) + f32::from_bits(b)).to_bits(),
            |x| exact::<false>(f32::from_bits(x)),
        ),
    }
}

fn of_tree(
    Tree { shuffle, distances, .. }: Tree,
    combine: impl Fn(u32, u32) -> u32 + Send + Sync + 'static,
    finish: impl Fn(u32) -> u32 + Send + Sync + 'static,
) -> WarpLoop {
    macro_rules! by {
        ($shuffle:ident: $($distance:literal)+) => {
            each_warp(
                #[inline(always)]
                move |mut values| {
                    $(if distances & $distance != 0 {
                        // Where the compiler sees that lanes are equal, it goes to scalar code.
                        let others = std::hint::black_box($shuffle::<$distance>(values));
                        for lane in 0..WARP {
                            values[lane] = combine(values[lane], others[lane]);
                        }
                    })+
                    values.iter_mut().for_each(|value| *value = finish(*value));
                    values
                },
            )
        };
    }
    match shuffle {
        Shuffle::Down => by!(down: 16 8 4 2 1),
        _ => by!(butterfly: 16 8 4 2 1),
    }
}
