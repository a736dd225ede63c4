//! Arguments that several subcommands share.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use mufu::{Backend, Operation, Rom, Simulator, UnknownOperation};
use mufu_accuracy::Interval;
use mufu_files::array::{Reader, TextOptions};

pub type Op = &'static Operation;

pub fn operation(name: &str) -> Result<Op, UnknownOperation> {
    mufu::find(name)
}

#[derive(clap::Args)]
pub struct RomOption {
    /// Use the tables in this CSV file in place of the silicon's
    #[arg(long, value_name = "FILE")]
    rom: Option<PathBuf>,
}

/// The ROM and back end that the user chose.
pub struct Setup {
    rom: Rom,
    /// `silicon`, or the ROM's file.
    pub rom_name: String,
    backend: Backend,
}

impl RomOption {
    pub fn setup(&self) -> Result<Setup> {
        Setup::new(self.rom.as_deref())
    }
}

impl Setup {
    pub fn new(rom: Option<&Path>) -> Result<Self> {
        Ok(Self {
            backend: Backend::from_env().context("MUFU_BACKEND")?,
            rom: rom.map_or_else(|| Ok(Rom::silicon().clone()), mufu_files::rom::read)?,
            rom_name: rom.map_or("silicon".into(), |path| path.display().to_string()),
        })
    }

    pub fn simulator(&self) -> Simulator<'_> {
        Simulator { rom: &self.rom, backend: self.backend }
    }
}

#[derive(clap::Args)]
pub struct GpuOptions {
    /// Run on a real card
    #[arg(long)]
    gpu: bool,
    /// The card's number
    #[arg(long, value_name = "N", default_value_t = 0, requires = "gpu")]
    device: usize,
}

impl GpuOptions {
    pub fn open(&self) -> Result<Option<mufu_gpu::Card>> {
        Ok(self.gpu.then(|| mufu_gpu::Card::open(self.device)).transpose()?)
    }
}

#[derive(clap::Args)]
pub struct RangeOptions {
    /// The first input, for every operand [default: -inf]
    #[arg(long, value_name = "A")]
    from: Option<String>,
    /// The last input [default: inf]
    #[arg(long, value_name = "B")]
    to: Option<String>,
}

impl RangeOptions {
    pub fn interval(&self, op: Op) -> Result<Interval> {
        let end =
            |text: &Option<String>| values(op, text.as_slice(), false).map(|mut bits| bits.pop());
        Interval::between(op.format, end(&self.from)?, end(&self.to)?)
    }
}

/// A limit on an error or a range.
pub fn positive(text: &str) -> Result<f64> {
    let value = mufu_numbers::parse_real(text)?;
    ensure!(value >= 0.0 && value.is_finite(), "it must be a finite number, and not negative");
    Ok(value)
}

/// Makes a report's folder, so that a bad path fails before the sweep and not after it.
pub fn make_folder(path: &Path) -> Result<()> {
    std::fs::create_dir_all(path).with_context(|| format!("cannot make {}", path.display()))
}

/// Reads values from the command line, as elements' bits.
pub fn values(op: Op, texts: &[String], bare_hex: bool) -> Result<Vec<u64>> {
    let value = |text: &String| {
        let literal = mufu_numbers::parse(text, op.format, bare_hex);
        Ok(literal.with_context(|| format!("`{}`", text.replace('−', "-")))?.bits)
    };
    texts.iter().map(value).collect()
}

/// Checks that an option was given once for each of an operation's operands or results.
pub fn expect_count(op: Op, option: &str, given: usize, names: &[&str]) -> Result<()> {
    let (wanted, names) = (names.len(), names.join(", "));
    ensure!(given == wanted, "{op} needs {wanted} {option} ({names}), not {given}");
    Ok(())
}

/// Opens arrays. There may be one of the `columns` for them all, or one for each.
pub fn open_arrays(
    op: Op,
    paths: &[PathBuf],
    columns: &[String],
    bare_hex: bool,
) -> Result<Vec<Reader>> {
    ensure!(
        columns.len() <= 1 || columns.len() == paths.len(),
        "give one --column for all the files, or one for each of the {}",
        paths.len()
    );
    let from_stdin = paths.iter().filter(|path| *path == Path::new("-")).count();
    ensure!(from_stdin <= 1, "only one file can be standard input; save it, and name it twice");
    let open = |(index, path): (usize, &PathBuf)| {
        let column = columns.get(index).or(columns.first()).map(String::as_str);
        Reader::open(path, op.format, TextOptions { column, bare_hex })
    };
    paths.iter().enumerate().map(open).collect()
}
