//! One field of a log, as in `tid=0 x=0.5` or `x[3] = 0.5, y[3] = 1.6`.

use std::io::BufRead;

use anyhow::{Context, Error, Result, anyhow, ensure};

use super::header::is_named;
use super::sample::{Row, Sample};
use super::values::Values;
use super::words::{is_comment, is_number};
use crate::text::{Lines, excerpt};

/// Whether the sample has this field, and no table with a column of the same name.
pub(super) fn is_log(sample: &Sample, name: &str) -> bool {
    let has_field = |row: &Row| fields(&row.line.text, name).next().is_some();
    let starts_table = |pair: &[Row]| {
        pair[0].cells.iter().any(|cell| is_named(cell, Some(name)))
            && pair[0].cells.len() == pair[1].cells.len()
            && !pair.iter().any(has_field)
    };
    sample.rows.iter().any(has_field) && !sample.rows.windows(2).any(starts_table)
}

pub(super) fn read(lines: &mut Lines<impl BufRead>, name: &str, values: &mut Values) -> Result<()> {
    while let Some(line) = lines.next_line()? {
        let mut found = fields(&line.text, name).peekable();
        if found.peek().is_none() || is_comment(&line.text) {
            values.skip(line);
            continue;
        }
        let push = |value: &str| {
            ensure!(!value.is_empty() && !value.contains('='), "`{name}=` has no value after it");
            values.push(value)
        };
        found.try_for_each(push).with_context(|| format!("line {}", line.number))?;
    }
    Ok(())
}

/// The error for a log that was given with no name.
pub(super) fn unnamed_field(sample: &Sample) -> Option<Error> {
    let (number, names) = field_names(sample)?;
    Some(anyhow!("line {number}: this is a log of {names}; pick one with --column NAME"))
}

/// The error for a log that lacks the field.
pub(super) fn other_fields(sample: &Sample, name: &str) -> Option<Error> {
    let (number, names) = field_names(sample)?;
    Some(anyhow!("no line has `{name}=`; line {number} has {names}"))
}

/// The line and the names of the sample's last fields, unless a row of numbers comes after them.
fn field_names(sample: &Sample) -> Option<(u64, String)> {
    let has_number = |row: &&Row| row.cells.iter().all(|cell| is_number(cell));
    let line =
        &sample.rows.iter().rfind(|row| row.line.text.contains('=') || has_number(row))?.line;
    let (before_last, _) = line.text.rsplit_once('=')?;
    let names = before_last.split('=').filter_map(|part| part.trim_end().rsplit([' ', ',']).next());
    Some((line.number, excerpt(&names.collect::<Vec<_>>().join(", "))))
}

/// The text of each value that a line gives to the name.
fn fields<'a>(line: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    let starts = line.bytes().enumerate().filter(|&(_, byte)| name.bytes().next() == Some(byte));
    starts.filter_map(move |(at, _)| {
        // `threadIdx.x=` and `1/x=` are other fields.
        let starts_word = at == 0 || b" \t,;:|([{]\"'".contains(&line.as_bytes()[at - 1]);
        let rest = line[at..].strip_prefix(name).filter(|_| starts_word)?;
        let index = rest.strip_prefix('[').map(|it| it.trim_start_matches(char::is_numeric));
        let rest = index.and_then(|index| index.strip_prefix(']')).unwrap_or(rest);
        let rest = rest.trim_start().strip_prefix('=').filter(|rest| !rest.starts_with('='))?;
        Some(value_at_start(rest.trim_start()))
    })
}

fn value_at_start(text: &str) -> &str {
    let bytes = text.as_bytes();
    let mut in_brackets = false;
    let is_end = |&at: &usize| match bytes[at] {
        // The comma of `0,5` stays in, to be refused.
        b',' => !bytes.get(at + 1).is_some_and(u8::is_ascii_digit),
        b'(' | b')' => !std::mem::replace(&mut in_brackets, bytes[at] == b'(') && bytes[at] == b')',
        byte => b" \t;|]}\"'".contains(&byte),
    };
    &text[..(0..bytes.len()).find(is_end).unwrap_or(bytes.len())]
}
