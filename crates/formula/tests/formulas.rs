//! The reference for formulas against MPFR.

use mufu_formula::{RUN_TOLERANCE, Reference};
use mufu_numbers::{Float as Binary, mix};
use rug::Float;
use rug::float::Constant;
use rug::ops::Pow;

const BITS: u32 = 400;

type Exact = fn(Float) -> Float;

fn long(value: f64) -> Float {
    Float::with_val(BITS, value)
}

fn decimal(text: &str) -> Float {
    Float::with_val(BITS, Float::parse(text).unwrap())
}

fn normcdf(x: Float) -> Float {
    (-x / long(2.0).sqrt()).erfc() / 2
}

/// The series, which has no cancellation.
fn bessel_i(order: u32, x: Float) -> Float {
    if x.clone().abs() > 800 {
        return x.pow(order) * f64::INFINITY;
    }
    let half: Float = x / 2;
    let mut term = half.clone().pow(order);
    let mut sum = term.clone();
    for k in 1..1200 {
        term = term * half.clone().square() / (k * (k + order));
        sum += &term;
    }
    sum
}

/// Each is written for MPFR in a way that does not cancel.
const CASES: [(&str, Exact); 49] = [
    ("sqrt(x)", Float::sqrt),
    ("rsqrt(x)", Float::recip_sqrt),
    ("cbrt(x)", Float::cbrt),
    ("exp(x)", Float::exp),
    ("exp2(x)", Float::exp2),
    ("exp10(x)", Float::exp10),
    ("expm1(x)", Float::exp_m1),
    ("log(x)", Float::ln),
    ("log2(x)", Float::log2),
    ("log10(x)", Float::log10),
    ("log1p(x)", Float::ln_1p),
    ("sin(x)", Float::sin),
    ("cos(x)", Float::cos),
    ("tan(x)", Float::tan),
    ("sinpi(x)", Float::sin_pi),
    ("cospi(x)", Float::cos_pi),
    ("asin(x)", Float::asin),
    ("acos(x)", Float::acos),
    ("atan(x)", Float::atan),
    ("sinh(x)", Float::sinh),
    ("cosh(x)", Float::cosh),
    ("tanh(x)", Float::tanh),
    ("asinh(x)", Float::asinh),
    ("acosh(x)", Float::acosh),
    ("atanh(x)", Float::atanh),
    ("erf(x)", Float::erf),
    ("erfc(x)", Float::erfc),
    ("erfcx(min(x, 1000))", |x| {
        let x = x.clamp(&-1000, &1000);
        x.clone().square().exp() * x.erfc()
    }),
    ("lgamma(x)", |x| x.ln_abs_gamma().0),
    ("tgamma(x)", Float::gamma),
    ("j0(x)", Float::j0),
    ("j1(x)", Float::j1),
    ("y0(x)", Float::y0),
    ("y1(x)", Float::y1),
    ("i0(x)", |x| bessel_i(0, x)),
    ("i1(x)", |x| bessel_i(1, x)),
    ("rint(x)", Float::round_even),
    ("round(x)", Float::round),
    ("trunc(x)", Float::trunc),
    ("atan2(x, -3)", |x| x.atan2(&long(-3.0))),
    ("x^-2.5", |x| x.pow(-2.5)),
    ("1 + erf(x)", |x| (-x).erfc()),
    ("gelu", |x| x.clone() * normcdf(x)),
    ("0.5 * x * (1 + erf(x / sqrt(2)))", |x| x.clone() * normcdf(x)),
    ("0.5 * x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3)))", |x| {
        let scale = (2_u32 / Float::with_val(BITS, Constant::Pi)).sqrt();
        let u = scale * (x.clone() + decimal("0.044715") * x.clone().pow(3_u32));
        x / ((u * -2_i32).exp() + 1)
    }),
    ("silu(x)", |x| x.clone() / ((-x).exp() + 1)),
    ("log(1 + exp(x))", |x| x.clone().max(&long(0.0)) + (-x.abs()).exp().ln_1p()),
    ("(exp(2 * x) - 1) / (exp(2 * x) + 1)", Float::tanh),
    ("(1 - cos(x)) / x^2", |x| ((x.clone() / 2_u32).sin() / x).square() * 2),
];

