//! What the assembler really did, from the listing of its machine code.
//!
//! Nothing here runs that code. Its arithmetic is matched with the PTX's, and whatever is left over on
//! either side is an open place.

mod audit;
mod code;
mod flow;
mod machine;
mod matching;
mod needed;
mod operand;
mod repeats;
mod text;
mod verdicts;
mod written;

pub(crate) use code::Listing;
pub(super) use verdicts::Verdicts;
pub(super) use written::{is_move, moved_operand};
