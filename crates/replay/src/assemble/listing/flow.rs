//! Where an operand may come from, past the instructions that only move it. The PTX and the machine
//! code are each put in this form, so that they can be compared.

use std::collections::{BTreeMap, HashMap};
use std::ops::{BitAnd, BitOr, Mul};

use crate::form::types::Type;

/// An operand with more sources than this is taken as one about which nothing is known.
const MOST_SOURCES: usize = 128;

/// Whether one value may be another as it is, negated, or either.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Signs(u8);

impl Signs {
    pub const NONE: Self = Self(0);
    pub const PLUS: Self = Self(1);
    pub const MINUS: Self = Self(2);
    pub const EITHER: Self = Self(3);

    pub fn of(is_negated: bool) -> Self {
        if is_negated { Self::MINUS } else { Self::PLUS }
    }
}

impl Mul for Signs {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        match (self, other) {
            (Self::NONE, _) | (_, Self::NONE) => Self::NONE,
            (Self::EITHER, _) | (_, Self::EITHER) => Self::EITHER,
            _ => Self::of(self != other),
        }
    }
}

impl BitOr for Signs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Signs {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Source {
    /// The result of a step of the machine code, or a value of the PTX.
    Result(usize),
    /// The 32 bits at a float's high end, so a 16-bit one is in the upper half. Among [`Sources`] it
    /// has no sign bit.
    Constant(u32),
    /// A word of the parameters, by its address in constant memory, or four times its register's number.
    Parameter(u32),
    Unknown,
}

pub(super) type Sources = Vec<(Source, Signs)>;

/// An index into a [`Flow`].
pub(super) type Node = usize;

type Joins = Vec<(Node, Signs)>;

#[derive(Default)]
pub(super) struct Flow {
    /// Each node is its own source, if it has one, or any of those that it is joined to.
    nodes: Vec<(Option<Source>, Joins)>,
}

impl Flow {
    pub fn add(&mut self, source: Option<Source>) -> Node {
        self.nodes.push((source, Vec::new()));
        self.nodes.len() - 1
    }

    pub fn any_of(&mut self, inputs: &[(Node, Signs)]) -> Node {
        self.nodes.push((None, inputs.into()));
        self.nodes.len() - 1
    }

    pub fn join(&mut self, node: Node, input: Node, signs: Signs) {
        self.nodes[node].1.push((input, signs));
    }

    /// All that a node may be, as an operand of type `ty`.
    pub fn sources(&self, node: Node, ty: Type) -> Sources {
        let (mut seen, mut found) = (HashMap::new(), BTreeMap::new());
        let mut pending = vec![(node, Signs::PLUS)];
        while let Some((node, signs)) = pending.pop() {
            let earlier: &mut Signs = seen.entry(node).or_default();
            if *earlier | signs == *earlier {
                continue;
            }
            *earlier = *earlier | signs;
            let (source, inputs) = &self.nodes[node];
            for (source, own) in source.iter().flat_map(|&source| lanes(source, ty)) {
                let all: &mut Signs = found.entry(source).or_default();
                *all = *all | (signs * own);
            }
            if found.len() > MOST_SOURCES {
                return vec![(Source::Unknown, Signs::EITHER)];
            }
            pending.extend(inputs.iter().map(|&(input, own)| (input, signs * own)));
        }
        found.into_iter().collect()
    }
}

/// A constant is split into its lanes, and each of those into its magnitude and its sign.
fn lanes(source: Source, ty: Type) -> impl Iterator<Item = (Source, Signs)> {
    let signed = |word: u32| (Source::Constant(word & !(1 << 31)), Signs::of(word >> 31 == 1));
    let (high, low) = match source {
        Source::Constant(word) if ty.lane().bits() == 16 => {
            (signed(word & 0xffff_0000), (ty.lanes() == 2).then(|| signed(word << 16)))
        }
        Source::Constant(word) => (signed(word), None),
        _ => ((source, Signs::PLUS), None),
    };
    [high].into_iter().chain(low)
}

pub(super) fn times(sources: &Sources, signs: Signs) -> Sources {
    sources.iter().map(|&(source, own)| (source, own * signs)).collect()
}

/// The arithmetic of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    Sum,
    /// Scaled by this power of two before it is rounded.
    Product(i8),
    /// Two factors and an addend.
    Fma,
    /// Any comparison of two floats, also within a minimum or a maximum.
    Comparison,
    /// From an f32 to a 16-bit float.
    Narrowing,
}

/// The [`Source::Constant`] of 2^`exponent`, in a lane's type.
pub(super) fn power_of_two(lane: Type, exponent: i8) -> u32 {
    let (bias, fraction_bits) = match lane {
        Type::F16 => (15, 26),
        Type::F64 => (1023, 20),
        _ => (127, 23),
    };
    ((bias + i32::from(exponent)) as u32) << fraction_bits
}
