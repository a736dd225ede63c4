//! The benchmarks' random inputs.

use std::f32::consts::PI;

use mufu::unit::Half;
use mufu::{Element, Format, Meaning, Operation};

pub const LEN: usize = 4096;

#[derive(Clone, Copy, Debug)]
pub enum Data {
    /// Uniform in the function's usual range.
    Usual,
    /// Any bit pattern: subnormals, NaNs and huge values too.
    Bits,
}

/// Aligned to a cache line, for the model and its peers alike.
#[repr(align(64))]
pub struct Array<T>(pub [T; LEN]);

impl<T: Element> Array<T> {
    pub fn zeros() -> Box<Self> {
        Box::new(Self([T::default(); LEN]))
    }
}

pub fn operand<T: Element>(op: &Operation, index: usize, data: Data) -> Box<Array<T>> {
    let (low, high) = match op.meanings[0] {
        Meaning::Sin | Meaning::Cos | Meaning::Tan => (-PI, PI),
        Meaning::SinTurns | Meaning::CosTurns => (-0.5, 0.5),
        Meaning::Tanh => (-4.0, 4.0),
        Meaning::Exp | Meaning::Exp2 | Meaning::Exp10 => (-10.0, 10.0),
        Meaning::Power => (0.1, 10.0),
        _ => (0.01, 100.0),
    };
    // Knuth's linear congruential generator; its high half is random enough.
    let mut state = index as u64 + 1;
    let mut random = move || {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 32) as u32
    };
    let mut array = Array::zeros();
    for element in &mut array.0 {
        let words = [random(), random()];
        let [x, other] = words.map(|word| low + (high - low) * (word as f32 / u32::MAX as f32));
        let pair = |half: Half| {
            u32::from(half.narrow(other.to_bits())) << 16 | u32::from(half.narrow(x.to_bits()))
        };
        *element = T::from_word(match (data, op.format) {
            (Data::Bits, _) => words[0],
            (_, Format::F32) => x.to_bits(),
            (_, Format::F16 | Format::F16x2) => pair(Half::F16),
            (_, Format::Bf16 | Format::Bf16x2) => pair(Half::Bf16),
            (_, Format::F64) => f64::from(x).to_word(),
        });
    }
    array
}
