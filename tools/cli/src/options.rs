//! Arguments that several subcommands share.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use mufu::{Backend, Rom, Simulator};
use mufu_analysis::accuracy::{Domain, references};
use mufu_card::Card;
use mufu_files::array::{Reader, TextOptions};
use mufu_formula::Reference;
use mufu_function::{Function, Model, Port};
use mufu_numbers::Type;
use mufu_reports::CardFigures;
use mufu_toolkit::{FAST_MATH, FLOAT_TYPES, Naming};

use crate::output::{note_doubt, print_note};

/// The help for an argument that names a function.
pub const FUNCTION_HELP: &str = "An operation from `mufu list`; a function of CUDA's library (expf); an \
    expression or a body in x, or in a, b and c; FILE.cu:NAME or FILE.ptx:NAME; or a PTX instruction";

#[derive(clap::Args)]
#[command(next_help_heading = "Options for a function that is replayed")]
pub struct FunctionOptions {
    /// The type of the operands and the result; 16 bits are widened to f32 inside [default: f32]
    #[arg(long = "type", value_name = "TYPE", value_parser = FLOAT_TYPES)]
    float: Option<String>,
    #[command(flatten)]
    compiler: CompilerOptions,
}

#[derive(clap::Args)]
pub struct CompilerOptions {
    /// Compile with --use_fast_math
    #[arg(long)]
    fast_math: bool,
    /// Compile with nvcc, even where NVRTC could serve
    #[arg(long)]
    nvcc: bool,
    /// Look for included files in this folder too; it may be repeated
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<String>,
    /// Define a macro; it may be repeated
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// Any other option of NVRTC or nvcc, such as -fmad=false; it may be repeated. PTX takes those for the assembler
    #[arg(long, value_name = "FLAG")]
    cuda_flag: Vec<String>,
    /// Reverse the assembler's decision at these places, which `explain` lists; or `as-written`, for none
    #[arg(long, value_name = "PLACE,...")]
    reading: Option<String>,
}

impl CompilerOptions {
    pub fn naming(&self, float: Option<&str>) -> Result<Naming> {
        let flags: Vec<_> = self
            .fast_math
            .then(|| FAST_MATH.into())
            .into_iter()
            .chain(self.include.iter().map(|folder| format!("-I{folder}")))
            .chain(self.define.iter().map(|definition| format!("-D{definition}")))
            .chain(self.cuda_flag.clone())
            .collect();
        Ok(Naming::new(float, &flags, self.reading.as_deref())?.by_nvcc(self.nvcc))
    }
}

impl FunctionOptions {
    pub fn naming(&self) -> Result<Naming> {
        self.compiler.naming(self.float.as_deref())
    }

    pub fn find(&self, text: &str) -> Result<Arc<Function>> {
        self.naming()?.find(text).inspect(|function| note_doubt(function))
    }

    pub fn find_all(&self, texts: &[String], card: Option<&Card>) -> Result<Vec<Arc<Function>>> {
        let naming = self.naming()?.compiling_with(card.map(|card| &card.nvrtc));
        texts
            .iter()
            .map(|text| naming.find(text).inspect(|function| note_doubt(function)))
            .collect()
    }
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

    pub fn model<'a>(&'a self, function: &'a Function) -> Model<'a> {
        Model { simulator: self.simulator(), function }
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
    pub fn open(&self) -> Result<Option<Card>> {
        Ok(self.gpu.then(|| Card::open(self.device)).transpose()?)
    }
}

#[derive(clap::Args)]
pub struct StoredOption {
    /// Draw the pages again with no card, taking what only a card can tell from this figures.json
    #[arg(long, value_name = "FILE", conflicts_with = "gpu")]
    card_figures: Option<PathBuf>,
}

impl StoredOption {
    pub fn read(&self) -> Result<Option<CardFigures>> {
        self.card_figures.as_deref().map(CardFigures::read).transpose()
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
    /// Try only one input in N, for a quick look; an odd N meets every pattern of low bits
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=1 << 24))]
    pub every: u64,
    /// The true value, as a formula such as 'gelu(x)' [default: the function in exact arithmetic]
    #[arg(long = "true", value_name = "FORMULA")]
    truth: Option<String>,
}

impl RangeOptions {
    pub fn domain(&self, function: &Function) -> Result<Domain> {
        Domain::of(function, self.from.as_deref(), self.to.as_deref(), self.every)
    }

    pub fn references(&self, function: &Function) -> Result<Vec<Reference>> {
        references(function, self.truth.as_deref())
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

fn value(text: &str, ty: Type, bare_hex: bool) -> Result<u64> {
    let literal = mufu_numbers::parse(text, ty, bare_hex);
    Ok(literal.with_context(|| format!("`{text}`"))?.bits)
}

/// Reads groups of operands from the command line, as elements' bits.
pub fn values(function: &Function, texts: &[String], bare_hex: bool) -> Result<Vec<u64>> {
    let ports = function.operands.iter().cycle();
    texts.iter().zip(ports).map(|(text, port)| value(text, port.ty, bare_hex)).collect()
}

pub fn names(ports: &[Port]) -> String {
    ports.iter().map(|port| port.name.as_str()).collect::<Vec<_>>().join(", ")
}

/// Checks that an option was given once for each of a function's operands or results.
pub fn expect_count(function: &Function, option: &str, given: usize, ports: &[Port]) -> Result<()> {
    let (wanted, names) = (ports.len(), names(ports));
    ensure!(given == wanted, "{function} needs {wanted} {option} ({names}), not {given}");
    Ok(())
}

/// Opens an array for each operand, and then for each result. There may be one of the `columns` for
/// them all, or one for each.
pub fn open_arrays(
    function: &Function,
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
    let mut noted = BTreeSet::new();
    let open = |(index, (path, port)): (usize, (&PathBuf, &Port))| {
        let column = columns.get(index).or(columns.first()).map(String::as_str);
        let reader = Reader::open(path, port.ty, TextOptions { column, bare_hex })?;
        for note in reader.notes.iter().map(|note| format!("{}: {note}", path.display())) {
            // One file may give several columns.
            if noted.insert(note.clone()) {
                print_note(&note);
            }
        }
        Ok(reader)
    };
    paths
        .iter()
        .zip(function.operands.iter().chain(&function.results))
        .enumerate()
        .map(open)
        .collect()
}
