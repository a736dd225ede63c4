//! What every result says of the function that gave it.

use std::fmt;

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

/// The name, with what made the function, and the warning that an unchecked model carries.
impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut notes = Vec::new();
        if let Some(Origin { compiler, flags, reading, .. }) = &self.origin {
            let flags = if flags.is_empty() { "default flags".into() } else { flags.join(" ") };
            notes.extend(compiler.as_ref().map(|compiler| format!("{compiler}, {flags}")));
            notes.extend((!reading.is_empty()).then(|| format!("reading {reading}")));
        }
        notes.extend((!self.checked_on_a_card).then(|| "not checked on a card".into()));
        f.write_str(&self.name)?;
        if notes.is_empty() { Ok(()) } else { write!(f, " ({})", notes.join("; ")) }
    }
}
