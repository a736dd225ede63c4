//! The f64 reference of the accuracy reports against MPFR.

use mufu::Meaning;
use mufu_formula::{Outcome, true_value};
use mufu_numbers::{Float as Binary, Shown, Type, Words, mix};
use rug::Float;
use rug::ops::Pow;
use serde_json::Value;

fn exact(meaning: Meaning, operands: [f64; 3]) -> Float {
    let [a, b, c] = operands.map(|x| Float::with_val(600, x));
    match meaning {
        Meaning::Sin => a.sin(),
        Meaning::Cos => a.cos(),
        Meaning::SinTurns => a.sin_u(1),
        Meaning::CosTurns => a.cos_u(1),
        Meaning::Tan => a.tan(),
        Meaning::Tanh => a.tanh(),
        Meaning::Exp => a.exp(),
        Meaning::Exp2 => a.exp2(),
        Meaning::Exp10 => a.exp10(),
        Meaning::Log => a.ln(),
        Meaning::Log2 => a.log2(),
        Meaning::Log10 => a.log10(),
        Meaning::Reciprocal => a.recip(),
        Meaning::ReciprocalSqrt => a.sqrt().recip(),
        Meaning::Sqrt => a.sqrt(),
        Meaning::Power => a.pow(b),
        Meaning::Divide => a / b,
        Meaning::Multiply => a * b,
        Meaning::Add => a + b,
        Meaning::MultiplyAdd => a * b + c,
    }
}

fn check(meaning: Meaning, operands: [f64; 3]) {
    let (ours, theirs) = (true_value(meaning, operands), exact(meaning, operands).to_f64());
    let close = (ours - theirs).abs() <= 4.0 * f64::EPSILON * theirs.abs().max(f64::MIN_POSITIVE);
    assert!(
        close || ours == theirs || ours.is_nan() && theirs.is_nan(),
        "{meaning:?} of {operands:?}: {ours}, not {theirs}"
    );
}

#[test]
fn the_reference_is_good_to_fifty_bits_at_any_size() {
    let word = |i: u64| Binary::F32.value(mix(i) >> 32);
    for meaning in mufu::operations()
        .flat_map(|op| op.meanings.iter().copied())
        .collect::<std::collections::HashSet<_>>()
    {
        for i in 0..3000 {
            check(meaning, [word(3 * i), word(3 * i + 1), word(3 * i + 2)]);
            check(meaning, [f64::from(i as f32 / 37.0 - 40.0), 1.7_f32.into(), -3.0]);
        }
        // The largest f32, and those that lie nearest to a multiple of π/2.
        for bits in [0x7f7f_ffff, 0x6f79_be45, 0x50a3_e87f, 0x437c_e5f1, 0x4049_0fdb, 0x3fc9_0fdb] {
            check(meaning, [Binary::F32.value(bits), 1.0, 1.0]);
        }
    }
}

#[test]
fn the_committed_reports_worst_cases_hold_in_mpfr() {
    let report: Value = serde_json::from_str(
        &std::fs::read_to_string("../../reports/accuracy/figures.json").unwrap(),
    )
    .unwrap();
    let pages = report["operations"].as_array().unwrap();
    assert!(pages.len() >= 20);
    for summary in pages.iter().flat_map(|page| [&page["usual"], &page["whole"]]) {
        let op = mufu::find(summary["operation"].as_str().unwrap()).unwrap();
        let float = op.format.word_float();
        for key in ["largest_absolute", "largest_relative", "largest_ulps_from_true"] {
            let bits =
                |x: &Value| u64::from_str_radix(&x["bits"].as_str().unwrap()[2..], 16).unwrap();
            let words = op.format.words(
                &summary[key]["operands"].as_array().unwrap().iter().map(bits).collect::<Vec<_>>(),
            );
            let result = float.value(mufu::Simulator::default().evaluate(op, words)[0].into());
            let truth = exact(op.meanings[0], words.map(|word| float.value(word.into())));
            let unit = match key {
                "largest_absolute" => 1.0,
                "largest_relative" => truth.to_f64().abs().max(float.min_normal()),
                _ => float.ulp(truth.to_f64()),
            };
            let (error, reported) =
                ((truth - result).abs().to_f64() / unit, summary[key]["error"].as_f64().unwrap());
            assert!(
                (error - reported).abs() <= 1e-7 * reported,
                "{op}, {key}: {reported}, not {error}"
            );
        }
    }
}

#[test]
fn an_f64s_reciprocal_root_is_rounded_once() {
    let random =
        (0..100_000).map(|i| f64::from_bits(mix(i) >> (1 + i % 3 * 6))).filter(|x| x.is_finite());
    let near_powers =
        (0..64).flat_map(|i| [1.0_f64, 2.0, 4.0].map(|x| f64::from_bits(x.to_bits() + i - 32)));
    for x in random.chain(near_powers) {
        let expected = exact(Meaning::ReciprocalSqrt, [x, 0.0, 0.0]).to_f64();
        assert_eq!(mufu_formula::rounded_reciprocal_sqrt(x), expected, "{x:e}");
    }
}

#[test]
fn an_outcome_counts_ulps_of_the_true_values_binade() {
    let [x, y] = [0x3f00_0000, 0xbf7f_fffe].map(|bits| Shown { ty: Type::F32, bits });
    let lg2 =
        Outcome::of_lanes("y", y, Some(Meaning::Log2), None, &[x]).remove(0).deviation.unwrap();
    assert_eq!((lg2.ulps_from_true, lg2.ulps_from_rounded), (Some(1.0), Some(2)));
}
