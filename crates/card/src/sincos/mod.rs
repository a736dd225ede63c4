//! Running and timing a recipe for sine and cosine.

mod kernels;
mod texture;
mod timing;

pub use kernels::{Kernels, Source};
pub use timing::{Arrays, Limits, METHOD, Method, Timing};
