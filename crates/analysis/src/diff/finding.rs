//! What a comparison found, as data and in words.

use std::fmt;
use std::sync::Arc;

use mufu_function::{Function, Identity};
use mufu_numbers::{Type, grouped};
use serde::{Serialize, Serializer};

use super::candidate::Narrowing;
use crate::differences::Differences;

#[derive(Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub function: Identity,
    /// The number of inputs compared.
    pub count: u64,
    pub differences: Differences,
    /// The function's alternatives that give every observed result.
    #[serde(serialize_with = "by_arguments")]
    pub matches: Vec<Arc<Function>>,
    /// The frameworks' operators that give every observed result, after any rounding to 16 bits.
    pub origins: Vec<Origin>,
    /// Set if every observed result fits a 16-bit type, and the model's do not.
    pub rounded: Option<Rounded>,
    /// Every observed result is correctly rounded, and some differ from the model's.
    pub correctly_rounded: bool,
    /// Set if nothing else matches, and printing with fewer digits accounts for every difference.
    pub digits_needed: Option<u32>,
    /// Every difference is the model's bits, printed as a decimal integer and read as a value.
    pub decimal_bits: bool,
    /// The command that explains the first difference.
    pub explain: Option<String>,
    #[serde(skip)]
    pub(super) result_type: Type,
    #[serde(skip)]
    pub(super) need_old_nvrtc: Vec<String>,
}

#[derive(Serialize)]
pub struct Origin {
    /// Such as `sigmoid in Triton`.
    pub operators: Vec<String>,
    /// The arguments that name what they run.
    pub function: String,
}

#[derive(Serialize)]
pub struct Rounded {
    #[serde(flatten)]
    pub narrowing: Narrowing,
    /// The arguments of the functions that give every observed result, when so rounded.
    pub matches: Vec<String>,
}

fn by_arguments<S: Serializer>(functions: &[Arc<Function>], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(functions.iter().map(|function| &function.arguments))
}

impl Finding {
    pub fn headline(&self) -> String {
        let (name, count) = (&self.function, grouped(self.count));
        let nans = if name.nans_compare_equal { ", with any NaN equal to any other" } else { "" };
        match self.differences.count {
            0 => format!("{name}: all {count} results equal the model's{nans}"),
            some => format!(
                "{name}: {} of {count} results differ from the model's{nans}",
                grouped(some)
            ),
        }
    }

    /// What explains the differences, a sentence or two for each cause.
    pub fn causes(&self) -> Vec<String> {
        let mut causes = Vec::new();
        if !self.matches.is_empty() {
            let name = |other: &Arc<Function>| {
                let caveat =
                    if other.identity.checked_on_a_card { "" } else { " (not checked on a card)" };
                other.arguments.clone() + caveat
            };
            let names: Vec<_> = self.matches.iter().map(name).collect();
            causes.push(format!("These are the bits of {}.", names.join(" and ")));
        }
        causes.extend(self.rounded.as_ref().map(Rounded::text));
        causes.extend(self.origins.iter().map(|Origin { operators, function }| {
            let also = if self.matches.is_empty() { "" } else { "also " };
            format!(
                "They {also}match {}. For that, give mufu: {function}",
                operators.join(", and ")
            )
        }));
        if self.correctly_rounded {
            causes.push("These are the correctly rounded results, as IEEE arithmetic or a library function gives.".into());
        }
        if self.decimal_bits {
            causes.push("These are the model's bits, printed as decimal integers. Print them in hex, with 0x%08x.".into());
        } else if let Some(digits) = self.digits_needed {
            causes.push(format!(
                "The likely cause is the text: fewer than {digits} digits cannot carry an {}, and every \
                 difference is within what was lost. Print with %.{digits}g, or save bits.",
                self.result_type
            ));
        }
        if causes.is_empty() && self.differences.count > 0 {
            causes.push(self.no_cause().into());
            causes.extend((!self.need_old_nvrtc.is_empty()).then(|| {
                let operators = self.need_old_nvrtc.join(", and ");
                format!("To recognise {operators}, name that NVRTC's library in MUFU_NVRTC.")
            }));
        }
        causes
    }

    fn no_cause(&self) -> &'static str {
        match self.function.origin {
            Some(_) => {
                "No other usual flags give these bits, nor does reversing one of the choices that `mufu explain` lists. \
                 Another version of the compiler may, or the kernel may have fused the function with its neighbours."
            }
            None => {
                "No operation with the same meaning gives these bits. If they come from CUDA's library or \
                 from a formula, name that instead, as in `expf` or `'x * __expf(x)'`."
            }
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.headline())?;
        let Some(command) = &self.explain else { return Ok(()) };
        write!(f, "\n  ulps from the model: {}", self.differences.spread_text())?;
        self.differences
            .first
            .iter()
            .try_for_each(|case| write!(f, "\n  [{}] {case}", case.index))?;
        self.causes().iter().try_for_each(|cause| write!(f, "\n{cause}"))?;
        write!(f, "\nFor the first difference, run: {command}")
    }
}

impl Rounded {
    fn text(&self) -> String {
        let (Narrowing { ty, operands }, names) = (self.narrowing, self.matches.join(" and "));
        match (self.matches.is_empty(), operands) {
            (false, false) => format!("These are the results of {names}, rounded to {ty}."),
            (false, true) => format!(
                "These are the results of {names}, with the operands and the results rounded to {ty}."
            ),
            (true, _) => format!(
                "Every observed result is a {ty} value, so they were rounded to that type, but not from this \
                 function's results. If each step was rounded, write those roundings into the formula."
            ),
        }
    }
}
