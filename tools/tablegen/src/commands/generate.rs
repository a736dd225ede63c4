//! `tablegen`, with no subcommand.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use mufu::rom::Table;
use mufu_files::{read_text, say};
use mufu_program::{Exit, print_json};
use mufu_tablegen::silicon::{Adjustments, Spec, generated_files};
use serde_json::json;

use super::LIMIT_MB;

#[derive(clap::Args)]
pub struct Args {
    /// Write nothing, and fail if a generated file differs
    #[arg(long)]
    check: bool,
    /// The folder to work in. A spec.toml or adjustments.toml there replaces the built-in one
    /// [default: tables]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    let folder = args.out.as_deref().unwrap_or(Path::new("tables"));
    ensure!(
        args.out.is_some() || folder.join("spec.toml").exists(),
        "there is no tables/spec.toml here; run this at the top of a checkout, or give --out DIR"
    );
    let adjustments = source(
        &folder.join("adjustments.toml"),
        mufu::tables::ADJUSTMENTS_TOML,
        Adjustments::from_toml,
    )?;
    let rom = adjustments.apply(&spec_in(folder)?.derive()?)?;

    let files = generated_files(&rom).map(|(name, contents)| (folder.join(name), contents));
    let mut stale = Vec::new();
    if args.check {
        for (path, contents) in files {
            if std::fs::read(&path).ok() != Some(contents.into()) {
                stale.push(path.display().to_string());
            }
        }
    } else {
        mufu_files::write_all(&files)?;
    }
    if json {
        print_json(
            &json!({"tables": Table::ALL.map(|table| adjustments.tally(table)), "differing_files": stale}),
        )?;
    } else {
        print_tallies(&adjustments)?;
        match (args.check, stale.is_empty()) {
            (false, _) => say!("Wrote rom.csv and rom.rs in {}", folder.display())?,
            (true, true) => say!("The files in {} are up to date", folder.display())?,
            (true, false) => say!("Missing or different: {}", stale.join(", "))?,
        }
    }
    Ok(if stale.is_empty() { Exit::Done } else { Exit::Different })
}

pub fn spec_in(folder: &Path) -> Result<Spec> {
    source(&folder.join("spec.toml"), mufu::tables::SPEC_TOML, Spec::from_toml)
}

fn source<T>(path: &Path, built_in: &str, parse: fn(&str) -> Result<T>) -> Result<T> {
    match path.exists() {
        true => parse(&read_text(path, LIMIT_MB)?).with_context(|| path.display().to_string()),
        false => parse(built_in),
    }
}

pub fn print_tallies(adjustments: &Adjustments) -> Result<()> {
    say!("table  derived  adjusted")?;
    for tally in Table::ALL.map(|table| adjustments.tally(table)) {
        say!("{:<5}{:>9}{:>10}", tally.table, tally.derived, tally.adjusted)?;
    }
    Ok(())
}
