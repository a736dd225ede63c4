//! The assembler's rules: what each changes, that it is listed, and that it can be overruled.

use mufu::{Simulator, ptx};
use mufu_replay::{Function, Options, Rule};

use crate::{FIRST_LINE, map, module};

/// The body leaves its result in `%f0`.
fn load(body: &str, reading: &str) -> Result<Function, mufu_replay::Error> {
    let mut options = Options::default();
    options.reading = reading.parse()?;
    Function::load(&module("", &format!("{body} mov.b32 %r0, %f0;")), &options)
}

fn inputs() -> impl Iterator<Item = f32> {
    (1..200).map(|i| i as f32 / 37.0)
}

fn results(function: &Function) -> Vec<f32> {
    let x: Vec<_> = inputs().map(f32::to_bits).collect();
    map(function, Simulator::default(), &x).unwrap().into_iter().map(f32::from_bits).collect()
}

#[track_caller]
fn check(body: &str, rule: Rule, by_rule: fn(f32) -> f32, reversed: fn(f32) -> f32) {
    let [by_rule, reversed] = [by_rule, reversed].map(|f| inputs().map(f).collect::<Vec<_>>());
    assert_ne!(by_rule, reversed, "the rule must matter to these inputs");
    let function = load(body, "").unwrap();
    assert_eq!(results(&function), by_rule);
    let place = function.places().iter().find(|place| place.name.rule == rule).unwrap();
    assert_eq!(place.name.line, FIRST_LINE);
    assert_eq!(results(&load(body, &place.name.to_string()).unwrap()), reversed);
}

const SQUARE_LESS_X: &str = "mul.f32 %f2, %f1, %f1; sub.f32 %f0, %f2, %f1;";

#[test]
fn a_product_is_fused_into_its_sum() {
    check(SQUARE_LESS_X, Rule::Fusion, |x| x.mul_add(x, -x), |x| x * x - x);
}

#[test]
fn a_rounding_mode_forbids_fusion_and_leaves_no_place() {
    let function = load(&SQUARE_LESS_X.replace("mul", "mul.rn"), "").unwrap();
    assert!(function.places().is_empty());
    assert_eq!(results(&function), results(&load(SQUARE_LESS_X, "as-written").unwrap()));
    assert_eq!(results(&function), inputs().map(|x| x * x - x).collect::<Vec<_>>());
}

#[test]
fn of_two_products_the_first_is_fused() {
    let body = "mul.f32 %f2, %f1, 0f40400000; mul.f32 %f3, %f1, 0fc0200000; add.f32 %f0, %f2, %f3;";
    check(body, Rule::Order, |x| x.mul_add(3.0, x * -2.5), |x| x.mul_add(-2.5, x * 3.0));
}

#[test]
fn of_two_products_one_with_a_single_reader_is_preferred() {
    let body = "mul.f32 %f2, %f1, 0f40400000; mul.f32 %f3, %f1, 0fc0200000; add.f32 %f4, %f2, %f3; \
        add.f32 %f5, %f2, %f1; min.f32 %f0, %f4, %f5;";
    check(body, Rule::Order, |x| x.mul_add(-2.5, x * 3.0), |x| x.mul_add(3.0, x * -2.5));
}

#[test]
fn an_approximation_of_a_constant_is_correctly_rounded() {
    check(
        "lg2.approx.f32 %f0, 0f3f000000;",
        Rule::Constant,
        |_| -1.0,
        |_| ptx::lg2_approx_f32(0.5),
    );
}

#[test]
fn a_division_by_a_constant_is_a_product() {
    let body = "div.full.f32 %f0, %f1, 0f42140000;";
    check(body, Rule::Reciprocal, |x| x * (1.0 / 37.0), |x| ptx::div_full_f32(x, 37.0));
}

#[test]
fn a_reading_must_name_a_real_place() {
    assert!(
        load(SQUARE_LESS_X, "fusion@99").is_err_and(|error| error.message.contains("fusion@99"))
    );
    assert!(load(SQUARE_LESS_X, "fused").is_err());
}
