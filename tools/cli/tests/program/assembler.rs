//! Reading the assembler's decisions: with its tools, without them, and with tools that misbehave.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::{Folder, Run};

const LAUNCHES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/data/kernels");

const SQUARE_LESS_ONE: &str = ".version 8.0
.target sm_90
.address_size 64
.func (.reg .f32 %y) f(.reg .f32 %x) {
    .reg .f32 %square;
    mul.f32 %square, %x, %x;
    sub.f32 %y, %square, 0f3F800000;
    ret;
}";

/// 1 + 2^-12, and its square less one: rounded once, and twice.
const X: &str = "0x3f800800";
const FUSED: &str = "0x3a000400";
const UNFUSED: &str = "0x3a000000";

const NO_TOOLS: [(&str, &str); 2] = [("MUFU_PTXAS", "none"), ("MUFU_NVDISASM", "none")];

impl Folder {
    /// A folder with `f.ptx`.
    fn with_function() -> Self {
        let folder = Self::new();
        folder.write("f.ptx", SQUARE_LESS_ONE);
        folder
    }

    /// Runs with a cache of its own, and these variables.
    fn run_with(&self, variables: &[(&str, &str)], arguments: &str) -> Run {
        let mut command = self.command(arguments);
        Run::of(command.env("MUFU_CACHE", self.path("cache")).envs(variables.iter().copied()))
    }

    /// Writes a shell script that stands in for a tool, and gives its path. `$REAL` is the tool itself.
    fn stand_in(&self, tool: &str, script: &str) -> String {
        let environment = PathBuf::from(std::env::var_os("VIRTUAL_ENV").expect("test.sh sets it"));
        let real = format!("{}/lib/*/site-packages/nvidia/cu13/bin/{tool}", environment.display());
        self.write(tool, format!("#!/bin/sh\nREAL=$(echo {real})\n{script}\n"));
        std::fs::set_permissions(self.path(tool), PermissionsExt::from_mode(0o755)).unwrap();
        self.path(tool).display().to_string()
    }
}

fn launches(folder: &str) -> Vec<String> {
    let files = std::fs::read_dir(format!("{LAUNCHES}/{folder}")).unwrap();
    files.map(|file| format!("'{}'", file.unwrap().path().display())).collect()
}

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn launches_that_the_rules_get_wrong_are_equal_when_read_and_noted_when_predicted() {
    let (folder, files) = (Folder::new(), launches("unpredicted"));
    assert_eq!(files.len(), 6);
    let arguments = format!("run {} --json", files.join(" "));
    for launch in parsed(&folder.run(&arguments).expect(0, ""))["launches"].as_array().unwrap() {
        assert_eq!((&launch["equal"], &launch["notes"]), (&json!(true), &json!([])));
        assert_eq!(
            launch["assembler"],
            json!({"decisions": "read", "version": "13.0.88", "open": []})
        );
    }
    let predicted = parsed(&folder.run_with(&NO_TOOLS, &arguments).expect(1, ""));
    for launch in predicted["launches"].as_array().unwrap() {
        assert_eq!(
            launch["assembler"],
            json!({"decisions": "predicted", "version": null, "open": []})
        );
        assert!(launch["notes"][0].as_str().unwrap().contains("nvidia-cuda-nvdisasm"));
    }
}

#[test]
fn launches_that_were_recorded_with_their_decisions_need_no_tool() {
    let files = launches("options");
    let text = Folder::new().run_with(&NO_TOOLS, &format!("run {}", files.join(" "))).expect(0, "");
    let whole = "elements equal, byte for byte\n  The assembler's decisions were read";
    assert!(text.matches(whole).count() == 7 && !text.contains("Note"), "{text}");
}

