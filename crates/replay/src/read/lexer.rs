//! PTX text as tokens.

use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A name, an opcode with its modifiers, or a directive.
    Word,
    Number,
    /// With its quotes.
    Quoted,
    /// One character of punctuation.
    Mark,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub line: u32,
}

/// The tokens of a text, with [`Kind::End`] last.
pub(super) fn tokens(text: &str) -> Result<Vec<Token<'_>>> {
    let (mut rest, mut line, mut tokens) = (text.trim_start_matches('\u{feff}'), 1, Vec::new());
    while !rest.is_empty() {
        let (kind, length) = next_token(rest).map_err(|error| error.at(line))?;
        let (text, after) = rest.split_at(length);
        match kind {
            Some(kind) => tokens.push(Token { kind, text, line }),
            None => {
                line += (text.matches(['\n', '\r']).count() - text.matches("\r\n").count()) as u32
            }
        }
        rest = after;
    }
    tokens.push(Token { kind: Kind::End, text: "the end of the text", line });
    Ok(tokens)
}

/// The kind and the length of what the text starts with. White space and comments have no kind.
fn next_token(text: &str) -> Result<(Option<Kind>, usize)> {
    let bytes = text.as_bytes();
    // NVRTC ends its PTX with a zero byte, which programs often save with it.
    let is_space = |c: char| c.is_whitespace() || c == '\0';
    let until = |stop: &dyn Fn(char) -> bool| text.find(stop).unwrap_or(text.len());
    Ok(match bytes {
        [b'/', b'/', ..] => (None, until(&|c| c == '\n' || c == '\r')),
        [b'/', b'*', ..] => {
            (None, 4 + text[2..].find("*/").ok_or(Error::invalid("a comment is never closed"))?)
        }
        [b'"', rest @ ..] => {
            let mut escaped = false;
            let closes = |&byte: &u8| {
                let is_end = !escaped && byte == b'"';
                escaped = !escaped && byte == b'\\';
                is_end
            };
            (
                Some(Kind::Quoted),
                2 + rest
                    .iter()
                    .position(closes)
                    .ok_or(Error::invalid("a string is never closed"))?,
            )
        }
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Some(Kind::Number), number_length(bytes)),
        [first, ..] if first.is_ascii_alphabetic() || b"_$%.".contains(first) => {
            (Some(Kind::Word), word_length(bytes))
        }
        [b'#', ..] => return Err(Error::not_modelled("the C preprocessor")),
        [first, ..] if first.is_ascii_punctuation() => (Some(Kind::Mark), 1),
        _ if text.starts_with(is_space) => (None, until(&|c| !is_space(c))),
        _ => {
            return Err(Error::invalid(format!(
                "{:?} has no place in PTX",
                text.chars().next().unwrap_or_default()
            )));
        }
    })
}

fn word_length(bytes: &[u8]) -> usize {
    // A directive ends at the next dot, so that `.reg.b32` is two. An opcode keeps its modifiers.
    let dot_continues = bytes[0] != b'.';
    let mut length = 1;
    loop {
        length += match &bytes[length..] {
            [b':', b':', ..] => 2,
            [b'.', ..] if dot_continues => 1,
            [byte, ..] if byte.is_ascii_alphanumeric() || b"_$".contains(byte) => 1,
            _ => return length,
        };
    }
}

fn number_length(bytes: &[u8]) -> usize {
    let is_decimal = !matches!(bytes, [b'0', b'x' | b'X' | b'f' | b'F' | b'd' | b'D', ..]);
    let continues = |i: usize| {
        let is_exponents_sign =
            is_decimal && b"+-".contains(&bytes[i]) && b"eE".contains(&bytes[i - 1]);
        bytes[i].is_ascii_alphanumeric() || bytes[i] == b'.' || is_exponents_sign
    };
    (1..bytes.len()).find(|&i| !continues(i)).unwrap_or(bytes.len())
}
