//! What every result says of the function that gave it.

use std::fmt;

use mufu_replay::{Assembly, Reading};
use serde::Serialize;

/// The command that installs ptxas and nvdisasm.
pub const INSTALL_ASSEMBLER: &str = "pip install nvidia-cuda-nvcc==13.0.88 nvidia-cuda-nvdisasm";

/// A note names this many of the open places.
const NAMED_PLACES: usize = 8;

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
    /// Empty for the assembler's decisions as they are.
    pub reading: String,
    pub places: Vec<Place>,
    pub assembler: Assembler,
    /// Why a card may give other bits, if it may.
    #[serde(skip)]
    pub doubt: Option<String>,
}

/// How the assembler's decisions are known.
#[derive(Clone, Debug, Serialize)]
pub struct Assembler {
    pub decisions: Decisions,
    /// That of the assembler whose machine code was read.
    pub version: Option<String>,
    /// The places that the machine code did not settle.
    pub open: Vec<Place>,
}

/// A sentence on how the decisions are known.
impl fmt::Display for Assembler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.version {
            Some(version) => write!(f, "The assembler's decisions were read from ptxas {version}."),
            None => f.write_str("The assembler's decisions are predicted."),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Decisions {
    Read,
    Predicted,
}

impl fmt::Display for Decisions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A place at which the assembler decides the bits.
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
        assembly: &Assembly,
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
            places: assembly.places.iter().map(place).collect(),
            assembler: Assembler {
                decisions: if assembly.assembler.is_some() {
                    Decisions::Read
                } else {
                    Decisions::Predicted
                },
                version: assembly.assembler.as_ref().map(|assembler| assembler.version.clone()),
                open: assembly.open.iter().map(place).collect(),
            },
            doubt: doubt(assembly),
        }
    }

    /// The compiler and its flags, if they are known.
    pub fn compiler_text(&self) -> Option<String> {
        let flags =
            if self.flags.is_empty() { "default flags".into() } else { self.flags.join(" ") };
        self.compiler.as_ref().map(|compiler| format!("{compiler}, {flags}"))
    }
}

fn doubt(assembly: &Assembly) -> Option<String> {
    if assembly.rests_on_prediction {
        let cause = if assembly.has_stale_decisions {
            "the PTX was edited after its decisions were read, so "
        } else {
            ""
        };
        return Some(format!(
            "{cause}the assembler's decisions are predicted, and a card may give other bits; to have them read, run `{INSTALL_ASSEMBLER}`"
        ));
    }
    let mut names: Vec<_> =
        assembly.open.iter().take(NAMED_PLACES).map(|place| place.name.to_string()).collect();
    names.extend(
        (assembly.open.len() > NAMED_PLACES)
            .then(|| format!("and {} more", assembly.open.len() - NAMED_PLACES)),
    );
    (!names.is_empty()).then(|| {
        format!("the assembler's decisions could not be read everywhere, and a card may give other bits; these places are open: {}", names.join(", "))
    })
}

/// The name, with what made the function, and the warning that an unchecked model carries.
impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut notes = Vec::new();
        if let Some(origin @ Origin { reading, .. }) = &self.origin {
            notes.extend(origin.compiler_text());
            let is_predicted =
                origin.assembler.decisions == Decisions::Predicted && origin.doubt.is_some();
            notes.extend(is_predicted.then(|| "assembler predicted".into()));
            notes.extend((!reading.is_empty()).then(|| format!("reading {reading}")));
        }
        notes.extend((!self.checked_on_a_card).then(|| "not checked on a card".into()));
        f.write_str(&self.name)?;
        if notes.is_empty() { Ok(()) } else { write!(f, " ({})", notes.join("; ")) }
    }
}
