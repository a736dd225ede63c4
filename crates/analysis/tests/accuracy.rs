//! Figures that were measured on an H100's bits, and the survey's own promises.

use std::f64::consts::PI;

use mufu::{Backend, Simulator};
use mufu_analysis::accuracy::*;
use mufu_function::Model;
use mufu_numbers::Type;

fn surveyed<T>(
    name: &str,
    from: f64,
    to: f64,
    read: impl FnOnce(Subject, &Survey, Interval) -> T,
) -> T {
    let function = &*mufu_function::find(name).unwrap();
    let model = Model { simulator: Simulator::default(), function };
    let references = references(function, None).unwrap();
    let subject = Subject::new(&model, 0, &references[0]);
    let range = Interval::nearest(function.operands[0].ty, from, to);
    let cuts: Vec<_> = Bound::on(function).flat_map(|bound| bound.cuts(range.ty)).collect();
    let domain = Domain::new(vec![range; function.operands.len()], 1);
    let survey = Survey::run(subject, domain, &cuts, &|_| ()).unwrap();
    read(subject, &survey, range)
}

fn summary(name: &str, from: f64, to: f64) -> Summary {
    surveyed(name, from, to, |subject, survey, range| survey.summary(subject, range))
}

#[test]
fn the_fast_sine_on_a_half_turn_either_way() {
    let found = summary("__sinf", -PI, PI);
    let worst = found.largest_absolute.unwrap();
    assert_eq!(format!("{:.3e}", worst.error), "3.474e-7");
    assert_eq!(worst.operands[0].bits, 0x3f27_4c12);
    // Zero for every positive input below 0x34490fdc.
    let near_zero = found.flushed.within.iter().rfind(|stretch| stretch.first <= 1).unwrap();
    assert_eq!(near_zero.last, 0x3449_0fdb);
    assert_eq!(summary("__sinf", 0.0, 1e-6).flushed.count, 0x3449_0fdb);
}

#[test]
fn a_second_evaluators_differences_are_counted() {
    let [function, flushing] =
        ["ex2.approx.f32", "ex2.approx.ftz.f32"].map(|name| mufu_function::find(name).unwrap());
    let [model, other] = [&*function, &*flushing]
        .map(|function| Model { simulator: Simulator::default(), function });
    let references = references(&function, None).unwrap();
    let subject =
        Subject { compared_with: Some(&other), ..Subject::new(&model, 0, &references[0]) };
    let range = Interval::nearest(Type::F32, -127.0, -125.0);
    let survey = Survey::run(subject, Domain::new(vec![range], 1), &[], &|_| ()).unwrap();
    // The results are subnormal below -126.
    let below = (-127_f32).to_bits() - (-126_f32).to_bits();
    assert_eq!(survey.total(range).differing.count, u64::from(below));
}

#[test]
fn the_cosine_breaks_its_documented_bound() {
    let found = surveyed("cos", -2.0 * PI, 2.0 * PI, |subject, survey, _| {
        audit(Bound::on(subject.function).next().unwrap(), subject, survey).unwrap()
    });
    let reading = found.from_true.unwrap();
    assert_eq!(format!("{:.2}", reading.worst.error.log2()), "-20.43");
    assert_eq!((reading.worst.operands[0].bits, reading.verdict), (0x409c_cdb6, Verdict::Fails));
}

#[test]
fn totals_equal_a_plain_loop() {
    let (from, to) = (0.97_f32, 1.2_f32);
    let inputs: Vec<_> = (from.to_bits()..=to.to_bits()).map(f32::from_bits).collect();
    let model = mufu::ptx::sin_approx_f32;
    let errors: Vec<_> = inputs.iter().map(|&x| f64::from(model(x)) - f64::from(x).sin()).collect();
    let exact = inputs.iter().filter(|&&x| model(x) == f64::from(x).sin() as f32).count();
    let reversals = inputs.windows(2).filter(|pair| model(pair[1]) < model(pair[0])).count();

    let found = summary("sin", from.into(), to.into());
    assert_eq!(found.inputs, inputs.len() as u64);
    assert!(
        (found.mean_absolute.unwrap().bias - errors.iter().sum::<f64>() / inputs.len() as f64)
            .abs()
            < 1e-15
    );
    assert_eq!(found.correctly_rounded, Some(exact as f64 / inputs.len() as f64));
    assert!(reversals > 0);
    assert_eq!(found.monotonicity_breaks.unwrap().count, reversals as u64);
}

#[test]
fn the_trusted_range_ends_at_the_last_good_input() {
    let error = |x: f32| (f64::from(mufu::cuda::fast_sinf(x)) - f64::from(x).sin()).abs();
    let within = |limit| {
        surveyed("sin", 1.0, 100.0, |s, survey, _| {
            trust(s, survey, Metric::Absolute, limit).unwrap()
        })
    };
    let last = within(1e-6).range.unwrap().ends()[1] as f32;
    assert!(error(last.next_up()) > 1e-6);
    assert!((1.0_f32.to_bits()..=last.to_bits()).all(|x| error(f32::from_bits(x)) <= 1e-6));
    assert_eq!(within(1e-12).range, None);
}

#[test]
fn flushing_and_saturation_are_placed() {
    let found = summary("ex2.approx.ftz.bf16", f64::NEG_INFINITY, f64::INFINITY);
    assert_eq!(found.flushed.to_string(), "9, within [-133, -126.5]");
    assert_eq!(found.saturated.within, [Interval::nearest(Type::Bf16, 128.0, f64::INFINITY)]);
    let quotient = summary("div.approx.f32", 1.0, 1.001);
    assert!(quotient.sampled && quotient.largest_ulps_from_true.unwrap().error < 2.0);
}

/// A small sweep of a catalog's operation takes a true value for each input, and one against a
/// formula fits them.
#[test]
fn a_fitted_sweep_equals_one_that_takes_every_true_value() {
    for (name, formula, from, to) in [
        ("sin", "sin(x)", 3.0, 3.3),
        ("__tanf", "tan(x)", 1e6, 1.1e6),
        ("cos", "cos(x) + 0", 0.003, 0.0033),
        ("__expf.ftz", "exp(x)", -105.0, -85.0),
        ("__expf", "exp(x)", 87.0, 90.0),
        ("__expf", "exp(x)", 700.0, 720.0),
        ("lg2", "log2(x)", 0.95, 1.05),
        ("rsqrt.approx.ftz.f32", "rsqrt(x)", -1e-40, 1e-40),
        ("tanh", "tanh(x)", -9.0, -7.0),
    ] {
        let function = &*mufu_function::find(name).unwrap();
        let range = Interval::nearest(Type::F32, from, to);
        let sweep = |formula, backend| {
            let model =
                Model { simulator: Simulator { backend, ..Simulator::default() }, function };
            let references = references(function, formula).unwrap();
            let subject = Subject::new(&model, 0, &references[0]);
            let survey = Survey::run(subject, Domain::new(vec![range], 1), &[], &|_| ()).unwrap();
            survey.summary(subject, range)
        };
        let (each, fitted) = (sweep(None, Backend::best()), sweep(Some(formula), Backend::best()));
        assert_eq!(each.lines(), fitted.lines(), "{name}");
        assert_eq!(each.ulps_from_rounded, fitted.ulps_from_rounded, "{name}");
        let portable = sweep(Some(formula), Backend::SCALAR);
        assert_eq!(serde_json::json!(portable), serde_json::json!(fitted), "{name}");
    }
}
