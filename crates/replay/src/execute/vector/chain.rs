//! The loops of a chain of FMAs. Each length has its own, so that the constants stay in registers.

use super::host::{double, exact, flushed, rounded, single, wide};
use super::lanes::{Checked, Lanes, VectorLoop};
use crate::form::chain::{Chain, Link};
use crate::form::op::{Mode, Op};
use crate::form::types::Type;
use crate::meaning::evaluate;

/// A constant parameter cannot be a `Link`, so it is an index into these.
const LINKS: [Link; 3] = [Link::Addend, Link::ChosenAddend, Link::Factor];

/// If it `gives_any_nan`, a result that is a NaN need not be the card's own.
pub(crate) fn choose(Chain { op, link, constants }: &Chain, gives_any_nan: bool) -> VectorLoop {
    macro_rules! by_length {
        ($link:literal) => {
            [
                by_type::<$link, 1>,
                by_type::<$link, 2>,
                by_type::<$link, 3>,
                by_type::<$link, 4>,
                by_type::<$link, 5>,
                by_type::<$link, 6>,
            ]
        };
    }
    type ByLength = [fn(Op, bool) -> VectorLoop; Chain::LONGEST];
    let table: [ByLength; LINKS.len()] = [by_length!(0), by_length!(1), by_length!(2)];
    table[*link as usize][constants.len() - 1](*op, gives_any_nan)
}

fn by_type<const LINK: usize, const LENGTH: usize>(op: Op, gives_any_nan: bool) -> VectorLoop {
    match op {
        Op::Float(_, Type::F64, _) => doubles::<LINK, LENGTH>,
        Op::Float(_, _, Mode { ftz: true, .. }) => singles::<LINK, LENGTH, true, false>,
        _ if gives_any_nan => singles::<LINK, LENGTH, false, true>,
        _ => singles::<LINK, LENGTH, false, false>,
    }
}

/// A NaN goes down the whole chain, so only the last sum needs the card's own.
fn singles<const LINK: usize, const LENGTH: usize, const FTZ: bool, const ANY_NAN: bool>(
    lanes: Lanes,
) {
    let constants: [_; LENGTH] =
        std::array::from_fn(|i| lanes.work.constants[i].map(|bits| single::<FTZ>(bits as u32)));
    lanes.each::<3, _, _, _, _>(
        #[inline(always)]
        move |sum: u32, x: u32, predicate: u32| {
            let (mut sum, x, mut is_doubted) = (single::<FTZ>(sum), single::<FTZ>(x), false);
            for &constant in &constants {
                let [a, b, c] = LINKS[LINK].operands([sum, x], constant, predicate);
                let next = a.mul_add(b, c);
                is_doubted |= rounded::<FTZ>(next).is_doubted;
                sum = f32::from_bits(flushed::<FTZ>(next.to_bits()));
            }
            Checked { word: if ANY_NAN { sum.to_bits() } else { exact::<false>(sum) }, is_doubted }
        },
        |lanes| by_meaning(lanes, LINKS[LINK], LENGTH),
    );
}

fn doubles<const LINK: usize, const LENGTH: usize>(lanes: Lanes) {
    let constants: [_; LENGTH] = std::array::from_fn(|i| lanes.work.constants[i].map(double));
    lanes.each::<3, _, _, _, _>(
        #[inline(always)]
        move |sum: u64, x: u64, predicate: u32| {
            let mut sum = double(sum);
            for &constant in &constants {
                let [a, b, c] = LINKS[LINK].operands([sum, double(x)], constant, predicate);
                sum = a.mul_add(b, c);
            }
            wide(sum)
        },
        |lanes| by_meaning(lanes, LINKS[LINK], LENGTH),
    );
}

#[inline(never)]
pub(super) fn by_meaning(Lanes { tile, work }: Lanes, link: Link, length: usize) {
    for lane in tile.active.lanes() {
        let [first, x, predicate] =
            [0, 1, 2].map(|position| tile.registers.get(work.operands[position], lane));
        let last = work.constants[..length].iter().fold(first, |sum, &constant| {
            let [a, b, c] = link.operands([sum, x], constant, predicate as u32);
            evaluate(tile.simulator, work.op, [a, b, c, 0])
        });
        tile.registers.set(work.result, lane, last);
    }
}
