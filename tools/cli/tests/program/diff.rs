use mufu::cuda;

use crate::{Folder, little, npy};

fn inputs() -> impl Iterator<Item = f32> {
    (0..1000).map(|i| i as f32 / 7.3 - 100.0)
}

fn lines(show: impl Fn(f32) -> String) -> String {
    inputs().map(|x| show(x) + "\n").collect()
}

#[test]
fn the_operation_that_made_the_results_is_found() {
    let folder = Folder::new();
    folder.write("x.bin", little(inputs()));
    let command = "diff __expf --input x.bin --observed y.bin";
    let observe = |function: fn(f32) -> f32| {
        folder.write("y.bin", little(inputs().map(function)));
        folder.run(command)
    };
    observe(cuda::fast_expf).expect(0, "all 1,000 results equal");
    let text = observe(cuda::fast_expf_ftz).expect(1, "These are the bits of __expf.ftz.");
    folder.run(text.rsplit_once("run: mufu ").unwrap().1.trim()).expect(0, "__expf of 0xc2c80000");
    observe(|x| f64::from(x).exp() as f32).expect(1, "correctly rounded results");
    observe(|x| cuda::fast_expf(x).next_up()).expect(1, "No operation with the same meaning");
    assert_eq!(
        folder.json(command, 1)["differences"]["ulps"],
        serde_json::json!([{"from": 1, "to": 1, "count": 1000}])
    );
}

#[test]
fn short_text_is_blamed_only_when_it_is_the_cause() {
    let folder = Folder::new();
    let check = |x: String, y: String| {
        folder.write("x.txt", x);
        folder.write("y.txt", y);
        folder.run("diff __sinf --input x.txt --observed y.txt")
    };
    let full = |x: f32| format!("{x:.8e}");
    check(lines(full), lines(|x| full(cuda::fast_sinf(x)))).expect(0, "equal");
    check(lines(full), lines(|x| format!("{:.6}", cuda::fast_sinf(x))))
        .expect(1, "fewer than 9 digits");
    check(lines(|x| format!("{x:.5e}")), lines(|x| full(cuda::fast_sinf(x))))
        .expect(1, "fewer than 9 digits");
    check(lines(full), lines(|x| format!("{:.6}", cuda::fast_cosf(x)))).expect(1, "No operation");
    check(lines(full), lines(|x| full(cuda::fast_sinf(x).next_up()))).expect(1, "No operation");
    check(lines(full), lines(|x| cuda::fast_sinf(x).to_bits().to_string()))
        .expect(1, "decimal integers");
    folder.write("empty.bin", "");
    folder.run("diff sin --input empty.bin --observed empty.bin").expect(2, "nothing to compare");
}

#[test]
fn the_word_nan_matches_any_nan_but_bits_do_not() {
    let folder = Folder::new();
    folder.write("t.csv", "x,word,bits\n-1,-nan,0x7fc00000\n");
    folder
        .run("diff sqrt --input t.csv --observed t.csv --column x --column word")
        .expect(0, "equal");
    folder
        .run("diff sqrt --input t.csv --observed t.csv --column x --column bits")
        .expect(1, "1 with a NaN");
}

#[test]
fn a_fortran_arrays_cases_are_numbered_in_c_order() {
    let folder = Folder::new();
    folder.write("x.npy", npy("<f4", true, "2, 3", &little([1.0; 6])));
    folder.write("y.npy", npy("<f4", true, "2, 3", &little([1.0, 9.0, 1.0, 1.0, 1.0, 1.0])));
    assert_eq!(
        folder.json("diff rcp --input x.npy --observed y.npy", 1)["differences"]["first"][0]["index"],
        3
    );
}
