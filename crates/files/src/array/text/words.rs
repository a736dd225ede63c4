//! What a cell or a line looks like, whatever the layout.

use mufu_numbers::{Type, parse};

/// Words for a missing value. They only make the reader stricter, so the list need not be complete.
const MISSING: [&str; 8] = ["n/a", "na", "<na>", "n.a.", "null", "none", "missing", "error"];

const WORD_ENDS: [char; 5] = [' ', '\t', ',', ';', '|'];

/// Whether a cell is a number of any type, with either decimal mark.
pub(super) fn is_number(cell: &str) -> bool {
    let cell = unwrapped(cell).replacen(',', ".", 1);
    parse(&cell, Type::F64, false).is_ok() || parse(&cell, Type::F32, false).is_ok()
}

pub(super) fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// Whether a cell has as many hex digits as the type, and nothing else.
pub(super) fn is_hex_word(cell: &str, ty: Type) -> bool {
    cell.len() == 2 * ty.size() && cell.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether a cell has the form of a spreadsheet's error in any language: `#N/A`, `#ZAHL!`, `####`.
pub(super) fn is_sheet_error(cell: &str) -> bool {
    cell.strip_prefix('#').is_some_and(|rest| {
        let is_shouted = !rest.contains(char::is_lowercase) && rest.contains(char::is_alphabetic);
        is_shouted || rest.ends_with(['!', '?']) || rest.starts_with('#') && is_all_hashes(rest)
    })
}

pub(super) fn is_all_hashes(text: &str) -> bool {
    text.bytes().all(|byte| byte == b'#')
}

/// Whether a cell is a value, or what is left of one: `(1.25)`, `O.5`, `Err:502`, `#NUM!`.
pub(super) fn resembles_value(cell: &str) -> bool {
    let starts_with_digit =
        cell.chars().find(|c| c.is_alphanumeric()).is_some_and(char::is_numeric);
    let holds_number = |pair: &[u8]| b".:(".contains(&pair[0]) && pair[1].is_ascii_digit();
    let is_garbled = !cell.contains(' ') && cell.as_bytes().windows(2).any(holds_number);
    starts_with_digit || is_garbled || is_number(cell) || is_missing(cell) || is_sheet_error(cell)
}

/// The number in a scalar as NumPy prints it, such as `np.float32(2.5)`; any other cell as it is.
pub(super) fn unwrapped(cell: &str) -> &str {
    let call = cell.strip_suffix(')').and_then(|call| call.split_once('('));
    call.filter(|(name, _)| is_scalar_type(name) || *name == "tensor").map_or(cell, |(_, x)| x)
}

pub(super) fn is_scalar_type(name: &str) -> bool {
    let name = name.trim_start_matches("np.").trim_start_matches("numpy.");
    let family = name.trim_end_matches(|c: char| c.is_ascii_digit());
    family != name && matches!(family, "float" | "bfloat" | "int" | "uint")
}

/// Whether a line is a comment, a ruled line or Markdown's fence.
/// `#1,0.5`, `#a,0.5` and `#NV` could be rows, and are neither.
pub(super) fn is_comment(line: &str) -> bool {
    let line = line.trim();
    match line.as_bytes().first() {
        Some(b'#') => {
            let rest = line.trim_start_matches('#');
            let has_cells = rest.contains([',', ';', '|', '\t']) && !rest.contains(' ');
            let has_number =
                rest.contains(char::is_numeric) || rest.split(WORD_ENDS).any(is_number);
            let is_prose = rest.starts_with(char::is_lowercase) && !has_cells && !has_number;
            let is_spaced = rest.starts_with(' ') && line.len() - rest.len() <= 3;
            let is_ruled = rest.starts_with(['-', '=']) && !rest.contains(char::is_numeric);
            is_spaced || is_prose && !is_missing(rest) || is_ruled || line == "#"
        }
        Some(b'`') => line.starts_with("```"),
        // Dashes alone may stand for a missing value.
        _ => {
            line.bytes().all(|byte| b"=-|+: ".contains(&byte))
                && (line.contains("===") || line.contains("--") && line.contains('|'))
        }
    }
}

/// A line less the comment that follows its last number. The `#` of `run #1,0.5` starts none.
pub(super) fn without_comment(line: &str) -> &str {
    let Some(at) = memchr::memchr(b'#', line.as_bytes()) else { return line };
    let (before, after) = (&line[..at], &line[at + 1..]);
    let last_word = before.trim_end().rsplit(WORD_ENDS).next().unwrap_or_default();
    let starts_comment = before.ends_with([' ', '\t'])
        && after.chars().next().is_none_or(|c| c == ' ' || c.is_lowercase())
        && is_number(last_word)
        && before.matches('"').count() % 2 == 0;
    if starts_comment { before.trim_end() } else { line }
}
