//! The names and the shapes of the functions in CUDA's library.

use mufu::Meaning;

/// What a function takes and gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    /// This many floats, to a float.
    Floats(usize),
    FloatThenInteger,
    IntegerThenFloat,
    /// A float, to an integer of this many bits.
    ToInteger(u32),
    SineAndCosine,
}

pub(super) struct Entry {
    pub name: String,
    pub shape: Shape,
    /// It takes only doubles.
    pub is_double: bool,
    pub meanings: Vec<Meaning>,
}

/// Each of these takes doubles, and has a namesake with an `f` at the end that takes floats.
const IN_BOTH_TYPES: [(Shape, &str); 9] = [
    (
        Shape::Floats(1),
        "acos acosh asin asinh atan atanh cbrt ceil cos cosh cospi cyl_bessel_i0 cyl_bessel_i1 erf erfc \
         erfcinv erfcx erfinv exp exp10 exp2 expm1 fabs floor j0 j1 lgamma log log10 log1p log2 logb \
         nearbyint normcdf normcdfinv rcbrt rint round rsqrt sin sinh sinpi sqrt tan tanh tgamma trunc y0 y1",
    ),
    (Shape::Floats(2), "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder rhypot"),
    (Shape::Floats(3), "fma norm3d rnorm3d"),
    (Shape::Floats(4), "norm4d rnorm4d"),
    (Shape::FloatThenInteger, "ldexp scalbn"),
    (Shape::IntegerThenFloat, "jn yn"),
    (Shape::ToInteger(32), "ilogb"),
    (Shape::ToInteger(64), "lrint llrint lround llround"),
    (Shape::SineAndCosine, "sincos sincospi"),
];

const INTRINSICS: [(Shape, &str); 3] = [
    (
        Shape::Floats(1),
        "__sinf __cosf __tanf __tanhf __expf __exp10f __logf __log2f __log10f __saturatef __frsqrt_rn",
    ),
    (Shape::Floats(2), "__powf __fdividef fdividef"),
    (Shape::SineAndCosine, "__sincosf"),
];

/// Each of these has a form for each rounding: for floats, and for doubles.
const ROUNDED: [(usize, &str, &str); 3] = [
    (1, "__frcp __fsqrt", "__drcp __dsqrt"),
    (2, "__fadd __fsub __fmul __fdiv", "__dadd __dsub __dmul __ddiv"),
    (3, "__fmaf", "__fma"),
];

fn entries() -> Vec<Entry> {
    let mut entries = Vec::new();
    let mut add = |name: String, stem: &str, shape, is_double| {
        entries.push(Entry { name, shape, is_double, meanings: meanings(stem) })
    };
    for (shape, names) in IN_BOTH_TYPES {
        for name in names.split_whitespace() {
            add(name.into(), name, shape, false);
            add(format!("{name}f"), name, shape, false);
        }
    }
    for (shape, names) in INTRINSICS {
        names.split(' ').for_each(|name| {
            add(name.into(), name.trim_start_matches('_').trim_end_matches('f'), shape, false)
        });
    }
    for (operands, floats, doubles) in ROUNDED {
        for name in floats.split(' ').chain(doubles.split(' ')) {
            for rounding in ["rn", "rz", "ru", "rd"] {
                add(
                    format!("{name}_{rounding}"),
                    "",
                    Shape::Floats(operands),
                    doubles.split(' ').any(|double| double == name),
                );
            }
        }
    }
    entries
}

fn meanings(stem: &str) -> Vec<Meaning> {
    use Meaning::*;
    match stem {
        "sin" => vec![Sin],
        "cos" => vec![Cos],
        "sincos" => vec![Sin, Cos],
        "tan" => vec![Tan],
        "tanh" => vec![Tanh],
        "exp" => vec![Exp],
        "exp2" => vec![Exp2],
        "exp10" => vec![Exp10],
        "log" => vec![Log],
        "log2" => vec![Log2],
        "log10" => vec![Log10],
        "sqrt" => vec![Sqrt],
        "rsqrt" => vec![ReciprocalSqrt],
        "pow" => vec![Power],
        "fdivide" => vec![Divide],
        "fma" => vec![MultiplyAdd],
        _ => Vec::new(),
    }
}

pub(super) fn find(name: &str) -> Option<Entry> {
    entries().into_iter().find(|entry| entry.name == name)
}

/// The end of a message about a name that is not known.
pub(super) fn advice(typed: &str) -> String {
    let typed: String = typed.chars().take(32).flat_map(char::to_lowercase).collect();
    let nearest =
        entries().into_iter().min_by_key(|entry| strsim::damerau_levenshtein(&typed, &entry.name));
    nearest.map(|entry| format!("; in CUDA's library, {}", entry.name)).unwrap_or_default()
}

/// A formula for an activation, which users may look for in the library.
pub(super) fn usual_form(name: &str) -> Option<&'static str> {
    Some(match name.to_ascii_lowercase().as_str() {
        "sigmoid" => "1 / (1 + expf(-x))",
        "silu" | "swish" => "x / (1 + expf(-x))",
        "gelu" => "0.5f * x * (1 + erff(0.70710678f * x))",
        "softplus" => "log1pf(expf(x))",
        _ => return None,
    })
}
