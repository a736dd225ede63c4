//! `mufu report`.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use mufu_analysis::accuracy::Domain;
use mufu_files::say;
use mufu_function::Function;
use mufu_pages::Provenance;
use mufu_program::{Exit, print_json};
use mufu_reports::accuracy::{DEFAULT_OPERATIONS, Report};

use crate::options::{FunctionOptions, GpuOptions, RangeOptions, RomOption, make_folder};
use crate::output::progress_bar;

#[derive(clap::Args)]
pub struct Args {
    /// Operations from `mufu list`, or functions with a true value, such as expf [default: one for each function and format]
    #[arg(value_name = "OP", default_values = DEFAULT_OPERATIONS, hide_default_value = true)]
    functions: Vec<String>,
    #[command(flatten)]
    range: RangeOptions,
    /// The folder for the Markdown, HTML, SVG and JSON files
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    gpu: GpuOptions,
    #[command(flatten)]
    rom: RomOption,
    #[command(flatten)]
    naming: FunctionOptions,
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    let setup = args.rom.setup()?;
    let functions = args.naming.find_all(&args.functions)?;
    let range =
        |function: &Arc<Function>| args.range.interval(function).context(function.to_string());
    let ranges = functions.iter().map(range).collect::<Result<Vec<_>>>()?;
    let card = args.gpu.open()?;
    make_folder(&args.out)?;
    let provenance =
        Provenance::new(&setup.rom_name, card.as_ref().map(|card| card.info.to_string()));
    let mut report = Report::new(&args.out, setup.simulator(), card.as_ref(), provenance);
    for (index, (function, range)) in functions.iter().zip(ranges).enumerate() {
        let inputs =
            Domain(vec![range; function.operands.len()]).inputs() * function.results.len() as u64;
        let bar = progress_bar(&format!("{}/{} {function}", index + 1, functions.len()), inputs);
        report.add(function, range, &|done| bar.inc(done)).context(function.to_string())?;
    }
    let figures = report.finish()?;
    match json {
        true => print_json(&figures)?,
        false => {
            say!("Wrote the report: open {0}/index.html or {0}/README.md", args.out.display())?
        }
    }
    Ok(Exit::Done)
}
