//! Expressions, by precedence climbing.

use super::reader::{Reader, Result, Value, is_integer_type, is_name, unreadable};
use crate::language::graph::{Node, Operator, Relation};
use crate::language::{functions, parser};

/// From the loosest binding to the tightest.
const LEVELS: [&[&str]; 6] =
    [&["||"], &["&&"], &["==", "!="], &["<", "<=", ">", ">="], &["+", "-"], &["*", "/", "%"]];

/// The constants of `math.h`, `float.h` and `math_constants.h`. Each means what it is named for.
const CONSTANTS: [(&str, &str); 27] = [
    ("M_PI", "pi"),
    ("M_PI_2", "pi / 2"),
    ("M_PI_4", "pi / 4"),
    ("M_1_PI", "1 / pi"),
    ("M_2_PI", "2 / pi"),
    ("M_2_SQRTPI", "2 / sqrt(pi)"),
    ("M_E", "e"),
    ("M_LOG2E", "1 / log(2)"),
    ("M_LOG10E", "1 / log(10)"),
    ("M_LN2", "log(2)"),
    ("M_LN10", "log(10)"),
    ("M_SQRT2", "sqrt(2)"),
    ("M_SQRT1_2", "1 / sqrt(2)"),
    ("CUDART_PI", "pi"),
    ("CUDART_PIO2", "pi / 2"),
    ("CUDART_L2E", "1 / log(2)"),
    ("CUDART_LN2", "log(2)"),
    ("CUDART_SQRT_HALF", "1 / sqrt(2)"),
    ("CUDART_INF", "1 / 0"),
    ("INFINITY", "1 / 0"),
    ("NAN", "0 / 0"),
    ("FLT_EPSILON", "2^-23"),
    ("FLT_MIN", "(2^-63)^2"),
    ("FLT_MAX", "(2^64)^2 * (1 - 2^-24)"),
    ("DBL_EPSILON", "2^-52"),
    ("DBL_MIN", "((2^-64)^16) * 4"),
    ("DBL_MAX", "(2^64)^16 * (1 - 2^-53)"),
];

const FLOAT_TYPES: [&str; 6] =
    ["float", "double", "half", "__half", "nv_bfloat16", "__nv_bfloat16"];

