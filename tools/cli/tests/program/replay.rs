//! CUDA's library and users' own functions, in every command. These need the pinned NVRTC.

use mufu::{cuda, ptx};

use crate::{Folder, Run, little};

const ACTIVATIONS: &str = "__device__ float twice(float x) { return x + x; }
__device__ float silu(float x) { return x / (1 + expf(-x)); }
";

const SQUARE_LESS_X: &str = ".version 8.1\n.target sm_90\n.address_size 64
.func (.param .b32 y) f(.param .b32 x) {
    .reg .f32 %f<3>;
    ld.param.f32 %f0, [x];
    mul.f32 %f1, %f0, %f0; sub.f32 %f2, %f1, %f0;
    st.param.f32 [y], %f2;
    ret;
}";

fn bits(folder: &Folder, arguments: &str) -> String {
    let json = folder.json(&format!("eval {arguments}"), 0);
    json["evaluations"][0]["results"][0]["result"]["bits"].as_str().unwrap().into()
}

fn without_nvrtc(folder: &Folder, arguments: &str) -> Run {
    Run::of(folder.command(arguments).env("MUFU_NVRTC", folder.path("none.so")))
}

fn inputs() -> impl Iterator<Item = f32> {
    (1..1000).map(|i| i as f32 / 99.0)
}

#[test]
fn results_that_others_published() {
    let folder = Folder::new();
    // NVIDIA's forum, thread 237910; XLA's issues 40862 and 37181; PyTorch's issue 184408.
    assert_eq!(bits(&folder, "expf -4.75"), "0x3c0dbfd7");
    folder.run("eval rsqrt(x) --type f64 2").expect(0, "(0.7071067811865476)");
    for divide in ["div.full.f32", "a/b --cuda-flag=--prec-div=false"] {
        assert_eq!(bits(&folder, &format!("{divide} 3163.328613 3163.328613")), "0x3f7fffff");
        assert_eq!(bits(&folder, &format!("{divide} 14.999999 3")), "0x40a00000");
    }
    // NVIDIA's forum, threads 301707 and 28876; CuPy's issue 8382.
    assert_eq!(bits(&folder, "exp2f 0.06152203306555748"), "0x3f859394");
    for (flags, expected) in [("", "0x4601d400"), (" --cuda-flag=-G", "0x4601d3ff")] {
        assert_eq!(bits(&folder, &format!("a*(0.25f+c*b){flags} 6708 0x387000f0 17278")), expected);
    }
    assert_eq!(bits(&folder, "a/b --cuda-flag=-ftz=true 1.1754944e-38 2"), "0x00000000");
}

#[test]
fn a_formula_is_shown_beside_its_true_value() {
    let folder = Folder::new();
    let result = |arguments: &str| {
        folder.json(&format!("eval {arguments}"), 0)["evaluations"][0]["results"][0].clone()
    };
    // erfc(8), from tables.
    let truth = result("1+erff(x) -8")["true_value"].as_f64().unwrap();
    assert!((truth / 1.122_429_717_298_293e-29 - 1.0).abs() < 1e-13, "{truth}");
    // A third is 0x1.555…p-2, and rounds down by a third of its last place.
    let ulps = result("1/x --type f64 3")["ulps_from_true"].as_f64().unwrap();
    assert!((ulps + 1.0 / 3.0).abs() < 1e-6, "{ulps}");
    folder.run("explain x*x+1 2").expect(0, "0 from the correctly rounded one");
}

#[test]
fn a_newcomers_formula_gets_advice() {
    let folder = Folder::new();
    folder.run("eval x/y 1 3").expect(2, "its operands are a, b and c");
    for name in ["sigmoid", "SiLU", "gelu", "softplus"] {
        let refusal = folder.run(&format!("eval {name} 1")).stderr;
        let form = refusal.split('\'').nth(1).expect("it suggests a formula");
        let check = format!("accuracy '{form}' --true {} --from 1 --to 1.001", name.to_lowercase());
        folder.run(&format!("{check} --max-ulp 4")).expect(0, "[1, 1.001]");
    }
}

