//! Arrays, ROMs and records on disk, and the careful ways in which every file is read and written.
//! What the programs and the bindings show on a terminal is here too.

pub mod array;
pub mod launch;
mod output;
pub mod progress;
mod record;
pub mod rom;
pub mod stdout;
mod text;

pub use output::{Output, discard_unfinished_then, write, write_all};
pub use record::{CardInfo, Record};
pub use text::read_text;
