//! The reports: on accuracy, on activations and on CUDA's library; comparisons; and the sine and
//! cosine study.

pub mod accuracy;
pub mod activations;
pub mod compare;
pub mod library;
pub mod notebook;
mod plots;
mod stored;
pub mod study;

pub use stored::CardFigures;
