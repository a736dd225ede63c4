use std::f64::consts::{LN_2, TAU};

use mufu::{Simulator, cuda, ptx, sass};
use mufu_analysis::explain::{Explanation, explain};
use mufu_function::Model;
use mufu_numbers::parse;

fn of(name: &str, values: &[&str]) -> Explanation {
    let function = &*mufu_function::find(name).unwrap();
    let operands = function.operands.iter().zip(values);
    let operands: Vec<_> =
        operands.map(|(port, v)| parse(v, port.ty, false).unwrap().bits).collect();
    explain(Model { simulator: Simulator::default(), function }, &operands).unwrap()
}

#[test]
fn a_tiny_sine_is_lost_in_the_reduction() {
    let explanation = of("__sinf", &["1e-7"]);
    let stages: Vec<_> = explanation.stages.iter().map(|stage| stage.stage).collect();
    assert_eq!(
        stages,
        ["pre-scale", "reduction", "row", "offset", "coefficients", "square", "sum", "pack"]
    );
    let error = explanation.results[0].error.unwrap();
    assert!((error.reduction + 1e-7).abs() < 1e-14 && error.table == 0.0);
    assert!(explanation.to_string().contains("none is left"));
}

#[test]
fn a_quotient_is_spoilt_by_the_reciprocal_and_the_product() {
    let result = &of("div.full.f32", &["4.6875", "0.9375"]).results[0];
    let error = result.error.unwrap();
    assert_eq!(result.outcome.deviation.as_ref().unwrap().ulps_from_rounded, Some(1));
    assert!(error.reduction == 0.0 && error.table > 0.0 && error.arithmetic > 0.0, "{error:?}");
}

#[test]
fn the_parts_add_up_to_the_error_for_every_operation() {
    for op in mufu::operations() {
        for values in [["0.7", "1.3", "-2"], ["3.3", "0.02", "1e-9"]] {
            for result in of(op.name, &values).results {
                let (error, outcome) = (result.error.unwrap(), result.outcome);
                let truth = outcome.deviation.unwrap().true_value;
                let whole = outcome.result.value(0) - truth;
                let sum = error.reduction + error.table + error.arithmetic;
                assert!((sum - whole).abs() <= 1e-14 * truth.abs(), "{op}");
                assert!(error.reduction.abs() <= 1e-5 * truth.abs().max(1.0), "{op}");
            }
        }
    }
}

#[test]
fn special_operands_are_explained_too() {
    for op in mufu::operations() {
        for value in ["0", "-inf", "nan", "1e-40", "-140", "3e38"] {
            assert!(!of(op.name, &[value; 3]).stages.is_empty(), "{op} of {value}");
        }
    }
    assert!(of("MUFU.RCP", &["1e-40"]).to_string().contains("a subnormal gives infinity"));
}

/// Compares the parts with those worked out from the operation's own steps and the host's library.
#[track_caller]
fn check_parts(name: &str, operands: &[f32], expected: [f64; 3]) {
    let texts: Vec<_> = operands.iter().map(f32::to_string).collect();
    let result = of(name, &texts.iter().map(String::as_str).collect::<Vec<_>>()).results.remove(0);
    let (error, size) = (result.error.unwrap(), result.outcome.result.value(0).abs().max(1.0));
    for (found, expected) in
        [error.reduction, error.table, error.arithmetic].into_iter().zip(expected)
    {
        assert!(
            (found - expected).abs() < 1e-13 * size,
            "{name} {operands:?}: {found}, not {expected}"
        );
    }
}

#[test]
fn each_part_equals_a_value_found_another_way() {
    let wide = f64::from;
    let cut = |x: f32, bits: i32| (wide(x) * 2_f64.powi(bits)).floor() / 2_f64.powi(bits);
    for x in [0.013_f32, 0.7, 1.3, 6.9, 63.3] {
        // All of these angles lie in a rising quarter, which is not mirrored.
        let turns = ptx::mul_rz_f32(x, f32::from_bits(0x3e22_f983));
        let ideal = (TAU * cut(turns, 25)).sin();
        check_parts("__sinf", &[x], [ideal - wide(x).sin(), wide(sass::sin(turns)) - ideal, 0.0]);

        let exponent = x * std::f32::consts::LOG2_E;
        let ideal = cut(exponent, 23).exp2();
        check_parts("__expf", &[x], [ideal - wide(x).exp(), wide(cuda::fast_expf(x)) - ideal, 0.0]);

        // The table's error is scaled by the constant as rounded, whose own error is arithmetic.
        let table = (wide(ptx::lg2_approx_f32(x)) - wide(x).log2()) * wide(LN_2 as f32);
        check_parts("__logf", &[x], [0.0, table, wide(cuda::fast_logf(x)) - wide(x).ln() - table]);

        let product = 3.0 * wide(ptx::rcp_approx_f32(x));
        let rounding = wide(ptx::div_full_f32(3.0, x)) - product;
        check_parts("div.full.f32", &[3.0, x], [0.0, product - 3.0 / wide(x), rounding]);
    }
}

#[test]
fn an_ftz_form_shows_only_the_steps_that_it_runs() {
    let (plain, ftz) = (of("__tanf", &["1"]).to_string(), of("__tanf.ftz", &["1"]).to_string());
    assert!(plain.contains("range check") && !plain.contains("FMUL.FTZ"));
    assert!(!ftz.contains("range check") && ftz.contains("FMUL.FTZ"));
}
