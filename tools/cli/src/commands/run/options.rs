//! The options of `mufu run`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::options::{CompilerOptions, RomOption};

#[derive(clap::Args)]
pub struct Args {
    /// Recorded launches (.safetensors), or one kernel (.cu or .ptx) and then its arguments. Those are
    /// array files, numbers, zeros:TYPE:COUNT or null; write TYPE: before one to state its type
    #[arg(required = true, value_name = "FILE|ARG")]
    pub(super) words: Vec<String>,
    /// The kernel's name, if the file has several, as C++ has it: 'ns::scale<float>'
    #[arg(long, value_name = "NAME", requires = "grid")]
    pub(super) entry: Option<String>,
    /// The blocks along each axis
    #[arg(long, value_name = "X[,Y,Z]", value_parser = extents)]
    pub(super) grid: Option<[u32; 3]>,
    /// The threads of a block along each axis [default: what the PTX requires]
    #[arg(long, value_name = "X[,Y,Z]", value_parser = extents, requires = "grid")]
    pub(super) block: Option<[u32; 3]>,
    /// The blocks of a cluster along each axis [default: what the PTX requires]
    #[arg(long, value_name = "X[,Y,Z]", value_parser = extents, requires = "grid")]
    pub(super) cluster: Option<[u32; 3]>,
    /// Launch so that the blocks can call grid.sync()
    #[arg(long, requires = "grid")]
    pub(super) cooperative: bool,
    /// Give a __device__ or __constant__ variable the bytes of an array; it may be repeated
    #[arg(long, value_name = "NAME=ARRAY", value_parser = variable, requires = "grid")]
    pub(super) variable: Vec<(String, String)>,
    /// The bytes of dynamic shared memory
    #[arg(long, value_name = "BYTES", requires = "grid")]
    pub(super) shared: Option<u32>,
    /// Do not look for races, reads of unwritten memory and their kin
    #[arg(long)]
    pub(super) no_check: bool,
    /// Write each array here afterwards, as argN.npy or a variable's NAME.npy, or bufferN.npy for a recorded launch
    #[arg(long, value_name = "DIR")]
    pub(super) out: Option<PathBuf>,
    /// Show how the thread that stores this element computes it. A kernel's arrays have their
    /// arguments' numbers, from 0, and each --variable follows those
    #[arg(long, value_name = "BUFFER:INDEX", value_parser = element, conflicts_with = "out")]
    pub(super) explain: Option<(usize, usize)>,
    #[command(flatten)]
    pub(super) rom: RomOption,
    #[command(flatten)]
    pub(super) compiler: CompilerOptions,
}

fn extents(text: &str) -> Result<[u32; 3]> {
    let given: Vec<u32> =
        text.split(',').map(|extent| extent.trim().parse()).collect::<Result<_, _>>()?;
    ensure!(given.len() <= 3, "there are only three axes");
    Ok([0, 1, 2].map(|axis| *given.get(axis).unwrap_or(&1)))
}

fn element(text: &str) -> Result<(usize, usize)> {
    let (buffer, index) = text.split_once(':').context("write two numbers, such as 1:40")?;
    Ok((buffer.parse()?, index.parse()?))
}

fn variable(text: &str) -> Result<(String, String)> {
    let (name, array) =
        text.split_once('=').context("write a name and an array, such as taps=f32:taps.txt")?;
    Ok((name.into(), array.into()))
}
