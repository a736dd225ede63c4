//! The `tablegen` program, run from an empty folder.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// The exit status, and all that was printed.
    fn run(&self, program: &str, arguments: &str) -> (i32, String) {
        let output = Command::new(program).args(arguments.split(' ')).current_dir(&self.0).output();
        let output =
            output.unwrap_or_else(|error| panic!("{program}: {error}; ./test.sh installs it"));
        (
            output.status.code().unwrap(),
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        )
    }

    fn tablegen(&self, arguments: &str) -> (i32, String) {
        self.run(env!("CARGO_BIN_EXE_tablegen"), arguments)
    }

    fn json(&self, arguments: &str) -> Value {
        let (status, text) = self.tablegen(&format!("{arguments} --json"));
        assert_eq!(status, 0, "{text}");
        serde_json::from_str(&text).unwrap()
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.path().join(file)).unwrap()
    }

    fn write(&self, file: &str, text: &str) {
        fs::write(self.0.path().join(file), text).unwrap();
    }

    /// Runs an exported table's test bench, and its C header on the same vectors.
    fn simulate(&self, name: &str) -> [(i32, String); 2] {
        let compiled =
            self.run("iverilog", &format!("-g2012 -o bench {name}_interpolator.sv {name}_tb.sv"));
        assert_eq!(compiled.0, 0, "{}", compiled.1);
        self.write(
            "check.c",
            &format!(
                r#"#include <stdio.h>
                #include "{name}.h"
                int main(void) {{
                    FILE *file = fopen("{name}_vectors.hex", "r");
                    unsigned x, y, count = 0;
                    while (fscanf(file, "%x %x", &x, &y) == 2 && ++count)
                        if ({name}_evaluate(x) != y) return puts("FAIL"), 1;
                    printf("PASS: %u vectors\n", count);
                }}"#
            ),
        );
        assert_eq!(
            self.run("cc", "-std=c99 -Wall -Wextra -Werror -o check check.c"),
            (0, String::new())
        );
        [self.run("vvp", "bench"), self.run(self.0.path().join("check").to_str().unwrap(), "-")]
    }

    fn assert_simulates(&self, table: &str, name: &str) {
        self.json(&format!("export {table} --out ."));
        for (status, text) in self.simulate(name) {
            assert!(status == 0 && text.contains("PASS: 10"), "{name}: {text}");
        }
    }
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn generating_works_anywhere_and_check_sees_a_change() {
    let folder = Folder::new();
    assert_eq!(folder.tablegen("--check").0, 2);
    assert_eq!(folder.tablegen("--out t --check").0, 1);
    assert!(!folder.0.path().join("t").exists());
    folder.json("--out t");
    assert_eq!(folder.read("t/rom.csv"), mufu::tables::ROM_CSV);
    assert_eq!(folder.tablegen("--out t --check").0, 0);

    folder.write(
        "t/adjustments.toml",
        &mufu::tables::ADJUSTMENTS_TOML.replace("row = 29", "row = 30"),
    );
    assert_eq!(folder.tablegen("--out t --check").0, 1);
    folder.write("t/spec.toml", &mufu::tables::SPEC_TOML.replace("version = 1", "version = 2"));
    assert!(folder.tablegen("--out t").1.contains("spec.toml: it has version 2"));
}

#[test]
fn designs_in_the_silicons_geometry_beat_it_and_load_as_roms() {
    let folder = Folder::new();
    // The silicon's good bits, and those of a plain local search.
    for (table, silicon, searched) in [
        ("rcp", 24.04, 24.04),
        ("rsq", 23.40, 23.40),
        ("sqrt", 23.08, 23.40),
        ("ex2", 22.52, 23.02),
        ("lg2", 22.58, 23.19),
        ("sin", 22.38, 22.51),
    ] {
        let found = folder.json(&format!("design {table}"));
        assert!((number(&found["silicon"]["good_bits"]) - silicon).abs() <= 0.01, "{found}");
        // The published figures are rounded to two places.
        assert!(number(&found["score"]["good_bits"]) >= searched - 0.005, "{found}");
        folder.json(&format!("export {table}.json --format csv --out ."));
        assert_ne!(
            &mufu_files::rom::parse(&folder.read(&format!("{table}.csv"))).unwrap(),
            mufu::Rom::silicon()
        );
    }
}

#[test]
fn the_sigmoid_is_within_one_ulp_and_runs_as_rtl_and_c() {
    let folder = Folder::new();
    let found = folder.json("design 1/(1+exp(-x)) --from -8 --to 8 --input-bits 24 --output-bits 20 --index-bits 8 --widths 23,15,9 --name sigmoid");
    assert_eq!(found["score"]["inputs"], 1 << 24);
    assert!(number(&found["score"]["largest_error"]) < 2_f64.powi(-20), "{found}");
    folder.assert_simulates("sigmoid.json", "sigmoid");

    // The same bound, from the exported vectors and a sigmoid that tablegen had no part in.
    for line in folder.read("sigmoid_vectors.hex").lines() {
        let [x, y] = [&line[..8], &line[9..]].map(|word| i32::from_str_radix(word, 16).unwrap());
        let x = f64::from(x << 8 >> 8) / f64::from(1 << 20);
        assert!((f64::from(y) - f64::from(1 << 20) / (1.0 + (-x).exp())).abs() < 1.0, "{line}");
    }
}

