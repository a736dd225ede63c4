//! `mufu explain`.

use anyhow::Result;
use mufu_files::say;
use mufu_program::{Exit, print_json};

use crate::options::{Op, RomOption, expect_count, operation, values};

#[derive(clap::Args)]
pub struct Args {
    /// An operation from `mufu list`
    #[arg(value_parser = operation)]
    op: Op,
    /// A value for each operand
    #[arg(required = true, value_name = "VALUE")]
    values: Vec<String>,
    /// Read bare hex words as bits
    #[arg(long)]
    bits: bool,
    #[command(flatten)]
    rom: RomOption,
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    expect_count(args.op, "value(s)", args.values.len(), args.op.operands)?;
    let operands = values(args.op, &args.values, args.bits)?;
    let explanation = mufu_explain::explain(args.rom.setup()?.simulator(), args.op, &operands);
    match json {
        true => print_json(&explanation)?,
        false => say!("{}", explanation.to_string().trim_end())?,
    }
    Ok(Exit::Done)
}
