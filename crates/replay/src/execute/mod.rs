//! Runs a program on a *tile* of threads at once, one instruction at a time over all of them.
//!
//! A value takes one *lane* for each thread, and a kernel's tile is a block, or a gang of small ones. Each instruction is
//! dispatched once, and is then a tight loop over chunks of lanes that stay in the first-level cache.
//! A chunk with no active lane costs nothing.
//!
//! | part | is |
//! |---|---|
//! | `plan` | the program, made ready to run |
//! | `tile` | sets of lanes, and their registers |
//! | `gang` | several small blocks in one tile |
//! | `implicit` | indices and addresses, which need no loop over their lanes |
//! | `vector` | the host's loops, which compute |
//! | `memory` | the heap, shared and local memory, and the ways to reach them |
//! | `tensor` | the tensor cores, and the accelerator that copies for them |
//! | `sync` | barriers, and the meetings of a warp's threads |
//! | `schedule` | what runs next: in a grid, a cluster, a block and a call |
//! | `checks` | what a launch finds wrong, beyond an access out of bounds |
//! | `output` | what it prints, notes and traces |

mod checks;
mod effects;
mod gang;
mod hasher;
mod implicit;
mod memory;
mod output;
mod plan;
mod schedule;
mod shape;
mod special;
mod sync;
mod tensor;
mod tile;
mod vector;

pub(crate) use checks::checklist::Checklist;
pub(crate) use gang::{Gang, Ganging};
pub(crate) use memory::global::{Allocation, Bytes};
pub(crate) use memory::heap::{Arena, SharedHeap, Stored};
pub(crate) use memory::in_place::InPlace;
pub use memory::in_place::{Lender, Loan};
pub use output::hazards::HazardKind;
pub(crate) use output::hazards::{Deed, Found};
pub use output::lineage::ProductStep;
pub(crate) use output::trace::Tracer;
pub use output::trace::{TraceStep, Typed};
pub(crate) use plan::planner::plan;
pub(crate) use plan::steps::Plan;
pub(crate) use schedule::arrays::{Arrays, TileWorkspace};
pub(crate) use schedule::grid::Grid;
pub(crate) use schedule::workspaces::Workspaces;
pub(crate) use shape::{Shape, Threads, in_words};
pub(crate) use tile::mask::CHUNK;
