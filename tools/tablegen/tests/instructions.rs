//! The replayed float instructions and conversions against MPFR.

use mufu::Simulator;
use mufu_numbers::mix;
use mufu_replay::{Function, Options, instruction_ptx};
use rug::Float;
use rug::float::Round;

/// A sum of an f64 and a product of two is exact with this many bits, and a quotient or a root is
/// never taken for a tie.
const PRECISION: u32 = 4400;
const CASES: u64 = 1500;

#[derive(Clone, Copy)]
struct Format {
    name: &'static str,
    exponent_bits: u32,
    fraction_bits: u32,
    /// How many of the highest codes are infinities or NaNs.
    special_codes: u64,
}

const fn ieee(name: &'static str, exponent_bits: u32, fraction_bits: u32) -> Format {
    Format { name, exponent_bits, fraction_bits, special_codes: 1 << fraction_bits }
}

const F16: Format = ieee("f16", 5, 10);
const BF16: Format = ieee("bf16", 8, 7);
const F32: Format = ieee("f32", 8, 23);
const F64: Format = ieee("f64", 11, 52);
const NARROW: [Format; 5] = [
    ieee("e5m2", 5, 2),
    Format { special_codes: 1, ..ieee("e4m3", 4, 3) },
    Format { special_codes: 0, ..ieee("e3m2", 3, 2) },
    Format { special_codes: 0, ..ieee("e2m3", 2, 3) },
    Format { special_codes: 0, ..ieee("e2m1", 2, 1) },
];
const ROUNDINGS: [(&str, Round); 4] =
    [("rn", Round::Nearest), ("rz", Round::Zero), ("rm", Round::Down), ("rp", Round::Up)];

