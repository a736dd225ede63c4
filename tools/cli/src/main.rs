//! The `mufu` program: arguments and printing.

mod commands;
mod options;
mod output;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use commands::*;
use mufu_program::{Common, Completions, Exit};

/// NVIDIA's special-function unit (MUFU) in software, bit for bit.
///
/// MUFU_BACKEND=scalar|neon|avx2|avx512bw|avx512 forces a back end, and MUFU_NVRTC, MUFU_PTXAS and MUFU_NVDISASM name the files of NVIDIA's tools.
#[derive(Parser)]
#[command(name = "mufu", version, after_help = Exit::HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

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
    /// Write the PTX of a function or a kernel, with the assembler's decisions, for a machine without NVIDIA's tools
    Compile(compile::Args),
    /// Run a whole kernel: a recorded launch, or a .cu or .ptx file with its arguments
    Run(run::Args),
    /// Check all 2^32 inputs against a card's recorded digests, or against a real card
    Verify(verify::Args),
    /// Measure a function's error on every input of a range
    Accuracy(accuracy::Args),
    /// Put several ways of writing one function on one page, with their errors and costs
    Compare(compare::Args),
    /// Write a report with plots: on some functions, on activations, or on CUDA's library
    Report(report::Args),
    /// Compare recipes for sine and cosine: their errors, and with --gpu their times
    Study(study::Args),
    /// Print a script that completes this program's commands and options in a shell
    Completions(Completions),
}

fn main() -> ExitCode {
    mufu_program::main("mufu", run)
}

fn run(Cli { command, common }: Cli) -> Result<Exit> {
    let json = common.apply()?;
    match command {
        Command::List => list::run(json),
        Command::Eval(args) => eval::run(&args, json),
        Command::Explain(args) => explain::run(&args, json),
        Command::Diff(args) => diff::run(&args, json),
        Command::Compile(args) => compile::run(&args, json),
        Command::Run(args) => run::run(&args, json),
        Command::Verify(args) => verify::run(&args, json),
        Command::Accuracy(args) => accuracy::run(&args, json),
        Command::Compare(args) => compare::run(&args, json),
        Command::Report(args) => report::run(&args, json),
        Command::Study(args) => study::run(&args, json),
        Command::Completions(args) => args.print::<Cli>("mufu"),
    }
}
