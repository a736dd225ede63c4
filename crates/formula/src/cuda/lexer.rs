//! C and C++ as tokens.

/// The longer ones come first.
const MARKS: [&str; 15] =
    ["::", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=", "*=", "/=", "++", "--", "<<", ">>"];
const CONTINUATIONS: [&str; 2] = ["\\\n", "\\\r\n"];

/// Names, numbers and marks, without comments, strings or the preprocessor's lines.
pub fn code_tokens(text: &str) -> Vec<&str> {
    let lines = lines(text).into_iter().map(|line| without_blanks(&line));
    let code = lines.filter(|words| words.first() != Some(&"#")).flatten();
    code.filter(|token| !token.starts_with(['"', '\''])).collect()
}

/// The tokens of each line, with its spaces and comments. A line goes on after a backslash.
pub(super) fn lines(mut text: &str) -> Vec<Vec<&str>> {
    let tokens = std::iter::from_fn(|| {
        let token;
        (token, text) = text.split_at(first_length(text)?);
        Some(token)
    });
    Vec::from_iter(tokens).split(|&token| token == "\n").map(Vec::from).collect()
}

pub(super) fn without_blanks<'a>(line: &[&'a str]) -> Vec<&'a str> {
    let is_comment = |token: &str| token.starts_with("/*") || token.starts_with("//");
    let is_blank = |token: &str| {
        token.trim().is_empty() || is_comment(token) || CONTINUATIONS.contains(&token)
    };
    line.iter().copied().filter(|token| !is_blank(token)).collect()
}

/// The length of the first token, space or comment.
fn first_length(text: &str) -> Option<usize> {
    let first = text.chars().next()?;
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let end = if let Some(comment) = text.strip_prefix("/*") {
        comment.find("*/").map(|at| at + "/**/".len())
    } else if text.starts_with("//") {
        text.find('\n')
    } else if first == '"' || first == '\'' {
        quoted_length(text, first)
    } else if text.strip_prefix('.').unwrap_or(text).starts_with(|c: char| c.is_ascii_digit()) {
        let is_sign = |at: usize, c| "+-".contains(c) && text[..at].ends_with(['e', 'E', 'p', 'P']);
        let is_part = |&(at, c): &(usize, char)| is_word(c) || ".'".contains(c) || is_sign(at, c);
        text.char_indices().find(|c| !is_part(c)).map(|(at, _)| at)
    } else if is_word(first) {
        text.find(|c| !is_word(c))
    } else {
        let mark = MARKS.iter().chain(&CONTINUATIONS).find(|mark| text.starts_with(*mark));
        Some(mark.map_or(first.len_utf8(), |mark| mark.len()))
    };
    Some(end.unwrap_or(text.len()))
}

/// A quote that is never closed ends with its line.
fn quoted_length(text: &str, quote: char) -> Option<usize> {
    let mut rest = text.char_indices().skip(1);
    loop {
        match rest.next()? {
            (_, '\\') => drop(rest.next()),
            (at, '\n') => return Some(at),
            (at, c) if c == quote => return Some(at + 1),
            _ => (),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_is_left() {
        let text = "#define A \\\r\n b\n  # pragma c\nx += '\"' /* d\n e */ + \"\\\" f\" - 1'000e-3f; // g";
        assert_eq!(code_tokens(text), ["x", "+=", "+", "-", "1'000e-3f", ";"]);
    }
}
