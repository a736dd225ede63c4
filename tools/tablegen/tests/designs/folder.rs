//! The `tablegen` program and the tools that read its exports, run from an empty folder.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub struct Folder(pub TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// The exit status, and all that was printed.
    pub fn run(&self, program: &str, arguments: &str) -> (i32, String) {
        let output = Command::new(program).args(arguments.split(' ')).current_dir(&self.0).output();
        let output =
            output.unwrap_or_else(|error| panic!("{program}: {error}; ./test.sh installs it"));
        (
            output.status.code().unwrap(),
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        )
    }

    pub fn tablegen(&self, arguments: &str) -> (i32, String) {
        self.run(env!("CARGO_BIN_EXE_tablegen"), arguments)
    }

    pub fn json(&self, arguments: &str) -> Value {
        let (status, text) = self.tablegen(&format!("{arguments} --json"));
        assert_eq!(status, 0, "{text}");
        serde_json::from_str(&text).unwrap()
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.path().join(file)).unwrap()
    }

    pub fn write(&self, file: &str, text: &str) {
        fs::write(self.0.path().join(file), text).unwrap();
    }

    /// Runs an exported table's test bench, and its C header on the same vectors.
    pub fn simulate(&self, name: &str) -> [(i32, String); 2] {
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

    /// Exports a design, and checks that its RTL is clean, and that it and the C give every vector.
    pub fn assert_simulates(&self, table: &str, name: &str) {
        self.assert_simulates_each(1, table, name)
    }

    /// The same, but the RTL gets only each `stride`th vector.
    pub fn assert_simulates_each(&self, stride: usize, table: &str, name: &str) {
        self.json(&format!("export {table} --out ."));
        let (file, bench) = (format!("{name}_vectors.hex"), format!("{name}_tb.sv"));
        let (all, vectors) = (self.vectors(name).len(), self.read(&file));
        self.write("some.hex", &vectors.split_inclusive('\n').step_by(stride).collect::<String>());
        let [old, new] = [all, all.div_ceil(stride)].map(|count| format!("VECTORS = {count},"));
        if stride > 1 {
            self.write(&bench, &self.read(&bench).replace(&old, &new).replace(&file, "some.hex"));
        }
        for ((status, text), count) in
            self.simulate(name).into_iter().zip([all.div_ceil(stride), all])
        {
            assert!(
                status == 0 && text.contains(&format!("PASS: {count} vectors")),
                "{name}: {text}"
            );
        }
        let module = format!("--lint-only -Wall {name}_interpolator.sv");
        for lint in [format!("{module} {name}_tb.sv --timing --top-module {name}_tb"), module] {
            let (status, text) = self.run("verilator", &lint);
            assert!(status == 0 && !text.contains("%Warning"), "{name}: {text}");
        }
    }

    /// Yosys's count for the top module in some files.
    pub fn cells(&self, files: &str) -> f64 {
        self.write(
            "count.ys",
            &format!("read_verilog -sv {files}; synth -flatten -auto-top; stat"),
        );
        let (status, log) = self.run("yosys", "count.ys");
        assert_eq!(status, 0, "{log}");
        log.rsplit_once("Number of cells:")
            .unwrap()
            .1
            .split_whitespace()
            .next()
            .unwrap()
            .parse()
            .unwrap()
    }

    /// The exported inputs, with their results.
    pub fn vectors(&self, name: &str) -> Vec<[u32; 2]> {
        let words = |line: &str| {
            [&line[..8], &line[9..]].map(|word| u32::from_str_radix(word, 16).unwrap())
        };
        self.read(&format!("{name}_vectors.hex")).lines().map(words).collect()
    }
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}
