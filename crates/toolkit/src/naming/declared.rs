//! The types that CUDA source declares for a function's parameters. PTX keeps little more than their
//! sizes, and a name can stand for any type, so the compiler is asked.

use mufu_replay::CppName;
use mufu_replay::Type::{self, *};

use super::scan::{self, Definition};
use crate::cache::Key;
use crate::compiler::Compiler;

/// What a parameter or a result is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declared {
    Pointer,
    /// A `bool` is a [`Pred`].
    Number(Type),
    Structure,
    /// The PTX declares an integer, which may be signed or not. One of 64 bits may be a pointer.
    Integer,
    /// The PTX declares only a size.
    Bits,
}

const LONG: [Type; 2] = if cfg!(windows) { [S32, U32] } else { [S64, U64] };

const NUMBERS: [(&str, Type); 19] = [
    ("float", F32),
    ("double", F64),
    ("__half", F16),
    ("__nv_bfloat16", Bf16),
    ("bool", Pred),
    ("char", S8),
    ("signed char", S8),
    ("unsigned char", U8),
    ("short", S16),
    ("unsigned short", U16),
    ("int", S32),
    ("unsigned", U32),
    ("long", LONG[0]),
    ("unsigned long", LONG[1]),
    ("long long", S64),
    ("unsigned long long", U64),
    ("char16_t", U16),
    ("char32_t", U32),
    ("wchar_t", if cfg!(windows) { U16 } else { S32 }),
];

/// A type's code is 1 for a structure, 2 for a pointer, and from 3 on its position among the [`NUMBERS`].
/// A `mufu_exactly<float>` converts to a float and to nothing else. The names keep clear of the user's macros.
const CODES: &str = "
struct __half; struct __nv_bfloat16;
template <class MufuT, bool = __is_enum(MufuT)> struct mufu_code { enum { mufu_value = 1 }; };
template <class MufuT> struct mufu_code<MufuT *, false> { enum { mufu_value = 2 }; };
template <class MufuT> struct mufu_code<MufuT &, false> : mufu_code<MufuT> {};
template <class MufuT> struct mufu_code<MufuT &&, false> : mufu_code<MufuT> {};
template <class MufuT> struct mufu_code<const MufuT, false> : mufu_code<MufuT> {};
template <class MufuT> struct mufu_code<MufuT, true> : mufu_code<__underlying_type(MufuT)> {};
template <class, class> struct mufu_same {};
template <class MufuT> struct mufu_same<MufuT, MufuT> { typedef int mufu_holds; };
template <class MufuT> struct mufu_exactly {
    template <class MufuR, typename mufu_same<MufuT, MufuR>::mufu_holds = 0> __device__ operator MufuR() const;
};
template <int MufuN> struct mufu_list { unsigned char mufu_items[MufuN]; };
template <class MufuR, class... MufuA> __host__ __device__ constexpr mufu_list<1 + sizeof...(MufuA)> mufu_codes(MufuR (*)(MufuA...)) {
    return {{mufu_code<MufuR>::mufu_value, mufu_code<MufuA>::mufu_value...}};
}
";

const ANSWER: &str = "mufu_declared";

/// A source that compiles with these flags.
pub(super) struct Probe<'a> {
    pub compiler: &'a Compiler,
    pub code: &'a str,
    pub flags: &'a [String],
    /// What it compiles to, which stands for the headers that it includes. Without that, the answer for
    /// a source that may include any is not cached.
    pub ptx: Option<&'a str>,
}

