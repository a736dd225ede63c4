//! What a launch leaves besides memory.

pub(super) mod findings;
mod float_text;
pub(super) mod hazards;
pub(super) mod lineage;
pub(super) mod printf;
pub(super) mod trace;
