//! Arrays of operands and results in `.npy`, `.bin` and text files, as elements' bits.

mod column;
mod layout;
mod npy;
mod reader;
mod writer;

pub use column::{Printing, TextOptions};
pub use layout::{CHUNK, Layout, is_npy};
pub use reader::{Reader, align};
pub use writer::Writer;
