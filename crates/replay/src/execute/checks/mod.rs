//! What a launch finds wrong, beyond an access that is out of bounds.

pub(super) mod deadlock;
pub(super) mod views;
