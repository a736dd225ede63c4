//! `mufu study`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use mufu_files::progress::progress_bar;
use mufu_files::say;
use mufu_pages::Provenance;
use mufu_program::{Exit, print_json};
use mufu_reports::study::{MAX_RANGE, Question, Study};

use crate::options::{GpuOptions, Setup, StoredOption, make_folder, positive};
use crate::output::announce_report;

const MAX_PHASES: f64 = 2e9;

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the Markdown, HTML, SVG and JSON files
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    gpu: GpuOptions,
    #[command(flatten)]
    stored: StoredOption,
    /// The numbers of phases to read from memory
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = size, requires = "gpu", default_value = "1024,1e6,2e7,4e8")]
    sizes: Vec<u64>,
    /// The error that the summary allows
    #[arg(long, value_name = "E", value_parser = positive, default_value = "0.002")]
    max_error: f64,
    /// The summary is about |x| up to this
    #[arg(long, value_name = "X", value_parser = positive, default_value = "pi")]
    range: f64,
    /// Measure errors on one input in N, for a quick look
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    every: u32,
}

fn size(text: &str) -> Result<u64> {
    let size = positive(text)?;
    ensure!(
        size.fract() == 0.0 && (1.0..=MAX_PHASES).contains(&size),
        "a size is a whole number from 1 to {MAX_PHASES}"
    );
    Ok(size as u64)
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    ensure!(
        args.range > 0.0 && args.range <= MAX_RANGE,
        "--range must be above 0, and at most {MAX_RANGE}"
    );
    let (setup, card, stored) = (Setup::new(None)?, args.gpu.open()?, args.stored.read()?);
    make_folder(&args.out)?;
    let question = Question { max_error: args.max_error, range: args.range };
    let study = Study {
        simulator: setup.simulator(),
        card: card.as_ref(),
        question,
        stride: args.every,
        sizes: &args.sizes,
    };
    let made_by = Provenance::new(&setup.rom_name, card.as_ref().map(|card| card.info.to_string()));
    let bar = progress_bar("study", study.inputs());
    let mut findings = study.run(made_by, &|done| bar.inc(done))?;
    drop(bar);
    stored.iter().try_for_each(|stored| findings.adopt(stored))?;
    findings.save(&args.out)?;

    let unfaithful_models = findings.unfaithful_models();
    if json {
        print_json(&findings)?;
    } else {
        say!("{}", findings.answer().join("\n  "))?;
        unfaithful_models
            .iter()
            .try_for_each(|name| say!("{name}: the card's bits DIFFER from its CPU version's"))?;
        announce_report(&args.out)?;
    }
    Ok(if unfaithful_models.is_empty() { Exit::Done } else { Exit::Different })
}
