//! The heap, shared memory and local memory, and the ways to reach them.

pub(super) mod access;
pub(super) mod atomic;
mod change;
pub(super) mod copy;
pub(super) mod global;
pub(super) mod heap;
pub(super) mod in_place;
pub(super) mod journal;
pub(super) mod laid;
pub(super) mod layout;
pub(super) mod layouts;
mod lines;
pub(super) mod local;
mod locations;
pub(super) mod moves;
pub(super) mod part;
pub(super) mod region;
mod rows;
mod scattered;
pub(super) mod shared;
pub(super) mod spaces;
pub(super) mod span;
pub(super) mod transfer;
mod update;
