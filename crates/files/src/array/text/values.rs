//! The values of a text file, gathered as they are read, whatever its layout.

use std::io::{BufWriter, Seek, Write};

use anyhow::{Context, Error, Result, anyhow, ensure};
use mufu_numbers::{LiteralError, Type, grouped, parse};
use tempfile::SpooledTempFile;

use super::printing::Printing;
use super::words::{is_hex_word, is_missing, is_sheet_error, unwrapped};
use crate::array::spool::{SPOOL_FAILED, spool};
use crate::text::{Line, excerpt};

/// The skipped lines that a note quotes.
const QUOTED_LINES: usize = 3;

/// A set of positions, at a bit each.
#[derive(Default)]
pub(in crate::array) struct Positions(Vec<u64>);

impl Positions {
    /// The positions must ascend.
    fn push(&mut self, position: u64) {
        let word = (position / 64) as usize;
        self.0.resize(word + 1, 0);
        self.0[word] |= 1 << (position % 64);
    }

    pub fn contains(&self, position: u64) -> bool {
        self.0.get((position / 64) as usize).is_some_and(|word| word >> (position % 64) & 1 == 1)
    }
}

pub(in crate::array) struct Column {
    /// Little-endian words, from their start.
    pub words: SpooledTempFile,
    pub count: u64,
    /// Where the text has the word `nan`.
    pub any_nans: Positions,
    /// `None` if no value is a decimal.
    pub printing: Option<Printing>,
    pub notes: Vec<String>,
}

pub(super) struct Values {
    ty: Type,
    bare_hex: bool,
    words: BufWriter<SpooledTempFile>,
    count: u64,
    any_nans: Positions,
    printing: Option<(Printing, u32)>,
    /// The decimals that would be whole hex words too.
    hex_lookalikes: u64,
    skipped: u64,
    first_skipped: Vec<String>,
}

impl Values {
    pub fn new(ty: Type, bare_hex: bool) -> Self {
        Self {
            ty,
            bare_hex,
            words: BufWriter::with_capacity(1 << 16, spool()),
            count: 0,
            any_nans: Positions::default(),
            printing: None,
            hex_lookalikes: 0,
            skipped: 0,
            first_skipped: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Whether a cell would be a value.
    pub fn reads(&self, cell: &str) -> bool {
        parse(unwrapped(cell), self.ty, self.bare_hex).is_ok() || is_hex_word(cell, self.ty)
    }

    pub fn push(&mut self, cell: &str) -> Result<()> {
        let literal = parse(unwrapped(cell), self.ty, self.bare_hex);
        let literal = literal.map_err(|error| self.cause(cell, error))?;
        if let Some(digits) = literal.digits {
            self.printing = Some(Printing::including(self.printing, digits));
            if self.ty.size() > 1 && is_hex_word(cell, self.ty) {
                ensure!(
                    is_usual_decimal(cell),
                    "{} looks like bits; for bare hex words, add --bits, or else write a point",
                    excerpt(cell)
                );
                self.hex_lookalikes += 1;
            }
        }
        if literal.any_nan {
            self.any_nans.push(self.count);
        }
        self.count += 1;
        self.words.write_all(&literal.bits.to_le_bytes()[..self.ty.size()]).context(SPOOL_FAILED)
    }

    pub fn skip(&mut self, line: &Line) {
        self.skipped += 1;
        if self.first_skipped.len() < QUOTED_LINES {
            self.first_skipped.push(format!("line {} {}", line.number, excerpt(line.text.trim())));
        }
    }

    pub fn finish(self) -> Result<Column> {
        ensure!(self.count > 0, "it holds no value");
        let mut notes = Vec::new();
        let quoted = self.first_skipped.join(", ");
        match self.skipped - self.first_skipped.len() as u64 {
            _ if self.skipped == 0 => {}
            0 => notes.push(format!("skipped {quoted}")),
            more => notes.push(format!("skipped {quoted} and {} more", grouped(more))),
        }
        if self.hex_lookalikes == self.count {
            let digits = 2 * self.ty.size();
            notes.push(format!("every value has {digits} digits; if they are hex, add --bits"));
        }
        let mut words =
            self.words.into_inner().map_err(|e| e.into_error()).context(SPOOL_FAILED)?;
        words.rewind()?;
        let printing = self.printing.map(|(printing, _)| printing);
        Ok(Column { words, count: self.count, any_nans: self.any_nans, printing, notes })
    }

    fn cause(&self, cell: &str, error: LiteralError) -> Error {
        let has_digit = cell.contains(|c: char| c.is_ascii_digit());
        let is_bits = !self.bare_hex
            && parse(cell, self.ty, true).is_ok()
            && (is_hex_word(cell, self.ty) || has_digit && cell.len() > self.ty.size());
        let shown = excerpt(cell);
        if is_bits {
            anyhow!("{shown} is not a decimal; for bare hex words, add --bits")
        } else if cell == "..." || cell == "…" {
            anyhow!(
                "{shown} stands for values that were left out; print x.tolist(), or use numpy.save"
            )
        } else if is_sheet_error(cell) {
            anyhow!("{shown} is a spreadsheet's error, not a value; mend the cell and save again")
        } else if cell.starts_with('#') {
            anyhow!("{shown} is not a value; if it is a comment, put a space after the #")
        } else if is_missing(cell) {
            anyhow!("{shown} is a missing value; fill it, or remove the line")
        } else if let Some((name, _)) = cell.split_once('=').filter(|(name, _)| !name.is_empty()) {
            anyhow!("{shown} is a field of a log; pick it with --column {}", name.escape_debug())
        } else if has_digit && cell.contains(',') {
            anyhow!("{shown} has a comma; write a decimal point, and no separators")
        } else if has_digit && cell.starts_with(['–', '—', '‐', '‑']) {
            anyhow!("{shown} starts with a dash; write a minus")
        } else if has_digit && cell.starts_with('(') {
            anyhow!("{shown} has a bracket; write the number alone, with a minus if it is negative")
        } else if !has_digit && self.count == 0 && cell.starts_with(char::is_alphabetic) {
            anyhow!("{shown} is not a value; if it is in the header, give its name to --column")
        } else {
            anyhow!("{shown}: {error}")
        }
    }
}

/// Whether a word that reads both as a decimal and as hex is a decimal as anyone writes one.
/// `16777216` and `1e10` are; `40e00000`, `00800000` and `3e80` are not.
fn is_usual_decimal(word: &str) -> bool {
    match word.split_once(['e', 'E']) {
        Some((digit, exponent)) => digit.len() == 1 && matches!(exponent.parse(), Ok(10..=38)),
        None => !word.ends_with(['f', 'F']) && !word.starts_with('0'),
    }
}
