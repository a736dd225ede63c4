//! The operations, by the layer at which a programmer meets them.
//!
//! Each is declared once, in the file of its layer. That gives it a typed function, a vector
//! loop, a trace and an entry in the catalog.

#[macro_use]
mod declare;
pub mod cuda;
pub mod ptx;
pub mod sass;
mod sequences;
