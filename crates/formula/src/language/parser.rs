//! The grammar of a formula, by recursive descent. `^` binds tighter than a leading minus.

use super::functions::{self, Function};
use super::graph::{Builder, FormulaError, Graph, Node, NodeId, Operator, Relation};

const MAX_LENGTH: usize = 500;
const MAX_DEPTH: usize = 32;
/// The largest size of a number's exponent, of ten or of two.
const MAX_EXPONENT: u32 = 9999;

type Result<T> = std::result::Result<T, FormulaError>;
type Lookup = fn(&str) -> Option<&'static Function>;

pub(crate) fn parse(text: &str, operands: &[&str], lookup: Lookup) -> Result<Graph> {
    if text.len() > MAX_LENGTH {
        let message = format!("the expression is over the limit of {MAX_LENGTH} characters");
        return Err(FormulaError(message));
    }
    let builder = Builder::default();
    let mut parser = Parser { text, rest: text, depth: 0, operands, lookup, builder };
    // A function's name alone stands for that function of the operands.
    let root = match lookup(text).filter(|function| function.arity == operands.len()) {
        Some(function) => {
            let arguments = (0..function.arity).map(|i| parser.builder.add(Node::Operand(i)));
            let call = Node::Call(function.name, arguments.collect());
            parser.rest = "";
            parser.builder.add(call)
        }
        None => parser.choice()?,
    };
    match parser.rest.is_empty() {
        true => Ok(parser.builder.finish(root)),
        false => Err(parser.expected("an operator, such as *")),
    }
}

/// Whether a text is a decimal or a hex float with no sign, and with an exponent within the limit.
pub(crate) fn is_number(text: &str) -> bool {
    let (digits, radix, mark) =
        text.strip_prefix("0x").map_or((text, 10, 'e'), |hex| (hex, 16, 'p'));
    let (mantissa, exponent) = digits.split_once(mark).unwrap_or((digits, "0"));
    let digits = mantissa.replacen('.', "", 1);
    (1..=MAX_LENGTH).contains(&digits.len())
        && digits.chars().all(|c| c.is_digit(radix))
        && exponent.parse::<i32>().is_ok_and(|exponent| exponent.unsigned_abs() <= MAX_EXPONENT)
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    depth: usize,
    operands: &'a [&'a str],
    lookup: Lookup,
    builder: Builder,
}

impl<'a> Parser<'a> {
    fn expected(&self, what: &str) -> FormulaError {
        let column = self.text[..self.text.len() - self.rest.len()].chars().count() + 1;
        let text = self.text;
        FormulaError(format!("bad expression `{text}`: at character {column}, expected {what}"))
    }

    fn take(&mut self, symbol: &str) -> bool {
        self.rest = self.rest.trim_start();
        let rest = self.rest.strip_prefix(symbol);
        self.rest = rest.map_or(self.rest, str::trim_start);
        rest.is_some()
    }

    fn take_one_of<T: Copy>(&mut self, symbols: &[(&str, T)]) -> Option<T> {
        symbols.iter().find(|(symbol, _)| self.take(symbol)).map(|&(_, meaning)| meaning)
    }

    fn need(&mut self, symbol: &str, what: &str) -> Result<()> {
        if self.take(symbol) { Ok(()) } else { Err(self.expected(what)) }
    }

    /// The length of the run of such characters that starts at `from`, added to `from`.
    fn run(&self, from: usize, is_part: fn(char) -> bool) -> usize {
        self.rest[from..].find(|c| !is_part(c)).map_or(self.rest.len(), |length| from + length)
    }

    /// A sum, or `a < b ? c : d`.
    fn choice(&mut self) -> Result<NodeId> {
        let left = self.sum()?;
        let Some(relation) = self.take_one_of(&Relation::SYMBOLS) else { return Ok(left) };
        let comparison = Node::Compare(relation, left, self.sum()?);
        let condition = self.builder.add(comparison);
        self.need("?", "?, as in x < 0 ? 0 : x")?;
        let then = self.choice()?;
        self.need(":", ":")?;
        let choice = Node::Choose(condition, then, self.choice()?);
        Ok(self.builder.add(choice))
    }

