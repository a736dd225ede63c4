//! A design in the forms that other tools read.

mod bench;
mod circuit;
mod table;
mod template;

use anyhow::Result;

use crate::design::Design;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// The coefficients; in the silicon's geometry, `mufu --rom` reads it
    Csv,
    /// The design file
    Json,
    /// A C header, with the table and a function that evaluates it
    C,
    /// The ROM's words, for $readmemh
    Hex,
    /// A pipelined SystemVerilog module, its test bench and the bench's vectors
    Sv,
}

/// The names and contents of a design's files in one format.
pub fn files(design: &Design, format: Format) -> Result<Vec<(String, String)>> {
    let (name, files) = match design {
        Design::Table(design) => (&design.unit.name, table::files(design, format)?),
        Design::Circuit(design) => (&design.unit.name, circuit::files(design, format)?),
    };
    Ok(files.into_iter().map(|(suffix, contents)| (format!("{name}{suffix}"), contents)).collect())
}
