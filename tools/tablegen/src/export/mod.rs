//! A design in the forms that other tools read. The C and the RTL are its netlist, wire for wire.

mod bench;
mod c;
mod diagram;
mod hex;
mod verilog;

use anyhow::Result;
pub use diagram::diagram_in_text;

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
    /// The block diagram, as a picture
    Svg,
}

impl Format {
    /// Those that other tools read.
    pub const USUAL: [Self; 5] = [Self::Csv, Self::Json, Self::C, Self::Hex, Self::Sv];
}

/// The names and contents of a design's files in one format.
pub fn files(design: &dyn Design, format: Format) -> Result<Vec<(String, String)>> {
    let (name, netlist) = (design.name(), design.netlist());
    let heading = || {
        let lines = [design.description(), vec![String::new()], diagram_in_text(&netlist)].concat();
        let comment = |line: &String| format!("// {line}").trim_end().to_owned();
        lines.iter().map(comment).collect::<Vec<_>>().join("\n")
    };
    let files = match format {
        Format::Csv => vec![(".csv", design.to_csv())],
        Format::Json => vec![(".json", design.to_json()?)],
        Format::C => vec![(".h", c::header(name, &heading(), &netlist))],
        Format::Hex => vec![(".hex", hex::file(&netlist.table))],
        Format::Sv => {
            let inputs = design.test_inputs();
            vec![
                ("_interpolator.sv", verilog::module(name, &heading(), &netlist)),
                ("_tb.sv", bench::source(name, &netlist, inputs.len())),
                ("_vectors.hex", bench::vectors(&netlist, &inputs)),
            ]
        }
        Format::Svg => vec![("_diagram.svg", diagram::picture(name, &netlist))],
    };
    Ok(files.into_iter().map(|(suffix, contents)| (format!("{name}{suffix}"), contents)).collect())
}
