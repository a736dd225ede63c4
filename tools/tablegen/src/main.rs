//! The `tablegen` program: arguments and printing.

mod commands;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use commands::{design, export, generate, recover};
use mufu_program::{Common, Completions, Exit};

/// Derives the MUFU's tables from mathematics, recovers them from a card, and designs new ones.
///
/// With no subcommand it regenerates rom.csv and rom.rs from spec.toml and adjustments.toml.
#[derive(Parser)]
#[command(name = "tablegen", version, args_conflicts_with_subcommands = true, after_help = Exit::HELP)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    generate: generate::Args,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    /// Solve for every row from a real card's outputs, and write the ROM and its adjustments
    Recover(recover::Args),
    /// Search for the best table of a function, and score it on every input
    Design(Box<design::Args>),
    /// Write the whole unit as C, WGSL and RTL, or a table as CSV, JSON, C, ROM words and RTL
    Export(export::Args),
    /// Print a script that completes this program's commands and options in a shell
    Completions(Completions),
}

fn main() -> ExitCode {
    mufu_program::main("tablegen", run)
}

fn run(Cli { command, generate, common }: Cli) -> Result<Exit> {
    let json = common.apply()?;
    match command {
        None => generate::run(&generate, json),
        Some(Command::Recover(args)) => recover::run(&args, json),
        Some(Command::Design(args)) => design::run(&args, json),
        Some(Command::Export(args)) => export::run(&args, json),
        Some(Command::Completions(args)) => args.print::<Cli>("tablegen"),
    }
}
