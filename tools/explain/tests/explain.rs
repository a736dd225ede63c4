use mufu::Simulator;
use mufu_explain::{Explanation, explain};
use mufu_numbers::parse;

fn of(name: &str, values: &[&str]) -> Explanation {
    let op = mufu::find(name).unwrap();
    let operands: Vec<_> =
        values.iter().map(|v| parse(v, op.format, false).unwrap().bits).collect();
    explain(Simulator::default(), op, &operands[..op.operands.len()])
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
    assert_eq!(result.outcome.ulps_from_rounded, Some(1));
    assert!(error.reduction == 0.0 && error.table > 0.0 && error.arithmetic > 0.0, "{error:?}");
}

#[test]
fn the_parts_add_up_to_the_error_for_every_operation() {
    for op in mufu::operations() {
        for values in [["0.7", "1.3", "-2"], ["3.3", "0.02", "1e-9"]] {
            for result in of(op.name, &values).results {
                let (error, outcome) = (result.error.unwrap(), result.outcome);
                let whole = outcome.result.value(0) - outcome.true_value;
                let sum = error.reduction + error.table + error.arithmetic;
                assert!((sum - whole).abs() <= 1e-14 * outcome.true_value.abs(), "{op}");
                assert!(error.reduction.abs() <= 1e-5 * outcome.true_value.abs().max(1.0), "{op}");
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
