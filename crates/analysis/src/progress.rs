//! Telling a caller how far the work has got.

/// Is told how many more inputs are done, from any thread.
pub type Progress<'a> = &'a (dyn Fn(u64) + Sync);
