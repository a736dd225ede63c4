//! `mufu diff`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use mufu_analysis::diff::{Finding, diff};
use mufu_files::{array, say};
use mufu_function::Function;
use mufu_numbers::grouped;
use mufu_program::{Exit, print_json};

use crate::options::{FUNCTION_HELP, FunctionOptions, RomOption, expect_count, open_arrays};
use crate::output::progress_bar;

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
    let (function, setup) = (&*args.naming.find(&args.function)?, args.rom.setup()?);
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
    let finding = diff(setup.model(function), &mut readers, &layout, &|done| bar.inc(done))?;
    drop(bar);
    match json {
        true => print_json(&finding)?,
        false => print(function, &finding)?,
    }
    Ok(if finding.differences.count == 0 { Exit::Done } else { Exit::Different })
}

fn print(function: &Function, finding: &Finding) -> Result<()> {
    let Finding { differences, matches, .. } = finding;
    let (name, count) = (&function.identity, grouped(finding.count));
    let nans =
        if function.identity.nans_compare_equal { ", with any NaN equal to any other" } else { "" };
    let Some(command) = &finding.explain else {
        return Ok(say!("{name}: all {count} results equal the model's{nans}")?);
    };
    say!(
        "{name}: {} of {count} results differ from the model's{nans}",
        grouped(differences.count)
    )?;
    say!("  ulps from the model: {}", differences.spread_text())?;
    for case in &differences.first {
        say!("  [{}] {case}", case.index)?;
    }
    if !matches.is_empty() {
        let names: Vec<_> = matches
            .iter()
            .map(|other| {
                other.arguments.clone()
                    + if other.identity.checked_on_a_card { "" } else { " (not checked on a card)" }
            })
            .collect();
        say!("These are the bits of {}.", names.join(" and "))?;
    }
    if finding.correctly_rounded {
        say!(
            "These are the correctly rounded results, as IEEE arithmetic or a library function gives."
        )?;
    }
    if finding.decimal_bits {
        say!(
            "These are the model's bits, printed as decimal integers. Print them in hex, with 0x%08x."
        )?;
    } else if let Some(digits) = finding.digits_needed {
        say!(
            "The likely cause is the text: fewer than {digits} digits cannot carry an {}, and every \
             difference is within what was lost. Print with %.{digits}g, or save bits.",
            function.results[0].ty
        )?;
    } else if matches.is_empty() && !finding.correctly_rounded {
        say!(
            "{}",
            match function.identity.origin {
                Some(_) =>
                    "No other usual flags, and no other reading of the assembler's rules, give these bits. \
                        Another version of the compiler may, or the kernel may have fused the function with its neighbours.",
                None =>
                    "No operation with the same meaning gives these bits. If they come from CUDA's library or \
                     from a formula, name that instead, as in `expf` or `'x * __expf(x)'`.",
            }
        )?;
    }
    Ok(say!("For the first difference, run: {command}")?)
}
