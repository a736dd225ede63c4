//! What a designer asks of any design, besides its accuracy.

use anyhow::{Result, ensure};

#[derive(Clone, Debug, Default)]
pub struct Demands {
    /// Arguments, with their exact results.
    pub pins: Vec<(f64, f64)>,
    /// The result never moves against the function.
    pub monotonic: bool,
}

pub(super) fn validate_name(name: &str) -> Result<()> {
    let is_identifier = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    ensure!(
        is_identifier && name.len() <= 64,
        "a name is a letter, then up to 63 letters, digits or underscores"
    );
    Ok(())
}
