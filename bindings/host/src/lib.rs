//! What the C and Python bindings share: running a function on a host program's memory, whatever
//! floating-point modes that program has set.
#![allow(unsafe_code, reason = "this is part of the bindings")]

mod arrays;
mod modes;

pub use arrays::{MapError, map};
pub use modes::with_default_modes;
