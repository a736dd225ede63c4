//! Indices, addresses and the predicates on them, computed for one lane and not for all.
//!
//! Such a value is mostly its first lane's number plus a *pattern* over the lanes, and a kernel has few
//! patterns. While a value is *implicit*, its register has only that number and the pattern's. An instruction on
//! implicit values computes its first lane, and remembers its result's pattern from the last time that it had
//! the same [`key`]. It learns a new pattern by running its vector loop. So it keeps its one meaning.
//!
//! A value is spelled out in its lanes only when a step needs those.

mod key;
pub(super) mod memo;
pub(super) mod patterns;
#[cfg(test)]
mod tests;