/// Values of every size, ordinary ones, and those at which a definition changes its branch.
fn inputs(float: Binary) -> impl Iterator<Item = f64> {
    let any = (0..60).map(move |i| float.value(mix(i) >> (64 - float.bits())));
    let ordinary = (60..200).map(|i| (mix(i) as i64 as f64) / 2_f64.powi(56 + i as i32 % 8));
    let edges =
        [0.25, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 8.0, 12.0, 25.0, 700.0, 1e-30, 2.404_825_557_695_773];
    let all = any.chain(ordinary).chain(edges.into_iter().flat_map(|x| [x, -x]));
    all.map(move |x| float.value(float.round(x))).filter(|x| x.is_finite())
}

#[test]
fn every_function_keeps_its_tolerance_and_rounds_as_mpfr_does() {
    for (float, tolerance) in [(Binary::F32, -45), (Binary::F64, -75)] {
        for (text, exact) in CASES {
            let reference = Reference::new(text.parse().unwrap(), float);
            for x in inputs(float) {
                let (ours, theirs) = (reference.at(&[x]).expect(text), exact(long(x)));
                let nearest = theirs.to_f64();
                if !nearest.is_finite() {
                    assert_eq!(ours.value.to_string(), nearest.to_string(), "{text} at {x:e}");
                    continue;
                }
                let sum = long(ours.value) + long(ours.rest) * Binary::F64.ulp(ours.value);
                let allowed = long(nearest.abs().max(float.min_normal())) << tolerance;
                assert!(
                    (sum - &theirs).abs() <= allowed,
                    "{text} at {x:e}: {ours:?}, not {nearest:e}"
                );
                let rounded = if float == Binary::F32 { theirs.to_f32().into() } else { nearest };
                // Subnormal f64s come within 2^-1000 of a tie, which neither side resolves.
                if float == Binary::F32 || nearest.is_normal() {
                    assert_eq!(float.value(ours.rounded(float)), rounded, "{text} at {x:e}");
                }
            }
        }
    }
}

#[test]
fn the_inverse_error_functions_invert_mpfrs() {
    let cases: [(&str, Exact); 3] =
        [("erfinv", Float::erf), ("erfcinv", Float::erfc), ("normcdfinv", normcdf)];
    for (float, tolerance) in [(Binary::F32, -44), (Binary::F64, -74)] {
        for (text, forward) in cases {
            let reference = Reference::new(text.parse().unwrap(), float);
            for x in inputs(float).map(f64::abs).filter(|&x| x < 1.0 && x != 0.5 && x > 1e-300) {
                let y = reference.at(&[x]).unwrap();
                let y = long(y.value) + long(y.rest) * Binary::F64.ulp(y.value);
                let step = long(y.to_f64().abs().max(float.min_normal())) << tolerance;
                let [below, above] = [y.clone() - &step, y + &step].map(|y| forward(y) - x);
                assert!(below * above < 0, "{text} at {x:e}");
            }
        }
    }
}

#[test]
fn one_plus_erf_of_minus_eight_has_all_its_digits() {
    for float in [Binary::F32, Binary::F64] {
        let truth = Reference::new("1 + erf(x)".parse().unwrap(), float).at(&[-8.0]).unwrap();
        assert!((truth.value / long(8.0).erfc().to_f64() - 1.0).abs() < 1e-14);
    }
}

#[test]
fn a_run_of_neighbours_keeps_its_tolerance() {
    const LENGTH: u32 = 1 << 13;
    for (text, exact) in CASES {
        let reference = Reference::new(text.parse().unwrap(), Binary::F32);
        for (index, start) in inputs(Binary::F32).step_by(7).enumerate() {
            let first = (start as f32).to_bits() / (32 * LENGTH) * (32 * LENGTH);
            let x: Vec<_> = (0..LENGTH).map(|i| f32::from_bits(first + 32 * i).into()).collect();
            let mut truths = vec![0.0; x.len()];
            reference.along(&x, &mut truths).unwrap();
            for row in (0..5).map(|i| 1 + mix(i + 5 * index as u64) as usize % (x.len() - 1)) {
                let (ours, theirs) = (truths[row], exact(long(x[row])).to_f64());
                let allowed = RUN_TOLERANCE * theirs.abs().max(f32::MIN_POSITIVE.into());
                assert!(
                    (ours - theirs).abs() <= allowed || ours.to_string() == theirs.to_string(),
                    "{text} at {:e}: {ours:e}, not {theirs:e}",
                    x[row]
                );
            }
        }
    }
}

