//! CUDA source as tokens, with its macros expanded.

use std::collections::HashMap;

/// The most tokens that macros may add, and how deeply they may nest.
const MAX_EXPANSION: usize = 1 << 16;
const MAX_NESTING: usize = 32;

/// The longer ones come first.
const MARKS: [&str; 15] =
    ["::", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=", "*=", "/=", "++", "--", "<<", ">>"];

struct Macro<'a> {
    /// `None` for one that takes no brackets.
    parameters: Option<Vec<&'a str>>,
    body: Vec<&'a str>,
}

/// Splits one token, space or comment off the front.
fn split(text: &str) -> (&str, &str) {
    let past = |end: &str, from: usize| {
        text[from..].find(end).map_or(text.len(), |at| from + at + end.len())
    };
    let first = text.chars().next().unwrap_or_default();
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let digits = text.strip_prefix('.').unwrap_or(text);
    let length = if text.starts_with("/*") {
        past("*/", 2)
    } else if text.starts_with("//") {
        text.find('\n').unwrap_or(text.len())
    } else if text.starts_with("\\\n") {
        2
    } else if first == '"' {
        past("\"", 1)
    } else if digits.starts_with(|c: char| c.is_ascii_digit()) {
        let is_sign = |at: usize, c| "+-".contains(c) && text[..at].ends_with(['e', 'E', 'p', 'P']);
        let mut rest = text.char_indices();
        rest.find(|&(at, c)| !(is_word(c) || c == '.' || is_sign(at, c)))
            .map_or(text.len(), |c| c.0)
    } else if is_word(first) {
        text.find(|c| !is_word(c)).unwrap_or(text.len())
    } else {
        MARKS
            .iter()
            .find(|mark| text.starts_with(*mark))
            .map_or(first.len_utf8(), |mark| mark.len())
    };
    text.split_at(length)
}

fn is_blank(token: &str) -> bool {
    token.trim().is_empty() || ["/*", "//", "\\\n"].iter().any(|start| token.starts_with(start))
}

/// What `#if` chooses is not known here, so each stretch that it guards is marked by `#` tokens,
/// which no reader accepts, and so is a macro that has two definitions or may have another.
pub(super) fn tokens(mut text: &str) -> Result<Vec<&str>, String> {
    let mut lines = vec![Vec::new()];
    while !text.is_empty() {
        let token;
        (token, text) = split(text);
        match token {
            "\n" => lines.push(Vec::new()),
            _ => lines.last_mut().into_iter().for_each(|line| line.push(token)),
        }
    }
    let (mut macros, mut tokens) = (HashMap::new(), Vec::new());
    for line in lines {
        let words: Vec<_> = line.iter().copied().filter(|token| !is_blank(token)).collect();
        match words[..] {
            ["#", "define", name, ref rest @ ..] => {
                let has_brackets = line.windows(2).any(|pair| pair == [name, "("]);
                let close = rest.iter().position(|&token| token == ")").filter(|_| has_brackets);
                let parameters = close.map(|at| rest[..at].iter().skip(1).step_by(2).copied());
                let body = rest[close.map_or(0, |at| at + 1)..].to_vec();
                let body = if macros.contains_key(name) { vec!["#"] } else { body };
                macros.insert(name, Macro { parameters: parameters.map(Vec::from_iter), body });
            }
            ["#", "if" | "ifdef" | "ifndef" | "elif" | "else" | "endif", ..] => tokens.push("#"),
            ["#", ..] => (),
            _ => tokens.extend(words),
        }
    }
    let mut budget = MAX_EXPANSION;
    expand(&tokens, &macros, 0, &mut budget).ok_or("its macros are too deep or too long".into())
}

fn expand<'a>(
    mut tokens: &[&'a str],
    macros: &HashMap<&str, Macro<'a>>,
    depth: usize,
    budget: &mut usize,
) -> Option<Vec<&'a str>> {
    let mut expanded = Vec::new();
    while let [token, rest @ ..] = tokens {
        tokens = rest;
        let body = match macros.get(token) {
            Some(Macro { parameters: None, body }) => body.clone(),
            Some(Macro { parameters: Some(parameters), body }) if rest.first() == Some(&"(") => {
                let inside = &rest[1..closing(rest)?];
                tokens = &rest[inside.len() + 2..];
                let arguments = split_at_commas(inside);
                let mut replaced = Vec::new();
                for word in body {
                    let index = parameters.iter().position(|parameter| parameter == word);
                    let argument = index.and_then(|index| arguments.get(index).copied());
                    replaced.extend(argument.unwrap_or(std::slice::from_ref(word)));
                    budget.checked_sub(replaced.len())?;
                }
                replaced
            }
            _ => {
                expanded.push(*token);
                continue;
            }
        };
        *budget = budget.checked_sub(body.len() + 1).filter(|_| depth < MAX_NESTING)?;
        expanded.extend(expand(&body, macros, depth + 1, budget)?);
    }
    Some(expanded)
}

fn nesting(token: &str) -> i32 {
    match token {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

/// The place of the bracket that closes the first token.
pub(super) fn closing(tokens: &[&str]) -> Option<usize> {
    let mut depth = 0;
    tokens.iter().position(|token| {
        depth += nesting(token);
        depth == 0
    })
}

pub(super) fn split_at_commas<'t, 'a>(tokens: &'t [&'a str]) -> Vec<&'t [&'a str]> {
    let mut depth = 0;
    let is_border = |token: &&str| {
        depth += nesting(token);
        depth == 0 && *token == ","
    };
    tokens.split(is_border).filter(|part| !part.is_empty()).collect()
}
