//! The accuracy of functions that are replayed, and what `diff` makes of frameworks' results.

use mufu::{cuda, ptx};
use mufu_numbers::Float;
use serde_json::{Value, json};

use crate::reports::check_links;
use crate::{Folder, little};

const GELU: &str = "'0.5f * x * (1.0f + __tanhf(0.7978845608f * (x + 0.044715f * x * x * x)))'";

fn accuracy(folder: &Folder, arguments: &str) -> Value {
    folder.json(&format!("accuracy {arguments}"), 0)["results"][0].take()
}

fn ulps(figures: &Value) -> f64 {
    figures["largest_ulps_from_true"]["error"].as_f64().unwrap()
}

#[test]
fn the_librarys_worst_cases_are_those_measured_on_a_card() {
    let folder = Folder::new();
    for (name, bits, expected) in [
        ("sinf", 0x4a47_ae3b, "1.4994"),
        ("tanf", 0x7dfc_9d63, "3.0955"),
        ("logf", 0x3f23_b4ab, "0.8642"),
        ("tanhf", 0x3f20_2ba4, "1.8148"),
        ("erff", 0x3f83_539e, "1.0372"),
    ] {
        let range = format!("--from {:#x} --to {:#x}", bits - 500_000, bits + 500_000);
        let figures = accuracy(&folder, &format!("{name} {range}"));
        assert_eq!(format!("{:.4}", ulps(&figures)), expected, "{name}");
        assert_eq!(figures["largest_ulps_from_true"]["operands"][0]["bits"], format!("{bits:#x}"));
    }
}

#[test]
fn a_gelu_on_the_units_tanh_cancels_in_bf16() {
    let figures = accuracy(&Folder::new(), &format!("{GELU} --type bf16 --max-ulp 1"));
    assert_eq!((&figures["inputs"], &figures["sampled"]), (&json!(65_282), &json!(false)));

    // The same by hand, with the form of the true value that does not cancel.
    let is_off = |x: f32| {
        let inner = (0.044_715 * x * x).mul_add(x, x);
        let result = 0.5 * x * (1.0 + ptx::tanh_approx_f32(0.797_884_6 * inner));
        let (x, result) = (f64::from(x), Float::BF16.value(Float::BF16.round(result.into())));
        let truth = x / (1.0 + (-2.0 * 0.797_884_560_8 * (x + 0.044_715 * x.powi(3))).exp());
        Float::BF16.in_ulps(result - truth, truth).abs() > 1.0
    };
    let first_off = (0x8000_u32..).find(|bits| is_off(f32::from_bits(bits << 16))).unwrap();
    assert_eq!(figures["trusted"][0]["range"][0]["bits"], format!("{:#x}", first_off - 1));
}

#[test]
fn the_true_value_is_the_formula_itself_unless_another_is_given() {
    let folder = Folder::new();
    let range = "--from -8 --to -7.99";
    let cancelled = accuracy(&folder, &format!("'1.0f + erff(x)' {range}"));
    assert_eq!(cancelled["flushed"]["count"], cancelled["inputs"]);
    assert!(ulps(&accuracy(&folder, &format!("'erfcf(-x)' --true '1 + erf(x)' {range}"))) < 4.0);

    folder.write("act.cu", "__device__ float tenth(float v) { return v * 0.1f; }");
    assert!(ulps(&accuracy(&folder, "act.cu --from 1 --to 1.3")) > 0.55);
    assert_eq!(ulps(&accuracy(&folder, "cvt.rn.bf16.f32 --from 1 --to 1.01")), 0.5);

    folder.run("compile expf --output e.ptx").expect(0, "");
    folder.run("accuracy e.ptx").expect(2, "--true");
    folder.run("accuracy e.ptx --true exp --from 1 --to 1.1").expect(0, "against exp on");
    folder.run("accuracy expf --true 'exp(y)'").expect(2, "at character 5");
    folder.run("accuracy sincosf --true 'sin(x)'").expect(2, "2 results");
    folder.run("accuracy ldexpf").expect(2, "only for floats");
}

#[test]
fn f64_is_sampled_against_more_bits_than_it_has() {
    let folder = Folder::new();
    for (function, range) in
        [("sqrt.rn.f64", "--from 0"), ("'a * b' --type f64", "--from 1 --to 2")]
    {
        let figures = accuracy(&folder, &format!("{function} {range} --every 16"));
        assert_eq!(
            (&figures["sampled"], &figures["correctly_rounded"]),
            (&json!(true), &json!(1.0))
        );
        assert!((0.499..=0.5).contains(&ulps(&figures)), "{function}");
    }
    // Half an ulp passes the limit where the result passes 2^20, at x = 13.9.
    let figures = accuracy(&folder, "exp --type f64 --from 0 --every 64 --max-abs 1e-10");
    let end = figures["trusted"][0]["range"][1]["value"].as_str().unwrap();
    assert!((13.0..15.0).contains(&end.parse::<f64>().unwrap()), "{end}");
}

