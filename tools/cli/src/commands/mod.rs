//! One file for each subcommand.

pub mod accuracy;
pub mod compare;
pub mod compile;
pub mod diff;
pub mod eval;
pub mod explain;
pub mod list;
pub mod report;
pub mod run;
pub mod study;
pub mod verify;