impl Probe<'_> {
    /// The result and then the parameters of the first of these pointers to functions that the compiler accepts.
    pub fn first_of(&self, pointers: &[String]) -> Option<Vec<Declared>> {
        let numbers = NUMBERS.iter().zip(3..).map(|((name, _), code)| {
            format!(
                "template <> struct mufu_code<{name}, false> {{ enum {{ mufu_value = {code} }}; }};\n"
            )
        });
        let head = format!("{CODES}{}{}\n", String::from_iter(numbers), self.code);
        let ask = |pointer: &String| {
            let question = format!(
                "{head}using mufu_pointer = decltype({pointer});\n__device__ auto {ANSWER} = mufu_codes(mufu_pointer());\n"
            );
            let ptx = self.compiler.compile((&question, self.flags, &[])).ok()?.ptx;
            let line = ptx.lines().find(|line| line.starts_with('.') && line.contains(ANSWER))?;
            Some(line.split_once('{')?.1.split_once('}')?.0.to_owned())
        };
        let parts = [self.ptx.unwrap_or_default(), &head]
            .into_iter()
            .chain(pointers.iter().chain(self.flags).map(String::as_str));
        let answer = || pointers.iter().find_map(ask).ok_or(());
        let codes = match self.ptx.is_some() || !self.code.contains("include") {
            true => Key::of(parts.map(str::as_bytes)).cached(answer),
            false => answer(),
        };
        let declared = |code: &str| match code.trim().parse::<usize>().ok()? {
            1 => Some(Declared::Structure),
            2 => Some(Declared::Pointer),
            code => Some(Declared::Number(NUMBERS.get(code.checked_sub(3)?)?.1)),
        };
        codes.ok()?.split(',').map(declared).collect()
    }

    /// The parameters of the kernel that has this name in the PTX.
    pub fn kernel(&self, name: &str) -> Option<Vec<Declared>> {
        let pointer = match CppName::of(name).parameters {
            Some(parameters) => format!("(void (*){parameters})0"),
            None => format!("&::{}{name}", scan::namespace_of(self.code, name)),
        };
        Some(self.first_of(&[pointer])?.split_off(1))
    }
}

/// The ways to point at the device function that a call with `count` operands means, in the order to try
/// them. Of overloads, that which takes `float`s wins, and else one of the `definitions`.
pub(super) fn function_pointers(
    name: &str,
    count: usize,
    float: &str,
    definitions: &[&Definition],
) -> Vec<String> {
    let list = |each: &str, count| vec![each; count].join(", ");
    let result =
        |operand: &str| format!("decltype(::{name}({}))", list(&format!("{operand}()"), count));
    let taking_only = |float: &str| {
        format!("({} (*)({}))0", result(&format!("mufu_exactly<{float}>")), list(float, count))
    };
    let instance = |more: usize| match name.strip_suffix('>') {
        Some(given) => format!("&::{given}, {}>", list(float, more)),
        None => format!("&::{name}<{}>", list(float, more)),
    };
    // A definition's result may be a template's parameter, which then stands for the float.
    let spelled = |definition: &Definition, generic: Option<&str>| {
        let words = definition.parameters.join(&",").into_iter();
        let words =
            Vec::from_iter(words.map(|word| if Some(word) == generic { float } else { word }));
        let parameters = words.join(" ").replace(": :", "::").replace("& &", "&&");
        format!("static_cast<{} (*)({parameters})>(&::{name})", result(float))
    };
    // The call has floats in place of 16-bit ones, so it would not reach such an overload.
    let is_narrow = |word: &&str| word.ends_with("half") || word.ends_with("bfloat16");
    let reachable =
        definitions.iter().filter(|each| !each.parameters.iter().flatten().any(is_narrow));

    let mut pointers = vec![format!("&::{name}"), taking_only(float)];
    pointers.extend((0..=count).map(instance));
    pointers.push(taking_only(if float == "float" { "double" } else { "float" }));
    pointers
        .extend(reachable.flat_map(|each| [spelled(each, None), spelled(each, Some(each.result))]));
    pointers
}

impl Declared {
    /// All that the PTX tells.
    pub(super) fn in_ptx(parameter: &mufu_replay::Parameter) -> Self {
        match parameter.ty {
            _ if parameter.is_structure => Self::Structure,
            Some(ty @ (F16 | Bf16 | F32 | F64)) => Self::Number(ty),
            Some(_) => Self::Integer,
            None => Self::Bits,
        }
    }

    /// Whether a parameter of so many bytes may be a pointer.
    pub fn takes_an_address(self, size: usize) -> bool {
        size == 8 && matches!(self, Self::Pointer | Self::Integer | Self::Bits)
    }

    /// What a message calls a parameter of so many bytes.
    pub fn describe(self, size: usize) -> String {
        match self {
            Self::Pointer => "a pointer".into(),
            Self::Number(Pred) => "a bool".into(),
            Self::Number(ty) => format!("a number of type {ty}"),
            Self::Structure => format!("a structure of {size} bytes"),
            Self::Integer => format!("an integer of {size} bytes"),
            Self::Bits => format!("{size} bytes"),
        }
    }
}
