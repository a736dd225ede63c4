//! Circuits of least area. Their accuracy is judged from the exported vectors, which the C and the
//! RTL must give too, against functions that tablegen had no part in.

mod common;

use std::f64::consts::SQRT_2;

use clap::ValueEnum;
use common::{Folder, number};
use mufu_numbers::Float;
use mufu_tablegen::design::Design;
use mufu_tablegen::export::{Format, files};
use serde_json::{Value, json};

type Function = fn(f64) -> f64;

fn gelu(x: f64) -> f64 {
    if x == f64::NEG_INFINITY { -0.0 } else { x / 2.0 * libm::erfc(-x / SQRT_2) }
}

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// A circuit that was designed and exported, and whose C and RTL give its vectors.
struct Built {
    folder: Folder,
    found: Value,
}

impl Built {
    fn new(request: &str) -> Self {
        let folder = Folder::new();
        let found = folder.json(&format!("design {request} --name d"));
        folder.assert_simulates("d.json", "d");
        Self { folder, found }
    }

    fn fixed(request: &str, input_bits: u32, target_bits: u32, function: Function) -> Self {
        let built = Self::new(&format!(
            "{request} --input-bits {input_bits} --target-bits {target_bits} --minimize area"
        ));
        let points = built.fixed_points();
        let error = points.iter().map(|&(x, y)| (y - function(x)).abs()).fold(0.0, f64::max);
        assert!(error <= 0.5_f64.powi(target_bits as i32), "{request}: {error}");
        if input_bits <= 16 {
            assert_eq!(points.len(), 1 << input_bits);
            assert!((number(&built.found["score"]["largest_error"]) - error).abs() < 1e-12);
        }
        built
    }

    /// Arguments with their results, in ascending order.
    fn fixed_points(&self) -> Vec<(f64, f64)> {
        let (unit, output) = (&self.found["unit"], &self.found["unit"]["output"]);
        let integer = |word: u32, bits: f64, signed: &Value| {
            let word = f64::from(word);
            if signed == true && word >= (bits - 1.0).exp2() { word - bits.exp2() } else { word }
        };
        let (from, to, bits) =
            (number(&unit["from"]), number(&unit["to"]), number(&unit["input_bits"]));
        let point = |[x, y]: [u32; 2]| {
            let origin = if unit["signed_input"] == true { 0.0 } else { from };
            let x = origin + integer(x, bits, &unit["signed_input"]) * (to - from) / bits.exp2();
            (
                x,
                integer(y, number(&output["bits"]), &output["signed"])
                    / number(&output["fraction_bits"]).exp2(),
            )
        };
        let mut points: Vec<_> = self.folder.vectors("d").into_iter().map(point).collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        points
    }

    fn float(request: &str, float: Float, ulps: f64, floor: f64, function: Function) -> Self {
        let name = if float == Float::F16 { "f16" } else { "bf16" };
        let built =
            Self::new(&format!("{request} --type {name} --target-ulps {ulps} --floor {floor}"));
        let vectors = built.folder.vectors("d");
        assert!(vectors.iter().map(|vector| vector[0]).eq(0..1 << 16));
        for [input, result] in vectors {
            let (x, y) = (float.value(input.into()), float.value(result.into()));
            let truth = function(x);
            let is_good = if truth.is_nan() {
                y.is_nan()
            } else if x == 0.0 || x.is_infinite() || float.value(float.round(truth)).is_infinite() {
                u64::from(result) == float.round(truth)
            } else {
                (y - truth).abs() <= floor.max(ulps * float.ulp(truth))
                    && y.is_sign_negative() == truth.is_sign_negative()
            };
            assert!(is_good, "{request} gives {y:e} at {x:e}, for {truth:e}");
        }
        built
    }

    /// Checks Yosys's count against a limit, and the estimate against that count.
    fn assert_cells(&self, limit: f64) {
        self.folder.write("count.ys", "read_verilog -sv d_interpolator.sv; synth -flatten; stat");
        let (status, log) = self.folder.run("yosys", "count.ys");
        assert_eq!(status, 0, "{log}");
        let count = log.rsplit_once("Number of cells:").unwrap().1.split_whitespace().next();
        let (cells, estimate) =
            (count.unwrap().parse::<f64>().unwrap(), number(&self.found["area"]["cells"]));
        assert!(
            cells <= limit && (estimate / cells - 1.0).abs() < 0.1,
            "{cells} cells: {}",
            self.found
        );
    }

    fn reduction(&self) -> &Value {
        &self.found["unit"]["reduction"]
    }
}

