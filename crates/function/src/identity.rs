//! What every result says of the function that gave it.

use std::fmt;

use mufu_replay::Reading;
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Identity {
    #[serde(rename = "operation")]
    pub name: String,
    /// Whether the model of its instructions was compared with a real card.
    pub checked_on_a_card: bool,
    /// Comparisons take all NaNs as one, since the assembler may change their bits.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub nans_compare_equal: bool,
    /// `None` for an operation of the catalog, which no compiler has a hand in.
    #[serde(flatten)]
    pub origin: Option<Origin>,
}

/// What the bits of a replayed function rest on.
#[derive(Clone, Debug, Serialize)]
pub struct Origin {
    /// `None` for PTX that does not say what made it.
    pub compiler: Option<String>,
    pub flags: Vec<String>,
    /// Empty for the assembler's rules as they are.
    pub reading: String,
    pub places: Vec<Place>,
}

/// A place at which a rule of the assembler decided the bits.
#[derive(Clone, Debug, Serialize)]
pub struct Place {
    /// What `--reading` calls it.
    pub name: String,
    pub line: u32,
    pub decision: &'static str,
    pub reversed: bool,
}

impl Origin {
    pub fn new(
        compiler: Option<String>,
        flags: Vec<String>,
        reading: &Reading,
        places: &[mufu_replay::Place],
    ) -> Self {
        let place = |place: &mufu_replay::Place| Place {
            name: place.name.to_string(),
            line: place.name.line,
            decision: place.decision,
            reversed: place.reversed,
        };
        Self {
            compiler,
            flags,
            reading: reading.to_string(),
            places: places.iter().map(place).collect(),
        }
    }

    /// The compiler and its flags, if they are known.
    pub fn compiler_text(&self) -> Option<String> {
        let flags =
            if self.flags.is_empty() { "default flags".into() } else { self.flags.join(" ") };
        self.compiler.as_ref().map(|compiler| format!("{compiler}, {flags}"))
    }
}

/// The name, with what made the function, and the warning that an unchecked model carries.
impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut notes = Vec::new();
        if let Some(origin @ Origin { reading, .. }) = &self.origin {
            notes.extend(origin.compiler_text());
            notes.extend((!reading.is_empty()).then(|| format!("reading {reading}")));
        }
        notes.extend((!self.checked_on_a_card).then(|| "not checked on a card".into()));
        f.write_str(&self.name)?;
        if notes.is_empty() { Ok(()) } else { write!(f, " ({})", notes.join("; ")) }
    }
}
