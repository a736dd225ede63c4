//! `mufu compile`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use mufu_files::Output;
use mufu_program::{Exit, print_json};

use crate::options::{FUNCTION_HELP, FunctionOptions};
use crate::output::note_origin;

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = FUNCTION_HELP)]
    function: String,
    /// The PTX file to write
    #[arg(long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    naming: FunctionOptions,
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    ensure!(
        !json || args.output != Path::new("-"),
        "--json prints a summary, so the PTX needs an --output file"
    );
    let function = args.naming.find(&args.function)?;
    let ptx = function.ptx.as_ref().with_context(|| {
        format!("{function} is in the catalog, so it needs no compiling; for CUDA's function, write a call such as 'sinf(x)'")
    })?;
    let mut output = Output::create(&args.output)?;
    output.write(ptx.as_bytes())?;
    output.finish()?;
    match json {
        true => print_json(&function.identity)?,
        false => note_origin(&function),
    }
    Ok(Exit::Done)
}
