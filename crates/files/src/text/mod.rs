//! Text files: their decoding, their lines and their cells.

mod cells;
mod lines;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
pub(crate) use cells::{Cells, Separator};
use encoding_rs_io::DecodeReaderBytesBuilder;
pub(crate) use lines::{LINE_LIMIT_MB, Line, Lines, NOT_TEXT};

/// A text file's bytes, decoded as its byte-order mark says; `-` is standard input.
pub(crate) fn open(path: &Path) -> io::Result<impl Read + use<>> {
    let source: Box<dyn Read> =
        if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    Ok(DecodeReaderBytesBuilder::new().strip_bom(true).build(source))
}

/// Reads a text file of at most `limit_mb` MB; `-` is standard input.
pub fn read_text(path: &Path, limit_mb: u64) -> Result<String> {
    let limit = limit_mb << 20;
    let read = || -> Result<String> {
        let mut bytes = Vec::new();
        open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= limit, "it is over the limit of {limit_mb} MB");
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// A piece of a user's file, short and printable enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    let printable = |c: char| match c {
        '"' | '\'' => c.to_string(),
        _ => c.escape_debug().to_string(),
    };
    let shown: String = text.chars().take(40).map(printable).collect();
    format!("`{shown}{}`", if text.chars().nth(40).is_some() { "…" } else { "" })
}
