//! One column of values in a text file.

use anyhow::{Context, Result, anyhow, bail, ensure};
use mufu_numbers::Type;
use mufu_numbers::{Digits, Literal, parse};

use crate::text::{Separator, excerpt, lines};

/// The most lines of titles and headers above the values.
const MAX_PREAMBLE: usize = 8;

/// What a spreadsheet writes for a failed formula. It looks like a comment, but stands for a value.
const CELL_ERRORS: [&str; 8] =
    ["#NUM!", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NULL!", "#SPILL!"];

/// What other programs write for a missing value. On the first line it would pass for a header.
const MISSING: [&str; 4] = ["n/a", "na", "null", "none"];

/// The labels of a spreadsheet's last row, whose number is none of the values.
const SUMMARIES: [&str; 4] = ["total", "sum", "average", "mean"];

fn is_one_of(words: [&str; 4], cell: &str) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

#[derive(Clone, Copy, Debug, Default)]
pub struct TextOptions<'a> {
    /// A name in the header, or a number from 1.
    pub column: Option<&'a str>,
    /// Bare hex words are bits.
    pub bare_hex: bool,
}

/// How the decimals in a file were printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Printing {
    /// As by `%f`: every last digit counts 10^this.
    Fixed(i32),
    /// As by `%g` or `%e`: with at most this many significant digits.
    Significant(u32),
}

impl Printing {
    /// How far printing may have moved a value, or 0 if it kept the `needed` significant digits.
    pub fn slack(self, value: f64, needed: u32) -> f64 {
        let first_place = if value == 0.0 { -400 } else { value.abs().log10().floor() as i32 };
        let last_place = match self {
            Self::Fixed(place) => place,
            Self::Significant(digits) => {
                first_place.saturating_sub_unsigned(digits).saturating_add(1)
            }
        };
        match value.is_finite() && first_place - last_place + 1 < needed as i32 {
            true => 0.5 * 10_f64.powi(last_place),
            false => 0.0,
        }
    }

    fn including(this: Option<(Self, u32)>, digits: Digits) -> (Self, u32) {
        let most = this.map_or(0, |(_, most)| most).max(digits.significant);
        match this {
            None => (Self::Fixed(digits.last_place), most),
            Some((Self::Fixed(place), _)) if place == digits.last_place => {
                (Self::Fixed(place), most)
            }
            Some(_) => (Self::Significant(most), most),
        }
    }
}

pub(super) struct Column {
    pub values: Vec<u64>,
    /// The positions that hold the word `nan`, ascending.
    pub any_nans: Vec<u64>,
    /// `None` if no value is a decimal.
    pub printing: Option<Printing>,
}

pub(super) fn read(text: &str, ty: Type, options: TextOptions) -> Result<Column> {
    ensure!(!text.contains('\0'), "this is not text; name raw words .bin, and a NumPy array .npy");
    let mut column = Column { values: Vec::new(), any_nans: Vec::new(), printing: None };
    let (mut preamble, mut comment, mut table, mut printing) = (Vec::new(), None, None, None);
    for (number, line) in lines(text) {
        let start = line.trim_start();
        if start.starts_with('#') && !CELL_ERRORS.iter().any(|error| start.starts_with(error)) {
            // numpy.savetxt writes its header as a comment.
            comment = Some(start.trim_start_matches('#'));
            continue;
        }
        let line = without_comment(line);
        let mut read_line = || {
            if table.is_none() {
                if preamble.len() < MAX_PREAMBLE && is_heading(line, ty, options)? {
                    preamble.push(line);
                    return Ok(None);
                }
                table = Some(Table::new(line, preamble.last().copied(), comment, options.column)?);
            }
            table.as_ref().map(|table| table.value(line, ty, options.bare_hex)).transpose()
        };
        if let Some(literal) = read_line().with_context(|| format!("line {number}"))? {
            if literal.any_nan {
                column.any_nans.push(column.values.len() as u64);
            }
            printing =
                literal.digits.map(|digits| Printing::including(printing, digits)).or(printing);
            column.values.push(literal.bits);
        }
    }
    if let (None, Some(line)) = (table, preamble.last()) {
        bail!("no line holds a value, not even {}; for bare hex words, add --bits", excerpt(line));
    }
    ensure!(!column.values.is_empty(), "it holds no value");
    Ok(Column { printing: printing.map(|(printing, _)| printing), ..column })
}

fn without_comment(line: &str) -> &str {
    let starts_comment = |&(at, _): &(usize, &str)| {
        line[..at].ends_with([' ', '\t']) && !CELL_ERRORS.iter().any(|e| line[at..].starts_with(e))
    };
    line.match_indices('#').find(starts_comment).map_or(line, |(at, _)| line[..at].trim_end())
}

