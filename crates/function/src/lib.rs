//! The one interface to whatever can be evaluated: a [`Function`].
//!
//! Commands and bindings take a function, and never ask which kind it is.

mod batch;
mod card_code;
mod catalog;
mod function;
mod identity;
mod ptx_header;
mod replayed;
mod trace;

pub use batch::{Batch, Column, Evaluator, Model};
pub use card_code::{CardCode, MAP_KERNEL, VOLTA};
pub use catalog::{catalog, find};
pub use function::{Function, MAX_PORTS, Port, Truths};
pub use identity::{Assembler, Decisions, INSTALL_ASSEMBLER, Identity, Origin, Place};
pub use ptx_header::PtxHeader;
pub use replayed::{Cuda, Replay};
pub use trace::{Instruction, Step, UnitSteps};
