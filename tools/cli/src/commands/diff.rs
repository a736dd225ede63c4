//! `mufu diff`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use mufu_analysis::diff::diff;
use mufu_files::progress::progress_bar;
use mufu_files::{array, say};
use mufu_numbers::Type;
use mufu_program::{Exit, print_json};

use crate::options::{FUNCTION_HELP, FunctionOptions, RomOption, expect_count, open_arrays};

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = FUNCTION_HELP)]
    function: String,
    /// A file for each operand: .npy, .bin, .npz[:NAME], .safetensors[:NAME], or else text (- is
    /// standard input)
    #[arg(long, value_name = "FILE", required = true)]
    input: Vec<PathBuf>,
    /// A file for each result, as your GPU gave it
    #[arg(long, value_name = "FILE", required = true)]
    observed: Vec<PathBuf>,
    /// The column of a table, by its header or its number from 1, or the field of a log; once, or
    /// once for each --input and then each --observed
    #[arg(long, value_name = "NAME|N")]
    column: Vec<String>,
    /// Read bare hex words as bits
    #[arg(long)]
    bits: bool,
    #[command(flatten)]
    rom: RomOption,
    #[command(flatten)]
    naming: FunctionOptions,
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    let naming = args.naming.naming()?;
    let (function, setup) = (&*naming.find(&args.function)?, args.rom.setup()?);
    expect_count(function, "--input", args.input.len(), &function.operands)?;
    expect_count(function, "--observed", args.observed.len(), &function.results)?;
    let paths = [&args.input[..], &args.observed].concat();
    let mut readers = open_arrays(function, &paths, &args.column, args.bits)?;
    let layout = array::align(&mut readers, true)?;
    ensure!(
        layout.elements() > 0,
        "{} holds no value, so there is nothing to compare",
        paths[0].display()
    );

    let bar = progress_bar(function.name(), layout.elements());
    let find =
        |text: &str, ty: Type, flags: &[String]| naming.find_as(text, &ty.to_string(), flags).ok();
    let finding = diff(setup.model(function), &mut readers, &layout, &find, &|done| bar.inc(done))?;
    drop(bar);
    match json {
        true => print_json(&finding)?,
        false => say!("{finding}")?,
    }
    Ok(if finding.differences.count == 0 { Exit::Done } else { Exit::Different })
}
