//! Keeps the part of the description that some operations need, and puts its names behind a prefix.
//!
//! The description is a list of paragraphs. Each is a heading, or declarations that are kept or
//! dropped together. As in C, a name is declared before its use.

use std::collections::HashSet;

/// The start of every name in the file. A constant has it in capitals.
pub const PREFIX: &str = "mufu_";
const HEADING: &str = "// ----";

/// `operations`, after all that they use from `shared`.
pub fn link(shared: &str, operations: &str) -> String {
    let mut needed: HashSet<_> = used(operations).collect();
    let mut kept = vec![operations];
    let mut heading_is_due = false;
    for paragraph in shared.trim_end().rsplit("\n\n") {
        let is_heading = paragraph.starts_with(HEADING);
        if is_heading && heading_is_due || declared(paragraph).any(|name| needed.contains(name)) {
            needed.extend(used(paragraph));
            kept.push(paragraph);
            heading_is_due = !is_heading;
        }
    }
    kept.reverse();
    with_prefix(&kept.join("\n\n"))
}

fn with_prefix(text: &str) -> String {
    let names: HashSet<_> = declared(text).collect();
    let prefixed = |word: &str| match (names.contains(word), word == word.to_uppercase()) {
        (false, _) => word.into(),
        (true, false) => format!("{PREFIX}{word}"),
        (true, true) => format!("{}{word}", PREFIX.to_uppercase()),
    };
    let line = |line| {
        let (code, comment) = split_comment(line);
        tokens(code).map(prefixed).collect::<String>() + comment
    };
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

fn declared(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| {
        let (keyword, rest) = line.split_once(' ')?;
        tokens(rest)
            .next()
            .filter(|_| matches!(keyword, "fn" | "const" | "struct" | "var<private>"))
    })
}

fn used(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| tokens(split_comment(line).0))
}

/// A line's code, and its comment with the slashes.
pub fn split_comment(line: &str) -> (&str, &str) {
    line.split_at(line.find("//").unwrap_or(line.len()))
}

/// The words of some code, and each character between them.
pub fn tokens(mut code: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = code.chars().next()?;
        let word = code.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let token;
        (token, code) = code.split_at(word.unwrap_or(code.len()).max(first.len_utf8()));
        Some(token)
    })
}