    fn chain(
        &mut self,
        operators: [(&str, Operator); 2],
        operand: fn(&mut Self) -> Result<NodeId>,
    ) -> Result<NodeId> {
        let mut left = operand(self)?;
        while let Some(operator) = self.take_one_of(&operators) {
            let node = Node::Binary(operator, left, operand(self)?);
            left = self.builder.add(node);
        }
        Ok(left)
    }

    fn sum(&mut self) -> Result<NodeId> {
        self.chain([("+", Operator::Add), ("-", Operator::Subtract)], |parser| {
            parser.chain([("*", Operator::Multiply), ("/", Operator::Divide)], Self::factor)
        })
    }

    fn factor(&mut self) -> Result<NodeId> {
        if self.depth > MAX_DEPTH {
            let message = format!("the expression nests deeper than the limit of {MAX_DEPTH}");
            return Err(FormulaError(message));
        }
        self.depth += 1;
        let id = if self.take("-") {
            let node = Node::Negate(self.factor()?);
            self.builder.add(node)
        } else if self.take("+") {
            self.factor()?
        } else {
            let base = self.atom()?;
            let exponent = self.take("^").then(|| self.factor()).transpose()?;
            exponent.map_or(base, |power| self.builder.add(Node::Call("pow", vec![base, power])))
        };
        self.depth -= 1;
        Ok(id)
    }

    fn atom(&mut self) -> Result<NodeId> {
        if self.rest.starts_with('(') {
            return Ok(self.bracketed(1)?[0]);
        }
        if self.rest.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            return self.number();
        }
        let (name, rest): (&'a str, _) =
            self.rest.split_at(self.run(0, |c| c.is_ascii_alphanumeric() || c == '_'));
        let operand = self.operands.iter().position(|&operand| operand == name);
        let node = match (name, operand, (self.lookup)(name)) {
            (_, Some(index), _) => Node::Operand(index),
            ("pi", ..) => Node::Pi,
            ("e", ..) => Node::E,
            (_, _, Some(function)) => {
                self.rest = rest;
                let call = Node::Call(function.name, self.bracketed(function.arity)?);
                return Ok(self.builder.add(call));
            }
            _ => {
                let names = functions::public_names().collect::<Vec<_>>().join(", ");
                let operands = self.operands.join(", ");
                return Err(
                    self.expected(&format!("{operands}, pi, e, a number or one of {names}"))
                );
            }
        };
        self.rest = rest;
        Ok(self.builder.add(node))
    }

    fn bracketed(&mut self, count: usize) -> Result<Vec<NodeId>> {
        self.need("(", "(")?;
        let mut items = vec![self.choice()?];
        while items.len() < count {
            self.need(",", &format!("a comma, since the function takes {count} arguments"))?;
            items.push(self.choice()?);
        }
        self.need(")", ") or an operator")?;
        Ok(items)
    }

    fn number(&mut self) -> Result<NodeId> {
        let mut end = self.run(0, |c| c.is_ascii_digit() || c == '.');
        if let Some(exponent) = self.rest[end..].strip_prefix('e') {
            let digits = end + 1 + usize::from(exponent.starts_with(['+', '-']));
            end = Some(self.run(digits, |c| c.is_ascii_digit()))
                .filter(|&last| last > digits)
                .unwrap_or(end);
        }
        let (number, rest) = self.rest.split_at(end);
        if !is_number(number) {
            return Err(
                self.expected(&format!("a number, with an exponent within ±{MAX_EXPONENT}"))
            );
        }
        // A constant that was pasted from CUDA source has a suffix.
        self.rest = rest.strip_prefix('f').unwrap_or(rest);
        Ok(self.builder.add(Node::Number(number.into())))
    }
}
