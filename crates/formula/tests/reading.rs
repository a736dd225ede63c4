//! Reading formulas and CUDA source. The values themselves are tested against MPFR, in `formulas.rs`.

use mufu_formula::{CudaSource, Formula, Reference};
use mufu_numbers::{Float, mix};

fn value(formula: Formula, x: f64) -> f64 {
    Reference::new(formula, Float::F64).at(&[x]).unwrap().value
}

fn cuda(file: &str, body: &str) -> Result<Formula, String> {
    let source = CudaSource { file, body, operands: &["x"] };
    Formula::of_cuda(body.into(), &source).map_err(|error| error.to_string())
}

#[test]
fn cuda_source_means_the_same_formula_in_exact_arithmetic() {
    let file = "#include <cuda_fp16.h>
        #define HALF 0.5f
        #define CUBE(v) ((v) * (v) * (v))
        namespace act {
        constexpr float kBeta = M_SQRT2 * M_2_SQRTPI * HALF;
        __constant__ float c[] = {1.0f, 2.0f, 3.0f};
        template <typename T> __device__ T twice(const T x, int n = 2) { return T(n) * x; }
        __device__ __forceinline__ float fast_tanh(float x) {
            float y; // one instruction
            asm volatile(\"tanh.approx.f32 %0, %1;\\n\" : \"=f\"(y) : \"f\"(x));
            return y;
        }
        }
        __global__ void kernel(float *y) { while (y[threadIdx.x]) {} }";
    for (body, formula) in [
        (
            "return __expf(x) + expf(x) + __fdividef(x, 3) + __frcp_rn(x);",
            "2 * exp(x) + x / 3 + 1 / x",
        ),
        ("return 0.1f * x + 0x1.8p1f;", "x / 10 + 3"),
        ("return 1 / 2 * x + 7 % 4 + (float)1 / 2 + 010;", "11.5"),
        (
            "return fmaxf(x, 0) + erff(x) + fabsf(x) + fmaf(x, x, 1);",
            "max(x, 0) + erf(x) + abs(x) + x^2 + 1",
        ),
        ("return x > 0 && x < 1 || !(x > -2) ? 1 : x;", "x <= -2 ? 1 : x <= 0 ? x : x < 1 ? 1 : x"),
        (
            "if (x < 0) return -1; float y = x; if (x > 1) { y *= 2; } else y -= 1; return y;",
            "x < 0 ? -1 : x > 1 ? 2 * x : x - 1",
        ),
        ("float s, c; sincosf(x, &s, &c); return s - c;", "sin(x) - cos(x)"),
        (
            "float p = 0; for (int i = 2; i >= 0; --i) p = p * x + act::c[i]; return p;",
            "1 + 2 * x + 3 * x^2",
        ),
        ("return act::fast_tanh(act::kBeta * CUBE(x + 1));", "tanh(sqrt(2 / pi) * (x + 1)^3)"),
        ("return act::twice(x) + act::twice<float>(x, 3);", "5 * x"),
        ("return __half2float(__float2half_rn(static_cast<double>(x)));", "x"),
    ] {
        for x in [-3.0, -0.75, 0.3, 2.5] {
            assert_eq!(
                value(cuda(file, body).unwrap(), x),
                value(formula.parse().unwrap(), x),
                "{body}"
            );
        }
    }
}

#[test]
fn what_has_no_exact_meaning_is_refused_by_name() {
    for (file, body, reason) in [
        ("", "return __int_as_float(__float_as_int(x) + 1);", "__float_as_int"),
        ("#include \"act.cuh\"", "return gelu(x);", "gelu"),
        ("", "return (int)x;", "integer"),
        ("", "for (int i = 0; i < x; i++) x -= 1; return x;", "loop"),
        ("", "for (int i = 0; ; ) {} return x;", ";"),
        ("", "for (int i = 0; i < 9; i += 0) {} return x;", "limit"),
        ("", "#if A\nreturn x;\n#else\nreturn -x;\n#endif", "preprocessor"),
        ("#if A\n#define K 1\n#else\n#define K 2\n#endif", "return K * x;", "preprocessor"),
        ("#define A A A", "return A;", "macros"),
        ("float f(float x) { return f(x); }", "return f(x);", "limit"),
        (
            "float f(float x) { return x; } double f(double x) { return -x; }",
            "return f(x);",
            "more than once",
        ),
    ] {
        let message = cuda(file, body).unwrap_err();
        assert!(message.contains(reason), "{body}: {message}");
    }
}

#[test]
fn infinities_zeros_and_poles_are_as_in_ieee_754() {
    let infinity = f64::INFINITY;
    for (formula, x, expected) in [
        ("rsqrt(x)", -0.0, -infinity),
        ("log(x)", 0.0, -infinity),
        ("atanh(x)", -1.0, -infinity),
        ("erfinv(x)", 1.0, infinity),
        ("lgamma(x)", -2.0, infinity),
        ("erf(x)", -infinity, -1.0),
        ("sigmoid(x)", infinity, 1.0),
        ("softplus(x)", 1e300, 1e300),
        ("x^x", -3.0, -1.0 / 27.0),
        ("1 / (0.1 * x - 1)", 10.0, infinity),
        ("floor(0.1 * x)", 30.0, 3.0),
    ] {
        assert_eq!(value(formula.parse().unwrap(), x), expected, "{formula}");
    }
    assert!(value("sqrt(x)".parse().unwrap(), -1.0).is_nan());
}

#[test]
fn a_function_of_a_constant_is_that_function_of_an_operand() {
    for name in
        ["erf", "erfcx", "erfinv", "erfcinv", "atan", "lgamma", "tgamma", "j1", "i0", "cbrt"]
    {
        for x in [-1e18, -40.5, -0.25, 0.75, 1e18] {
            let [folded, direct] = [format!("{name}({x})"), format!("{name}(x)")];
            let [folded, direct] = [folded, direct].map(|text| value(text.parse().unwrap(), x));
            assert_eq!(folded.to_string(), direct.to_string(), "{name}({x})");
        }
    }
}

#[test]
fn a_true_value_just_off_a_tie_rounds_to_its_own_side() {
    // x/2 is halfway between two subnormals, and GELU adds about 0.4x² to it.
    let (reference, least) =
        (Reference::new("gelu".parse().unwrap(), Float::F32), Float::F32.value(1));
    let rounded = |x: f64| Float::F32.value(reference.at(&[x]).unwrap().rounded(Float::F32));
    assert_eq!([rounded(least), rounded(-3.0 * least)], [least, -least]);
}

#[test]
fn no_text_makes_a_reader_or_the_reference_panic() {
    let pieces = [
        "x", "1", "0", "1e300", "1e-9999", "(", ")", "-", "*", "/", "^", "exp(", "log(", "sin(",
        "tgamma(", "?", ":", "<", ",", "{", "}", ";", "if", "[", "=", "\"", "é", "float y",
        "#define", "asm",
    ];
    for seed in 0..20_000_u64 {
        let piece =
            |i| pieces[mix(seed * 16 + i) as usize % if seed % 2 == 0 { 15 } else { pieces.len() }];
        let mut text: String = (0..1 + seed % 7).map(piece).collect();
        text += &")".repeat(text.matches('(').count().saturating_sub(text.matches(')').count()));
        let read = [
            text.parse().ok(),
            cuda(&text, "return x;").ok(),
            cuda("", &format!("return {text};")).ok(),
        ];
        for formula in read.into_iter().flatten().filter(|_| seed % 5 == 0) {
            let known = Reference::new(formula, Float::F32).at(&[-2.5]);
            assert!(known.is_ok() || text.contains("1e") || text.contains("sin"), "{text}");
        }
    }
}