#[test]
fn only_a_program_that_rests_on_a_prediction_gets_the_note() {
    let (folder, nvrtc_alone) = (Folder::new(), [("MUFU_NVDISASM", "none")]);
    folder.run_with(&nvrtc_alone, "eval 1-x/3 --fast-math 3").expect(0, "pip install");
    let plain = folder.run_with(&nvrtc_alone, "eval a+b 1 2 --json");
    assert_eq!(plain.stderr, "");
    assert_eq!(parsed(&plain.stdout)["assembler"]["decisions"], "predicted");
}

#[test]
fn the_users_options_reach_the_assembler() {
    let folder = Folder::with_function();
    let body = r#"'float p, y; asm("mul.f32 %0, %1, %1;" : "=f"(p) : "f"(x));
        asm("sub.f32 %0, %1, 0f3F800000;" : "=f"(y) : "f"(p)); return y;'"#;
    for function in ["f.ptx", body] {
        folder.run(&format!("eval {function} {X}")).expect(0, FUSED);
        for flag in ["-G", "-Xptxas=-O0", "-Xptxas=-fmad=false", "-Ofc=max", "-fmad=false"] {
            folder.run(&format!("eval {function} {X} --cuda-flag={flag}")).expect(0, UNFUSED);
        }
    }
    folder.run("eval f.ptx 1 --fast-math").expect(2, "compiled already");
    folder.run_with(&NO_TOOLS, "eval f.ptx 1 --cuda-flag=-G").expect(3, "nvidia-cuda-nvcc");
}

#[test]
fn a_file_from_before_decisions_is_assembled_with_its_own_flags_and_no_others() {
    let folder = Folder::new();
    let with_flags = |flags: Value| {
        let (x, y) = ([["x", "f32"]], [["y", "f32"]]);
        let header = json!({"version": 1, "function": "f", "operands": x, "results": y, "compiler": null, "flags": flags});
        folder.write("old.ptx", format!("// mufu {header}\n{SQUARE_LESS_ONE}"));
        folder.run(&format!("eval old.ptx {X}"))
    };
    with_flags(json!(["--use_fast_math", "-Xptxas=--opt-level 0"])).expect(0, UNFUSED);
    with_flags(json!(["-Xptxas=--options-file=absent"])).expect(0, FUSED);
}

#[test]
fn decisions_travel_in_compiled_ptx() {
    let folder = Folder::with_function();
    folder.run("compile f.ptx --cuda-flag=-Xptxas=-O0 --output plain.ptx").expect(0, "");
    folder.run("compile f.ptx --output fused.ptx").expect(0, "");
    let evaluate = |text: &str| {
        folder.write("moved.ptx", text);
        folder.run_with(&NO_TOOLS, &format!("eval moved.ptx {X} --json"))
    };
    for (file, bits) in [("plain.ptx", UNFUSED), ("fused.ptx", FUSED)] {
        let text = String::from_utf8(folder.read(file)).unwrap();
        for saved in [text.clone(), format!("\u{feff}// Ours.\n\n{text}").replace('\n', " \r\n")] {
            assert_eq!(parsed(&evaluate(&saved).expect(0, bits))["assembler"]["decisions"], "read");
        }
        evaluate(&text.replace("sub.f32", "add.f32"))
            .expect(0, "edited after its decisions were read");
        evaluate(&text.replace("version=1", "version=2")).expect(2, "newer mufu");
        evaluate(&text[..text.find(" open=").unwrap()]).expect(2, "damaged");
    }
}

#[test]
fn a_compiled_kernel_needs_no_tool() {
    let folder = Folder::new();
    folder.write("k.cu", "__global__ void k(float *y, float a) { *y = __fdividef(a, 3) - 1; }");
    folder.run("compile k.cu --entry k --output k.ptx").expect(0, "");
    folder
        .run_with(&NO_TOOLS, "run k.ptx --grid 1 --block 1 zeros:f32:1 3")
        .expect(0, "were read from ptxas");
}