/// The smallest values of a run are those in which its sums cancel most.
#[test]
fn bessel_functions_have_their_values_at_zero_and_their_limits() {
    let infinity = f64::INFINITY;
    for (text, at_zero, at_infinity) in [
        ("j0(x)", 1.0, 0.0),
        ("j1(x)", 0.0, 0.0),
        ("i0(x)", 1.0, infinity),
        ("i1(x)", 0.0, infinity),
    ] {
        let reference = Reference::new(text.parse().unwrap(), Binary::F32);
        let values = [0.0, infinity].map(|x| reference.at(&[x]).unwrap().value);
        assert_eq!(values, [at_zero, at_infinity], "{text}");
    }
}

#[test]
fn a_wave_keeps_its_tolerance_near_its_zeros() {
    let waves = ["sin(x)", "cos(x)", "tan(x)", "j0(x)", "j1(x)", "y0(x)", "y1(x)"];
    let cases: Vec<_> = CASES.iter().filter(|case| waves.contains(&case.0)).collect();
    assert_eq!(cases.len(), waves.len());
    for (text, exact) in cases {
        let reference = Reference::new(text.parse().unwrap(), Binary::F32);
        for start in [1024_f32, -1024.0, 7e4, -5e6, 3e10, -1e25, 2e38] {
            let x: Vec<_> =
                (0..1 << 16).map(|i| f32::from_bits(start.to_bits() + i).into()).collect();
            let mut truths = vec![0.0; x.len()];
            reference.along(&x, &mut truths).unwrap();
            let mut rows: Vec<_> = x.into_iter().zip(truths).collect();
            rows.sort_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
            for (x, ours) in (0..17).map(|doublings| rows[(1 << doublings) - 1]) {
                let theirs = exact(long(x)).to_f64();
                let is_near = (ours - theirs).abs() <= RUN_TOLERANCE * theirs.abs();
                assert!(is_near || ours.is_nan() && theirs.is_nan(), "{text} at {x:e}: {ours:e}");
            }
        }
    }
}

#[test]
fn a_run_misses_no_narrow_feature() {
    let x: Vec<f64> = (0..1 << 16).map(|i| f32::from_bits(0x3f80_0000 + i).into()).collect();
    for text in ["x == 1.00390625 - 2^-20 ? 2 : 1", "1 + exp(-1e15 * (x - 1.00390625 + 2^-20)^2)"] {
        let mut truths = vec![0.0; x.len()];
        Reference::new(text.parse().unwrap(), Binary::F32).along(&x, &mut truths).unwrap();
        assert_eq!(truths.iter().position(|&truth| truth > 1.5), Some((1 << 15) - 8), "{text}");
    }
}

#[test]
fn a_run_of_half_turns_has_the_values_and_the_zeros_of_single_inputs() {
    for text in ["sinpi(x)", "cospi(2 * x)", "sinpi(x / 2)", "sinpi(x * 3)"] {
        let reference = Reference::new(text.parse().unwrap(), Binary::F32);
        for start in [100_f32, -5000.0, 3e6, -1e7, 2e7, 1e30] {
            let x: Vec<_> = (0..1024).map(|i| f32::from_bits(start.to_bits() + i).into()).collect();
            let mut truths = vec![0.0; x.len()];
            reference.along(&x, &mut truths).unwrap();
            for (x, ours) in x.into_iter().zip(truths) {
                let single = reference.at(&[x]).unwrap().value;
                let is_near = (ours - single).abs() <= RUN_TOLERANCE * single.abs();
                assert!(is_near && ours.signum() == single.signum(), "{text} at {x:e}: {ours:e}");
            }
        }
    }
}
