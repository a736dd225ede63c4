//! `tablegen recover`.

use std::path::PathBuf;

use anyhow::Result;
use mufu::Rom;
use mufu::rom::Table;
use mufu_card::Card;
use mufu_files::say;
use mufu_program::{Exit, print_json};
use mufu_tablegen::silicon::{Adjustments, generated_files, operation_for, recover_table};
use serde_json::json;

use super::generate::{print_tallies, spec_in};

#[derive(clap::Args)]
pub struct Args {
    /// The folder for rom.csv, rom.rs and adjustments.toml
    #[arg(long, value_name = "DIR", default_value = "recovered")]
    out: PathBuf,
    /// The card's number
    #[arg(long, value_name = "N", default_value_t = 0)]
    device: usize,
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    let card = Card::open(args.device)?;
    // Only the shell is the silicon's: nothing is written unless every table has been replaced.
    let (mut rom, mut unsolved) = (Rom::silicon().clone(), Vec::new());
    for table in Table::ALL {
        let rows = recover_table(table, &card.function(&operation_for(table))?)?;
        unsolved.extend(
            rows.iter().enumerate().filter_map(|(row, result)| Some((table, row, result.err()?))),
        );
        if let Ok(rows) = rows.into_iter().collect::<Result<Vec<_>, _>>() {
            rom = rom.with_table(table, &rows)?;
        }
    }
    if !unsolved.is_empty() {
        if json {
            let entry = |(table, row, why): &(Table, usize, &str)| json!({"table": table.name(), "row": row, "reason": why});
            print_json(
                &json!({"card": card.info, "unsolved": unsolved.iter().map(entry).collect::<Vec<_>>()}),
            )?;
        } else {
            unsolved.iter().try_for_each(|(table, row, why)| say!("{table} row {row}: {why}"))?;
            say!("{} rows of {} are unsolved, so nothing was written", unsolved.len(), card.info)?;
        }
        return Ok(Exit::Different);
    }

    let adjustments = Adjustments::between(&spec_in(&args.out)?.derive()?, &rom);
    let files =
        generated_files(&rom).into_iter().chain([("adjustments.toml", adjustments.to_toml())]);
    let files: Vec<_> = files.map(|(name, contents)| (args.out.join(name), contents)).collect();
    mufu_files::write_all(&files)?;
    let known = rom == *Rom::silicon();
    if json {
        let tables = Table::ALL.map(|table| adjustments.tally(table));
        print_json(
            &json!({"card": card.info, "unsolved": [], "tables": tables, "equals_built_in_rom": known}),
        )?;
    } else {
        say!("Recovered all {} rows from {}", mufu::rom::ROWS, card.info)?;
        print_tallies(&adjustments)?;
        let verdict = if known { "equals" } else { "differs from" };
        say!(
            "The ROM {verdict} the built-in one. Wrote it, with its adjustments, in {}",
            args.out.display()
        )?;
    }
    Ok(Exit::Done)
}
