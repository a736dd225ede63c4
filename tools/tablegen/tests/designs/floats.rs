//! Float units. Their accuracy is judged from the exported vectors, which the C and the RTL must give
//! too, against functions that tablegen had no part in.

use std::f64::consts::PI;

use mufu_numbers::Float;
use serde_json::Value;

use crate::circuits::{Built, Function, gelu, sigmoid};
use crate::folder::{Folder, number};

fn format(name: &Value) -> Option<Float> {
    let names = ["f32", "bf16", "f16", "e4m3", "e5m2"];
    let formats = [Float::F32, Float::BF16, Float::F16, Float::E4M3, Float::E5M2];
    names.into_iter().zip(formats).find(|(own, _)| name == own).map(|(_, format)| format)
}

/// Designs a unit, and checks each of its vectors.
fn built(request: &str, ulps: f64, floor: f64, function: Function) -> Built {
    let built = Built::new(&format!("{request} --target-ulps {ulps} --floor {floor}"));
    check(&built, ulps, floor, function);
    built
}

fn check(built: &Built, ulps: f64, floor: f64, function: Function) {
    let unit = &built.found["unit"];
    let input = format(&unit["type"]).unwrap();
    let output = format(&unit["output_type"]).unwrap_or(input);
    let flushed = |value: f64, format: Float| match unit["flush"] == true
        && value.abs() < format.min_normal()
    {
        true => 0.0_f64.copysign(value),
        false => value,
    };
    let vectors = built.folder.vectors("d");
    assert!(input == Float::F32 || vectors.iter().map(|vector| vector[0]).eq(0..1 << input.bits()));
    assert_eq!(built.found["score"]["inputs"], 1_u64 << input.bits());
    for [bits, result] in vectors {
        let (x, y) = (flushed(input.value(bits.into()), input), output.value(result.into()));
        let truth = function(x);
        let nearest = flushed(output.value(output.round(truth)), output);
        let is_good = if truth.is_nan() {
            y.is_nan()
        } else if x == 0.0 || x.is_infinite() || nearest.is_infinite() {
            y.to_bits() == nearest.to_bits()
        } else {
            (y == nearest || (y - truth).abs() <= floor.max(ulps * output.ulp(truth)))
                && y.is_sign_negative() == truth.is_sign_negative()
                && y == flushed(y, output)
        };
        assert!(is_good, "{unit}: {y:e} at {x:e}, for {truth:e}");
    }
}

impl Built {
    #[track_caller]
    fn assert_split(&self, kind: &str) -> &Value {
        let range = &self.found["unit"]["range"];
        assert_eq!(range["split"], kind, "{}", self.found);
        range
    }
}

#[test]
fn bf16_tanh_and_gelu_are_within_an_ulp_everywhere_and_small() {
    built("tanh --type bf16", 1.0, 0.0, f64::tanh).assert_cells(375.0);
    built("gelu --type bf16", 1.0, 0.0, gelu).assert_cells(1513.0);
}

#[test]
fn a_floor_spares_a_vanishing_tail() {
    let built = built("sigmoid --type f16 --monotonic --degree 1", 4.0, 1e-3, sigmoid);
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
    built("rcp --type f16 --degree 0", 0.5, 0.0, f64::recip);
    built("sqrt --type f16 --degree 1", 2.0, 0.0, f64::sqrt);
}

#[test]
fn a_formula_may_cancel_or_overflow_within() {
    let softplus: Function = |x| if x > 40.0 { x } else { x.exp().ln_1p() };
    built("log(1+exp(x)) --type bf16 --degree 0", 1.0, 0.0, softplus);
    built("x/2*(1+erf(x/sqrt(2))) --type e5m2", 1.0, 0.0, gelu);
}

#[test]
fn an_exponential_sends_its_integer_to_the_exponent() {
    let exp = built("exp --type bf16", 1.0, 0.0, f64::exp);
    exp.assert_split("exponential");
    exp.assert_cells(700.0);
    assert!(exp.found["diagram"].to_string().contains("split the exponent"));
    exp.folder.json("export d.json --format svg --out .");
    assert!(exp.folder.read("d_diagram.svg").contains(">split the exponent</text>"));

    let falling =
        built("-3*10^(-x) --type bf16 --output-type f16 --flush --degree 1", 2.0, 0.0, |x| {
            -3.0 * libm::exp10(-x)
        });
    assert_eq!(falling.assert_split("exponential")["falls"], true);
}

#[test]
fn a_power_splits_its_exponent() {
    let cases: [(&str, Function, u32); 4] = [
        ("rcp --type f16", f64::recip, 1),
        ("rsq --type bf16 --flush", |x| 1.0 / x.sqrt(), 2),
        ("cbrt --type bf16", libm::cbrt, 3),
        ("3*x^2 --type bf16 --output-type f16", |x| 3.0 * x * x, 1),
    ];
    for (request, function, period) in cases {
        let built = built(&format!("{request} --degree 1"), 1.0, 0.0, function);
        assert_eq!(built.assert_split("power")["period"], period);
    }
}

#[test]
fn a_logarithm_needs_a_product_only_for_an_error_in_ulps_near_one() {
    let absolute = built("lg2 --type f16 --flush --degree 1", 1.0, 1e-3, f64::log2);
    assert_eq!(absolute.assert_split("logarithm")["has_product"], false);
    assert_eq!(absolute.folder.vectors("d")[0x3c00], [0x3c00, 0]);
    let relative = built("log --type f16 --output-type f32 --degree 2", 1.0, 0.0, f64::ln);
    assert_eq!(relative.assert_split("logarithm")["has_product"], true);
}

