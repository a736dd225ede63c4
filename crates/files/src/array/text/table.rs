//! One column of a table.

use std::io::BufRead;

use anyhow::{Context, Result, bail, ensure};

use super::header::{count_headings, is_named};
use super::sample::{Row, Sample, filled};
use super::totals::Labels;
use super::values::Values;
use super::words::{is_comment, is_number, without_comment};
use crate::text::{Cells, Line, Lines, Separator, excerpt};

const DECIMAL_COMMA: &str = "; if the comma is a decimal mark, write a point";

pub(super) struct Table {
    separator: Separator,
    width: usize,
    column: usize,
    first_line: u64,
    /// The header's line, if `--column` names a cell of it. Then its loss needs no note.
    named_header: Option<u64>,
    /// The decimal marks that the sample's numbers have.
    marks: Vec<char>,
}

impl Table {
    pub fn settle(sample: &Sample, choice: Option<&str>) -> Result<Self> {
        let (headings, rows) = sample.rows.split_at(count_headings(sample, choice)?);
        let header = headings.last();
        let Some(first) = rows.first() else {
            if let Some(fault) = &sample.fault {
                bail!("{fault}");
            }
            let Some(Row { line, .. }) = header else { bail!("it holds no value") };
            bail!("it holds no value: line {} is {}", line.number, excerpt(&line.text));
        };
        let separator = sample.separator;
        let names = match (header, &first.comment) {
            (Some(header), _) => header.cells.clone(),
            (None, Some(comment)) => Cells::new(separator).split(comment),
            (None, None) => Vec::new(),
        };
        // Between spaces, one name may be several words.
        let is_aligned = header.is_some() && separator != Separator::Spaces;
        let has_value = first.cells.iter().any(|cell| sample.is_value(cell));
        let width = match sample.model_row() {
            _ if is_aligned => first.filled().max(filled(&names)),
            Some(model) if !has_value || model.filled() == 1 => model.filled(),
            _ => first.filled().max(1),
        };
        let comma = if (separator, width) == (Separator::Comma, 2) { DECIMAL_COMMA } else { "" };
        let row = excerpt(&first.line.text);
        let pick = || {
            ensure!(
                !is_aligned || width <= names.len(),
                "{row} has more columns than the header{comma}"
            );
            match choice {
                Some(choice) => find_column(choice, &names, width),
                None => {
                    only_column(first, is_aligned.then_some(&names), width).with_context(|| {
                        format!(
                            "{row} has {width} columns; pick one with --column NAME or N{comma}"
                        )
                    })
                }
            }
        };
        let column = pick().with_context(|| format!("line {}", first.line.number))?;

        let is_chosen = names.get(column).is_some_and(|name| is_named(name, choice));
        let named_header = header.filter(|_| is_chosen).map(|row| row.line.number);
        let numbers = || rows.iter().flat_map(|row| &row.cells).filter(|cell| is_number(cell));
        let is_used = |&mark: &char| numbers().any(|x| x.contains(mark) && !is_grouped(x, mark));
        let marks = ['.', ','].into_iter().filter(is_used).collect();
        Ok(Self { separator, width, column, first_line: first.line.number, named_header, marks })
    }

    pub fn read(&self, lines: &mut Lines<impl BufRead>, values: &mut Values) -> Result<()> {
        let (mut cells, mut labels) = (Cells::new(self.separator), Labels::default());
        while let Some(line) = lines.next_record()? {
            if line.number < self.first_line || is_comment(&line.text) {
                if Some(line.number) != self.named_header {
                    values.skip(line);
                }
                continue;
            }
            cells.read(without_comment(&line.text));
            let mut read_row = || {
                self.check_width(line, &cells)?;
                if self.column > 0 {
                    labels.check(line, cells.get(0), values)?;
                }
                self.push(cells.get(self.column), values)
            };
            read_row().with_context(|| format!("line {}", line.number))?;
        }
        labels.finish()
    }

    fn check_width(&self, line: &Line, cells: &Cells) -> Result<()> {
        ensure!(
            cells.count() == self.width
                || cells.count() > self.width && cells.filled() <= self.width,
            "{} has {} columns, but the table has {}; mend the line",
            excerpt(&line.text),
            cells.filled(),
            self.width
        );
        Ok(())
    }

    fn push(&self, cell: &str, values: &mut Values) -> Result<()> {
        let column = self.column + 1;
        ensure!(!cell.is_empty(), "column {column} is empty; fill it, or remove the line");
        if self.separator != Separator::Semicolon {
            return values.push(cell);
        }
        // Spreadsheets separate by semicolons just where the comma is the decimal mark.
        for (mark, other) in [('.', ','), (',', '.')] {
            ensure!(
                self.marks != [other] || !is_grouped(cell, mark),
                "the `{mark}` in {} may separate thousands, since other numbers have `{other}`; \
                 write one decimal mark, and no separators",
                excerpt(cell)
            );
        }
        match cell.contains(',') && is_number(cell) {
            true => values.push(&cell.replacen(',', ".", 1)),
            false => values.push(cell),
        }
    }
}

/// Whether a number could be a whole one with its thousands set off, as `1.234`.
fn is_grouped(cell: &str, mark: char) -> bool {
    cell.trim_start_matches('-').split_once(mark).is_some_and(|(high, low)| {
        let is_leading = high.len() <= 3 && !high.starts_with('0') && high.parse::<u16>().is_ok();
        is_leading && low.len() == 3 && low.parse::<u16>().is_ok()
    })
}

/// The one column that is in use. An index with no name, as data frames write, does not count.
fn only_column(first: &Row, names: Option<&Vec<String>>, width: usize) -> Option<usize> {
    let has = |cells: &[String], index: usize| cells.get(index).is_some_and(|it| !it.is_empty());
    let has_name = |index: usize| names.is_some_and(|names| has(names, index));
    let has_index = has_name(1) && !has_name(0) && first.cells[0].parse::<u64>().is_ok();
    let mut used = (usize::from(has_index)..width).filter(|&i| has(&first.cells, i) || has_name(i));
    let column = used.next().unwrap_or(0);
    used.next().is_none().then_some(column)
}

fn find_column(choice: &str, names: &[String], width: usize) -> Result<usize> {
    if let Ok(number) = choice.parse::<usize>() {
        ensure!(
            (1..=width).contains(&number),
            "there is no column {number}; they are 1 to {width}"
        );
        return Ok(number - 1);
    }
    let matching = |same: &dyn Fn(&str) -> bool| -> Vec<_> {
        (0..names.len()).filter(|&i| same(&names[i])).collect()
    };
    let exact = matching(&|name| name == choice);
    match (if exact.is_empty() { matching(&|name| is_named(name, Some(choice))) } else { exact })[..]
    {
        [index] if filled(names) == width => Ok(index),
        [] if names.is_empty() => {
            bail!("no header names a column `{choice}`; give its number, from 1")
        }
        [] => bail!("no column is named `{choice}`; the header is {}", excerpt(&names.join(", "))),
        _ => bail!("the header does not tell which column is `{choice}`; give its number, from 1"),
    }
}
