//! What a launch finds wrong, beyond an access that is out of bounds: a deadlock, an access between a
//! view's elements, and hazards.
//!
//! The [`checker`] follows each block. It keeps the [`order`] of threads, and [`watch`]es their accesses.
//! Those are tested for [`races`], first by their shapes in the [`interval`] since the last barrier or
//! at the [`frontier`], and then in the [`shadow`]. A read of what is not [`written`] stains its value, which
//! can [`flow`] to a result. Asynchronous [`copies`] and [`products`] write, and have [`readings`], until a wait.
//!
//! `docs/hazards.md` has the gaps that users meet. These are the finer ones:
//!
//! - The record of global memory holds three accesses for each element. It starts afresh when it passes five
//!   eighths of the size of the launch's buffers, or 4 MB for small ones.
//! - A `volatile` load races with another `volatile` access only in the writer's block, if it decides no branch.
//! - A function's local arrays are told apart by the addresses that the compiler takes.
//! - Unwritten bytes pass for padding if they follow written ones within eight aligned bytes, and are only copied.
//! - A bulk copy between blocks has read its source when it starts, and a bulk store has written global memory then.
//! - One thread's `fence.proxy.async` counts for its block, and a warpgroup's first warp for all four in reading B.
//! - Blocks on one multiprocessor share its room for mbarriers, so a copy over one can do harm with fewer than 32.
//! - Not checked: the reads of a tensor map, writes to the registers of a `wgmma` that is on its way, a wait that
//!   races with `mbarrier.init`, a block that exits before its bulk copy ends, and the early use of a `wgmma`
//!   through a call or local memory.

mod bytes;
pub(super) mod checker;
pub(super) mod checklist;
mod copies;
pub(super) mod deadlock;
pub(super) mod flow;
pub(super) mod frontier;
mod interval;
mod marks;
mod order;
mod owners;
mod page;
mod precedent;
mod products;
mod races;
mod readings;
mod shadow;
pub(super) mod state;
mod suspects;
pub(super) mod views;
pub(super) mod watch;
mod whole;
mod written;
