//! The grammar of an expression, by recursive descent. `^` binds tighter than a leading minus.

use anyhow::{Error, Result, anyhow, ensure};
use rug::Float;

use super::{FUNCTIONS, Node, PRECISION};

const MAX_LENGTH: usize = 500;
const MAX_DEPTH: usize = 32;

pub(super) fn parse(text: &str) -> Result<Node> {
    ensure!(
        text.len() <= MAX_LENGTH,
        "the expression is over the limit of {MAX_LENGTH} characters"
    );
    let mut parser = Parser { text, rest: text, depth: 0 };
    let root = parser.sum()?;
    if parser.rest.is_empty() { Ok(root) } else { Err(parser.expected("an operator, such as *")) }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn expected(&self, what: &str) -> Error {
        let column = self.text[..self.text.len() - self.rest.len()].chars().count() + 1;
        anyhow!("bad expression `{}`: at character {column}, expected {what}", self.text)
    }

    fn take(&mut self, symbols: &[char]) -> Option<char> {
        self.rest = self.rest.trim_start();
        let symbol = self.rest.chars().next().filter(|c| symbols.contains(c))?;
        self.rest = self.rest[1..].trim_start();
        Some(symbol)
    }

    /// The length of the run of such characters that starts at `from`, added to `from`.
    fn run(&self, from: usize, is_part: fn(char) -> bool) -> usize {
        self.rest[from..].find(|c| !is_part(c)).map_or(self.rest.len(), |length| from + length)
    }

    fn chain(
        &mut self,
        operators: &[char],
        operand: fn(&mut Self) -> Result<Node>,
    ) -> Result<Node> {
        let mut node = operand(self)?;
        while let Some(operator) = self.take(operators) {
            node = Node::Binary(operator, node.into(), operand(self)?.into());
        }
        Ok(node)
    }

    fn sum(&mut self) -> Result<Node> {
        self.chain(&['+', '-'], |parser| parser.chain(&['*', '/'], Self::factor))
    }

    fn factor(&mut self) -> Result<Node> {
        ensure!(
            self.depth <= MAX_DEPTH,
            "the expression nests deeper than the limit of {MAX_DEPTH}"
        );
        self.depth += 1;
        let node = match self.take(&['+', '-']) {
            Some('-') => Node::Negate(self.factor()?.into()),
            Some(_) => self.factor()?,
            None => match (self.atom()?, self.take(&['^'])) {
                (base, Some(operator)) => {
                    Node::Binary(operator, base.into(), self.factor()?.into())
                }
                (atom, None) => atom,
            },
        };
        self.depth -= 1;
        Ok(node)
    }

    fn atom(&mut self) -> Result<Node> {
        if self.rest.starts_with('(') {
            return self.bracketed();
        }
        if self.rest.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            return self.number();
        }
        let (name, rest): (&'a str, _) =
            self.rest.split_at(self.run(0, |c| c.is_ascii_alphanumeric()));
        if let Some(function) = FUNCTIONS.iter().find(|function| function.0 == name) {
            self.rest = rest;
            return Ok(Node::Call(function, self.bracketed()?.into()));
        }
        let names = || FUNCTIONS.map(|function| function.0).join(", ");
        let node = Node::named(name)
            .ok_or_else(|| self.expected(&format!("x, pi, e, a number or one of {}", names())))?;
        self.rest = rest;
        Ok(node)
    }

    fn bracketed(&mut self) -> Result<Node> {
        self.take(&['(']).ok_or_else(|| self.expected("("))?;
        let node = self.sum()?;
        self.take(&[')']).ok_or_else(|| self.expected(") or an operator"))?;
        Ok(node)
    }

    fn number(&mut self) -> Result<Node> {
        let mut end = self.run(0, |c| c.is_ascii_digit() || c == '.');
        if let Some(exponent) = self.rest[end..].strip_prefix('e') {
            let digits = end + 1 + usize::from(exponent.starts_with(['+', '-']));
            end = Some(self.run(digits, |c| c.is_ascii_digit()))
                .filter(|&last| last > digits)
                .unwrap_or(end);
        }
        let value = Float::parse(&self.rest[..end]).map_err(|_| self.expected("a number"))?;
        self.rest = &self.rest[end..];
        Ok(Node::number(Float::with_val(PRECISION, value)))
    }
}
