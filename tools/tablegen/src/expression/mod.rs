//! A function of x, written as text, and evaluated in f64 or in MPFR.

mod parser;

use std::fmt;

use rug::Float;
use rug::float::Constant;
use rug::ops::Pow;
use serde::{Deserialize, Serialize};

/// The bits of an MPFR value. A sum has at most 62, and fitting cancels fewer than 40 more.
pub const PRECISION: u32 = 128;

pub fn real(value: f64) -> Float {
    Float::with_val(PRECISION, value)
}

/// A function of one argument: its name, and its f64 and MPFR forms.
type Function = (&'static str, fn(f64) -> f64, fn(Float) -> Float);

const FUNCTIONS: [Function; 19] = [
    ("abs", f64::abs, Float::abs),
    ("sqrt", f64::sqrt, Float::sqrt),
    ("cbrt", libm::cbrt, Float::cbrt),
    ("exp", libm::exp, Float::exp),
    ("exp2", libm::exp2, Float::exp2),
    ("ln", libm::log, Float::ln),
    ("log", libm::log, Float::ln),
    ("log2", libm::log2, Float::log2),
    ("log10", libm::log10, Float::log10),
    ("sin", libm::sin, Float::sin),
    ("cos", libm::cos, Float::cos),
    ("tan", libm::tan, Float::tan),
    ("asin", libm::asin, Float::asin),
    ("acos", libm::acos, Float::acos),
    ("atan", libm::atan, Float::atan),
    ("sinh", libm::sinh, Float::sinh),
    ("cosh", libm::cosh, Float::cosh),
    ("tanh", libm::tanh, Float::tanh),
    ("erf", libm::erf, Float::erf),
];

/// Its text has passed the parser, so it is one line that is safe in any source file's comment.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Expression {
    text: String,
    root: Node,
}

#[derive(Clone, Debug)]
enum Node {
    X,
    Number(f64, Float),
    Negate(Box<Node>),
    Call(&'static Function, Box<Node>),
    /// One of `+ - * / ^`.
    Binary(char, Box<Node>, Box<Node>),
}

impl Expression {
    pub fn at(&self, x: f64) -> f64 {
        self.root.at(x)
    }

    pub fn exactly_at(&self, x: &Float) -> Float {
        self.root.exactly_at(x)
    }
}

impl Node {
    fn number(value: Float) -> Self {
        Self::Number(value.to_f64(), value)
    }

    fn named(name: &str) -> Option<Self> {
        match name {
            "x" => Some(Self::X),
            "pi" => Some(Self::number(Float::with_val(PRECISION, Constant::Pi))),
            "e" => Some(Self::number(real(1.0).exp())),
            _ => None,
        }
    }

    fn at(&self, x: f64) -> f64 {
        match self {
            Self::X => x,
            Self::Number(value, _) => *value,
            Self::Negate(a) => -a.at(x),
            Self::Call(function, a) => function.1(a.at(x)),
            Self::Binary(operator, a, b) => apply(*operator, a.at(x), b.at(x), libm::pow),
        }
    }

    fn exactly_at(&self, x: &Float) -> Float {
        let value = match self {
            Self::X => x.clone(),
            Self::Number(_, value) => value.clone(),
            Self::Negate(a) => -a.exactly_at(x),
            Self::Call(function, a) => function.2(a.exactly_at(x)),
            Self::Binary(operator, a, b) => {
                apply(*operator, a.exactly_at(x), b.exactly_at(x), Pow::pow)
            }
        };
        // Overflow where an f64 does: the sine of 2^(10^9) would keep MPFR busy for hours.
        if value.get_exp().is_some_and(|exponent| exponent > f64::MAX_EXP) {
            real(value.to_f64())
        } else {
            value
        }
    }
}

fn apply<T>(operator: char, a: T, b: T, power: fn(T, T) -> T) -> T
where
    T: std::ops::Add<Output = T>
        + std::ops::Sub<Output = T>
        + std::ops::Mul<Output = T>
        + std::ops::Div<Output = T>,
{
    match operator {
        '+' => a + b,
        '-' => a - b,
        '*' => a * b,
        '/' => a / b,
        _ => power(a, b),
    }
}

impl TryFrom<String> for Expression {
    type Error = anyhow::Error;

    fn try_from(text: String) -> anyhow::Result<Self> {
        let text = text
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .replace("**", "^")
            .replace('−', "-");
        Ok(Self { root: parser::parse(&text.to_ascii_lowercase())?, text })
    }
}

impl From<Expression> for String {
    fn from(expression: Expression) -> Self {
        expression.text
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
