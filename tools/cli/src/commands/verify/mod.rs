//! `mufu verify`.

mod checker;
mod verdict;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use checker::Checker;
use clap::Parser;
use mufu_files::progress::progress_bar;
use mufu_files::{Output, Record, read_text, say};
use mufu_function::Function;
use mufu_numbers::{InputBlocks, grouped};
use mufu_program::{Exit, print_json};
use mufu_toolkit::Naming;
use serde_json::json;
use verdict::{Status, Verdict, exit_status};

use crate::options::{FunctionOptions, GpuOptions, RomOption};

const RECORD_LIMIT_MB: u64 = 16;

#[derive(clap::Args)]
pub struct Args {
    /// Functions, named as for `eval` [default: all of `mufu list`, and any others in --against]
    #[arg(value_name = "FUNCTION")]
    functions: Vec<String>,
    /// Compare with this record, not with the one built in
    #[arg(long, value_name = "FILE", conflicts_with = "gpu")]
    against: Option<PathBuf>,
    /// Only the blocks from A up to but not including B; each of the 512 has 2^23 inputs
    #[arg(long, value_name = "A..B")]
    blocks: Option<InputBlocks>,
    #[command(flatten)]
    gpu: GpuOptions,
    /// Compare every result directly, with no digest
    #[arg(long, requires = "gpu")]
    full: bool,
    /// Save the card's digests, whether they match or not
    #[arg(long, value_name = "FILE", requires = "gpu")]
    record: Option<PathBuf>,
    #[command(flatten)]
    rom: RomOption,
    #[command(flatten)]
    naming: FunctionOptions,
}

/// The name of a record's digests: the words that ask for their function.
#[derive(Parser)]
#[command(no_binary_name = true)]
struct RecordName {
    #[arg(allow_hyphen_values = true)]
    function: String,
    #[command(flatten)]
    naming: FunctionOptions,
}

fn parse_record_name(name: &str) -> Option<RecordName> {
    RecordName::try_parse_from(shlex::split(name)?).ok()
}

fn is_no_function(name: &str) -> bool {
    parse_record_name(name).is_none_or(|parsed| Naming::is_unknown_name(&parsed.function))
}

/// The catalog, and the other functions in a record.
fn everything(record: &Record) -> Result<Vec<Arc<Function>>> {
    let others = record.unknown_names().into_iter().filter(|name| !is_no_function(name));
    let others = others.filter_map(|name| {
        let RecordName { function, naming } = parse_record_name(&name)?;
        Some(naming.find(&function).with_context(|| format!("the record's {name:?}")))
    });
    mufu_function::catalog().map(Ok).chain(others).collect()
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    let started = Instant::now();
    let setup = args.rom.setup()?;
    // A bad name is reported before a missing card.
    let card = args.gpu.open();
    let named = args.naming.find_all(&args.functions, card.iter().flatten().next())?;
    // A bad path should fail before the sweep, not after it.
    let record_file = args.record.as_deref().map(Output::create).transpose()?;
    let card = card?;
    let mut record = match (&card, &args.against) {
        (Some(card), _) => Record::new(card.info.clone(), args.blocks.unwrap_or_default()),
        (None, Some(path)) => Record::from_json(&read_text(path, RECORD_LIMIT_MB)?)
            .with_context(|| path.display().to_string())?,
        (None, None) if named.iter().any(|function| function.is_recorded_with_the_library()) => {
            Record::embedded_with_library()?
        }
        (None, None) => Record::embedded()?,
    };
    let functions = if named.is_empty() { everything(&record)? } else { named };
    let unknown: Vec<_> =
        record.unknown_names().into_iter().filter(|name| is_no_function(name)).collect();
    let (info, blocks) = (record.card.clone(), args.blocks.unwrap_or(record.blocks));
    let (backend, method) =
        (setup.simulator().backend, if args.full { "results" } else { "digests" });
    if !json {
        let source =
            if card.is_some() { format!("{method} on") } else { "digests recorded on".into() };
        say!("The model ({} ROM, {backend} back end) against {source} {info}", setup.rom_name)?;
        unknown.iter().try_for_each(|name| {
            say!("The record's {name:?} is no operation here, and is left out")
        })?;
    }

    let mut checker = Checker::new(setup.simulator(), blocks);
    let (mut verdicts, mut absent) = (Vec::new(), 0);
    for (index, function) in functions.iter().enumerate() {
        let bar =
            progress_bar(&format!("{}/{} {function}", index + 1, functions.len()), blocks.inputs());
        let verdict = match &card {
            Some(card) => {
                checker.against_card(function, card, args.full, &mut record, &|done| bar.inc(done))
            }
            None => checker.against_record(function, &record, &|done| bar.inc(done)),
        };
        drop(bar);
        let verdict = verdict.unwrap_or_else(|error| {
            Verdict::undecided(function, Status::Failed, &format!("{error:#}"))
        });
        // A port's record may have only a few operations, which the others should not bury.
        let is_unasked = args.against.is_some() && args.functions.is_empty();
        if is_unasked && record.digests(&function.record_name, record.blocks).is_none() {
            absent += 1;
        } else if !json {
            verdict.print(setup.model(function), blocks, &info.name)?;
        }
        verdicts.push(verdict);
    }
    if let Some(mut file) = record_file.filter(|_| !record.is_empty()) {
        file.write(record.to_json()?.as_bytes())?;
        file.finish()?;
    }

    let seconds = started.elapsed().as_secs_f64();
    if json {
        print_json(&json!({
            "card": info, "gpu": card.is_some(), "method": method, "rom": setup.rom_name,
            "backend": backend.name(), "blocks": blocks, "inputs": blocks.inputs(),
            "operations": verdicts, "unknown_in_record": unknown, "seconds": seconds,
        }))?;
    } else {
        if absent > 0 {
            say!("The record has no digests of {absent} other operation(s), so those are not run")?;
        }
        let count = |status| grouped(verdicts.iter().filter(|v| v.status == status).count() as u64);
        let [equal, different, not_run, failed] =
            [Status::Equal, Status::Different, Status::NotRun, Status::Failed].map(count);
        say!(
            "{equal} equal, {different} different, {not_run} not run, {failed} failed, in {seconds:.1} s"
        )?;
    }
    Ok(exit_status(verdicts.iter().map(|verdict| verdict.status), !args.functions.is_empty()))
}
