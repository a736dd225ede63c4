//! Runs a program on a *tile* of threads at once, one instruction at a time over all of them.
//!
//! A value takes one *lane* for each thread. Each instruction is dispatched once, and is then a
//! tight loop over chunks of lanes that stay in the first-level cache. When a branch divides the
//! lanes, the earliest block runs first while the others wait, so they meet again where their paths
//! do. A chunk with no active lane costs nothing.

mod access;
mod arrays;
mod aside;
mod atomic;
mod dense;
mod effects;
mod float_text;
mod frame;
mod global;
mod grid;
mod guards;
mod journal;
mod kernels;
mod lifetimes;
mod local;
mod machine;
mod mask;
mod memory;
mod places;
mod plan;
mod printf;
mod registers;
mod scattered;
mod schedule;
mod span;
mod threads;
mod trace;
mod transfer;
mod uniform;
mod views;
mod warp;
mod workspaces;

pub(crate) use arrays::Arrays;
pub(crate) use global::{Allocation, InPlace};
pub(crate) use grid::Grid;
pub(crate) use machine::{Machine, Workspace};
pub(crate) use mask::CHUNK;
pub(crate) use plan::Plan;
pub(crate) use threads::{Findings, Shape, coordinates};
pub(crate) use trace::Tracer;
pub use trace::{TraceStep, Typed};
pub(crate) use workspaces::Workspaces;
