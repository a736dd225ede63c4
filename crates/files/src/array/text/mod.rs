//! Values in text: a column of a table, a field of a log, or a printed array.
//!
//! The start of a file settles its layout. Then the file streams past once, and every line either
//! gives its values, is counted as skipped, or is an error.

mod header;
mod log;
mod printed;
mod printing;
mod sample;
mod table;
mod totals;
mod values;
mod words;

use std::io::{BufReader, Read};

use anyhow::{Result, bail, ensure};
use mufu_numbers::Type;
pub use printing::Printing;
use sample::Sample;
use table::Table;
use values::Values;
pub(super) use values::{Column, Positions};

use crate::text::{LINE_LIMIT_MB, Lines, NOT_TEXT};

/// The bytes in which the layout must show. Where the lines are so long that those hold fewer than
/// `HEAD_LINES`, more are read, up to the room for two of the longest.
const HEAD_BYTES: usize = 1 << 20;
const HEAD_LINES: usize = 8;
const MOST_HEAD_BYTES: usize = (2 * LINE_LIMIT_MB + 1) << 20;

#[derive(Clone, Copy, Debug, Default)]
pub struct TextOptions<'a> {
    /// A name in a table's header or in a log, or a number from 1.
    pub column: Option<&'a str>,
    /// Bare hex words are bits.
    pub bare_hex: bool,
}

pub(super) fn read(mut source: impl Read, ty: Type, options: TextOptions) -> Result<Column> {
    let (mut head, mut is_whole, mut line_ends) = (Vec::new(), false, 0);
    while !is_whole && line_ends < 2 * HEAD_LINES && head.len() < MOST_HEAD_BYTES {
        let start = head.len();
        is_whole = source.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head)? < HEAD_BYTES;
        line_ends += memchr::memchr2_iter(b'\r', b'\n', &head[start..]).count();
    }
    ensure!(!head.contains(&0), NOT_TEXT);
    let sample = Sample::of(&head, is_whole, ty, options.bare_hex);
    let mut lines = Lines::new(BufReader::with_capacity(1 << 16, head.chain(source)));
    let mut values = Values::new(ty, options.bare_hex);
    let choice = options.column;
    let name = choice.filter(|choice| choice.parse::<usize>().is_err());

    if let Some(start) = printed::start(&sample, choice)? {
        printed::read(&mut lines, start, &mut values)?;
    } else if let Some(name) = name.filter(|name| log::is_log(&sample, name)) {
        log::read(&mut lines, name, &mut values)?;
    } else {
        match (Table::settle(&sample, choice), name) {
            (Ok(table), _) => table.read(&mut lines, &mut values)?,
            // A log may run on for any length before its first field.
            (Err(error), Some(name)) => {
                log::read(&mut lines, name, &mut values)?;
                if values.is_empty() {
                    return Err(log::other_fields(&sample, name).unwrap_or(error));
                }
            }
            (Err(error), None) => bail!(log::unnamed_field(&sample).unwrap_or(error)),
        }
    }
    values.finish()
}
