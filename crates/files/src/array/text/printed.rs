//! An array as Python prints it: `[0.5 1.5]`, `array([0.5, 1.5], dtype=float32)`, `tensor(0.5)`.

use std::io::BufRead;

use anyhow::{Context, Result, bail, ensure};

use super::sample::Sample;
use super::values::Values;
use super::words::{is_comment, is_number, is_scalar_type};
use crate::text::{Lines, excerpt};

const MARKS: [char; 7] = ['[', ']', '{', '}', '(', ')', ','];

/// Where an array starts.
#[derive(Clone, Copy)]
pub(super) struct Start {
    line: u64,
    /// The bytes of a label such as `x = `.
    offset: usize,
}

/// Finds an array that has no number above it.
pub(super) fn start(sample: &Sample, choice: Option<&str>) -> Result<Option<Start>> {
    for row in &sample.rows {
        let text = &row.line.text;
        let before_bracket = &text[..text.find(['[', '{', '(']).unwrap_or(0)];
        let offset = before_bracket.rfind(['=', ':']).map_or(0, |at| at + 1);
        let (label, array) = text.split_at(offset);
        let is_last =
            tokens(array).last().is_some_and(|token| token.starts_with(MARKS) || token == ";");
        let is_closed = array.contains([']', '}', ')']);
        // `[0] 0.5` is a row of a table, and `n=2 x=[1]` a line of a log.
        if opens_array(array) && (is_last || !is_closed) && label.matches('=').count() <= 1 {
            let label = label.trim_end_matches(['=', ':']).trim();
            let fits = |choice: &str| !is_number(choice) && (label.is_empty() || label == choice);
            return match choice {
                // Scalars in a loop, as `x = tensor(0.5)`, are a log.
                Some(_) if offset > 0 && !array.contains('[') => Ok(None),
                Some(choice) if !fits(choice) => bail!(
                    "line {}: a printed array has no column `{choice}`; leave out --column",
                    row.line.number
                ),
                _ => Ok(Some(Start { line: row.line.number, offset })),
            };
        }
        if row.cells.iter().any(|cell| sample.is_value(cell)) || text.contains('=') {
            break;
        }
    }
    Ok(None)
}

fn is_constructor(word: &str) -> bool {
    let name = word.rsplit('.').next().unwrap_or(word);
    ["array", "tensor", "matrix"].iter().any(|it| it.eq_ignore_ascii_case(name))
}

/// Whether the text is brackets and then a number. A header such as `[rad]` is not.
fn opens_array(text: &str) -> bool {
    let is_opening = |token: &str| matches!(token, "[" | "{") || is_constructor(token);
    let mut tokens = tokens(text);
    tokens.next().is_some_and(is_opening)
        && text.contains(MARKS)
        && tokens
            .find(|token| !is_opening(token) && *token != "(" && !is_scalar_type(token))
            .is_none_or(|token| is_number(token) || token.starts_with(['.', ']']))
}

/// Each bracket and comma, and the words between them.
fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        let end = text.find(|c: char| c.is_whitespace() || MARKS.contains(&c));
        let (token, rest) = text.split_at(end.map_or(text.len(), |end| end.max(1)));
        text = rest;
        Some(token).filter(|token| !token.is_empty())
    })
}

pub(super) fn read(
    lines: &mut Lines<impl BufRead>,
    start: Start,
    values: &mut Values,
) -> Result<()> {
    let (mut parser, mut last_line) = (Parser::default(), start.line);
    while let Some(line) = lines.next_line()? {
        if line.number < start.line || is_comment(&line.text) {
            values.skip(line);
            continue;
        }
        let text = line.text.get(if line.number == start.line { start.offset } else { 0 }..);
        tokens(text.unwrap_or(&line.text))
            .try_for_each(|token| parser.take(token, values))
            .with_context(|| format!("line {}", line.number))?;
        last_line = line.number;
    }
    ensure!(
        parser.brackets == 0 && parser.calls == 0,
        "line {last_line}: the array is cut off before its closing bracket; copy all of it"
    );
    Ok(())
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Previous {
    #[default]
    Opening,
    Constructor,
    Value,
    Comma,
    Closing,
}

#[derive(Default)]
struct Parser {
    /// The square brackets or braces that are open.
    brackets: u64,
    /// The round brackets that are open.
    calls: u64,
    previous: Previous,
    /// The values are over, and `dtype=` and its like run to the end of the call.
    in_keywords: bool,
    has_closed_array: bool,
    /// Whether commas separate the values, once two have shown it.
    has_commas: Option<bool>,
}

impl Parser {
    fn take(&mut self, token: &str, values: &mut Values) -> Result<()> {
        if self.in_keywords {
            self.calls = self.calls + u64::from(token == "(") - u64::from(token == ")");
            self.in_keywords = self.calls > 0;
            self.previous = Previous::Closing;
            return Ok(());
        }
        let is_outside = self.brackets == 0 && self.calls == 0;
        ensure!(
            !(is_outside && self.has_closed_array) || token == ";",
            "{} follows the array; keep one array in a file",
            excerpt(token)
        );
        self.previous = match token {
            ";" if is_outside => Previous::Closing,
            "[" | "{" => {
                self.brackets += 1;
                Previous::Opening
            }
            "(" if self.previous == Previous::Constructor => {
                self.calls += 1;
                Previous::Opening
            }
            "]" | "}" if self.brackets > 0 => {
                self.brackets -= 1;
                self.has_closed_array = self.brackets == 0;
                Previous::Closing
            }
            ")" if self.calls > 0 => {
                self.calls -= 1;
                Previous::Closing
            }
            "," => {
                let follows_value = matches!(self.previous, Previous::Value | Previous::Closing);
                ensure!(follows_value, "a value is missing before a comma");
                if self.previous == Previous::Value && self.brackets > 0 {
                    self.separated(true)?;
                }
                Previous::Comma
            }
            "(" | ")" | "]" | "}" => bail!("`{token}` is out of place in an array"),
            _ => self.word(token, values)?,
        };
        Ok(())
    }

    fn word(&mut self, word: &str, values: &mut Values) -> Result<Previous> {
        if word.starts_with(char::is_alphabetic) {
            if is_constructor(word) || is_scalar_type(word) {
                return Ok(Previous::Constructor);
            }
            if self.brackets == 0 && self.calls > 0 && word.contains('=') {
                self.in_keywords = true;
                return Ok(Previous::Closing);
            }
        }
        if self.previous == Previous::Value {
            self.separated(false)?;
        }
        values.push(word)?;
        Ok(Previous::Value)
    }

    fn separated(&mut self, by_comma: bool) -> Result<()> {
        ensure!(
            *self.has_commas.get_or_insert(by_comma) == by_comma,
            "some values have a comma between them and some have none; write a decimal point"
        );
        Ok(())
    }
}
