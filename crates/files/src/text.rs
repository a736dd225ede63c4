//! Text files: their decoding, their lines and their cells.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// Reads a text file of at most `limit_mb` MB; `-` is standard input.
pub fn read_text(path: &Path, limit_mb: u64) -> Result<String> {
    let limit = limit_mb << 20;
    let read = || -> Result<String> {
        let source: Box<dyn Read> = if path == Path::new("-") {
            Box::new(io::stdin())
        } else {
            let file = File::open(path)?;
            ensure!(file.metadata()?.len() <= limit, "it is over the limit of {limit_mb} MB");
            Box::new(file)
        };
        let mut bytes = Vec::new();
        let decoded = DecodeReaderBytesBuilder::new().strip_bom(true).build(source);
        decoded.take(limit + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= limit, "it is over the limit of {limit_mb} MB");
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// The lines that hold more than white space and separators, numbered from 1.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r'));
    let is_filler = |c: char| c.is_whitespace() || matches!(c, ',' | ';' | '"' | '\x1a');
    // A lone pair of quotes is how a data frame writes a missing value, which must be noticed.
    (1..).zip(lines).filter(move |(_, line)| !line.chars().all(is_filler) || *line == "\"\"")
}

/// What separates the cells of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Separator {
    Byte(u8),
    Spaces,
}

impl Separator {
    pub fn of(line: &str) -> Self {
        let unquoted =
            |byte: &u8| line.split('"').step_by(2).any(|part| part.as_bytes().contains(byte));
        b"\t;|,".iter().copied().find(unquoted).map_or(Self::Spaces, Self::Byte)
    }

    /// The trimmed cells of a line.
    pub fn split(self, line: &str) -> Vec<String> {
        match (self, line.contains('"')) {
            (Self::Spaces, false) => line.split_whitespace().map(Into::into).collect(),
            (Self::Byte(byte), false) => {
                line.split(byte as char).map(|cell| cell.trim().into()).collect()
            }
            (Self::Spaces, true) => Self::Byte(b' ').split(line.trim()),
            (Self::Byte(byte), true) => {
                let mut builder = csv::ReaderBuilder::new();
                let mut reader =
                    builder.delimiter(byte).has_headers(false).from_reader(line.as_bytes());
                let record = reader.records().flatten().next().unwrap_or_default();
                record.iter().map(|cell| cell.trim().trim_matches('"').into()).collect()
            }
        }
    }
}

/// A piece of a user's file, short and printable enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    let shown: String = text.chars().take(40).flat_map(char::escape_debug).collect();
    format!("`{shown}{}`", if text.chars().nth(40).is_some() { "…" } else { "" })
}
