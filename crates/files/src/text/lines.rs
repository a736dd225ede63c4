//! The lines of a stream of text, one at a time.

use std::io::BufRead;

use anyhow::{Result, bail, ensure};

pub(crate) const NOT_TEXT: &str = "this is not text; name raw words .bin, and a NumPy array .npy";

pub(crate) const LINE_LIMIT_MB: usize = 16;
/// The most lines in one quoted cell. Beyond that, the quote is taken for a stray one.
const QUOTED_LINES: usize = 16;

#[derive(Clone, Debug, Default)]
pub(crate) struct Line {
    /// From 1.
    pub number: u64,
    pub text: String,
}

/// Lines that end in LF, CR LF or CR. Those with only white space and separators are passed over.
pub(crate) struct Lines<R> {
    source: R,
    count: u64,
    after_return: bool,
    bytes: Vec<u8>,
    line: Line,
}

impl<R: BufRead> Lines<R> {
    pub fn new(source: R) -> Self {
        Self { source, count: 0, after_return: false, bytes: Vec::new(), line: Line::default() }
    }

    pub fn next_line(&mut self) -> Result<Option<&Line>> {
        Ok(self.advance()?.then_some(&self.line))
    }

    /// The next line, joined with those that a quoted cell runs on into.
    pub fn next_record(&mut self) -> Result<Option<&Line>> {
        if !self.advance()? {
            return Ok(None);
        }
        let mut joined = 0;
        while !self.line.text.starts_with('#') && ends_in_quotes(&self.line.text, joined > 0) {
            self.line.text.push(' ');
            joined += 1;
            if joined == QUOTED_LINES || !self.append_line()? {
                bail!("line {}: a quote is not closed; mend the line", self.line.number);
            }
        }
        Ok(Some(&self.line))
    }

    fn advance(&mut self) -> Result<bool> {
        loop {
            self.line.text.clear();
            if !self.append_line()? {
                return Ok(false);
            }
            self.line.number = self.count;
            if !is_blank(&self.line.text) {
                return Ok(true);
            }
        }
    }

    /// Adds the stream's next line to the text, and tells whether there was one.
    fn append_line(&mut self) -> Result<bool> {
        self.bytes.clear();
        loop {
            let buffer = self.source.fill_buf()?;
            let Some(&first) = buffer.first() else {
                if self.bytes.is_empty() {
                    return Ok(false);
                }
                break;
            };
            if std::mem::take(&mut self.after_return) && first == b'\n' {
                self.source.consume(1);
                continue;
            }
            let end = memchr::memchr3(b'\n', b'\r', 0, buffer);
            let (length, ending) = (end.unwrap_or(buffer.len()), end.map(|end| buffer[end]));
            self.bytes.extend_from_slice(&buffer[..length]);
            self.source.consume(length + usize::from(ending.is_some()));
            ensure!(ending != Some(0), "line {}: {NOT_TEXT}", self.count + 1);
            ensure!(
                self.line.text.len() + self.bytes.len() <= LINE_LIMIT_MB << 20,
                "line {} is over the limit of {LINE_LIMIT_MB} MB; write a value on each line",
                self.count + 1
            );
            if ending.is_some() {
                self.after_return = ending == Some(b'\r');
                break;
            }
        }
        self.count += 1;
        // The check alone is much the faster.
        match str::from_utf8(&self.bytes) {
            Ok(text) => self.line.text += text,
            Err(_) => self.line.text += &String::from_utf8_lossy(&self.bytes),
        }
        Ok(true)
    }
}

fn is_blank(line: &str) -> bool {
    let is_filler = |c: char| c.is_whitespace() || matches!(c, ',' | ';' | '"' | '\x1a');
    // A lone pair of quotes is how a data frame writes a missing value, which must be noticed.
    line.chars().all(is_filler) && line.trim() != "\"\""
}

/// Whether a quote that starts a cell is still open at the end. If `strict`, only the end of a cell
/// closes one, so that two stray quotes do not swallow the rows between them.
fn ends_in_quotes(line: &str, strict: bool) -> bool {
    let bytes = line.as_bytes();
    if !strict && memchr::memchr_iter(b'"', bytes).count().is_multiple_of(2) {
        return false;
    }
    let is_edge = |at: usize| bytes.get(at).is_none_or(|byte| b",;|\t ".contains(byte));
    let (mut open, mut at) = (false, 0);
    while let Some(offset) = bytes[at..].iter().position(|&byte| byte == b'"') {
        let quote = at + offset;
        at = quote + 1;
        if !open {
            open = is_edge(quote.wrapping_sub(1));
        } else if bytes.get(at) == Some(&b'"') {
            at += 1;
        } else {
            open = strict && !is_edge(at);
        }
    }
    open
}
