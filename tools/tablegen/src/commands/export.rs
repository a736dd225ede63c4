//! `tablegen export`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::ValueEnum;
use clap::builder::{PossibleValue, PossibleValuesParser};
use mufu::Rom;
use mufu::rom::Table;
use mufu_files::{read_text, say};
use mufu_program::{Exit, print_json};
use mufu_tablegen::design::table::TableDesign;
use mufu_tablegen::design::{self, Design};
use mufu_tablegen::{export, whole_unit};

use super::LIMIT_MB;

#[derive(clap::Args)]
pub struct Args {
    /// `unit` for the whole unit; or one of the silicon's tables (rcp, rsq, sqrt, ex2, lg2, sin,
    /// tanh), or a design's file
    table: String,
    /// The formats to write; the unit has c, wgsl and sv [default: all but svg]
    #[arg(long, value_delimiter = ',', value_parser = format_names())]
    format: Vec<String>,
    /// The folder to write in
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// For the unit: use the tables in this CSV file in place of the silicon's
    #[arg(long, value_name = "FILE")]
    rom: Option<PathBuf>,
    /// For the unit's c and wgsl: only these operations of `mufu list`, and the tables they need
    #[arg(long, value_name = "OPERATION", value_delimiter = ',')]
    only: Vec<String>,
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    // A design may be in a file called `unit`.
    let is_unit = args.table.eq_ignore_ascii_case("unit") && design(&args.table).is_err();
    let files = if is_unit { unit_files(args)? } else { table_files(args)? };
    let mut exports = Vec::new();
    for (name, contents) in files {
        let export = (args.out.join(name), contents);
        // A format may be named twice.
        if !exports.contains(&export) {
            exports.push(export);
        }
    }
    mufu_files::write_all(&exports)?;
    let written: Vec<_> = exports.iter().map(|(path, _)| path.display().to_string()).collect();
    match json {
        true => print_json(&serde_json::json!({"files": written}))?,
        false => say!("{}", written.join("\n"))?,
    }
    Ok(Exit::Done)
}

fn unit_files(args: &Args) -> Result<Vec<(String, String)>> {
    let mut formats = formats(&args.format, whole_unit::Format::value_variants(), "the unit")?;
    if !args.only.is_empty() {
        ensure!(
            !args.format.iter().any(|name| name == "sv"),
            "--only is for the formats c and wgsl; sv always has all eight instructions"
        );
        formats.retain(|&format| format != whole_unit::Format::Sv);
    }
    let rom = args.rom.as_deref().map_or(Ok(Rom::silicon().clone()), mufu_files::rom::read)?;
    let mut files = Vec::new();
    for format in formats {
        files.extend(whole_unit::files(&rom, format, &args.only)?);
    }
    Ok(files.into_iter().map(|(name, contents)| (name.into(), contents)).collect())
}

fn table_files(args: &Args) -> Result<Vec<(String, String)>> {
    let design = design(&args.table)?;
    ensure!(
        args.rom.is_none() && args.only.is_empty(),
        "--rom and --only are for the whole unit, and `{}` is a single table",
        args.table
    );
    let mut files = Vec::new();
    for format in formats(&args.format, &export::Format::USUAL, "a table")? {
        files.extend(export::files(&*design, format)?);
    }
    Ok(files)
}

fn design(name: &str) -> Result<Box<dyn Design>> {
    if let Some(table) = Table::named(name) {
        return Ok(Box::new(TableDesign::silicon(table)?));
    }
    let (path, tables) = (Path::new(name), Table::ALL.map(Table::name).join(", "));
    ensure!(
        path == Path::new("-") || path.exists(),
        "`{name}` is neither a design's file nor a table of the silicon's, which are {tables}{}",
        match name.eq_ignore_ascii_case("cos") {
            true => "; cos reads sin's table",
            false => "; `unit` is the whole unit",
        }
    );
    design::from_json(&read_text(path, LIMIT_MB)?).context(name.to_owned())
}

fn possible<F: ValueEnum>() -> Vec<PossibleValue> {
    F::value_variants().iter().filter_map(F::to_possible_value).collect()
}

/// The formats of a table, and the one that only the unit has.
fn format_names() -> PossibleValuesParser {
    let wgsl = whole_unit::Format::Wgsl.to_possible_value();
    PossibleValuesParser::new(possible::<export::Format>().into_iter().chain(wgsl))
}

/// The formats with these names or, if there are none, the usual ones.
fn formats<F: ValueEnum>(names: &[String], usual: &[F], subject: &str) -> Result<Vec<F>> {
    let parse = |name: &String| {
        F::from_str(name, false).map_err(|_| {
            let known: Vec<_> = possible::<F>().iter().map(|f| f.get_name().to_owned()).collect();
            anyhow!("{subject} has no format {name}; it has {}", known.join(", "))
        })
    };
    if names.is_empty() { Ok(usual.to_vec()) } else { names.iter().map(parse).collect() }
}
