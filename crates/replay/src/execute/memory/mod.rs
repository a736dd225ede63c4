//! The heap, shared memory and local memory, and the ways to reach them.

pub(super) mod access;
pub(super) mod atomic;
pub(super) mod copy;
mod dense;
pub(super) mod global;
pub(super) mod heap;
pub(super) mod in_place;
pub(super) mod journal;
pub(super) mod local;
pub(super) mod part;
mod places;
pub(super) mod region;
mod scattered;
pub(super) mod shared;
pub(super) mod spaces;
pub(super) mod span;
pub(super) mod transfer;
