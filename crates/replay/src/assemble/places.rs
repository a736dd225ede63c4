//! The places at which a rule decides the bits, and the choice of how to read them.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result};

/// A rule that predicts the assembler.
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
}

const RULES: [(&str, Rule); 7] = [
    ("constant", Rule::Constant),
    ("range", Rule::Range),
    ("peephole", Rule::Peephole),
    ("reciprocal", Rule::Reciprocal),
    ("fusion", Rule::Fusion),
    ("order", Rule::Order),
    ("scale", Rule::Scale),
];

/// A rule at a line of the PTX, written as `fusion@41`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PlaceName {
    /// From 1.
    pub line: u32,
    /// The rule that decides there.
    pub rule: Rule,
}

/// A place at which a rule decided the bits. The real assembler may have decided otherwise.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// What a [`Reading`] calls it.
    pub name: PlaceName,
    /// What was decided, in words.
    pub decision: &'static str,
    /// Whether the reading overruled the rule.
    pub reversed: bool,
}

/// How to read the places. As text it is `as-written`, or places' names with commas between them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reading {
    /// By the rules, but the other way at these places.
    Reversing(Vec<PlaceName>),
    /// With no rule: each instruction runs as the PTX has it.
    AsWritten,
}

/// By the rules everywhere.
impl Default for Reading {
    fn default() -> Self {
        Self::Reversing(Vec::new())
    }
}

impl fmt::Display for PlaceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rule = RULES.iter().find(|entry| entry.1 == self.rule).map_or("", |entry| entry.0);
        f.pad(&format!("{rule}@{}", self.line))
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
            Some(PlaceName {
                line: line.parse().ok()?,
                rule: RULES.iter().find(|entry| entry.0 == rule)?.1,
            })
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

/// Decides each place by its rule and the reading, and keeps the list.
pub(super) struct Judge<'a> {
    reading: &'a Reading,
    places: BTreeMap<PlaceName, Place>,
}

impl<'a> Judge<'a> {
    pub fn new(reading: &'a Reading) -> Self {
        Self { reading, places: BTreeMap::new() }
    }

    /// Whether to rewrite a place, given what the rule `predicts`. `decisions` describe the place
    /// when it is rewritten, and when it is not.
    pub fn rewrites(
        &mut self,
        rule: Rule,
        line: u32,
        predicts: bool,
        decisions: [&'static str; 2],
    ) -> bool {
        let Reading::Reversing(names) = self.reading else { return false };
        let name = PlaceName { line, rule };
        let reversed = names.contains(&name);
        let rewrites = predicts != reversed;
        self.places
            .insert(name, Place { name, decision: decisions[usize::from(!rewrites)], reversed });
        rewrites
    }

    pub fn into_places(self) -> Result<Vec<Place>> {
        if let Reading::Reversing(names) = self.reading
            && let Some(unknown) = names.iter().find(|name| !self.places.contains_key(name))
        {
            return Err(Error::invalid(format!("no rule decides anything at {unknown}")));
        }
        Ok(self.places.into_values().collect())
    }
}
