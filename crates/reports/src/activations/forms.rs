//! The activations, each in the forms that kernels usually have.

pub(super) struct Activation {
    pub page: &'static str,
    /// Its true value.
    pub formula: &'static str,
    pub title: &'static str,
    /// It is measured for |x| up to this, which is short of where its exponential overflows.
    pub reach: f64,
    /// A name and CUDA source for each.
    pub forms: &'static [(&'static str, &'static str)],
}

const GELU_TANH: &str = "0.5f * x * (1.0f + tanhf(0.7978845608f * (x + 0.044715f * x * x * x)))";
const GELU_TANH_APPROX: &str =
    "0.5f * x * (1.0f + __tanhf(0.7978845608f * (x + 0.044715f * x * x * x)))";
const GELU_SIGMOID: &str =
    "__fdividef(x, 1.0f + __expf(-1.5957691216f * (x + 0.044715f * x * x * x)))";

#[rustfmt::skip]
pub(super) const ACTIVATIONS: [Activation; 6] = [
    Activation { page: "gelu", formula: "gelu(x)", title: "GELU", reach: 64.0, forms: &[
        ("erf", "x * 0.5f * (1.0f + erff(x * 0.70710678f))"),
        ("normcdf", "x * normcdff(x)"),
        ("tanh", GELU_TANH),
        ("tanh.approx", GELU_TANH_APPROX),
        ("tanh form as a sigmoid", GELU_SIGMOID),
        ("quick", "__fdividef(x, 1.0f + __expf(-1.702f * x))"),
    ] },
    // A model that was trained with the tanh form wants that form, and not the exact GELU.
    Activation { page: "gelu_tanh", formula: "0.5 * x * (1 + tanh(0.7978845608 * (x + 0.044715 * x^3)))", title: "GELU's tanh form", reach: 8.0, forms: &[
        ("tanh", GELU_TANH),
        ("tanh.approx", GELU_TANH_APPROX),
        ("as a sigmoid", GELU_SIGMOID),
    ] },
    Activation { page: "silu", formula: "silu(x)", title: "SiLU", reach: 64.0, forms: &[
        ("expf", "x / (1.0f + expf(-x))"),
        ("intrinsics", "__fdividef(x, 1.0f + __expf(-x))"),
        ("tanh.approx", "0.5f * x * (1.0f + __tanhf(0.5f * x))"),
    ] },
    Activation { page: "sigmoid", formula: "sigmoid(x)", title: "Sigmoid", reach: 64.0, forms: &[
        ("expf", "1.0f / (1.0f + expf(-x))"),
        ("by sign", "float e = expf(-fabsf(x)); return (x < 0.0f ? e : 1.0f) / (1.0f + e);"),
        ("intrinsics", "__fdividef(1.0f, 1.0f + __expf(-x))"),
        ("tanh.approx", "0.5f * __tanhf(0.5f * x) + 0.5f"),
    ] },
    Activation { page: "softplus", formula: "softplus(x)", title: "Softplus", reach: 64.0, forms: &[
        ("threshold", "x > 20.0f ? x : log1pf(expf(x))"),
        ("by sign", "fmaxf(x, 0.0f) + log1pf(expf(-fabsf(x)))"),
        ("as defined", "logf(1.0f + expf(x))"),
        ("intrinsics", "x > 20.0f ? x : __logf(1.0f + __expf(x))"),
    ] },
    Activation { page: "tanh", formula: "tanh(x)", title: "Tanh", reach: 64.0, forms: &[
        ("tanhf", "tanhf(x)"),
        ("tanh.approx", "__tanhf(x)"),
        ("expf", "1.0f - 2.0f / (expf(2.0f * x) + 1.0f)"),
        ("intrinsics", "1.0f - __fdividef(2.0f, __expf(2.0f * x) + 1.0f)"),
    ] },
];