#[test]
fn gelu_is_small_once_its_ramp_is_taken_out() {
    for (bits, limit) in [(8, 260.0), (12, 600.0)] {
        let built = Built::fixed("gelu", 16, bits, gelu);
        built.assert_cells(limit);
        assert_eq!(built.reduction()["fold"]["symmetry"]["kind"], "ramp");
        assert!(built.folder.read("d.svg").contains("estimated area (cells)"));
    }
}

#[test]
fn tanh_and_sigmoid_are_small() {
    Built::fixed("tanh", 16, 12, f64::tanh).assert_cells(620.0);
    Built::fixed("sigmoid", 16, 14, sigmoid).assert_cells(740.0);
}

#[test]
fn symmetries_and_straight_tails_are_found_in_any_function() {
    let shifted = Built::fixed("tanh(x-1)+2 --from -8 --to 8", 12, 9, |x| (x - 1.0).tanh() + 2.0);
    assert_eq!(shifted.reduction()["fold"]["centre"], 4096 * 9 / 16);
    assert_eq!(shifted.reduction()["fold"]["symmetry"]["kind"], "odd");

    let bell = Built::fixed("exp(-(x-3)^2) --from 0 --to 6", 11, 8, |x| (-(x - 3.0).powi(2)).exp());
    assert_eq!(bell.reduction()["fold"]["symmetry"]["kind"], "even");

    // A step of this input is no power of two, so the ramp takes two terms.
    let ramp = Built::fixed("gelu --from -6 --to 6", 12, 8, gelu);
    assert_eq!(ramp.reduction()["line"]["gain"].as_u64().unwrap().count_ones(), 2);

    let mish: Function = |x| -x * x.exp().ln_1p().tanh();
    let falling = Built::fixed("-x*tanh(log(1+exp(x))) --from -16 --to 16 --degree 0", 11, 6, mish);
    assert_eq!(
        (&falling.reduction()["fold"], &falling.reduction()["line"]["falls"]),
        (&json!(null), &json!(true))
    );
}

#[test]
fn each_degree_can_be_asked_for() {
    for (degree, bits) in [(0, 7), (1, 11), (2, 16)] {
        let built = Built::fixed(&format!("lg2 --degree {degree}"), 11, bits, f64::log2);
        assert_eq!(built.found["degree"], degree);
    }
}

#[test]
fn long_inputs_short_inputs_and_constants_work() {
    let long = Built::fixed("sigmoid --output-bits 16 --signed", 20, 7, sigmoid);
    assert_eq!(long.found["score"]["inputs"], 1 << 20);
    assert_eq!(long.found["unit"]["output"]["bits"], 16);
    assert!(number(&long.reduction()["ignored_bits"]) > 0.0);
    Built::fixed("x^2 --from -1 --to 1", 2, 4, |x| x * x);
    assert_eq!(Built::fixed("3 --from 0 --to 1", 8, 4, |_| 3.0).found["rows"], 1);
}

#[test]
fn pins_and_monotonicity_hold_where_they_would_not_by_themselves() {
    let holds = |demands: &str| {
        let points = Built::fixed(&format!("gelu{demands}"), 12, 7, gelu).fixed_points();
        let follows =
            |two: &[(f64, f64)]| (two[1].1 - two[0].1) * (gelu(two[1].0) - gelu(two[0].0)) >= 0.0;
        (
            points.contains(&(0.0, 0.0)) && points.contains(&(1.0, 0.84375)),
            points.windows(2).all(follows),
        )
    };
    assert_eq!(holds(""), (false, false));
    assert_eq!(holds(" --pin 0=0 --pin 1=0.84375 --monotonic"), (true, true));
}

#[test]
fn bf16_tanh_and_gelu_are_within_an_ulp_everywhere_and_small() {
    Built::float("tanh", Float::BF16, 1.0, 0.0, f64::tanh).assert_cells(450.0);
    Built::float("gelu", Float::BF16, 1.0, 0.0, gelu).assert_cells(1700.0);
}

#[test]
fn a_floor_spares_a_vanishing_tail() {
    let built = Built::float("sigmoid --monotonic --degree 1", Float::F16, 4.0, 1e-3, sigmoid);
    let score = &built.found["score"];
    assert!(
        number(&score["inputs_under_floor"]) > 1000.0 && number(&score["largest_error_ulps"]) < 4.0
    );
    let results: Vec<_> =
        built.folder.vectors("d")[..=0x7c00].iter().map(|vector| vector[1]).collect();
    assert!(results.is_sorted() && score["monotonicity_breaks"] == 0);
}

#[test]
fn poles_overflow_and_domains_are_rounded_correctly() {
    Built::float("rcp --degree 0", Float::F16, 0.5, 0.0, f64::recip);
    Built::float("sqrt --degree 1", Float::F16, 2.0, 0.0, f64::sqrt);
}

