//! The places at which the assembler decides the bits, and the choice of how to read them.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result};

/// A kind of rewrite that the assembler makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Rule {
    /// An approximate instruction on constants gives the correctly rounded value.
    Constant,
    /// A comparison is settled by its operands' ranges.
    Range,
    /// A short run of instructions is replaced by another.
    Peephole,
    /// An approximate division by a constant is a product with the correctly rounded reciprocal.
    Reciprocal,
    /// A product is fused into the sums that read it.
    Fusion,
    /// Of two products in one sum, one is fused.
    Order,
    /// A product and its scaling by a small power of two are rounded once.
    Scale,
    /// The machine code fits no other rule. Only an open place has this one.
    Unexplained,
    /// A function's arithmetic is another in a kernel than on its own. Only an open place has this one.
    Context,
}

const RULES: [(&str, Rule); 9] = [
    ("constant", Rule::Constant),
    ("range", Rule::Range),
    ("peephole", Rule::Peephole),
    ("reciprocal", Rule::Reciprocal),
    ("fusion", Rule::Fusion),
    ("order", Rule::Order),
    ("scale", Rule::Scale),
    ("unexplained", Rule::Unexplained),
    ("context", Rule::Context),
];

impl Rule {
    pub(super) fn named(name: &str) -> Option<Self> {
        RULES.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(RULES.iter().find(|entry| entry.1 == *self).map_or("", |entry| entry.0))
    }
}

/// A rule at a line of the PTX, written as `fusion@41`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PlaceName {
    /// From 1.
    pub line: u32,
    /// The rule that decides there.
    pub rule: Rule,
}

/// A place at which the assembler decides the bits.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// What a [`Reading`] calls it.
    pub name: PlaceName,
    /// What was decided, in words.
    pub decision: &'static str,
    /// Whether the reading overruled the decision.
    pub reversed: bool,
}

/// How to read the places. As text it is `as-written`, or places' names with commas between them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reading {
    /// As the assembler decides, but the other way at these places.
    Reversing(Vec<PlaceName>),
    /// With no rule: each instruction runs as the PTX has it.
    AsWritten,
}

/// As the assembler decides, everywhere.
impl Default for Reading {
    fn default() -> Self {
        Self::Reversing(Vec::new())
    }
}

impl fmt::Display for PlaceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}@{}", self.rule, self.line))
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AsWritten => f.write_str("as-written"),
            Self::Reversing(names) => {
                f.write_str(&names.iter().map(PlaceName::to_string).collect::<Vec<_>>().join(","))
            }
        }
    }
}

impl FromStr for Reading {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = |name: &str| {
            let (rule, line) = name.trim().split_once('@')?;
            Some(PlaceName { line: line.parse().ok()?, rule: Rule::named(rule)? })
        };
        match text {
            "as-written" => Ok(Self::AsWritten),
            _ => (text.split_terminator(',').map(name).collect::<Option<_>>().map(Self::Reversing))
                .ok_or(Error::invalid(
                    "a reading is `as-written`, or places such as `fusion@41,order@57`",
                )),
        }
    }
}
