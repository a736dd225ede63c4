//! Explanations, comparisons, sweeps and errors of a [function](mufu_function::Function). All of it
//! is returned as data, and nothing is printed.

pub mod accuracy;
mod alternatives;
mod buffers;
mod cost;
pub mod diff;
mod differences;
pub mod explain;
mod progress;
pub mod sweep;

pub use buffers::BufferComparison;
pub use cost::{Cost, Count};
pub use differences::{Case, Differences};
pub use progress::Progress;
