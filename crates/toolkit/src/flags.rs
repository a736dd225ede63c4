//! The compiler's flags, and those among them that are for the assembler.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use mufu_replay::{Inquiry, Type};

pub const FAST_MATH: &str = "--use_fast_math";
const DEFAULT_TARGET: &str = "-arch=compute_90";
const MACHINE_CODE: &str = "-Xptxas=-lineinfo";
const CHECKED_TARGET: &str = "sm_90";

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
pub(crate) fn normalized(flags: &[String]) -> Vec<String> {
    let (fast, others): (Vec<_>, Vec<_>) =
        flags.iter().cloned().partition(|flag| name(flag) == name(FAST_MATH));
    fast.first().map(|_| FAST_MATH.into()).into_iter().chain(others).collect()
}

/// A build may name several targets, or ask the card for one.
pub(crate) fn check_target(flags: &[String]) -> Result<()> {
    let is_open = |flag: &&String| {
        matches!(name(flag), "gencode" | "generate-code") || is_target(flag) && !flag.contains('_')
    };
    match flags.iter().find(is_open) {
        Some(flag) => bail!("in place of {flag}, name one target, as in -arch=sm_90"),
        None => Ok(()),
    }
}

/// The flag that lets a file include those beside it.
pub(crate) fn including_beside(file: &Path) -> Result<String> {
    Ok(format!("-I{}", std::path::absolute(file)?.with_file_name("").display()))
}

/// The same flags, which stay right if the process changes its folder.
pub(crate) fn with_absolute_folders(flags: &[String]) -> Vec<String> {
    let absolute = |flag: &String| for_preprocessor(flag).filter(|own| own.starts_with("-I"));
    flags.iter().map(|flag| absolute(flag).unwrap_or_else(|| flag.clone())).collect()
}

fn is_target(flag: &str) -> bool {
    matches!(name(flag), "arch" | "gpu-architecture")
}

pub(crate) fn with_target(flags: &[String]) -> Vec<String> {
    let default = (!flags.iter().any(|flag| is_target(flag))).then(|| DEFAULT_TARGET.into());
    flags.iter().cloned().chain(default).collect()
}

pub(crate) fn without_target(flags: &[String]) -> Vec<String> {
    flags.iter().filter(|flag| !is_target(flag)).cloned().collect()
}

/// These flags, with each other usual choice of those that change results.
pub(crate) fn other_usual(flags: &[String]) -> Vec<Vec<String>> {
    let is_usual = |flag: &&String| USUAL.concat().iter().any(|usual| name(usual) == name(flag));
    let kept = flags.iter().filter(|flag| !is_usual(flag));
    let with = |choice: &[&str]| {
        choice.iter().map(|&flag| flag.into()).chain(kept.clone().cloned()).collect()
    };
    USUAL.into_iter().map(with).filter(|other: &Vec<String>| other != flags).collect()
}