#[test]
fn the_silicons_tables_run_as_rtl_and_c_and_a_wrong_vector_fails() {
    let folder = Folder::new();
    for table in ["rcp", "sqrt", "lg2", "tanh", "sin"] {
        folder.assert_simulates(table, table);
    }
    let vectors = folder.read("sin_vectors.hex");
    for line in vectors.lines() {
        let [x, y] = [&line[..8], &line[9..]].map(|word| u32::from_str_radix(word, 16).unwrap());
        assert_eq!(mufu::sass::sin(x as f32 / 33_554_432.0).to_bits(), y);
    }
    folder.write("sin_vectors.hex", &vectors.replacen("00000000 00000000", "00000000 00000001", 1));
    assert!(
        folder.simulate("sin").iter().all(|(status, text)| *status != 0 && text.contains("FAIL"))
    );
}

#[test]
fn pins_and_monotonicity_hold_where_they_would_not_by_themselves() {
    let folder = Folder::new();
    let command = "design tanh --input-bits 18 --index-bits 5 --output-bits 16 --widths 18,12,9 --round truncate";
    let first_result = || {
        folder.assert_simulates("tanh.json", "tanh");
        folder
            .read("tanh_vectors.hex")
            .lines()
            .find(|line| line.starts_with("00000000"))
            .unwrap()
            .to_owned()
    };
    assert!(number(&folder.json(command)["score"]["monotonicity_breaks"]) > 0.0);
    assert_ne!(first_result(), "00000000 00000000");
    assert_eq!(
        folder.json(&format!("{command} --monotonic --pin 0=0"))["score"]["monotonicity_breaks"],
        0
    );
    assert_eq!(first_result(), "00000000 00000000");
}

#[test]
fn lines_flat_spots_and_short_inputs_get_good_designs() {
    let folder = Folder::new();
    let score = |arguments: &str| folder.json(&format!("design {arguments}"))["score"].take();
    assert!(number(&score("x/3 --from 0 --to 1 --input-bits 12")["good_bits"]) > 24.0);
    assert_eq!(score("x^2 --from 0 --to 1 --input-bits 12")["exactly_rounded"], 1.0);
    for function in ["gelu", "x^3 --from -1 --to 1", "sqrt(x) --from 0 --to 1"] {
        assert_eq!(
            score(&format!("{function} --input-bits 16 --monotonic"))["monotonicity_breaks"],
            0
        );
    }
}

#[test]
fn a_target_gives_a_small_rom_and_a_plot() {
    let folder = Folder::new();
    let size = |bits: u32| {
        let score =
            &folder.json(&format!("design ex2 --input-bits 16 --target-bits {bits}"))["score"];
        assert!(number(&score["good_bits"]) >= bits.into());
        number(&score["rom_bits"])
    };
    assert!(size(10) < size(16) && size(16) <= 16.0 * 40.0);
    assert!(folder.read("ex2.svg").contains("ROM size (bits)"));
}

#[test]
fn bad_requests_get_clear_messages() {
    let folder = Folder::new();
    let deep = format!("{}x{} --from 0 --to 1", "(".repeat(40), ")".repeat(40));
    for (arguments, message) in [
        ("1/x --from -1 --to 1", "has a pole"),
        ("1/(x-0.3) --from 0 --to 1", "pole near x = 0.3"),
        ("sqrt(x) --from -1 --to 1", "not a number at x = -1"),
        ("sin(x --from 0 --to 1", "at character 6, expected )"),
        ("2x --from 0 --to 1", "expected an operator"),
        ("sin(x)", "give --from and --to"),
        (&deep, "nests deeper"),
        ("sin(1e6*x) --from 0 --to 1", "does not converge"),
        ("ex2 --from 1 --to 0", "is empty"),
        ("ex2 --fraction-bits 25,30,23", "too narrow for c1"),
        ("sigmoid --widths 4,2,2 --output-bits 20", "too narrow"),
        ("ex2 --index-bits 20", "1 to 12 index bits"),
        ("ex2 --input-bits 40", "at most 28 bits"),
        ("tanh --unsigned", "must be signed"),
        ("sin --pin 2=0", "outside the interval"),
        ("sin --name a;b", "a name is"),
        ("ex2 --target-bits 20 --output-bits 12", "raise --output-bits"),
    ] {
        let (status, text) = folder.tablegen(&format!("design {arguments}"));
        assert!(status == 2 && text.contains(message), "{arguments}: {text}");
    }
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 0);

    folder.json("design ex2 --input-bits 12");
    let mut design: Value = serde_json::from_str(&folder.read("ex2.json")).unwrap();
    design["rows"][3][1] = i64::MAX.into();
    folder.write("ex2.json", &design.to_string());
    assert!(folder.tablegen("export ex2.json --out .").1.contains("row 3 is too wide"));
}
