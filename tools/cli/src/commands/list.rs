//! `mufu list`.

use anyhow::Result;
use mufu::Operation;
use mufu_files::say;
use mufu_program::{Exit, print_json};
use serde_json::json;

pub fn run(json: bool) -> Result<Exit> {
    if json {
        print_json(&json!({"operations": mufu::operations().map(entry).collect::<Vec<_>>()}))?;
        return Ok(Exit::Done);
    }
    say!("{:<23}{:<17}{:<8}{:<16}SASS", "NAME", "ALIASES", "TYPE", "MEANING")?;
    for op in mufu::operations() {
        let (aliases, meaning) = (op.aliases.join(", "), formulas(op).join(", "));
        let caveat = if op.checked_on_a_card() { "" } else { "  (not checked on a card)" };
        say!("{op:<23}{aliases:<17}{:<8}{meaning:<16}{}{caveat}", op.format, op.sass)?;
    }
    Ok(Exit::Done)
}

fn formulas(op: &Operation) -> Vec<&'static str> {
    op.meanings.iter().map(|meaning| meaning.formula()).collect()
}

fn entry(op: &Operation) -> serde_json::Value {
    let equals = mufu::operations().filter(|other| *other != op && other.same_results_as(op));
    json!({
        "name": op.name,
        "aliases": op.aliases,
        "type": op.format.name(),
        "operands": op.operands,
        "results": op.results,
        "meanings": formulas(op),
        "summary": op.summary,
        "sass": op.sass,
        "function": format!("{}::{}", op.layer.name(), op.function),
        "same_results_as": equals.map(|other| other.name).collect::<Vec<_>>(),
        "checked_on_a_card": op.checked_on_a_card(),
    })
}
