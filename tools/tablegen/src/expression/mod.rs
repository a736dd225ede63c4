//! A function of x in the [formula language](mufu_numbers::formula), evaluated in f64 or in MPFR.

use std::fmt;

use anyhow::{Context, Result};
use mufu_numbers::formula::{Formula, Node, NodeId, Operator, Relation};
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

/// The language's other functions are defined in these.
const FUNCTIONS: [Function; 34] = [
    ("abs", f64::abs, Float::abs),
    ("floor", f64::floor, Float::floor),
    (
        "_mod2",
        |x| x - 2.0 * (x / 2.0 + 0.5).floor(),
        |x| x.clone() - (x / 2.0_f64 + 0.5_f64).floor() * 2,
    ),
    ("sqrt", f64::sqrt, Float::sqrt),
    ("cbrt", libm::cbrt, Float::cbrt),
    ("exp", libm::exp, Float::exp),
    ("exp2", libm::exp2, Float::exp2),
    ("exp10", libm::exp10, Float::exp10),
    ("expm1", libm::expm1, Float::exp_m1),
    ("log", libm::log, Float::ln),
    ("log2", libm::log2, Float::log2),
    ("log10", libm::log10, Float::log10),
    ("log1p", libm::log1p, Float::ln_1p),
    ("sin", libm::sin, Float::sin),
    ("cos", libm::cos, Float::cos),
    ("tan", libm::tan, Float::tan),
    ("asin", libm::asin, Float::asin),
    ("acos", libm::acos, Float::acos),
    ("atan", libm::atan, Float::atan),
    ("sinh", libm::sinh, Float::sinh),
    ("cosh", libm::cosh, Float::cosh),
    ("tanh", libm::tanh, Float::tanh),
    ("asinh", libm::asinh, Float::asinh),
    ("acosh", libm::acosh, Float::acosh),
    ("atanh", libm::atanh, Float::atanh),
    ("erf", libm::erf, Float::erf),
    ("erfc", libm::erfc, Float::erfc),
    ("erfcx", |x| libm::exp(x * x) * libm::erfc(x), |x| x.clone().square().exp() * x.erfc()),
    ("lgamma", libm::lgamma, |x| x.ln_abs_gamma().0),
    ("tgamma", libm::tgamma, Float::gamma),
    ("j0", libm::j0, Float::j0),
    ("j1", libm::j1, Float::j1),
    ("y0", libm::y0, Float::y0),
    ("y1", libm::y1, Float::y1),
];

fn function(name: &str) -> Option<&'static Function> {
    FUNCTIONS.iter().find(|function| function.0 == name)
}

/// Its text has passed the parser, so it is one line that is safe in any source file's comment.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Expression {
    text: String,
    /// Each reads the values of earlier ones, and the last is the result.
    steps: Vec<Step>,
}

#[derive(Clone, Debug)]
enum Step {
    X,
    Number(f64, Float),
    Negate(NodeId),
    Call(&'static Function, NodeId),
    Power(NodeId, NodeId),
    Binary(Operator, NodeId, NodeId),
    Compare(Relation, NodeId, NodeId),
    Choose(NodeId, NodeId, NodeId),
}

impl Expression {
    pub fn at(&self, x: f64) -> f64 {
        let mut values: Vec<f64> = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            values.push(match *step {
                Step::X => x,
                Step::Number(value, _) => value,
                Step::Negate(a) => -values[a],
                Step::Call(function, a) => function.1(values[a]),
                Step::Power(a, b) => libm::pow(values[a], values[b]),
                Step::Binary(operator, a, b) => operator.apply(values[a], values[b]),
                Step::Compare(relation, a, b) => {
                    relation.holds(values[a].partial_cmp(&values[b])).into()
                }
                Step::Choose(condition, a, b) => {
                    values[if values[condition] != 0.0 { a } else { b }]
                }
            });
        }
        values[values.len() - 1]
    }

    pub fn exactly_at(&self, x: &Float) -> Float {
        let mut values: Vec<Float> = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            let of = |id: NodeId| values[id].clone();
            let value = match *step {
                Step::X => x.clone(),
                Step::Number(_, ref value) => value.clone(),
                Step::Negate(a) => -of(a),
                Step::Call(function, a) => function.2(of(a)),
                Step::Power(a, b) => of(a).pow(of(b)),
                Step::Binary(operator, a, b) => operator.apply(of(a), of(b)),
                Step::Compare(relation, a, b) => {
                    real(relation.holds(of(a).partial_cmp(&of(b))).into())
                }
                Step::Choose(condition, a, b) => {
                    of(if values[condition].is_zero() { b } else { a })
                }
            };
            // Overflow where an f64 does: the sine of 2^(10^9) would keep MPFR busy for hours.
            let overflows = value.get_exp().is_some_and(|exponent| exponent > f64::MAX_EXP);
            values.push(if overflows { real(value.to_f64()) } else { value });
        }
        values.swap_remove(values.len() - 1)
    }
}

impl Step {
    fn number(value: Float) -> Self {
        Self::Number(value.to_f64(), value)
    }

    fn new(node: &Node) -> Result<Self> {
        Ok(match *node {
            Node::Operand(_) => Self::X,
            Node::Number(ref text) => Self::number(Float::with_val(PRECISION, Float::parse(text)?)),
            Node::Pi => Self::number(Float::with_val(PRECISION, Constant::Pi)),
            Node::E => Self::number(real(1.0).exp()),
            Node::Negate(a) => Self::Negate(a),
            Node::Binary(operator, a, b) => Self::Binary(operator, a, b),
            Node::Compare(relation, a, b) => Self::Compare(relation, a, b),
            Node::Choose(condition, a, b) => Self::Choose(condition, a, b),
            Node::Call("pow", ref arguments) => Self::Power(arguments[0], arguments[1]),
            Node::Call(name, ref arguments) => {
                let lacking =
                    || format!("MPFR has no {}, so no table can be fitted to it", &name[1..]);
                Self::Call(function(name).with_context(lacking)?, arguments[0])
            }
        })
    }
}

impl TryFrom<String> for Expression {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        let formula: Formula = text.parse()?;
        let graph = formula.inlined(|name| name == "pow" || function(name).is_some());
        let steps = graph.nodes().iter().map(Step::new).collect::<Result<_>>()?;
        Ok(Self { text: formula.to_string(), steps })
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
