//! The formula language: its grammar, its functions, and the graph that a text becomes.

pub(crate) mod functions;
pub(crate) mod graph;
pub(crate) mod inline;
pub(crate) mod parser;
