//! What made a report.

use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Provenance {
    pub command: String,
    pub version: &'static str,
    pub rom: String,
    pub card: Option<String>,
    /// The earlier command whose figures stand in for the card, if no card ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub card_run: Option<String>,
}

impl Provenance {
    /// That of the running `mufu` command.
    pub fn new(rom: &str, card: Option<String>) -> Self {
        let quoted = |argument: std::ffi::OsString| {
            let argument = argument.to_string_lossy().into_owned();
            let plain = argument.chars().all(|c| c.is_alphanumeric() || "-_./,=:+^".contains(c));
            if plain { argument } else { format!("'{}'", argument.replace('\'', r"'\''")) }
        };
        let arguments: Vec<_> = std::env::args_os().skip(1).map(quoted).collect();
        Self {
            command: format!("mufu {}", arguments.join(" ")),
            version: env!("CARGO_PKG_VERSION"),
            rom: rom.into(),
            card,
            card_run: None,
        }
    }
}