#[test]
fn a_formula_may_cancel_or_overflow_within() {
    let softplus: Function = |x| if x > 40.0 { x } else { x.exp().ln_1p() };
    Built::float("log(1+exp(x)) --degree 0", Float::BF16, 1.0, 0.0, softplus);
}

#[test]
fn a_search_gives_the_same_file_on_any_number_of_threads() {
    let folder = Folder::new();
    let [one, three] = [1, 3].map(|threads| {
        folder.json(&format!(
            "design silu --input-bits 10 --target-bits 6 --minimize area --threads {threads}"
        ));
        folder.read("silu.json")
    });
    assert_eq!(one, three);
}

#[test]
fn bad_requests_get_clear_messages() {
    let folder = Folder::new();
    let area = "--minimize area --input-bits 10 --target-bits";
    for (arguments, message) in [
        ("gelu --minimize area".into(), "needs a target"),
        ("gelu --degree 1".into(), "--degree is for --minimize area"),
        ("gelu --type bf16".into(), "--target-ulps"),
        ("gelu --floor 1e-3".into(), "--type"),
        ("gelu --type f16 --target-ulps 1 --from 0".into(), "cannot be used with"),
        ("gelu --type f16 --target-ulps 1 --minimize rom".into(), "leave out --minimize rom"),
        ("gelu --type f16 --target-ulps 0.4".into(), "may be 0.5"),
        ("gelu --type f16 --target-ulps 1 --floor -1".into(), "0 or more"),
        ("x --type bf16 --target-ulps 1 --pin 0.1=0".into(), "0.1 is no bf16"),
        ("gelu --minimize area --target-bits 8 --input-bits 25".into(), "2 to 24 bits"),
        (
            "rcp --minimize area --target-bits 19 --input-bits 17 --degree 0".into(),
            "at most 32768 rows",
        ),
        (format!("gelu {area} 8 --index-bits 4"), "leave out --index-bits"),
        (format!("gelu {area} 8 --output-bits 8"), "raise --output-bits"),
        (format!("gelu {area} 8 --unsigned"), "must be signed"),
        (format!("gelu {area} 8 --pin 0=1"), "too far from the function"),
        (format!("gelu {area} 8 --pin 0.001=0"), "is no input"),
        (format!("gelu {area} 8 --name 1"), "a name is"),
        (format!("gelu {area} 27"), "at most 28 bits"),
        (format!("1/x --from -1 --to 1 {area} 8"), "is inf at x = 0"),
    ] {
        let (status, text) = folder.tablegen(&format!("design {arguments}"));
        assert!(status == 2 && text.contains(message), "{arguments}: {text}");
    }
    assert_eq!(std::fs::read_dir(&folder.0).unwrap().count(), 0);
}

/// The JSON pointers of the numbers in a value; in a long list, those of its first entry.
fn numbers(value: &Value, place: &str) -> Vec<String> {
    let within = |key: &dyn std::fmt::Display, value| numbers(value, &format!("{place}/{key}"));
    match value {
        Value::Number(_) => vec![place.into()],
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, value)| within(key, value)).collect()
        }
        Value::Array(list) if place == "/rows" => within(&0, &list[0]),
        Value::Array(list) => {
            list.iter().enumerate().flat_map(|(i, value)| within(&i, value)).collect()
        }
        _ => vec![],
    }
}

#[test]
fn a_file_opens_as_it_was_written_and_a_damaged_one_is_refused_or_exported() {
    let folder = Folder::new();
    folder.json("design gelu --input-bits 9 --target-bits 10 --minimize area --degree 2");
    folder.json("export gelu.json --format json --out again");
    assert_eq!(folder.read("again/gelu.json"), folder.read("gelu.json"));

    let file: Value = serde_json::from_str(&folder.read("gelu.json")).unwrap();
    let with = |place: &str, number: i64| {
        let mut file = file.clone();
        *file.pointer_mut(place).unwrap() = number.into();
        Design::from_json(&file.to_string())
    };
    let values = [-1, 0, 1, 2, 7, 16, 24, 30, 33, 64, i32::MAX.into(), u32::MAX.into(), i64::MIN];
    let opened =
        numbers(&file, "").into_iter().flat_map(|place| values.map(|value| with(&place, value)));
    for design in opened.flatten() {
        assert!(Format::value_variants().iter().all(|&format| files(&design, format).is_ok()));
    }
    for (place, value, message) in [
        ("/version", 3, "reads version 1 to 2"),
        ("/rows/0/0", 30, "row 0 does not start"),
        ("/rows/0/5", 1 << 29, "row 0 is too wide"),
        ("/datapath/guard_bits", 64, "out of range"),
    ] {
        assert!(with(place, value).unwrap_err().to_string().contains(message), "{place}");
    }
}
