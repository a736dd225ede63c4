//! `mufu compare`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use mufu_files::progress::progress_bar;
use mufu_files::say;
use mufu_function::{Function, Port};
use mufu_pages::Provenance;
use mufu_program::{Exit, print_json};
use mufu_reports::compare::{self, Form, HEADER};

use crate::options::{FunctionOptions, RangeOptions, RomOption, make_folder};
use crate::output::announce_report;

/// As many as a plot has colours.
const MOST_FORMS: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// Up to 8 ways of writing one function, each in any form that `mufu eval` takes. Without
    /// --true, all are measured against the first one's true value
    #[arg(value_name = "FUNCTION", required = true)]
    functions: Vec<String>,
    #[command(flatten)]
    range: RangeOptions,
    /// The folder for the Markdown, HTML, SVG and JSON files
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    rom: RomOption,
    #[command(flatten)]
    naming: FunctionOptions,
}

fn signature(function: &Function) -> String {
    let types = |ports: &[Port]| {
        ports.iter().map(|port| port.ty.to_string()).collect::<Vec<_>>().join(", ")
    };
    format!("{} to {}", types(&function.operands), types(&function.results))
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    ensure!(
        args.functions.len() <= MOST_FORMS,
        "a page has room for at most {MOST_FORMS} functions"
    );
    let (functions, setup) = (args.naming.find_all(&args.functions, None)?, args.rom.setup()?);
    let first = &functions[0];
    ensure!(first.results.len() == 1, "{first} has several results, but a comparison is of one");
    let (domain, references) = (args.range.domain(first)?, args.range.references(first)?);
    for other in &functions {
        let (ours, theirs) = (signature(first), signature(other));
        ensure!(
            ours == theirs,
            "{first} takes {ours}, but {other} takes {theirs}; they must be alike"
        );
        ensure!(
            first.operands[0].ty == other.operands[0].ty,
            "of {first} and {other}, one reads only the high word of an f64, so they cannot share a page"
        );
    }
    make_folder(&args.out)?;

    let bar = progress_bar("compare", domain.inputs() * functions.len() as u64);
    let measure = |(number, function): (usize, &Function)| {
        let (name, model) = (format!("{number}: {function}"), setup.model(function));
        Form::measure(name, model, &references[0], &domain, None, &|done| bar.inc(done))
            .context(function.to_string())
    };
    let forms = (1..)
        .zip(functions.iter().map(|function| &**function))
        .map(measure)
        .collect::<Result<Vec<_>>>()?;
    drop(bar);
    let figures = compare::save(&forms, &args.out, &Provenance::new(&setup.rom_name, None))?;
    if json {
        return print_json(&figures).map(|()| Exit::Done);
    }
    say!("Against {} on {}", references[0].formula(), domain.range())?;
    for form in &forms {
        say!("{}", form.summary.function)?;
        HEADER
            .iter()
            .zip(form.cells())
            .skip(1)
            .try_for_each(|(label, cell)| say!("  {label:<26}{cell}"))?;
    }
    announce_report(&args.out).map(|()| Exit::Done)
}