#[test]
fn every_way_to_name_a_function_gives_the_same_bits() {
    let folder = Folder::new();
    folder.write("act.cu", ACTIVATIONS);
    folder.write("saved.cu", format!("\u{feff}{}", ACTIVATIONS.replace('\n', "\r\n")));
    folder.run("compile act.cu:silu --output silu.ptx").expect(0, "");
    let expected = bits(&folder, "'x / (1 + expf(-x))' 0.3");
    for name in
        ["act.cu:silu", "saved.cu:silu", "silu.ptx", "'float c = expf(-x); return x / (1 + c);'"]
    {
        assert_eq!(bits(&folder, &format!("{name} 0.3")), expected, "{name}");
    }
    without_nvrtc(&folder, "eval silu.ptx 0.3").expect(0, &expected);
    folder.run("eval act.cu 1").expect(2, "silu");
}

#[test]
fn types_and_flags_reach_the_compiler_and_are_reported() {
    let folder = Folder::new();
    assert_eq!(bits(&folder, "x/3 --type f16 1"), "0x3555");
    assert_eq!(bits(&folder, "x/3 --type bf16 1"), "0x3eab");
    assert_eq!(bits(&folder, "x/3 --type f64 1"), "0x3fd5555555555555");
    assert_eq!(bits(&folder, "cvt.rz.bf16.f32 0.3333333"), "0x3eaa");
    let fast = format!("{:#010x}", cuda::fast_sinf(100.0).to_bits());
    assert_eq!(bits(&folder, "sinf --fast-math 100"), fast);
    assert_ne!(bits(&folder, "sinf 100"), fast);
    let json = folder.json("eval sinf --fast-math 1", 0);
    assert!(json["compiler"] == "NVRTC 13.0" && json["flags"][0] == "--use_fast_math", "{json}");
}

#[test]
fn bad_functions_get_a_clear_message() {
    let folder = Folder::new();
    folder.run("eval 'float s = x;\nreturn foo(s);' 1").expect(2, "function(2): error");
    folder.write("bad.cu", ACTIVATIONS.replace("expf", "expg"));
    folder.run("eval bad.cu:silu 1").expect(2, "bad.cu(2): error");
    folder.run("eval expff 1").expect(2, "in CUDA's library, expf");
    folder.write("texture.ptx", SQUARE_LESS_X.replace("mul.f32", "tex.1d.v4.f32.s32"));
    folder.run("eval texture.ptx 1").expect(2, "line 7: the instruction tex.1d.v4.f32.s32");
    folder.run("eval 'while (x == x) x += 1; return x;' 1").expect(2, "endless");
    without_nvrtc(&folder, "eval expf 1").expect(3, "MUFU_NVRTC");
}

#[test]
fn explain_shows_the_path_the_unit_and_the_places() {
    let folder = Folder::new();
    let text =
        folder.run("explain 'x > 0 ? expf(x) : sqrtf(-x)' 1").expect(0, "ex2.approx.ftz.f32");
    assert!(text.contains("row") && !text.contains("sqrt.rn"), "{text}");
    folder.run("explain a*b+c 1 2 3").expect(0, "No rule of the assembler decided");
    folder.write("f.ptx", SQUARE_LESS_X);
    folder.run("explain f.ptx 1.1").expect(0, "fusion@7");
    assert_eq!(folder.json("explain f.ptx 1.1", 0)["places"].as_array().unwrap().len(), 1);
}

#[test]
fn diff_names_the_reading_or_the_flags_that_give_the_observed_bits() {
    let folder = Folder::new();
    folder.write("f.ptx", SQUARE_LESS_X);
    folder.write("x.bin", little(inputs()));
    let diff = |function: &str, observed: fn(f32) -> f32| {
        folder.write("y.bin", little(inputs().map(observed)));
        folder.run(&format!("diff {function} --input x.bin --observed y.bin"))
    };
    diff("f.ptx", |x| x.mul_add(x, -x)).expect(0, "all 999 results equal");
    diff("f.ptx", |x| x * x - x).expect(1, "--reading fusion@7");
    diff("f.ptx --reading fusion@7", |x| x * x - x).expect(0, "all 999 results equal");
    diff("f.ptx --reading fusion@7", |x| x.mul_add(x, -x)).expect(1, "bits of f.ptx.");
    diff("x*x-x", |x| x * x - x).expect(1, "--cuda-flag=-fmad=false");
    diff("log2f(x)", ptx::lg2_approx_ftz_f32).expect(1, "--fast-math");
}