#[test]
fn what_ptxas_rejects_is_rejected_with_its_message() {
    let folder = Folder::new();
    for (from, to, message) in [
        ("%x) {", "%x) .nonsense {", "'.nonsense'"),
        ("ret;", "fence.bogus; ret;", "line 8; error   : Unknown modifier '.bogus'"),
        ("mul.f32", "mul.bogus.f32", "Unknown modifier '.bogus'"),
    ] {
        folder.write("f.ptx", SQUARE_LESS_ONE.replace(from, to));
        folder.run("eval f.ptx 1").expect(2, message);
    }
    folder.write("k.cu", r#"__global__ void k() { asm volatile("fence.bogus;"); }"#);
    folder.run_with(&NO_TOOLS, "run k.cu --grid 1 --block 1").expect(2, "'.bogus'");
}

#[test]
fn a_tool_that_misbehaves_is_an_error_and_never_a_guess() {
    let folder = Folder::with_function();
    for (tool, script, message) in [
        ("nvdisasm", "echo out of luck >&2; exit 1", "out of luck"),
        ("nvdisasm", "kill -SEGV $$", "signal"),
        ("nvdisasm", "exec sleep 600", "no answer in 2 s"),
        ("nvdisasm", "echo something else", "not understood"),
        ("nvdisasm", "true", "not understood"),
        ("nvdisasm", "$REAL \"$@\" | head -n 30", "not understood"),
        ("nvdisasm", "$REAL \"$@\" | grep -v File", "not understood"),
        ("ptxas", "exit 1", "ptxas failed"),
        ("ptxas", "true", "no machine code"),
    ] {
        let (name, path) = (format!("MUFU_{}", tool.to_uppercase()), folder.stand_in(tool, script));
        let seconds = if script.contains("sleep") { "2" } else { "100" };
        folder
            .run_with(&[(&name, &path), ("MUFU_TOOL_SECONDS", seconds)], "eval f.ptx 1")
            .expect(3, message);
    }
    folder.run_with(&[("MUFU_PTXAS", "absent")], "eval f.ptx 1").expect(3, "absent");
}

#[test]
fn the_listing_is_made_once_and_only_if_there_is_something_to_decide() {
    let folder = Folder::with_function();
    let calls = folder.path("calls");
    let counting =
        folder.stand_in("nvdisasm", &format!("echo >> '{}'; exec $REAL \"$@\"", calls.display()));
    let evaluate = |file: &str, bits: &str| {
        let text = folder
            .run_with(&[("MUFU_NVDISASM", &counting)], &format!("eval {file} {X} --json"))
            .expect(0, bits);
        assert_eq!(parsed(&text)["assembler"]["decisions"], "read");
        std::fs::read(&calls).map_or(0, |lines| lines.len())
    };
    folder.write("rounded.ptx", SQUARE_LESS_ONE.replace("mul.", "mul.rn."));
    assert_eq!(evaluate("rounded.ptx", UNFUSED), 0);

    std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(|| evaluate("f.ptx", FUSED)))));
    let so_far = folder.read("calls").len();
    assert_eq!(evaluate("f.ptx", FUSED), so_far);

    for entry in std::fs::read_dir(folder.path("cache")).unwrap().map(|entry| entry.unwrap().path())
    {
        let text = std::fs::read_to_string(&entry).unwrap();
        std::fs::write(&entry, text.replace("fusion@", "scale@")).unwrap();
    }
    assert_eq!(evaluate("f.ptx", FUSED), so_far + 1);
}

#[test]
fn only_hoppers_target_counts_as_checked_on_a_card() {
    let folder = Folder::new();
    for (target, is_checked) in
        [("compute_90", true), ("sm_90a", true), ("compute_80", false), ("compute_120", false)]
    {
        let result =
            folder.json(&format!("eval 1-x/3 --fast-math --cuda-flag=-arch={target} 3"), 0);
        assert_eq!(result["checked_on_a_card"], is_checked, "{target}");
        assert_eq!(result["assembler"]["open"], json!([]));
    }
}
