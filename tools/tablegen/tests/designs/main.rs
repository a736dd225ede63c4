//! `tablegen design` and `tablegen export`, as a designer runs them.

mod circuits;
mod files;
mod floats;
mod folder;
mod tables;
