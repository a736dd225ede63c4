//! `mufu eval`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use mufu_files::array::{self, Reader, Writer};
use mufu_files::progress::progress_bar;
use mufu_files::say;
use mufu_formula::Outcome;
use mufu_function::{Batch, Evaluator, Identity, Model};
use mufu_numbers::Shown;
use mufu_program::{Exit, print_json};
use serde::Serialize;
use serde_json::json;

use crate::options::{
    FUNCTION_HELP, FunctionOptions, RomOption, expect_count, names, open_arrays, values,
};
use crate::output::note_origin;

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = FUNCTION_HELP)]
    function: String,
    /// Such as -1.5, 1e-3, 0x3f800000, 0x1.8p3, inf or -100pi; in groups for several operands
    #[arg(value_name = "VALUE", required_unless_present = "input", conflicts_with_all = ["input", "output", "column"])]
    values: Vec<String>,
    /// A file for each operand: .npy, .bin, .npz[:NAME], .safetensors[:NAME], or else text (- is
    /// standard input)
    #[arg(long, value_name = "FILE")]
    input: Vec<PathBuf>,
    /// A file for each result: .npy, .bin, .safetensors[:NAME], or else text
    /// [default: text on standard output]
    #[arg(long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// The column of a table, by its header or its number from 1, or the field of a log; once,
    /// or once for each file
    #[arg(long, value_name = "NAME|N")]
    column: Vec<String>,
    /// Read bare hex words as bits, and write text as bits
    #[arg(long)]
    bits: bool,
    #[command(flatten)]
    rom: RomOption,
    #[command(flatten)]
    naming: FunctionOptions,
}

#[derive(Serialize)]
struct Evaluation {
    operands: Vec<Shown>,
    results: Vec<Outcome>,
}

/// What `--json` prints.
#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    function: &'a Identity,
    #[serde(flatten)]
    fields: serde_json::Value,
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    let (function, setup) = (args.naming.find(&args.function)?, args.rom.setup()?);
    match args.input.is_empty() {
        true => on_values(args, setup.model(&function), json)?,
        false => on_files(args, setup.model(&function), json)?,
    }
    Ok(Exit::Done)
}

fn on_values(args: &Args, model: Model, json: bool) -> Result<()> {
    let (function, group) = (model.function, model.function.operands.len());
    ensure!(
        args.values.len().is_multiple_of(group),
        "{function} takes values in groups of {group} ({}), but got {}",
        names(&function.operands),
        args.values.len()
    );
    let evaluate = |operands: &[u64]| {
        let results = function.outcomes(operands, &model.results_of(operands)?);
        Ok(Evaluation { operands: function.shown(operands), results })
    };
    let values = values(function, &args.values, args.bits)?;
    let evaluations = values.chunks(group).map(evaluate).collect::<Result<Vec<_>>>()?;
    if json {
        let fields = json!({"evaluations": evaluations});
        return print_json(&Document { function: &function.identity, fields });
    }
    for Evaluation { operands, results } in evaluations {
        say!("{}", function.identity)?;
        for (port, operand) in function.operands.iter().zip(operands) {
            say!("  {:<19}{operand}", port.name)?;
        }
        for outcome in results {
            say!("  {:<19}{}", outcome.name, outcome.result)?;
            if let Some(deviation) = outcome.deviation {
                say!("  correctly rounded  {}", deviation.correctly_rounded)?;
                say!("  error              {}", deviation.text())?;
            }
        }
    }
    Ok(())
}

fn on_files(args: &Args, model: Model, json: bool) -> Result<()> {
    let function = model.function;
    let stdout = [PathBuf::from("-")];
    let outputs = if args.output.is_empty() && function.results.len() == 1 {
        &stdout
    } else {
        &args.output[..]
    };
    expect_count(function, "--input", args.input.len(), &function.operands)?;
    expect_count(function, "--output", outputs.len(), &function.results)?;
    ensure!(
        !json || outputs.iter().all(|path| path != Path::new("-")),
        "--json prints a summary, so the results need an --output file"
    );

    let mut readers = open_arrays(function, &args.input, &args.column, args.bits)?;
    let layout = array::align(&mut readers, outputs.iter().all(|path| array::is_npy(path)))?;
    let results = outputs.iter().zip(&function.results);
    let results =
        results.map(|(path, port)| (path.as_path(), port.name.as_str(), port.ty, &layout));
    let mut writers = Writer::create_all(results, args.bits)?;
    let bar = (!args.output.is_empty()).then(|| progress_bar(function.name(), layout.elements()));
    for _ in (0..layout.elements()).step_by(array::CHUNK) {
        let operands = readers.iter_mut().map(Reader::next_chunk).collect::<Result<Vec<_>>>()?;
        let mut batch = Batch::of(function, &operands);
        model.evaluate(&mut batch)?;
        for (writer, column) in writers.iter_mut().zip(&batch.results) {
            writer.write(column.iter())?;
        }
        bar.iter().for_each(|bar| bar.inc(batch.rows() as u64));
        if writers.iter().all(Writer::is_closed) {
            break;
        }
    }
    Writer::finish_all(writers)?;
    drop(bar);
    note_origin(function);
    if json {
        let outputs: Vec<_> = outputs.iter().map(|path| path.to_string_lossy()).collect();
        let fields = json!({"count": layout.elements(), "outputs": outputs});
        print_json(&Document { function: &function.identity, fields })?;
    }
    Ok(())
}
