//! The whole unit, with its reductions, special cases and packing, as source for ports and as RTL.

mod rtl;
mod source;
mod template;

use anyhow::Result;
use mufu::Rom;
use source::Source;
use template::File;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// A header for C and its kin, and a driver that checks a port
    C,
    /// The whole unit for a WebGPU shader, and a driver that checks a port
    Wgsl,
    /// SystemVerilog, with a bench and a sweep of all inputs
    Sv,
}

/// The names and contents of the files of one format.
///
/// Source has the operations named in `only`, or all if that is empty. The RTL is always whole.
pub fn files(rom: &Rom, format: Format, only: &[String]) -> Result<Vec<File>> {
    match format {
        Format::C => Ok(Source::new(rom, only)?.c_files()),
        Format::Wgsl => Ok(Source::new(rom, only)?.wgsl_files()),
        Format::Sv => rtl::files(rom),
    }
}