/// Whether a line above the values is a title or a header. One that could be a value, or a
/// mistyped value, is neither: it must not be dropped in silence.
fn is_heading(line: &str, ty: Type, options: TextOptions) -> Result<bool> {
    let separator = Separator::of(line);
    let cells = separator.split(line);
    let is_word =
        |cell: &String| !cell.starts_with(|c: char| c.is_numeric() || "+-−.#".contains(c));
    let is_column =
        |cell: &String| options.column.is_some_and(|name| name.eq_ignore_ascii_case(cell));
    if cells.iter().any(|cell| is_word(cell) && is_column(cell)) {
        return Ok(true);
    }
    if cells.iter().all(|cell| cell.is_empty() || is_one_of(MISSING, cell)) {
        return Ok(false);
    }
    let is_value = |cell: &String| parse(cell, ty, options.bare_hex).is_ok();
    let is_short_word = |cell: &String| cell.len() < 4 && cell.chars().all(char::is_alphabetic);
    if options.bare_hex && cells.iter().all(is_short_word) {
        let doubtful = cells.iter().find(|cell| is_value(cell) && parse(cell, ty, false).is_err());
        if let Some(cell) = doubtful {
            bail!("`{cell}` may be a header or bits; name it with --column, or write 0x{cell}");
        }
    }
    // A full word of hex digits is bits, whether or not --bits was given.
    let is_bits = |cell: &String| cell.len() == 2 * ty.size() && parse(cell, ty, true).is_ok();
    let is_name = |cell: &String| is_word(cell) && !is_value(cell) && !is_bits(cell);
    // A title is a sentence, which may hold a number or a date.
    let is_title = separator == Separator::Spaces && options.column.is_none() && cells.len() > 2;
    Ok(if is_title { is_name(&cells[0]) } else { cells.iter().all(is_name) })
}

/// The shape that the first line of values sets for the rest.
struct Table {
    separator: Separator,
    width: usize,
    column: usize,
}

impl Table {
    fn new(
        line: &str,
        header: Option<&str>,
        comment: Option<&str>,
        choice: Option<&str>,
    ) -> Result<Self> {
        let separator = Separator::of(line);
        let cells = separator.split(line);
        let names = header.or(comment).map(|header| separator.split(header)).unwrap_or_default();
        let width = filled(&cells).max(if header.is_some() && separator != Separator::Spaces {
            filled(&names)
        } else {
            0
        });
        let comma = match (separator, cells.len()) {
            (Separator::Byte(b','), 2) => "; if the comma is a decimal mark, write a point",
            _ => "",
        };
        ensure!(
            header.is_none() || separator == Separator::Spaces || width <= names.len(),
            "{} has more columns than the header{comma}",
            excerpt(line)
        );
        let mut used = (0..width).filter(|&i| {
            cells.get(i).is_some_and(|cell| !cell.is_empty())
                || header.is_some() && !names[i].is_empty()
        });
        let column = match (choice, used.next(), used.count()) {
            (None, None, _) => 0,
            (None, Some(only), 0) => only,
            (None, ..) => {
                bail!("there are {width} columns; pick one with --column NAME or N{comma}")
            }
            (Some(choice), ..) => find_column(choice, &names, width)?,
        };
        Ok(Self { separator, width, column })
    }

    fn value(&self, line: &str, ty: Type, bare_hex: bool) -> Result<Literal> {
        let cells = self.separator.split(line);
        ensure!(
            filled(&cells) <= self.width && cells.len() >= self.width,
            "{} has {} columns, but the first line of values has {}; mend the line",
            excerpt(line),
            filled(&cells),
            self.width
        );
        ensure!(
            !is_one_of(SUMMARIES, &cells[0]),
            "`{}` is a summary, not a value; remove the line",
            cells[0]
        );
        let cell = &cells[self.column];
        ensure!(
            !cell.is_empty(),
            "column {} is empty; fill it, or remove the line",
            self.column + 1
        );
        // Spreadsheets separate by semicolons just where the comma is the decimal mark.
        let decimal_comma = self.separator == Separator::Byte(b';') && cell.contains(',');
        let text = if decimal_comma { &cell.replacen(',', ".", 1) } else { cell };
        parse(text, ty, bare_hex).map_err(|error| match parse(cell, ty, true) {
            Ok(_) => anyhow!("{} is not a decimal; for bare hex words, add --bits", excerpt(cell)),
            _ if cell.contains(',') => {
                anyhow!("{} has a comma; write a decimal point, and no separators", excerpt(cell))
            }
            _ => anyhow!("{}: {error}", excerpt(cell)),
        })
    }
}

/// The number of cells, less the empty ones at the end.
fn filled(cells: &[String]) -> usize {
    cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

fn find_column(choice: &str, names: &[String], width: usize) -> Result<usize> {
    if let Ok(number) = choice.parse::<usize>() {
        ensure!(
            (1..=width).contains(&number),
            "there is no column {number}; they are 1 to {width}"
        );
        return Ok(number - 1);
    }
    let matching = |same: fn(&str, &str) -> bool| -> Vec<_> {
        (0..names.len()).filter(|&i| same(&names[i], choice)).collect()
    };
    let exact = matching(str::eq);
    match (if exact.is_empty() { matching(str::eq_ignore_ascii_case) } else { exact })[..] {
        [index] if filled(names) == width => Ok(index),
        [] if names.is_empty() => {
            bail!("no header names a column `{choice}`; give its number, from 1")
        }
        [] => bail!("no column is named `{choice}`; the header is {}", excerpt(&names.join(", "))),
        _ => bail!("the header does not tell which column is `{choice}`; give its number, from 1"),
    }
}
