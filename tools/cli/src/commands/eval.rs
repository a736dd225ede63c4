//! `mufu eval`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use mufu::Simulator;
use mufu_files::array::{self, Writer};
use mufu_files::say;
use mufu_numbers::{FormatExt, Outcome, Shown};
use mufu_program::{Exit, print_json};
use mufu_sweep::{Batch, Evaluator, Model};
use serde::Serialize;
use serde_json::json;

use crate::options::{Op, RomOption, expect_count, open_arrays, operation, values};
use crate::output::{progress_bar, title};

#[derive(clap::Args)]
pub struct Args {
    /// An operation from `mufu list`
    #[arg(value_parser = operation)]
    op: Op,
    /// Such as -1.5, 1e-3, 0x3f800000, 0x1.8p3, inf or -100pi; in groups for several operands
    #[arg(value_name = "VALUE", required_unless_present = "input", conflicts_with_all = ["input", "output", "column"])]
    values: Vec<String>,
    /// A file for each operand: .npy, .bin, or else text (- is standard input)
    #[arg(long, value_name = "FILE")]
    input: Vec<PathBuf>,
    /// A file for each result [default: text on standard output]
    #[arg(long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// The column of a text file, by its header or its number from 1; once, or once for each file
    #[arg(long, value_name = "NAME|N")]
    column: Vec<String>,
    /// Read bare hex words as bits, and write text as bits
    #[arg(long)]
    bits: bool,
    #[command(flatten)]
    rom: RomOption,
}

#[derive(Serialize)]
struct Evaluation {
    operands: Vec<Shown>,
    results: Vec<Outcome>,
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    let setup = args.rom.setup()?;
    match args.input.is_empty() {
        true => on_values(args, setup.simulator(), json)?,
        false => on_files(args, setup.simulator(), json)?,
    }
    Ok(Exit::Done)
}

fn on_values(args: &Args, simulator: Simulator, json: bool) -> Result<()> {
    let (op, group) = (args.op, args.op.operands.len());
    ensure!(
        args.values.len().is_multiple_of(group),
        "{op} takes values in groups of {group} ({}), but got {}",
        op.operands.join(", "),
        args.values.len()
    );
    let evaluate = |operands: &[u64]| Evaluation {
        operands: operands.iter().map(|&bits| Shown { format: op.format, bits }).collect(),
        results: Outcome::all(op, operands, &simulator.evaluate(op, op.format.words(operands))),
    };
    let evaluations: Vec<_> =
        values(op, &args.values, args.bits)?.chunks(group).map(evaluate).collect();
    if json {
        let checked = op.checked_on_a_card();
        return print_json(
            &json!({"operation": op.name, "checked_on_a_card": checked, "evaluations": evaluations}),
        );
    }
    for Evaluation { operands, results } in evaluations {
        say!("{}", title(op))?;
        for (name, operand) in op.operands.iter().zip(operands) {
            say!("  {name:<19}{operand}")?;
        }
        for outcome in results {
            say!("  {:<19}{}", outcome.name, outcome.result)?;
            say!("  correctly rounded  {}", outcome.correctly_rounded)?;
            say!("  error              {}", outcome.error_text())?;
        }
    }
    Ok(())
}

fn on_files(args: &Args, simulator: Simulator, json: bool) -> Result<()> {
    let op = args.op;
    let stdout = [PathBuf::from("-")];
    let outputs =
        if args.output.is_empty() && op.results.len() == 1 { &stdout } else { &args.output[..] };
    expect_count(op, "--input", args.input.len(), op.operands)?;
    expect_count(op, "--output", outputs.len(), op.results)?;
    let place = |path: &PathBuf| std::path::absolute(path).ok();
    ensure!(
        !matches!(outputs, [a, b] if place(a) == place(b)),
        "each result needs a file of its own"
    );
    ensure!(
        !json || outputs.iter().all(|path| path != Path::new("-")),
        "--json prints a summary, so the results need an --output file"
    );

    let mut readers = open_arrays(op, &args.input, &args.column, args.bits)?;
    let layout = array::align(&mut readers, outputs.iter().all(|path| array::is_npy(path)))?;
    let create = |path: &PathBuf| Writer::create(path, op.format, &layout, args.bits);
    let mut writers = outputs.iter().map(create).collect::<Result<Vec<_>>>()?;
    let bar = (!args.output.is_empty()).then(|| progress_bar(op.name, layout.elements()));
    let mut batch = Batch::new(op, 0);
    for _ in (0..layout.elements()).step_by(array::CHUNK) {
        for (words, reader) in batch.operands.iter_mut().zip(&mut readers) {
            *words = reader.next_chunk()?.into_iter().map(|bits| op.format.word(bits)).collect();
        }
        batch.resize(batch.rows());
        Model { simulator, op }.evaluate(&mut batch)?;
        writers
            .iter_mut()
            .zip(&batch.results)
            .try_for_each(|(writer, words)| writer.write(words))?;
        bar.iter().for_each(|bar| bar.inc(batch.rows() as u64));
    }
    writers.into_iter().try_for_each(Writer::finish)?;
    if json {
        let outputs: Vec<_> = outputs.iter().map(|path| path.to_string_lossy()).collect();
        print_json(&json!({
            "operation": op.name, "checked_on_a_card": op.checked_on_a_card(),
            "count": layout.elements(), "outputs": outputs,
        }))?;
    }
    Ok(())
}
