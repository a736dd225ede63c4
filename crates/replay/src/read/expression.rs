//! Integer constants that are written as arithmetic, as in `[%0 + 4 * 16]` or `(1 << 5) - 1`.

use super::lexer::{Kind, Token};
use crate::error::{Error, Result};
use crate::limits;

/// C's operators of two operands, from those that bind least.
const LEVELS: [&[&str]; 6] = [&["|"], &["^"], &["&"], &["<", ">"], &["+", "-"], &["*", "/", "%"]];

/// The levels from this one on make a sum.
pub(super) const SUM: usize = 4;

/// Takes an expression from the start of some tokens, whose last is the end of the text. It has only
/// the operators from `level` on, but for any in parentheses.
pub(super) fn evaluate(tokens: &mut &[Token], level: usize, depth: usize) -> Result<u64> {
    let Some(operators) = LEVELS.get(level) else { return operand(tokens, depth) };
    let mut value = evaluate(tokens, level + 1, depth)?;
    while let operator = tokens[0].text
        && operators.contains(&operator)
    {
        let length = if matches!(operator, "<" | ">") { 2 } else { 1 };
        if tokens[length - 1].text != operator {
            return Err(Error::not_modelled("a comparison of constants"));
        }
        *tokens = &tokens[length..];
        value = apply(operator, value, evaluate(tokens, level + 1, depth)?)?;
    }
    Ok(value)
}

fn operand(tokens: &mut &[Token], depth: usize) -> Result<u64> {
    if depth > limits::NESTING {
        return Err(Error::limit(format!(
            "a constant is nested more than {} deep",
            limits::NESTING
        )));
    }
    let Token { kind, text, .. } = tokens[0];
    let misfit = || Error::invalid(format!("expected a whole number, but found `{text:.40}`"));
    *tokens = &tokens[usize::from(kind != Kind::End)..];
    match text {
        "+" => operand(tokens, depth + 1),
        "-" => operand(tokens, depth + 1).map(u64::wrapping_neg),
        "~" => operand(tokens, depth + 1).map(|value| !value),
        "(" => {
            let value = evaluate(tokens, 0, depth + 1)?;
            let is_closed = tokens[0].text == ")";
            *tokens = &tokens[is_closed.into()..];
            is_closed.then_some(value).ok_or_else(|| Error::invalid("a constant lacks its `)`"))
        }
        _ => integer(text).filter(|_| kind == Kind::Number).ok_or_else(misfit),
    }
}

fn apply(operator: &str, a: u64, b: u64) -> Result<u64> {
    Ok(match operator {
        "|" => a | b,
        "^" => a ^ b,
        "&" => a & b,
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "<" if b < 64 => a << b,
        // What the others make of a negative operand depends on its type, which is not kept.
        ">" if b < 64 && a as i64 >= 0 => a >> b,
        "/" if b as i64 > 0 && a as i64 >= 0 => a / b,
        "%" if b as i64 > 0 && a as i64 >= 0 => a % b,
        _ => return Err(Error::not_modelled("this shift or division of constants")),
    })
}

pub(super) fn integer(text: &str) -> Option<u64> {
    let (digits, radix) = match text.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (digits, 16),
        Some(("0b" | "0B", digits)) => (digits, 2),
        _ => (text, if text.starts_with('0') { 8 } else { 10 }),
    };
    u64::from_str_radix(digits.trim_end_matches('U'), radix).ok()
}
