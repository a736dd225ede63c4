//! `mufu accuracy`.

use anyhow::Result;
use mufu_analysis::accuracy::{Measurement, Metric, Subject, Survey, Trust};
use mufu_files::progress::progress_bar;
use mufu_files::say;
use mufu_program::{Exit, print_json};
use serde_json::json;

use crate::options::{FUNCTION_HELP, FunctionOptions, RangeOptions, RomOption, positive};

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = FUNCTION_HELP)]
    function: String,
    #[command(flatten)]
    range: RangeOptions,
    /// Find the widest range about the function's centre with at most this absolute error
    #[arg(long, value_name = "E", value_parser = positive)]
    max_abs: Option<f64>,
    /// The same for the relative error; E may be written 1e-6 or 2^-20
    #[arg(long, value_name = "E", value_parser = positive)]
    max_rel: Option<f64>,
    /// The same for ulps from the true value
    #[arg(long, value_name = "E", value_parser = positive)]
    max_ulp: Option<f64>,
    #[command(flatten)]
    rom: RomOption,
    #[command(flatten)]
    naming: FunctionOptions,
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    let (function, setup) = (&*args.naming.find(&args.function)?, args.rom.setup()?);
    let (domain, references) = (args.range.domain(function)?, args.range.references(function)?);
    let limits = [
        (Metric::Absolute, args.max_abs),
        (Metric::Relative, args.max_rel),
        (Metric::Ulps, args.max_ulp),
    ];
    let limits: Vec<_> =
        limits.into_iter().filter_map(|(metric, limit)| Some((metric, limit?))).collect();
    if !limits.is_empty() {
        Trust::check(&domain)?;
    }

    let model = setup.model(function);
    let bar = progress_bar(function.name(), domain.inputs() * references.len() as u64);
    let measure = |(result, reference)| {
        let subject = Subject::new(&model, result, reference);
        let survey = Survey::run(subject, domain.clone(), &[], &|done| bar.inc(done))?;
        Measurement::new(subject, &survey, &limits)
    };
    let results = references.iter().enumerate().map(measure).collect::<Result<Vec<_>>>()?;
    drop(bar);
    if json {
        print_json(
            &json!({"operation": function.name(), "rom": setup.rom_name, "results": results}),
        )?;
        return Ok(Exit::Done);
    }
    results.iter().try_for_each(|measurement| say!("{measurement}"))?;
    Ok(Exit::Done)
}
