//! Arrays and ROMs on disk, and the careful ways in which every file is read and written.

pub mod array;
mod output;
pub mod rom;
pub mod stdout;
mod text;

pub use output::{Output, write};
pub use text::read_text;
