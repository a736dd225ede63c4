//! `mufu report`.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use mufu_files::progress::progress_bar;
use mufu_function::Function;
use mufu_pages::Provenance;
use mufu_program::{Exit, print_json};
use mufu_reports::accuracy::{DEFAULT_OPERATIONS, Report};
use mufu_reports::activations::Activations;
use mufu_reports::library::Library;
use serde_json::Value;

use crate::options::{
    FunctionOptions, GpuOptions, RangeOptions, RomOption, Setup, StoredOption, make_folder,
};
use crate::output::announce_report;

/// The options that a report with its own functions and ranges has no use for.
const FIXED: [&str; 9] =
    ["from", "to", "truth", "gpu", "card_figures", "float", "fast_math", "cuda_flag", "reading"];

#[derive(clap::Args)]
pub struct Args {
    /// Functions, in any form that `mufu eval` takes [default: an operation for each function and format]
    #[arg(value_name = "FUNCTION")]
    functions: Vec<String>,
    /// Write the report on GELU, SiLU, sigmoid, softplus and tanh
    #[arg(long, conflicts_with_all = FIXED, conflicts_with_all = ["functions", "library"])]
    activations: bool,
    /// Write the report on the f32 functions of CUDA's library: all of them, or those named
    #[arg(long, conflicts_with_all = FIXED)]
    library: bool,
    /// With --library, keep the sweeps that the folder holds, unless this run would try more inputs
    #[arg(long, requires = "library")]
    resume: bool,
    #[command(flatten)]
    range: RangeOptions,
    /// The folder for the Markdown, HTML, SVG and JSON files
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    gpu: GpuOptions,
    #[command(flatten)]
    stored: StoredOption,
    #[command(flatten)]
    rom: RomOption,
    #[command(flatten)]
    naming: FunctionOptions,
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    let setup = args.rom.setup()?;
    let (simulator, every) = (setup.simulator(), args.range.every);
    let made_by = Provenance::new(&setup.rom_name, None);
    let figures = if args.activations {
        make_folder(&args.out)?;
        let report = Activations { simulator, every };
        let bar = progress_bar("activations", report.inputs());
        report.write(&args.out, &made_by, &|done| bar.inc(done))?
    } else if args.library {
        let report = Library::new(simulator, &args.functions, every, args.resume)?;
        make_folder(&args.out)?;
        let bar = progress_bar("library", report.inputs());
        report.write(&args.out, &made_by, &|done| bar.inc(done))?
    } else {
        report_on_functions(args, &setup, made_by)?
    };
    if json { print_json(&figures) } else { announce_report(&args.out) }.map(|()| Exit::Done)
}

fn report_on_functions(args: &Args, setup: &Setup, made_by: Provenance) -> Result<Value> {
    let defaults = DEFAULT_OPERATIONS.map(String::from);
    let texts = if args.functions.is_empty() { &defaults[..] } else { &args.functions };
    // A bad name or range is reported before a missing card.
    let card = args.gpu.open();
    let functions = args.naming.find_all(texts, card.iter().flatten().next())?;
    let plan = |function: &Arc<Function>| {
        let domain = args.range.domain(function).context(function.to_string())?;
        Ok((domain, args.range.references(function)?))
    };
    let plans = functions.iter().map(plan).collect::<Result<Vec<_>>>()?;
    let (card, stored) = (card?, args.stored.read()?);
    make_folder(&args.out)?;
    let made_by = match &stored {
        Some(stored) => stored.credited(made_by),
        None => Provenance { card: card.as_ref().map(|card| card.info.to_string()), ..made_by },
    };
    let mut report =
        Report::new(&args.out, setup.simulator(), card.as_ref(), stored.as_ref(), made_by);
    for (index, (function, (domain, references))) in functions.iter().zip(plans).enumerate() {
        let inputs = domain.inputs() * references.len() as u64;
        let bar = progress_bar(&format!("{}/{} {function}", index + 1, functions.len()), inputs);
        report
            .add(function, &references, &domain, &|done| bar.inc(done))
            .context(function.to_string())?;
    }
    report.finish()
}
