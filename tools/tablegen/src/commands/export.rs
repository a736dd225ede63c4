//! `tablegen export`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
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
        None => Design::from_json(&read_text(Path::new(&args.table), LIMIT_MB)?)
            .context(args.table.clone())?,
    };
    let mut written = Vec::new();
    for &format in if args.format.is_empty() { Format::value_variants() } else { &args.format } {
        for (name, contents) in files(&design, format)? {
            let path = args.out.join(name);
            mufu_files::write(&path, contents)?;
            written.push(path.display().to_string());
        }
    }
    match json {
        true => print_json(&serde_json::json!({"files": written}))?,
        false => say!("{}", written.join("\n"))?,
    }
    Ok(Exit::Done)
}
