//! `mufu compile`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use mufu_files::{Output, read_text};
use mufu_program::{Exit, print_json};
use mufu_replay::limits;
use mufu_toolkit::{CompiledKernel, KernelSource};

use crate::options::{FUNCTION_HELP, FunctionOptions};
use crate::output::{note_origin, print_note};

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = FUNCTION_HELP)]
    function: String,
    /// Compile this kernel, of the .cu or .ptx file that is given in place of a function
    #[arg(long, value_name = "NAME", conflicts_with = "float")]
    entry: Option<String>,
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
    if let Some(entry) = &args.entry {
        return kernel(args, entry, json);
    }
    let function = args.naming.find(&args.function)?;
    let ptx = function.ptx.as_ref().with_context(|| {
        format!("{function} is in the catalog, so it needs no compiling; for CUDA's function, write a call such as 'sinf(x)'")
    })?;
    write(&args.output, ptx)?;
    match json {
        true => print_json(&function.identity)?,
        false => note_origin(&function),
    }
    Ok(Exit::Done)
}

fn kernel(args: &Args, entry: &str, json: bool) -> Result<Exit> {
    let file = &args.function;
    let text = read_text(Path::new(file), limits::TEXT_BYTES as u64 >> 20)?;
    let source = KernelSource { file, text: &text, entry: Some(entry), is_on_disk: true };
    let CompiledKernel { ptx, origin, .. } =
        args.naming.naming()?.kernel(&source).with_context(|| file.clone())?;
    write(&args.output, &ptx)?;
    origin.doubt.as_deref().inspect(|doubt| print_note(doubt));
    if json {
        print_json(&origin)?;
    }
    Ok(Exit::Done)
}

fn write(path: &Path, ptx: &str) -> Result<()> {
    let mut output = Output::create(path)?;
    output.write(ptx.as_bytes())?;
    output.finish()
}
