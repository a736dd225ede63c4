//! Runs a program on a *tile* of threads at once, one instruction at a time over all of them.
//!
//! A value takes one *lane* for each thread. Each instruction is dispatched once, and is then a
//! tight loop over chunks of lanes that stay in the first-level cache. When a branch divides the
//! lanes, the earliest block runs first while the others wait, so they meet again where their paths
//! do. A chunk with no active lane costs nothing.

mod kernels;
mod local;
mod machine;
mod mask;
mod memory;
mod plan;
mod registers;
mod span;
mod trace;

pub(crate) use machine::{Machine, Workspace};
pub(crate) use mask::CHUNK;
pub(crate) use plan::Plan;
pub use trace::{TraceStep, Typed};
