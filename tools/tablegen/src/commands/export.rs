//! `tablegen export`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use mufu::rom::Table;
use mufu_files::{read_text, say};
use mufu_program::{Exit, print_json};
use mufu_tablegen::design::Design;
use mufu_tablegen::export::{Format, files};

use super::LIMIT_MB;

#[derive(clap::Args)]
pub struct Args {
    /// One of the silicon's tables (rcp, rsq, sqrt, ex2, lg2, sin, tanh), or a design's file
    table: String,
    /// The formats to write [default: all]
    #[arg(long, value_delimiter = ',')]
    format: Vec<Format>,
    /// The folder to write in
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    let design = match Table::named(&args.table) {
        Some(table) => Design::silicon(table)?,
        None => {
            let (path, tables) = (Path::new(&args.table), Table::ALL.map(Table::name).join(", "));
            ensure!(
                path == Path::new("-") || path.exists(),
                "`{}` is neither a design's file nor a table of the silicon's, which are {tables}{}",
                args.table,
                if args.table.eq_ignore_ascii_case("cos") { "; cos reads sin's table" } else { "" }
            );
            Design::from_json(&read_text(path, LIMIT_MB)?).context(args.table.clone())?
        }
    };
    let mut exports = Vec::new();
    for &format in if args.format.is_empty() { Format::value_variants() } else { &args.format } {
        for (name, contents) in files(&design, format)? {
            let export = (args.out.join(name), contents);
            // A format may be named twice.
            if !exports.contains(&export) {
                exports.push(export);
            }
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
