//! `mufu accuracy`.

use anyhow::{Result, ensure};
use mufu_analysis::accuracy::{Domain, Metric, Subject, Summary, Survey, Trust, trust};
use mufu_files::say;
use mufu_numbers::decimal;
use mufu_program::{Exit, print_json};
use serde::Serialize;
use serde_json::json;

use crate::options::{FUNCTION_HELP, FunctionOptions, RangeOptions, RomOption, positive};
use crate::output::progress_bar;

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

#[derive(Serialize)]
struct Figures {
    #[serde(flatten)]
    summary: Summary,
    trusted: Vec<Trust>,
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    let (function, setup) = (&*args.naming.find(&args.function)?, args.rom.setup()?);
    let range = args.range.interval(function)?;
    let limits = [
        (Metric::Absolute, args.max_abs),
        (Metric::Relative, args.max_rel),
        (Metric::Ulps, args.max_ulp),
    ];
    let limits: Vec<_> =
        limits.into_iter().filter_map(|(metric, limit)| Some((metric, limit?))).collect();
    let domain = Domain(vec![range; function.operands.len()]);
    ensure!(
        limits.is_empty() || !domain.is_sampled(),
        "--max-abs, --max-rel and --max-ulp need an operation with one operand"
    );

    let model = setup.model(function);
    let bar = progress_bar(function.name(), domain.inputs() * function.results.len() as u64);
    let measure = |result| {
        let subject = Subject::new(function, result, &model)?;
        let survey = Survey::run(subject, domain.clone(), &[], &|done| bar.inc(done))?;
        let trusted = limits.iter().map(|&(metric, limit)| trust(subject, &survey, metric, limit));
        Ok(Figures {
            summary: survey.summary(subject, range),
            trusted: trusted.collect::<Result<_>>()?,
        })
    };
    let results = (0..function.results.len()).map(measure).collect::<Result<Vec<_>>>()?;
    drop(bar);
    if json {
        print_json(
            &json!({"operation": function.name(), "rom": setup.rom_name, "results": results}),
        )?;
        return Ok(Exit::Done);
    }
    let meanings = function.results.iter().flat_map(|port| port.meaning);
    for (Figures { summary, trusted }, meaning) in results.iter().zip(meanings) {
        say!("{} against {} on {range}", function.identity, meaning.formula())?;
        summary.lines().iter().try_for_each(|(label, figure)| say!("  {label:<34}{figure}"))?;
        for Trust { metric, limit, centre, range } in trusted {
            let question = format!(
                "{} within {}",
                format!("{metric:?}").to_lowercase(),
                mufu_numbers::significant(*limit, 4)
            );
            match range {
                Some(range) => say!("  {question:<34}on {range}")?,
                None => say!("  {question:<34}not even at the centre, x = {}", decimal(*centre))?,
            }
        }
    }
    Ok(Exit::Done)
}
