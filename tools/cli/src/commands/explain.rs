//! `mufu explain`.

use anyhow::Result;
use mufu_analysis::explain::explain;
use mufu_files::say;
use mufu_program::{Exit, print_json};

use crate::options::{FUNCTION_HELP, FunctionOptions, RomOption, expect_count, values};

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = FUNCTION_HELP)]
    function: String,
    /// A value for each operand
    #[arg(required = true, value_name = "VALUE")]
    values: Vec<String>,
    /// Read bare hex words as bits
    #[arg(long)]
    bits: bool,
    #[command(flatten)]
    rom: RomOption,
    #[command(flatten)]
    naming: FunctionOptions,
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    let (function, setup) = (&*args.naming.find(&args.function)?, args.rom.setup()?);
    expect_count(function, "value(s)", args.values.len(), &function.operands)?;
    let operands = values(function, &args.values, args.bits)?;
    let explanation = explain(setup.model(function), &operands)?;
    match json {
        true => print_json(&explanation)?,
        false => say!("{}", explanation.to_string().trim_end())?,
    }
    Ok(Exit::Done)
}
