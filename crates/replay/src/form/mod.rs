//! The one form in which a program is held between reading and running.

pub(crate) mod address;
pub(crate) mod chain;
pub(crate) mod cooperation;
pub(crate) mod graph;
pub(crate) mod lists;
pub(crate) mod map_bytes;
pub(crate) mod op;
pub(crate) mod product;
pub(crate) mod program;
pub(crate) mod site;
pub(crate) mod special;
pub(crate) mod synchronization;
pub(crate) mod tensor_copy;
pub(crate) mod types;
pub(crate) mod uses;
pub(crate) mod video;