#[test]
fn verify_has_a_cards_digests_of_the_library() {
    let folder = Folder::new();
    for flags in ["", "--fast-math"] {
        folder
            .run(&format!("verify expf sinf lgammaf --blocks 130..131 {flags}"))
            .expect(0, "3 equal");
    }
    folder.run("verify x*x --blocks 0..1").expect(3, "no record");
}

/// Verifies the functions of `NAME.ptx` against `NAME.json`. It gives how many are equal, and the report.
fn equal_to_a_card(name: &str) -> (usize, String) {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
    let mut command =
        Folder::new().command(&format!("verify --against tests/data/replay/{name}.json"));
    let text = Run::of(command.current_dir(root)).expect(0, "0 different");
    let is_equal = |line: &&str| line.contains(&format!("{name}.ptx")) && line.contains("equal on");
    (text.lines().filter(is_equal).count(), text)
}

#[test]
fn control_flow_and_carries_give_a_cards_digests() {
    let (equal, text) = equal_to_a_card("control");
    assert!(equal >= 5, "{text}");
}

#[test]
fn another_rom_reaches_a_replayed_function() {
    let folder = Folder::new();
    let rom = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/release/stored/other-rom.csv");
    folder.write("x.bin", little(inputs()));
    folder.run(&format!("eval __sinf --rom '{rom}' --input x.bin --output y.bin")).expect(0, "");
    let diff = "diff __sinf(x) --input x.bin --observed y.bin";
    folder.run(&format!("{diff} --rom '{rom}'")).expect(0, "all 999 results equal");
    folder.run(diff).expect(1, "");
}

#[test]
fn mixed_carries_and_literals_of_another_width_give_a_cards_digests() {
    let (equal, text) = equal_to_a_card("corners");
    assert_eq!(equal, 4, "{text}");
}

#[test]
fn a_device_function_takes_and_gives_its_declared_types() {
    let folder = Folder::new();
    folder.write(
        "f.cu",
        "#define N 4
        #define value 2
        typedef unsigned long long word;
        __device__ float low(unsigned n) { return n & 1; }
        __device__ float tail(const double &x) { return x - 1.0; }
        __device__ word next(word n, signed char step) { return n + step; }
        __device__ bool odd(int n) { return n & 1; }
        template <class T> __device__ T times(T x, word n) { return x * (n & 1); }
        __device__ float twin(float x, unsigned n) { return x * (n & 1); }
        __device__ double twin(double x, int n) { return 0; }
        template <class T> __device__ T kin(T x, word n) { return x * (n & 1); }
        template <class T> __device__ T kin(T x) { return x; }
        __device__ float both(int n) { return 0; }
        __device__ float both(double x) { return 0; }
        __device__ float both(const float &x, float more = 0.5f) { return x + more; }
        template <bool FAST = false> __device__ float plain(char32_t c) { return c & 1; }
        namespace a { typedef float real; __device__ float f(real x) { return 2 * x; } __device__ double f(double x) { return 0; } }
        struct Wide { double x; __device__ Wide(double x) : x(x) {} };
        __device__ float wrapped(Wide w) { return w.x; }
        __device__ float first(float *x) { return *x; }",
    );
    for (call, result) in [
        ("low 16777217", "0x3f800000"),
        ("tail 1.0000000001", "0x2edbe700"),
        ("next 9007199254740995 -2", "0x0020000000000001"),
        ("odd 16777217", "0x01"),
        ("times 2 16777217", "0x40000000"),
        ("kin 2 16777217", "0x40000000"),
        ("both 1.5", "0x40000000"),
        ("plain 16777217", "0x3f800000"),
        ("a::f 1", "0x40000000"),
        ("exp 0", "0x3f800000"),
        ("twin 2 16777217", "0x40000000"),
    ] {
        let text = folder.run(&format!("eval f.cu:{call}")).expect(0, "");
        assert!(
            text.lines().any(|line| line.trim().starts_with("y ") && line.contains(result)),
            "{text}"
        );
    }
    folder.run("eval f.cu:wrapped 1").expect(2, "structure");
    folder.run("eval f.cu:first 1").expect(2, "pointer");
}
