//! `mufu report`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use mufu_accuracy::Domain;
use mufu_files::say;
use mufu_pages::Provenance;
use mufu_program::{Exit, print_json};
use mufu_report::{DEFAULT_OPERATIONS, Report};

use crate::options::{GpuOptions, Op, RangeOptions, RomOption, make_folder, operation};
use crate::output::progress_bar;

#[derive(clap::Args)]
pub struct Args {
    /// Operations from `mufu list` [default: one for each function and format]
    #[arg(value_name = "OP", value_parser = operation, default_values = DEFAULT_OPERATIONS, hide_default_value = true)]
    ops: Vec<Op>,
    #[command(flatten)]
    range: RangeOptions,
    /// The folder for the Markdown, HTML, SVG and JSON files
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    gpu: GpuOptions,
    #[command(flatten)]
    rom: RomOption,
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    let setup = args.rom.setup()?;
    let ranges = args
        .ops
        .iter()
        .map(|op| args.range.interval(op).context(op.name))
        .collect::<Result<Vec<_>>>()?;
    let card = args.gpu.open()?;
    make_folder(&args.out)?;
    let provenance =
        Provenance::new(&setup.rom_name, card.as_ref().map(|card| card.info.to_string()));
    let mut report = Report::new(&args.out, setup.simulator(), card.as_ref(), provenance);
    for (index, (&op, range)) in args.ops.iter().zip(ranges).enumerate() {
        let inputs = Domain(vec![range; op.operands.len()]).inputs() * op.results.len() as u64;
        let bar = progress_bar(&format!("{}/{} {op}", index + 1, args.ops.len()), inputs);
        report.add(op, range, &|done| bar.inc(done)).context(op.name)?;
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
