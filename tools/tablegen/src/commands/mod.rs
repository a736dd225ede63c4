//! One file for each subcommand.

pub mod design;
pub mod export;
pub mod generate;
pub mod recover;

/// The largest spec, list of adjustments or design that is read.
const LIMIT_MB: u64 = 2;
