//! How threads wait for each other.

mod barrier;
pub(super) mod cluster;
pub(super) mod mbarrier;
mod meeting;
pub(super) mod waits;
mod warp;
