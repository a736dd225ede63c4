//! Notes.

use std::io::{IsTerminal, Write, stderr};
use std::path::Path;

use anyhow::Result;
use mufu_files::say;
use mufu_function::Function;

pub fn announce_report(folder: &Path) -> Result<()> {
    Ok(say!("Wrote the report: open {0}/index.html or {0}/README.md", folder.display())?)
}

pub fn print_note(note: &str) {
    // A note that cannot be written is no reason to fail.
    let _ = writeln!(stderr(), "mufu: {note}");
}

/// Says why a card may give other bits for a function, if it may.
pub fn note_doubt(function: &Function) {
    if let Some(doubt) = function.identity.origin.as_ref().and_then(|origin| origin.doubt.as_ref())
    {
        print_note(&format!("{function}: {doubt}"));
    }
}

/// Says what compiled a function whose results go into a file or a pipe, if someone is watching.
pub fn note_origin(function: &Function) {
    if function.identity.origin.is_some() && stderr().is_terminal() {
        // A note that cannot be written is no reason to fail.
        let _ = writeln!(stderr(), "{}", function.identity);
    }
}