#[test]
fn a_comparison_has_errors_costs_and_plots() {
    let folder = Folder::new();
    let forms = "'1.0f / (1.0f + expf(-x))' '0.5f * __tanhf(0.5f * x) + 0.5f'";
    let figures =
        folder.json(&format!("compare {forms} --true sigmoid --from -12 --to -11 --out r"), 0);
    check_links(&folder, 1);
    let [exact, fast] = [0, 1].map(|index| &figures["forms"][index]);
    assert!(ulps(exact) < 4.0 && ulps(fast) > 1e3);
    let counts = ["instructions", "unit_operations", "divisions_and_roots"];
    assert_eq!(counts.map(|count| fast["cost"][count]["most"].as_u64().unwrap()), [3, 1, 0]);
    assert_eq!(exact["cost"]["divisions_and_roots"]["most"], 1);

    folder
        .run("compare 'a / b' div.full.f32 --from 1 --to 2 --every 4096 --out r")
        .expect(0, "most ulps");
    folder.run("compare expf powf --out r").expect(2, "must be alike");
}

#[test]
fn reports_on_formulas_and_on_activations_are_whole() {
    let folder = Folder::new();
    folder.json("report 'x + expf(x)' 'x - expf(x)' 'log(x)' --type f64 --every 64 --out r", 0);
    check_links(&folder, 5);

    let folder = Folder::new();
    let figures = folder.json("report --activations --every 100003 --out r", 0);
    check_links(&folder, 7);
    assert_eq!(figures["activations"].as_array().unwrap().len(), 18);
    let tanh = String::from_utf8(folder.read("r/tanh.md")).unwrap();
    assert!(tanh.contains("**f32.** Use *tanhf*") && tanh.contains("**bf16.** Use *tanh.approx*"));
    folder.run("report --activations --from 0 --out r").expect(2, "cannot be used with");
}

#[test]
fn the_library_report_resumes_and_says_what_it_tried() {
    let folder = Folder::new();
    folder.json("report --library logf --every 10007 --out r", 0);
    let figures = folder.json("report --library expf logf --every 50021 --resume --out r", 0);
    check_links(&folder, 1);
    let strides: Vec<_> =
        figures["sweeps"].as_array().unwrap().iter().map(|s| &s["every"]).collect();
    assert_eq!(strides, [50021, 50021, 10007, 10007]);
    assert_eq!(figures["sweeps"][0]["bound"]["verdict"], "holds_where_tried");
    folder.run("report --library powf --out r").expect(2, "has no `powf`");
}

#[test]
fn diff_notices_results_that_were_rounded_to_16_bits() {
    let folder = Folder::new();
    let inputs = || (0..1000).map(|i| i as f32 / 97.0 - 5.0);
    folder.write("x.bin", little(inputs()));
    let through = |float: Float, x: f32| float.value(float.round(x.into())) as f32;
    let observe = |function: &dyn Fn(f32) -> f32, expected| {
        folder.write("y.bin", little(inputs().map(function)));
        folder.run("diff __expf --input x.bin --observed y.bin").expect(1, expected);
    };
    observe(&|x| through(Float::BF16, cuda::fast_expf(x)), "results of __expf, rounded to bf16.");
    observe(
        &|x| through(Float::F16, cuda::fast_expf(through(Float::F16, x))),
        "the operands and the results rounded to f16.",
    );
    observe(&|x| through(Float::BF16, x + 0.3), "Every observed result is a bf16 value");
}

#[test]
fn diff_names_the_framework_that_made_a_dump() {
    let folder = Folder::new();
    folder.write("x.bin", little((0..1000).map(|i| i as f32 / 97.0 - 5.0)));
    folder.write(
        "y.bin",
        little(
            (0..1000).map(|i| ptx::div_full_f32(1.0, 1.0 + cuda::fast_expf(5.0 - i as f32 / 97.0))),
        ),
    );
    let command = "diff '1.0f / (1.0f + expf(-x))' --input x.bin --observed y.bin";
    let origins = &folder.json(command, 1)["origins"];
    assert_eq!(origins[0]["operators"], json!(["sigmoid in Triton", "sigmoid in torch.compile"]));
    let function = origins[0]["function"].as_str().unwrap();
    folder.run(&format!("diff {function} --input x.bin --observed y.bin")).expect(0, "equal");
}
