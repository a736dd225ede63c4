//! The functions that a formula may call. A few are primitives, which the reference computes by
//! itself, and the rest are formulas in those.
//!
//! A definition may cancel, as `exp(x) - 1` does, since the reference takes the precision it needs.

/// Each takes one argument, in the range that is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Primitive {
    Abs,
    Floor,
    /// x less the nearest even integer, in [-1, 1).
    ModTwo,
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
    /// |x| ≤ 1.
    Atan,
    /// |x| ≤ 1.
    Erf,
    /// exp(x²)·erfc(x), for x ≥ 1.
    Erfcx,
    /// |x| ≤ 1/2.
    ErfInverse,
    /// 0 < x ≤ 1/2.
    ErfcInverse,
    /// x > 0.
    LogGamma,
    /// Bessel functions of order 0 or 1, for x > 0.
    J(u32),
    Y(u32),
    /// I(x)·exp(-x).
    ScaledI(u32),
}

#[derive(Clone, Copy)]
pub(crate) enum Body {
    Primitive(Primitive),
    /// In `x`, or in `a`, `b` and so on.
    Defined(&'static str),
}

pub(crate) struct Function {
    /// One that starts with `_` is for definitions only.
    pub name: &'static str,
    pub arity: usize,
    pub body: Body,
}

const fn primitive(name: &'static str, primitive: Primitive) -> Function {
    Function { name, arity: 1, body: Body::Primitive(primitive) }
}

const fn of_x(name: &'static str, definition: &'static str) -> Function {
    of_several(name, 1, definition)
}

const fn of_several(name: &'static str, arity: usize, definition: &'static str) -> Function {
    Function { name, arity, body: Body::Defined(definition) }
}

#[rustfmt::skip]
static FUNCTIONS: &[Function] = &[
    primitive("abs", Primitive::Abs),
    of_x("sign", "x < 0 ? -1 : x > 0 ? 1 : x"),
    primitive("floor", Primitive::Floor),
    primitive("_mod2", Primitive::ModTwo),
    of_x("ceil", "_mod2(x) == 0 ? x : -floor(-x)"),
    of_x("trunc", "x < 0 ? ceil(x) : floor(x)"),
    of_x("round", "_mod2(x) == 0 ? x : sign(x) * floor(abs(x) + 0.5)"),
    of_x("rint", "x - _mod2(x) + (abs(_mod2(x)) <= 0.5 ? 0 : sign(_mod2(x)))"),
    of_x("saturate", "min(max(x, 0), 1)"),
    of_x("rcp", "1 / x"),
    primitive("sqrt", Primitive::Sqrt),
    of_x("rsqrt", "1 / sqrt(x)"),
    of_x("cbrt", "x == 0 ? x : sign(x) * exp(log(abs(x)) / 3)"),
    of_x("rcbrt", "1 / cbrt(x)"),

    primitive("exp", Primitive::Exp),
    of_x("exp2", "exp(x * log(2))"),
    of_x("exp10", "exp(x * log(10))"),
    of_x("expm1", "exp(x) - 1"),
    of_x("ln", "log(x)"),
    primitive("log", Primitive::Log),
    of_x("log2", "log(x) / log(2)"),
    of_x("log10", "log(x) / log(10)"),
    of_x("log1p", "log(1 + x)"),
    of_x("logb", "floor(log2(abs(x)))"),

    primitive("sin", Primitive::Sin),
    primitive("cos", Primitive::Cos),
    of_x("tan", "sin(x) / cos(x)"),
    of_x("_sinpi", "sin(pi * (abs(x) > 0.5 ? sign(x) - x : x))"),
    of_x("sinpi", "_sinpi(_mod2(x))"),
    of_x("_cospi", "x < 0.25 ? cos(pi * x) : x > 0.75 ? -cos(pi * (1 - x)) : sin(pi * (0.5 - x))"),
    of_x("cospi", "_cospi(abs(_mod2(x)))"),
    of_x("asin", "atan(x / sqrt((1 - x) * (1 + x)))"),
    of_x("acos", "2 * atan(sqrt((1 - x) / (1 + x)))"),
    primitive("_atan", Primitive::Atan),
    of_x("atan", "abs(x) > 1 ? sign(x) * pi / 2 - _atan(1 / x) : _atan(x)"),

    of_x("sinh", "(exp(x) - exp(-x)) / 2"),
    of_x("cosh", "abs(x) < 1 ? 1 + 2 * sinh(x / 2)^2 : (exp(x) + exp(-x)) / 2"),
    of_x("tanh", "sign(x) * (1 - 2 / (exp(2 * abs(x)) + 1))"),
    of_x("asinh", "sign(x) * log(abs(x) + sqrt(x * x + 1))"),
    of_x("acosh", "log(x + sqrt(x - 1) * sqrt(x + 1))"),
    of_x("atanh", "(log(1 + x) - log(1 - x)) / 2"),

    primitive("_erf", Primitive::Erf),
    primitive("_erfcx", Primitive::Erfcx),
    of_x("_tail", "exp(-x * x) * _erfcx(abs(x))"),
    of_x("erf", "abs(x) < 1 ? _erf(x) : sign(x) * (1 - _tail(x))"),
    of_x("erfc", "x >= 1 ? _tail(x) : 1 - erf(x)"),
    of_x("erfcx", "x >= 1 ? _erfcx(x) : exp(x * x) * erfc(x)"),
    primitive("_erfinv", Primitive::ErfInverse),
    primitive("_erfcinv", Primitive::ErfcInverse),
    of_x("erfinv", "abs(x) <= 0.5 ? _erfinv(x) : sign(x) * _erfcinv(1 - abs(x))"),
    of_x("erfcinv", "x < 0.5 ? _erfcinv(x) : x > 1.5 ? -_erfcinv(2 - x) : _erfinv(1 - x)"),
    of_x("normcdf", "erfc(-x / sqrt(2)) / 2"),
    of_x("normcdfinv", "-sqrt(2) * erfcinv(2 * x)"),

    primitive("_lgamma", Primitive::LogGamma),
    of_x("lgamma", "x == 1 ? 0 : x == 2 ? 0 : x > 0 ? _lgamma(x) : log(pi / abs(sinpi(x))) - _lgamma(1 - x)"),
    of_x("tgamma", "x > 0 ? exp(lgamma(x)) : x == 0 ? 1 / x : sinpi(x) == 0 ? 0 / 0 : pi / sinpi(x) / exp(_lgamma(1 - x))"),

    primitive("_j0", Primitive::J(0)),
    primitive("_j1", Primitive::J(1)),
    of_x("j0", "_j0(abs(x))"),
    of_x("j1", "sign(x) * _j1(abs(x))"),
    primitive("y0", Primitive::Y(0)),
    primitive("y1", Primitive::Y(1)),
    primitive("_i0", Primitive::ScaledI(0)),
    primitive("_i1", Primitive::ScaledI(1)),
    of_x("i0", "abs(x) == 1 / 0 ? abs(x) : exp(abs(x)) * _i0(abs(x))"),
    of_x("i1", "abs(x) == 1 / 0 ? x : sign(x) * exp(abs(x)) * _i1(abs(x))"),

    of_x("sigmoid", "1 / (1 + exp(-x))"),
    of_x("silu", "x * sigmoid(x)"),
    of_x("gelu", "x * normcdf(x)"),
    of_x("softplus", "log(1 + exp(x))"),

    of_several("min", 2, "a < b ? a : b != b ? a : b"),
    of_several("max", 2, "a > b ? a : b != b ? a : b"),
    of_several("_power", 2, "exp(b * log(abs(a)))"),
    of_several("pow", 2, "b == 0 ? 1 : a == 1 ? 1 : a >= 0 ? _power(a, b) : _mod2(b) == 0 ? _power(a, b) : _mod2(b) == -1 ? -_power(a, b) : 0 / 0"),
    of_several("atan2", 2, "b > 0 ? atan(a / b) : b < 0 ? atan(a / b) + copysign(pi, a) : a == 0 ? copysign(1 / b < 0 ? pi : 0, a) : sign(a) * pi / 2"),
    of_several("copysign", 2, "b < 0 ? -abs(a) : 1 / b < 0 ? -abs(a) : abs(a)"),
    of_several("hypot", 2, "sqrt(a * a + b * b)"),
    of_several("rhypot", 2, "1 / hypot(a, b)"),
    of_several("fdim", 2, "a <= b ? 0 : a - b"),
    of_several("fmod", 2, "a - b * trunc(a / b)"),
    of_several("remainder", 2, "a - b * rint(a / b)"),
    of_several("ldexp", 2, "a * 2^b"),
    of_several("fma", 3, "a * b + c"),
    of_several("norm3d", 3, "sqrt(a * a + b * b + c * c)"),
    of_several("rnorm3d", 3, "1 / norm3d(a, b, c)"),
    of_several("norm4d", 4, "sqrt(a * a + b * b + c * c + d * d)"),
    of_several("rnorm4d", 4, "1 / norm4d(a, b, c, d)"),

    // What intrinsics and instructions do under names of their own.
    of_x("identity", "x"),
    of_x("neg", "-x"),
    of_several("add", 2, "a + b"),
    of_several("sub", 2, "a - b"),
    of_several("mul", 2, "a * b"),
    of_several("div", 2, "a / b"),
];

/// Other names for the functions above, in CUDA and in PTX.
const SYNONYMS: [(&str, &str); 10] = [
    ("nearbyint", "rint"),
    ("cyl_bessel_i0", "i0"),
    ("cyl_bessel_i1", "i1"),
    ("scalbn", "ldexp"),
    ("divide", "div"),
    ("ex2", "exp2"),
    ("lg2", "log2"),
    ("mad", "fma"),
    ("gamma", "tgamma"),
    ("mov", "identity"),
];

pub(crate) fn any(name: &str) -> Option<&'static Function> {
    FUNCTIONS.iter().find(|function| function.name == name)
}