/// The words of a command line that ask for a function.
pub(crate) fn arguments(text: &str, float: Option<Type>, flags: &[String]) -> String {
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

/// The real target of these flags, which name one, and the flags that make NVRTC assemble for it.
pub(crate) fn for_machine_code(flags: &[String]) -> (String, Vec<String>) {
    let target = AssemblerOptions::among(flags).target.unwrap_or(CHECKED_TARGET.into());
    // NVRTC's own `-lineinfo` would change the PTX.
    let own = [format!("-arch={target}"), MACHINE_CODE.into()];
    (target, [&without_target(flags)[..], &own].concat())
}

/// Whether they come from [`for_machine_code`].
pub(crate) fn ask_for_machine_code(flags: &[String]) -> bool {
    flags.last().is_some_and(|flag| flag == MACHINE_CODE)
}

/// Those that decide the PTX, with the target in one spelling, and last.
pub(crate) fn for_ptx_alone(flags: &[String]) -> Vec<String> {
    let target = AssemblerOptions::among(flags).target.unwrap_or(CHECKED_TARGET.into());
    let is_for_ptx = |flag: &String| !matches!(name(flag), "Xptxas" | "ptxas-options");
    let target = format!("-arch={}", target.replace("sm_", "compute_"));
    without_target(flags).into_iter().filter(is_for_ptx).chain([target]).collect()
}

/// A flag for the preprocessor, as the host's compiler spells it. A path becomes absolute.
pub(crate) fn for_preprocessor(flag: &str) -> Option<String> {
    const SPELLINGS: [(&str, &str, bool); 5] = [
        ("-isystem", "--system-include", true),
        ("-I", "--include-path", true),
        ("-include", "--pre-include", true),
        ("-D", "--define-macro", false),
        ("-U", "--undefine-macro", false),
    ];
    SPELLINGS.iter().find_map(|&(short, long, is_path)| {
        let value = flag.strip_prefix(short).or(flag.strip_prefix(long))?;
        let value = value.trim_start_matches(['=', ' ']);
        match is_path {
            true => Some(format!("{short}{}", std::path::absolute(value).ok()?.display())),
            false => Some(format!("{short}{value}")),
        }
    })
}

/// Whether they keep device functions that no kernel calls.
pub(crate) fn are_relocatable(flags: &[String]) -> bool {
    flags.iter().any(|flag| {
        matches!(name(flag), "rdc" | "relocatable-device-code") && flag.ends_with("true")
    })
}

/// The flags that compile a device function, for a kernel that calls it.
pub(crate) fn for_a_kernel(flags: &[String]) -> Vec<String> {
    flags.iter().filter(|flag| name(flag) != "rdc").cloned().collect()
}

/// Without the folders of headers, which can change the machine code only by way of the PTX.
pub(crate) fn without_paths(flags: &[String]) -> Vec<String> {
    flags.iter().filter(|flag| !flag.starts_with("-I")).cloned().collect()
}

/// What a card of ours would assemble some PTX for: its own target, unless the PTX needs a later one.
/// Tensor cores differ between cards, so PTX that uses them keeps the target that it names.
pub(crate) fn default_target(ptx: &str) -> String {
    let own = Inquiry::target(ptx).unwrap_or_default();
    let number: u32 = own.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or(0);
    if number >= 90 || number >= 80 && ptx.contains("mma.") { own } else { CHECKED_TARGET }.into()
}

/// The part of NVRTC's flags that goes to the assembler, as ptxas spells it.
#[derive(Debug, Default)]
pub(crate) struct AssemblerOptions {
    pub target: Option<String>,
    pub options: Vec<String>,
    /// Whether there are other flags too.
    leaves_some: bool,
}

impl AssemblerOptions {
    pub fn among(flags: &[String]) -> Self {
        let mut found = Self::default();
        for flag in flags {
            let value = flag.split_once(['=', ' ']).map_or("", |(_, value)| value.trim());
            match name(flag) {
                _ if is_target(flag) => found.target = Some(value.replace("compute_", "sm_")),
                "Xptxas" | "ptxas-options" => {
                    found.options.extend(
                        value.split([',', ' ']).filter(|word| !word.is_empty()).map(String::from),
                    );
                }
                "G" | "device-debug" => found.options.push("-g".into()),
                "fmad" => found.options.push(format!("--fmad={value}")),
                "maxrregcount" => found.options.push(format!("--maxrregcount={value}")),
                "Ofc" | "Ofast-compile" => found.options.push(format!("--Ofast-compile={value}")),
                _ => found.leaves_some = true,
            }
        }
        found
    }

    /// The flags that a user gives with `what` is compiled already.
    pub fn for_ptx(what: &str, flags: &[String]) -> Result<Self> {
        let found = Self::among(flags);
        ensure!(
            !found.leaves_some,
            "{what} is compiled already, so NVRTC's flags cannot change it, but for those of the \
             assembler: -Xptxas, -G, -fmad, -Ofc, -maxrregcount and -arch"
        );
        Ok(found)
    }

    /// Those of a file's flags that choose how to optimise. A file may not make ptxas do anything else.
    pub fn in_a_file(flags: &[String]) -> Self {
        const KNOWN: [&str; 11] = [
            "O0",
            "O1",
            "O2",
            "O3",
            "opt-level",
            "g",
            "device-debug",
            "fmad",
            "maxrregcount",
            "Ofc",
            "Ofast-compile",
        ];
        let mut found = Self::among(flags);
        let mut follows_a_known_name = false;
        found.options.retain(|word| {
            let is_value = follows_a_known_name && word.chars().all(|c| c.is_ascii_alphanumeric());
            let is_known = word.starts_with('-') && KNOWN.contains(&name(word));
            follows_a_known_name = is_known && !word.contains('=');
            is_known || is_value
        });
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_passes_on_only_how_to_optimise() {
        let flags = ["-Xptxas=--opt-level,1,--output-file,elsewhere".to_owned()];
        assert_eq!(AssemblerOptions::in_a_file(&flags).options, ["--opt-level", "1"]);
    }
}
