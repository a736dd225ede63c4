//! Arrays of operands and results in files, as elements' bits.

mod binary;
mod dtype;
mod layout;
mod location;
mod npy;
mod npz;
mod reader;
mod spool;
mod tensors;
mod text;
mod writer;

pub use layout::{CHUNK, Layout};
pub use location::is_npy;
pub use reader::{Reader, align};
pub use text::{Printing, TextOptions};
pub use writer::Writer;
