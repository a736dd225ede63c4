//! Fixed-point circuits of least area. Their accuracy is judged from the exported vectors, which the C and the
//! RTL must give too, against functions that tablegen had no part in.

use std::f64::consts::SQRT_2;

use serde_json::{Value, json};

use crate::folder::{Folder, number};

pub type Function = fn(f64) -> f64;

pub fn gelu(x: f64) -> f64 {
    if x == f64::NEG_INFINITY { -0.0 } else { x / 2.0 * libm::erfc(-x / SQRT_2) }
}

pub fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// A circuit that was designed and exported, and whose C and RTL give its vectors.
pub struct Built {
    pub folder: Folder,
    pub found: Value,
}

impl Built {
    pub fn new(request: &str) -> Self {
        let folder = Folder::new();
        let found = folder.json(&format!("design {request} --name d"));
        // Icarus takes up to half a minute for all the vectors of a range reduction.
        folder.assert_simulates_each(
            if found["unit"]["range"].is_null() { 1 } else { 17 },
            "d.json",
            "d",
        );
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

    /// Checks Yosys's count against a limit, and the estimate against that count.
    pub fn assert_cells(&self, limit: f64) {
        let (cells, estimate) =
            (self.folder.cells("d_interpolator.sv"), number(&self.found["area"]["cells"]));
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
    for (bits, limit) in [(8, 218.0), (12, 527.0)] {
        let built = Built::fixed("gelu", 16, bits, gelu);
        built.assert_cells(limit);
        assert_eq!(built.reduction()["fold"]["symmetry"]["kind"], "ramp");
        assert!(built.folder.read("d.svg").contains("estimated area (cells)"));
    }
}

#[test]
fn tanh_and_sigmoid_are_small() {
    Built::fixed("tanh", 16, 12, f64::tanh).assert_cells(563.0);
    Built::fixed("sigmoid", 16, 14, sigmoid).assert_cells(661.0);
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
        (format!("1e-60*x --from 0 --to 1 {area} 208"), "scale it up"),
        (format!("1/x --from -1 --to 1 {area} 8"), "is inf at x = 0"),
    ] {
        let (status, text) = folder.tablegen(&format!("design {arguments}"));
        assert!(status == 2 && text.contains(message), "{arguments}: {text}");
    }
    assert_eq!(std::fs::read_dir(&folder.0).unwrap().count(), 0);
}
