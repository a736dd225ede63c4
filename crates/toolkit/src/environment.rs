//! Paths in environment variables.

use std::path::PathBuf;

/// What a variable names, if it is set and not empty.
pub(crate) fn named_by(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}