fn named(name: &str) -> Option<&'static Function> {
    let synonym = SYNONYMS.iter().find(|synonym| synonym.0 == name);
    any(synonym.map_or(name, |synonym| synonym.1)).filter(|_| !name.starts_with('_'))
}

/// The function that a user's formula calls by this name. CUDA's spellings are understood too.
pub(crate) fn public(name: &str) -> Option<&'static Function> {
    named(name).or_else(|| from_cuda(name))
}

pub(crate) fn public_names() -> impl Iterator<Item = &'static str> {
    let names = FUNCTIONS.iter().map(|function| function.name);
    names.take_while(|&name| name != "identity").filter(|name| !name.starts_with('_'))
}

/// What a function of CUDA's library stands for, whatever its type, its speed and its rounding.
pub(crate) fn from_cuda(name: &str) -> Option<&'static Function> {
    let is_intrinsic = name.starts_with("__");
    let name = name.trim_start_matches("__").trim_end_matches("_approx");
    let name = ["_rn", "_rz", "_ru", "_rd"].into_iter().fold(name, str::trim_end_matches);
    let conversion = name.split_once('2').filter(|(from, to)| {
        [from, to].iter().all(|ty| ["float", "double", "half", "bfloat16"].contains(ty))
    });
    if conversion.is_some() || name == "bfloat162float" {
        return any("identity");
    }
    let stems = [Some(name), name.strip_suffix('f')].into_iter().flatten();
    // The type may also be a letter in front, as in fmaxf, __dadd_rn and hexp.
    let unprefixed = stems.clone().filter_map(|stem| stem.strip_prefix(['f', 'd', 'h']));
    let function = stems.chain(unprefixed).find_map(named)?;
    // CUDA has no function of these names, so one that a header defines may mean anything.
    let is_ours = ["gelu", "silu", "sigmoid", "softplus", "sign"].contains(&function.name)
        || !is_intrinsic && ["identity", "neg", "add", "sub", "mul", "rcp", "ln"].contains(&name);
    (!is_ours).then_some(function)
}

/// What an arithmetic instruction on floats stands for.
pub(crate) fn from_ptx(opcode: &str) -> Option<&'static Function> {
    let (stem, modifiers) = opcode.split_once('.')?;
    let is_float = |word| ["f16", "bf16", "f32", "f64", "f16x2", "bf16x2"].contains(&word);
    let only_rounds = |word| ["rn", "rz", "rm", "rp", "ftz", "approx", "full"].contains(&word);
    if !modifiers.split('.').all(|word| is_float(word) || only_rounds(word)) {
        return None;
    }
    match stem {
        "cvt" => any("identity"),
        // It takes its operands in the other order.
        "copysign" => None,
        _ => named(stem),
    }
}

impl Primitive {
    pub fn named(name: &str) -> Option<Self> {
        match any(name)?.body {
            Body::Primitive(primitive) => Some(primitive),
            Body::Defined(_) => None,
        }
    }
}