impl Reader<'_> {
    pub fn expression(&mut self) -> Result<Value> {
        let condition = self.level(0)?;
        if !self.take("?") {
            return Ok(condition);
        }
        let then = self.nested(Self::expression)?;
        self.need(":")?;
        let otherwise = self.nested(Self::expression)?;
        self.choose(&condition, then, otherwise)
    }

    /// Operands joined by the operators of this level and the tighter ones.
    fn level(&mut self, lowest: usize) -> Result<Value> {
        let mut left = self.nested(Self::unary)?;
        while let Some(level) = (lowest..LEVELS.len()).find(|&i| LEVELS[i].contains(&self.peek())) {
            let (mark, right) = (self.advance(), self.level(level + 1)?);
            left = self.binary(mark, left, right)?;
        }
        Ok(left)
    }

    pub fn binary(&mut self, mark: &str, a: Value, b: Value) -> Result<Value> {
        if let "&&" | "||" = mark {
            let b = self.binary("!=", b, Value::Integer(0))?;
            return match mark {
                "&&" => self.choose(&a, b, Value::Integer(0)),
                _ => self.choose(&a, Value::Integer(1), b),
            };
        }
        let relation = Relation::SYMBOLS.iter().find(|symbol| symbol.0 == mark).map(|pair| pair.1);
        if let (&Value::Integer(a), &Value::Integer(b)) = (&a, &b) {
            let value = match mark {
                "+" => a.checked_add(b),
                "-" => a.checked_sub(b),
                "*" => a.checked_mul(b),
                "/" => a.checked_div(b),
                "%" => a.checked_rem(b),
                _ => relation.map(|relation| relation.holds(Some(a.cmp(&b))).into()),
            };
            let value = value.filter(|&value| i32::try_from(value).is_ok());
            return value.map(Value::Integer).ok_or("its integers overflow".into());
        }
        let is_real = matches!(a, Value::Real(_)) || matches!(b, Value::Real(_));
        let (a, b) = (self.real(a)?, self.real(b)?);
        let node = match (relation, mark) {
            (Some(relation), _) => Node::Compare(relation, a, b),
            (_, "+") => Node::Binary(Operator::Add, a, b),
            (_, "-") => Node::Binary(Operator::Subtract, a, b),
            (_, "*") => Node::Binary(Operator::Multiply, a, b),
            (_, "/") if is_real => Node::Binary(Operator::Divide, a, b),
            _ => return Err(unreadable(mark)),
        };
        let id = self.builder.add(node);
        Ok(if is_real && relation.is_none() { Value::Real(id) } else { Value::Condition(id) })
    }

    fn unary(&mut self) -> Result<Value> {
        let operand = |reader: &mut Self, skipped| {
            reader.at += skipped;
            reader.nested(Self::unary)
        };
        match *self.rest() {
            ["+", ..] => operand(self, 1),
            ["-", ..] => match operand(self, 1)? {
                Value::Real(id) => Ok(Value::Real(self.builder.add(Node::Negate(id)))),
                integer => self.binary("-", Value::Integer(0), integer),
            },
            ["!", ..] => operand(self, 1).and_then(|x| self.binary("==", x, Value::Integer(0))),
            ["(", ty, ")", ..] | [ty, "(", ..] | ["static_cast", "<", ty, ">", ..]
                if self.is_type(ty) =>
            {
                let skipped = match self.peek() {
                    "(" => 3,
                    "static_cast" => 4,
                    _ => 1,
                };
                operand(self, skipped).and_then(|x| self.converted(x, is_integer_type(ty)))
            }
            _ => self.primary(),
        }
    }

    /// A template's type parameter is taken for a float.
    fn is_type(&self, word: &str) -> bool {
        let declares = |pair: &[&str]| ["typename", "class"].contains(&pair[0]) && pair[1] == word;
        FLOAT_TYPES.contains(&word)
            || is_integer_type(word)
            || self.definitions.iter().any(|definition| definition.head.windows(2).any(declares))
    }

    pub fn primary(&mut self) -> Result<Value> {
        let mut token = self.advance();
        if token == "(" {
            let value = self.expression()?;
            return self.need(")").map(|()| value);
        }
        // Namespaces are passed over.
        while token == "::" || is_name(token) && self.take("::") {
            token = self.advance();
        }
        if !is_name(token) {
            return self.number(token).ok_or_else(|| unreadable(token));
        }
        if let ["<", ty, ">", "(", ..] = *self.rest()
            && self.is_type(ty)
        {
            self.at += 3;
        }
        if self.take("(") {
            let arguments = self.list(")")?;
            return self.call(token, arguments);
        }
        match self.variable(token).map(|variable| variable.value.clone()) {
            Some(Value::Array(items)) if self.take("[") => {
                let index = self.index(items.len())?;
                self.need("]").map(|()| items[index].clone())
            }
            Some(value) => Ok(value),
            None => self.constant(token).ok_or_else(|| unreadable(token)),
        }
    }

    /// A constant integer below `limit`.
    pub fn index(&mut self, limit: usize) -> Result<usize> {
        match self.expression()? {
            Value::Integer(index) if (0..limit as i64).contains(&index) => Ok(index as usize),
            _ => Err(format!("an index is not a constant below {limit}")),
        }
    }

    /// Expressions between commas, up to `end`.
    pub fn list(&mut self, end: &str) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        while !self.take(end) {
            items.push(self.expression()?);
            if self.peek() != end {
                self.need(",")?;
            }
        }
        Ok(items)
    }

    fn call(&mut self, name: &str, arguments: Vec<Value>) -> Result<Value> {
        if let Some(value) = self.call_defined(name, &arguments)? {
            return Ok(value);
        }
        let function = functions::from_cuda(name).filter(|f| f.arity == arguments.len());
        let function = function.ok_or_else(|| unreadable(name))?;
        let is_real = arguments.iter().any(|argument| matches!(argument, Value::Real(_)));
        let arguments = arguments.into_iter().map(|argument| self.real(argument));
        let call = Node::Call(function.name, arguments.collect::<Result<_>>()?);
        let id = self.builder.add(call);
        // These have overloads on integers, whose results must not be divided as floats.
        let is_integer = !is_real && ["abs", "min", "max"].contains(&name);
        Ok(if is_integer { Value::Condition(id) } else { Value::Real(id) })
    }

    fn number(&mut self, token: &str) -> Option<Value> {
        let token = token.to_ascii_lowercase();
        let (digits, radix) = match token.strip_prefix("0x") {
            Some(hex) => (hex, 16),
            None => (token.as_str(), if token.starts_with('0') { 8 } else { 10 }),
        };
        if let Ok(value) = i64::from_str_radix(digits.trim_end_matches(['u', 'l']), radix) {
            return Some(Value::Integer(value));
        }
        let text = token.trim_end_matches(['f', 'l']);
        parser::is_number(text).then(|| Value::Real(self.builder.add(Node::Number(text.into()))))
    }

    fn constant(&mut self, name: &str) -> Option<Value> {
        if let Ok(truth) = name.parse::<bool>() {
            return Some(Value::Integer(truth.into()));
        }
        let stem = name.strip_suffix("_F").or(name.strip_suffix('f')).unwrap_or(name);
        let (_, definition) = CONSTANTS.iter().find(|constant| constant.0 == stem)?;
        let mut renamed = Vec::new();
        for node in parser::parse(definition, &[], functions::any).ok()?.nodes() {
            renamed.push(self.builder.add(node.renamed(&renamed)));
        }
        renamed.pop().map(Value::Real)
    }
}
