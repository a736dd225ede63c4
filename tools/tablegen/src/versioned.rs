//! The version that every stored format carries.

use anyhow::{Result, ensure};
use serde::Deserialize;

/// The version of the spec, the adjustments and a table's design.
pub const VERSION: u32 = 1;

/// A file's version, read before the rest, which a later version may lay out otherwise.
#[derive(Deserialize)]
pub struct Versioned {
    version: u32,
}

impl Versioned {
    pub fn check(self) -> Result<()> {
        self.check_up_to(VERSION).map(drop)
    }

    /// The version, for a format that has later ones too.
    pub fn check_up_to(self, latest: u32) -> Result<u32> {
        let version = self.version;
        let later = if latest > VERSION { format!(" to {latest}") } else { String::new() };
        ensure!(
            (VERSION..=latest).contains(&version),
            "it has version {version}, and this tablegen reads version {VERSION}{later}"
        );
        Ok(version)
    }
}
