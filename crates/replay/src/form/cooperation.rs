//! The instructions by which a warp's threads exchange values, and the atomic ones.

use std::fmt;

use super::op::{FloatOp, IntegerOp, Mode, Op};
use super::types::Type;

/// The threads of a warp.
pub(crate) const WARP: usize = 32;

/// An instruction of a warp. Its first operand is the mask of the members that must take part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WarpOp {
    /// A value, a lane or a distance, and a clamp with a segment mask. It gives the other lane's
    /// value, and whether that lane was in range.
    Shuffle(Shuffle),
    /// Folds the members' values with an operation of two operands.
    Reduce(Op),
    /// Gives the members whose value is the lane's own.
    Match,
    /// Gives the members whose predicate is true.
    Ballot,
    /// Gives the leader's lane, and whether the thread is the leader.
    Elect,
    Sync,
    /// A value. Only the optimiser makes it.
    Tree(Tree),
}

/// The stages of a reduction by shuffles. In each, a lane combines its value with the one that it reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tree {
    /// A butterfly, or down.
    pub shuffle: Shuffle,
    pub op: Op,
    /// Each set bit is a stage's distance. The greatest goes first.
    pub distances: u32,
    /// Each stage's line, by the position of its bit.
    pub lines: [u32; 5],
}

impl Tree {
    /// A shuffle's clamp where its one segment is the whole warp.
    pub const CLAMP: u64 = WARP as u64 - 1;

    /// Whether an operation is one that trees are made of. Each of them commutes.
    pub fn takes(op: Op) -> bool {
        use FloatOp::{Add, Max, Min};
        match op {
            Op::Integer(IntegerOp::Add, Type::U32 | Type::S32) => true,
            Op::Float(Add | Min | Max, Type::F32, mode) => mode.is_plain_but_for_ftz(),
            _ => false,
        }
    }

    pub fn stages(self) -> impl Iterator<Item = u64> {
        [16, 8, 4, 2, 1].into_iter().filter(move |bit| u64::from(self.distances) & bit != 0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}

impl Shuffle {
    /// The lane that a lane reads in a shuffle; `None` if that is out of range.
    #[inline(always)]
    pub fn source_lane(self, lane: usize, b: u64, c: u64) -> Option<usize> {
        let (lane, b, clamp, segment) =
            (lane as i64, b as i64 & 31, c as i64 & 31, c as i64 >> 8 & 31);
        let (start, bound) = (lane & segment, lane & segment | clamp & !segment);
        let (source, is_in_range) = match self {
            Self::Up => (lane - b, lane - b >= bound),
            Self::Down => (lane + b, lane + b <= bound),
            Self::Butterfly => (lane ^ b, lane ^ b <= bound),
            Self::Index => (start | b & !segment, start | b & !segment <= bound),
        };
        is_in_range.then_some(source as usize)
    }
}

/// How an atomic instruction makes a new value from the old one and its operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Update {
    Combine(Op),
    Exchange,
    /// The elements to compare with come first among its operands, and the new ones follow.
    CompareAndSwap,
    /// Counts up from 0 to the operand, and round again.
    Increment,
    Decrement,
}

impl Update {
    /// Whether several of these leave the same value in any order.
    pub fn commutes(self) -> bool {
        matches!(self, Self::Combine(Op::Integer(..)))
    }

    /// The one that PTX calls so. `ftz` says that a sum of f32 flushes subnormals.
    pub fn named(name: &str, ty: Type, ftz: bool) -> Option<Self> {
        let integer = |op| ty.is_integer().then_some(Self::Combine(Op::Integer(op, ty)));
        let float = |op| {
            let mode = Mode { ftz: ftz && ty == Type::F32, ..Mode::NEAREST };
            let is_arithmetic = matches!(ty.lane(), Type::F16 | Type::Bf16 | Type::F32 | Type::F64);
            is_arithmetic.then_some(Self::Combine(Op::Float(op, ty, mode)))
        };
        match name {
            "add" => integer(IntegerOp::Add).or(float(FloatOp::Add)),
            "min" => integer(IntegerOp::Min).or(float(FloatOp::Min)),
            "max" => integer(IntegerOp::Max).or(float(FloatOp::Max)),
            "and" => integer(IntegerOp::And),
            "or" => integer(IntegerOp::Or),
            "xor" => integer(IntegerOp::Xor),
            "exch" => Some(Self::Exchange),
            "cas" => Some(Self::CompareAndSwap),
            "inc" if ty == Type::U32 => Some(Self::Increment),
            "dec" if ty == Type::U32 => Some(Self::Decrement),
            _ => None,
        }
    }
}

impl fmt::Display for WarpOp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Shuffle(Shuffle::Up) => "shfl.up",
            Self::Shuffle(Shuffle::Down) => "shfl.down",
            Self::Shuffle(Shuffle::Butterfly) => "shfl.bfly",
            Self::Shuffle(Shuffle::Index) => "shfl.idx",
            Self::Reduce(op) => return write!(f, "redux.{op}"),
            Self::Match => "match.any",
            Self::Ballot => "vote.ballot",
            Self::Elect => "elect",
            Self::Sync => "bar.warp.sync",
            Self::Tree(tree) => return write!(f, "{} by shuffles", tree.op),
        })
    }
}