#[test]
fn a_wave_is_reduced_exactly_at_any_size() {
    let sine = built("sin(x) --type bf16 --degree 1", 1.0, 0.0, libm::sin);
    assert!(sine.assert_split("periodic")["significand_bits"].is_u64());
    let cosine =
        built("-2*cos(3*x) --type bf16 --degree 1", 2.0, 1e-3, |x| -2.0 * libm::cos(3.0 * x));
    assert!(cosine.assert_split("periodic")["significand_bits"].is_null());

    let in_half_turns: Function =
        |x| if x != 0.0 && x % 1.0 == 0.0 { 0.0 } else { libm::sin(PI * (x % 2.0)) };
    built("sinpi --type f16 --degree 1", 1.0, 0.0, in_half_turns).assert_split("periodic");
}

#[test]
fn an_absolute_error_alone_lets_a_sigmoid_saturate_and_reflect() {
    let unit = Built::new("sigmoid --type f16 --target-bits 8 --degree 1");
    check(&unit, 0.0, 1.0 / 256.0, sigmoid);
    assert!(unit.assert_split("saturating")["negative_side"]["reflected"].is_u64());

    let gompertz: Function = |x| (-(-x).exp()).exp();
    let lopsided =
        built("exp(-exp(-x)) --type f16 --output-type f32 --degree 2", 1.0, 1e-3, gompertz);
    assert_eq!(lopsided.assert_split("saturating")["negative_side"], "apart");
}

#[test]
fn pins_and_monotonicity_hold_across_a_reduction() {
    // The true value lies almost a whole ulp below that.
    let pinned = built("ex2 --type bf16 --degree 0 --pin 0.5=1.421875", 1.0, 0.0, f64::exp2);
    pinned.assert_split("exponential");
    assert_eq!(pinned.folder.vectors("d")[0x3f00], [0x3f00, 0x3fb6]);

    let unit = built("ex2 --type f16 --degree 1 --monotonic", 4.0, 0.0, f64::exp2);
    unit.assert_split("exponential");
    let results: Vec<_> = unit.folder.vectors("d").iter().map(|vector| vector[1]).collect();
    assert!(results[..=0x7c00].is_sorted() && results[0x8000..=0xfc00].iter().rev().is_sorted());
}

#[test]
fn e4m3_saturates_and_its_gelu_is_no_larger_than_a_case_table() {
    let exp = built("exp --type e4m3", 1.0, 0.0, |x| if x > 6.2 { 448.0 } else { x.exp() });
    assert_eq!(exp.folder.vectors("d")[0x7e], [0x7e, 0x7e]);

    let unit = built("gelu --type e4m3", 0.5, 0.0, gelu);
    assert_eq!(unit.found["score"]["exactly_rounded"], 1.0);
    let row = |[x, y]: &[u32; 2]| format!("{x}: word = {y};\n");
    let rows: String = unit.folder.vectors("d").iter().map(row).collect();
    unit.folder.write(
        "plain.sv",
        &format!(
            "module plain(input clk, reset, in_valid, input [7:0] x, output logic out_valid, output logic [7:0] y);
            logic [7:0] word, word_1; logic valid;
            always_comb case (x) {rows} endcase
            always_ff @(posedge clk) {{y, word_1, out_valid, valid}} <= {{word_1, word, reset ? 2'b0 : {{valid, in_valid}}}};
            endmodule"
        ),
    );
    unit.assert_cells(unit.folder.cells("plain.sv"));
}

/// NVIDIA's `ex2.approx` errs by up to 2.383 ulp.
#[test]
fn an_f32_exp2_is_smaller_than_nvidias_and_as_accurate() {
    let unit = built("ex2 --type f32 --flush", 2.38, 0.0, f64::exp2);
    assert!(unit.folder.vectors("d").len() > 20_000);

    let theirs = Folder::new();
    theirs.json("export unit --format sv --out .");
    theirs.write(
        "tied.sv",
        "module tied(input clk, rst, in_valid, input [31:0] x, output out_valid, output [31:0] y);
        mufu_unit unit(.op(3'd3), .*); endmodule",
    );
    unit.assert_cells(theirs.cells("mufu_unit.sv tied.sv") * 0.6);
}

#[test]
fn bad_requests_get_clear_messages() {
    let folder = Folder::new();
    for (arguments, message) in [
        ("gelu --type bf16", "--target-ulps"),
        ("gelu --floor 1e-3", "--type"),
        ("gelu --flush", "--type"),
        ("gelu --output-type f16", "--type"),
        ("gelu --type f64 --target-ulps 1", "e4m3"),
        ("gelu --type f16 --target-ulps 1 --from 0", "cannot be used with"),
        ("gelu --type f16 --target-bits 8 --floor 1e-3", "cannot be used with"),
        ("gelu --type f16 --target-ulps 1 --minimize rom", "leave out --minimize rom"),
        ("gelu --type f16 --target-ulps 0.4", "may be 0.5"),
        ("gelu --type f16 --target-ulps 1 --floor -1", "0 or more"),
        ("x --type bf16 --target-ulps 1 --pin 0.1=0", "0.1 is no bf16"),
        ("exp --type bf16 --target-ulps 1 --pin 1=3", "too far from the function"),
        ("x --type bf16 --target-ulps 4 --pin 1=1 --pin 1=1.0078125", "contradicts"),
        ("tan(x) --type f32 --target-ulps 1", "swings too fast"),
    ] {
        let (status, text) = folder.tablegen(&format!("design {arguments}"));
        assert!(status == 2 && text.contains(message), "{arguments}: {text}");
    }
    assert_eq!(std::fs::read_dir(&folder.0).unwrap().count(), 0);
}
