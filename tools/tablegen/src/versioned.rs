//! The version that every stored format carries.

use anyhow::{Result, ensure};
use serde::Deserialize;

/// The version of the spec, the adjustments and a design.
pub const VERSION: u32 = 1;

/// A file's version, read before the rest, which a later version may lay out otherwise.
#[derive(Deserialize)]
pub struct Versioned {
    version: u32,
}

impl Versioned {
    pub fn check(self) -> Result<()> {
        let version = self.version;
        ensure!(
            version == VERSION,
            "it has version {version}, and this tablegen reads version {VERSION}"
        );
        Ok(())
    }
}
