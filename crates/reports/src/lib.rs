//! The accuracy report, and the sine and cosine study.

pub mod accuracy;
pub mod study;