impl Format {
    fn sign(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    fn bias(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    fn largest(self) -> u64 {
        self.sign() - self.special_codes - 1
    }

    fn value(self, bits: u64) -> Float {
        let (magnitude, one) = (bits & (self.sign() - 1), 1 << self.fraction_bits);
        let field = (magnitude / one) as i32;
        let significand = magnitude % one + if field > 0 { one } else { 0 };
        let size = match magnitude > self.largest() {
            true => Float::with_val(
                PRECISION,
                if significand == one { f64::INFINITY } else { f64::NAN },
            ),
            false => {
                Float::with_val(PRECISION, significand)
                    << (field.max(1) - self.bias() - self.fraction_bits as i32)
            }
        };
        if bits & self.sign() == 0 { size } else { -size }
    }

    fn round(self, x: Float, rounding: Round) -> Float {
        let Some(exponent) = x.get_exp() else { return x };
        let last_place = (exponent - 1).max(1 - self.bias()) - self.fraction_bits as i32;
        let rounded = whole(x >> last_place, rounding) << last_place;
        let largest = self.value(self.largest());
        let outward = if rounded.is_sign_negative() { Round::Down } else { Round::Up };
        match (*rounded.as_abs() > largest, [Round::Nearest, outward].contains(&rounding)) {
            (false, _) => rounded,
            (true, true) => rounded * f64::INFINITY,
            (true, false) => largest.copysign(&rounded),
        }
    }

    /// Random bits, with exponents that make overflow, underflow and cancellation common, and with
    /// low zeros that make ties.
    fn operand(self, seed: u64) -> u64 {
        let [bits, kind, near, zeros] = [1, 2, 3, 4].map(|i| mix(5 * seed + i));
        let (bias, last) = (self.bias() as u64, (1 << self.exponent_bits) - 1);
        let fields =
            [near, near % 3, last - near % 3, bias + near % 4, bias + near % 90 + last - 29];
        let zeros = zeros % u64::from(self.fraction_bits + 1);
        let fraction = (bits % (1 << self.fraction_bits)) >> zeros << zeros;
        bits & self.sign() | (fields[kind as usize % 5] & last) << self.fraction_bits | fraction
    }
}

fn whole(x: Float, rounding: Round) -> Float {
    match rounding {
        Round::Zero => x.trunc(),
        Round::Down => x.floor(),
        Round::Up => x.ceil(),
        _ => x.round_even(),
    }
}

/// An instruction as a function of its operands' bits.
fn instruction(opcode: &str) -> impl Fn([u64; 3]) -> u64 + use<> {
    let (ptx, signature) = instruction_ptx(opcode).unwrap();
    let mut options = Options::default();
    options.signature = Some(signature.clone());
    let function = Function::load(&ptx, &options).unwrap();
    move |operands| {
        let (bytes, mut y) = (operands.map(u64::to_le_bytes), [0; 8]);
        let operands: Vec<_> =
            signature.operands.iter().zip(&bytes).map(|(ty, x)| &x[..ty.size()]).collect();
        let result = &mut y[..signature.results[0].size()];
        function.map(Simulator::default(), &operands, &mut [result]).unwrap();
        u64::from_le_bytes(y)
    }
}

/// Compares an instruction's result with `expected` of its operands. Any NaN equals any other.
fn check(opcode: &str, to: Format, from: Format, expected: impl Fn([Float; 3]) -> Float) {
    let instruction = instruction(opcode);
    for case in 0..CASES {
        let operands = [0, 1, 2].map(|i| from.operand(3 * case + i));
        let ours = to.value(instruction(operands)).to_f64();
        let theirs = expected(operands.map(|bits| from.value(bits))).to_f64();
        let is_equal = ours.to_bits() == theirs.to_bits() || ours.is_nan() && theirs.is_nan();
        assert!(is_equal, "{opcode} of {operands:x?} is {theirs:e}, not {ours:e}");
    }
}

#[test]
fn arithmetic_is_correctly_rounded() {
    for (format, roundings, names) in [(F16, 1, 4), (BF16, 1, 4), (F32, 4, 7), (F64, 4, 7)] {
        for &(mode, rounding) in &ROUNDINGS[..roundings] {
            for &name in &["add", "sub", "mul", "fma", "div", "rcp", "sqrt"][..names] {
                check(&format!("{name}.{mode}.{}", format.name), format, format, |[a, b, c]| {
                    // The rounding decides only the sign of an exact zero here.
                    let sum =
                        |a: Float, b: Float| Float::with_val_round(PRECISION, &a + &b, rounding).0;
                    let exact = match name {
                        "add" => sum(a, b),
                        "sub" => sum(a, -b),
                        "mul" => a * b,
                        "fma" => sum(a * b, c),
                        "div" => a / b,
                        "rcp" => a.recip(),
                        _ => a.sqrt(),
                    };
                    format.round(exact, rounding)
                });
            }
        }
    }
}

#[test]
fn conversions_between_floats_are_correctly_rounded() {
    for (wide, narrow) in [(F64, F32), (F64, F16), (F64, BF16), (F32, F16), (F32, BF16)] {
        check(&format!("cvt.{}.{}", wide.name, narrow.name), wide, narrow, |[a, ..]| a);
        for (mode, rounding) in ROUNDINGS {
            let opcode = format!("cvt.{mode}.{}.{}", narrow.name, wide.name);
            check(&opcode, narrow, wide, |[a, ..]| narrow.round(a, rounding));
            let opcode = format!("cvt.{mode}i.{0}.{0}", narrow.name);
            check(&opcode, narrow, narrow, |[a, ..]| whole(a, rounding));
        }
    }
}

/// The second operand gives the low lane.
#[test]
fn the_narrowest_floats_saturate() {
    for narrow in NARROW {
        let largest = narrow.value(narrow.largest());
        check(&format!("cvt.rn.satfinite.{}x2.f32", narrow.name), narrow, F32, |[_, b, _]| match b
            .is_nan()
            && narrow.special_codes == 0
        {
            true => largest.clone(),
            false => narrow.round(b, Round::Nearest).clamp(&-largest.clone(), &largest),
        });
        check(&format!("cvt.rn.f16x2.{}x2", narrow.name), F16, narrow, |[a, ..]| a);
    }
}

#[test]
fn conversions_with_integers_round_and_saturate() {
    let ranges = [
        ("s32", -1 << 31, 1 << 32),
        ("u32", 0, 1 << 32),
        ("s64", -1 << 63, 1 << 64),
        ("u16", 0, 1_i128 << 16),
    ];
    for (integer, least, count) in ranges {
        let value =
            |bits: u64| Float::with_val(PRECISION, (i128::from(bits) - least) % count + least);
        for (format, (mode, rounding)) in
            [F16, F32, F64].into_iter().flat_map(|f| ROUNDINGS.map(|r| (f, r)))
        {
            let to_float = instruction(&format!("cvt.{mode}.{}.{integer}", format.name));
            let to_integer = instruction(&format!("cvt.{mode}i.{integer}.{}", format.name));
            for case in 0..CASES {
                let (n, x) = (mix(case) >> (case % 64), format.operand(case));
                assert_eq!(format.value(to_float([n, 0, 0])), format.round(value(n), rounding));
                let expected = whole(format.value(x), rounding).clamp(&least, &(least + count - 1));
                assert!(
                    expected.is_nan() || value(to_integer([x, 0, 0])) == expected,
                    "{x:x} to {integer}"
                );
            }
        }
    }
}
