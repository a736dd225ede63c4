//! The video instructions. Each lane is computed exactly, and only then cut or saturated.

use super::integer::{compare, saturate, value};
use crate::form::op::Relation;
use crate::form::types::Type;
use crate::form::video::{Mad, Secondary, Video, VideoOp};

pub(super) fn evaluate(video: Video, [a, b, c]: [u64; 3]) -> u64 {
    let width = 32 / u32::from(video.lanes);
    let lane = |index: u32| {
        let [a, b] = [(a, 1), (b, 2)].map(|(word, operand)| {
            let ty = Type::integer(width, video.is_signed[operand]);
            value(ty, word >> (index * width) & ty.mask())
        });
        primary(video, a, b, c)
    };
    let fitted = |exact: i128, bits: u32| {
        let ty = Type::integer(bits, video.is_signed[0]);
        if video.saturates { value(ty, saturate(ty, exact)) } else { exact }
    };
    let merged = |word: u64, part: i128, start: u32, bits: u32| {
        let field = Type::integer(bits, false).mask() << start;
        word & !field | (part as u64) << start & field
    };
    let addend = value(Type::integer(32, video.is_signed[0]), c);
    let selected =
        (0..video.lanes.into()).filter(|index| video.bytes >> (index * width / 8) & 1 == 1);
    let result = match (video.lanes, video.secondary) {
        (1, None) => {
            let (start, bits) = (8 * video.bytes.trailing_zeros(), 8 * video.bytes.count_ones());
            merged(c, fitted(lane(0), bits), start, bits)
        }
        (_, None) => {
            selected.fold(c, |word, i| merged(word, fitted(lane(i), width), i * width, width))
        }
        (_, Some(Secondary::Add)) => {
            (addend + selected.map(|index| fitted(lane(index), width)).sum::<i128>()) as u64
        }
        (_, Some(Secondary::Min)) => addend.min(fitted(lane(0), width)) as u64,
        (_, Some(Secondary::Max)) => addend.max(fitted(lane(0), width)) as u64,
    };
    result & Type::U32.mask()
}

fn primary(video: Video, a: i128, b: i128, c: u64) -> i128 {
    let distance = |clamps| if clamps { b.min(32) } else { b & 31 };
    match video.op {
        VideoOp::Add => a + b,
        VideoOp::Sub => a - b,
        // A half goes away from zero.
        VideoOp::Avrg => (a + b + i128::from(a + b >= 0)) >> 1,
        VideoOp::Absdiff => (a - b).abs(),
        VideoOp::Min => a.min(b),
        VideoOp::Max => a.max(b),
        VideoOp::Shl { clamps } => a << distance(clamps),
        VideoOp::Shr { clamps } => a >> distance(clamps),
        VideoOp::Set(relation) => compare(Relation(relation), Type::S64, a as u64, b as u64).into(),
        VideoOp::Mad { variant, shift } => {
            let c = value(Type::integer(32, video.is_signed[0]), c);
            let sum = match variant {
                Mad::Plain => a * b + c,
                Mad::PlusOne => a * b + c + 1,
                Mad::NegatedProduct => c - a * b,
                Mad::NegatedAddend => a * b - c,
            };
            sum >> shift
        }
    }
}
