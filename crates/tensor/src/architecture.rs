//! The parameters of each generation's tensor core.

use crate::format::Format;
use crate::rule::Rule;

/// A generation of NVIDIA's cards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Architecture {
    /// sm_80, sm_86 and sm_87.
    Ampere,
    /// sm_89.
    Ada,
    /// sm_90.
    Hopper,
}

use Architecture::{Ada, Ampere, Hopper};

/// An architecture and the bits of a factor; the products in a batch, and the fraction bits of a term and of
/// an f32 result; and the floor for an f32 result, and for an f16 one.
type Row = (Architecture, u32, usize, [u32; 2], [i32; 2]);

#[rustfmt::skip]
const RULES: [Row; 8] = [
    (Ampere, 16,  8, [24, 23], [-132, -20]),
    (Ampere, 32,  4, [24, 23], [-132, -20]),
    (Ada,     8, 16, [13, 13], [-132, -20]),
    (Ada,    16,  8, [24, 23], [-132, -20]),
    (Ada,    32,  4, [24, 23], [-132, -20]),
    (Hopper,  8, 32, [13, 13], [-133, -21]),
    (Hopper, 16, 16, [25, 23], [-133, -21]),
    (Hopper, 32,  8, [25, 23], [-133, -21]),
];

impl Architecture {
    /// That of a compute capability, such as 90.
    pub fn of(capability: u32) -> Option<Self> {
        match capability {
            80..=88 => Some(Ampere),
            89 => Some(Ada),
            90 => Some(Hopper),
            _ => None,
        }
    }

    /// How it multiplies an A and a B of these formats, and adds them to a C; `None` if it does not.
    ///
    /// Hopper's rule for fp8 is that of `wgmma`. Its `mma` turns such factors into f16 first.
    pub fn rule(self, a: Format, b: Format, sum: Format) -> Option<Rule> {
        let &(.., length, [term_bits, result_bits], [floor, half_floor]) =
            RULES.iter().find(|row| (row.0, row.1) == (self, a.bits()))?;
        let (floor, result_bits) = match (a, sum) {
            (Format::F32, _) => return None,
            (_, Format::F32) => (floor, result_bits),
            (Format::F16 | Format::E4m3 | Format::E5m2, Format::F16) => {
                (half_floor, sum.fraction_bits())
            }
            _ => return None,
        };
        let rule = Rule { factors: [a, b], sum, length, term_bits, result_bits, floor };
        (a == b || [a.bits(), b.bits()] == [8; 2]).then_some(rule)
    }
}
