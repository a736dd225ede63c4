//! NVRTC's flags.

use mufu_replay::Type;

pub const FAST_MATH: &str = "--use_fast_math";
const DEFAULT_TARGET: &str = "-arch=compute_90";

/// The usual choices of the flags that change results.
const USUAL: [&[&str]; 8] = [
    &[],
    &[FAST_MATH],
    &["-ftz=true"],
    &["-fmad=false"],
    &["-prec-div=false"],
    &["-prec-sqrt=false"],
    &["-prec-div=false", "-prec-sqrt=false"],
    &[FAST_MATH, "-fmad=false"],
];

/// A flag's name, without its dashes and its value.
fn name(flag: &str) -> &str {
    flag.trim_start_matches('-').split(['=', ' ']).next().unwrap_or_default()
}

/// The same flags, with fast math in one spelling, once, and first.
pub(super) fn normalized(flags: &[String]) -> Vec<String> {
    let (fast, others): (Vec<_>, Vec<_>) =
        flags.iter().cloned().partition(|flag| name(flag) == name(FAST_MATH));
    fast.first().map(|_| FAST_MATH.into()).into_iter().chain(others).collect()
}

fn is_target(flag: &str) -> bool {
    matches!(name(flag), "arch" | "gpu-architecture")
}

pub(super) fn with_target(flags: &[String]) -> Vec<String> {
    let default = (!flags.iter().any(|flag| is_target(flag))).then(|| DEFAULT_TARGET.into());
    flags.iter().cloned().chain(default).collect()
}

pub(super) fn without_target(flags: &[String]) -> Vec<String> {
    flags.iter().filter(|flag| !is_target(flag)).cloned().collect()
}

/// These flags, with each other usual choice of those that change results.
pub(super) fn other_usual(flags: &[String]) -> Vec<Vec<String>> {
    let is_usual = |flag: &&String| USUAL.concat().iter().any(|usual| name(usual) == name(flag));
    let kept = flags.iter().filter(|flag| !is_usual(flag));
    let with = |choice: &[&str]| {
        choice.iter().map(|&flag| flag.into()).chain(kept.clone().cloned()).collect()
    };
    USUAL.into_iter().map(with).filter(|other: &Vec<String>| other != flags).collect()
}

/// The words of a command line that ask for a function.
pub(super) fn arguments(text: &str, float: Option<Type>, flags: &[String]) -> String {
    let quoted = |word: &str| shlex::try_quote(word).map_or_else(|_| word.into(), String::from);
    let flag = |flag: &String| match flag.as_str() {
        FAST_MATH => "--fast-math".into(),
        _ if flag.chars().all(|c| c.is_ascii_alphanumeric() || "-=_".contains(c)) => {
            format!("--cuda-flag={flag}")
        }
        _ => format!("--cuda-flag={}", quoted(flag)),
    };
    let float = float.map(|float| format!("--type {float}"));
    [quoted(text)]
        .into_iter()
        .chain(float)
        .chain(flags.iter().map(flag))
        .collect::<Vec<_>>()
        .join(" ")
}
