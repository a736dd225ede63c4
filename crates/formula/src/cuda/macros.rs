//! CUDA source as tokens, with its macros expanded.

use std::collections::HashMap;

use super::lexer::{lines, without_blanks};

/// The most tokens that macros may add, and how deeply they may nest.
const MAX_EXPANSION: usize = 1 << 16;
const MAX_NESTING: usize = 32;

struct Macro<'a> {
    /// `None` for one that takes no brackets.
    parameters: Option<Vec<&'a str>>,
    body: Vec<&'a str>,
}

/// What `#if` chooses is not known here, so each stretch that it guards is marked by `#` tokens,
/// which no reader accepts, and so is a macro that has two definitions or may have another.
pub(super) fn expanded(text: &str) -> Result<Vec<&str>, String> {
    let (mut macros, mut tokens) = (HashMap::new(), Vec::new());
    for line in lines(text) {
        let words = without_blanks(&line);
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

/// The position of the bracket that closes the first token.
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
