//! What a launch finds wrong, beyond an access that is out of bounds: a deadlock, an access between a
//! view's elements, and hazards.
//!
//! The [`checker`] follows each block. It keeps the [`order`] of threads, and [`watch`]es their accesses.
//! Those are tested for [`races`], first by their shapes in the [`interval`] since the last barrier or
//! at the [`frontier`], and then in the [`shadow`]. A read of what is not [`written`] stains its value, which
//! can [`flow`] to a result. Asynchronous [`copies`] and [`products`] write, and have [`readings`], until a wait.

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
