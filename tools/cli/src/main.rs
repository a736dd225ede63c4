//! The `mufu` program: arguments and printing.

mod commands;
mod options;
mod output;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use commands::*;
use mufu_gpu::GpuError;

/// NVIDIA's special-function unit (MUFU) in software, bit for bit.
#[derive(Parser)]
#[command(name = "mufu", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
    /// The number of threads [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

const AFTER_HELP: &str = "\
MUFU_BACKEND=scalar|avx2|avx512 forces a back end.
Exit status: 0 done or equal, 1 differences found, 2 bad usage or input, 3 could not run.";

#[derive(Subcommand)]
enum Command {
    /// Show every operation, with its aliases, types and SASS sequence
    List,
    /// Give the GPU's results for values or files
    Eval(eval::Args),
    /// Walk one evaluation through every stage, and take its error apart
    Explain(explain::Args),
    /// Compare results saved from your own GPU with the model
    Diff(diff::Args),
    /// Check all 2^32 inputs against a card's recorded digests, or against a real card
    Verify(verify::Args),
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Done = 0,
    Different = 1,
    BadInput = 2,
    CouldNotRun = 3,
}

fn main() -> ExitCode {
    let exit =
        run(Cli::parse_from(std::env::args_os().map(disguise_minus))).unwrap_or_else(|error| {
            // There is nowhere left to report a failure to write this.
            let _ = writeln!(std::io::stderr(), "mufu: {error:#}");
            if error.is::<GpuError>() { Exit::CouldNotRun } else { Exit::BadInput }
        });
    ExitCode::from(exit as u8)
}

fn run(Cli { command, json, threads }: Cli) -> Result<Exit> {
    rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0).into()).build_global()?;
    match command {
        Command::List => list::run(json),
        Command::Eval(args) => eval::run(&args, json),
        Command::Explain(args) => explain::run(&args, json),
        Command::Diff(args) => diff::run(&args, json),
        Command::Verify(args) => verify::run(&args, json),
    }
}

/// Gives a negative value a Unicode minus sign, which the value reader takes as well. clap would
/// read `-inf` as flags, or else read the flags after it as values.
fn disguise_minus(argument: OsString) -> OsString {
    let is_value = |rest: &&str| {
        rest.starts_with(|c: char| c.is_ascii_digit() || c == '.')
            || !rest.starts_with('-') && mufu_numbers::parse_real(rest).is_ok()
    };
    match argument.to_str().and_then(|text| text.strip_prefix('-')).filter(is_value) {
        Some(rest) => format!("−{rest}").into(),
        None => argument,
    }
}
