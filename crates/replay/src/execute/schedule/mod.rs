//! What runs next.
//!
//! A grid's clusters start in order, and each runs until it ends or waits for another. A cluster's
//! blocks take turns. Within a block, the lanes that are earliest in the program go first, so those
//! that a branch divided meet again where their paths do. Lanes that wait, at a barrier or in a loop,
//! let the others run. None of this depends on the host.

pub(super) mod arrays;
mod aside;
pub(super) mod block;
mod calls;
mod cluster;
mod compute;
pub(super) mod frame;
pub(super) mod grid;
mod machine;
mod pool;
mod residency;
mod run_ahead;
pub(super) mod spin;
pub(super) mod stack;
pub(super) mod workspaces;
