//! A formula in plain f64 arithmetic.

use std::f64::consts::{E, PI};

use super::ball::Analytic;
use super::escalate::Reference;
use super::evaluate::at_special;
use super::pair::Pair;
use crate::language::functions::Primitive;
use crate::language::graph::Node;

impl Reference {
    /// Its value at `x` with each step rounded, so with no bound on its error. That gives a sign to a
    /// true value that is too small to have one, such as GELU's far in its negative tail.
    pub fn plainly_at(&self, x: f64) -> f64 {
        let mut values: Vec<f64> = Vec::new();
        for (node, constant) in self.program.graph.nodes().iter().zip(&self.pair_constants) {
            values.push(match *node {
                Node::Operand(_) => x,
                Node::Number(_) => constant.as_ref().map_or(f64::NAN, |value| value.roughly()),
                Node::Pi => PI,
                Node::E => E,
                Node::Negate(a) => -values[a],
                Node::Binary(operator, a, b) => operator.apply(values[a], values[b]),
                Node::Compare(relation, a, b) => {
                    relation.holds(values[a].partial_cmp(&values[b])).into()
                }
                Node::Choose(condition, a, b) => {
                    values[if values[condition] != 0.0 { a } else { b }]
                }
                Node::Call(_, ref arguments) => self.program.primitives[values.len()]
                    .map_or(f64::NAN, |primitive| call(primitive, values[arguments[0]])),
            });
        }
        values[values.len() - 1]
    }
}

/// Every branch is evaluated, so `x` may be outside the primitive's range.
fn call(primitive: Primitive, x: f64) -> f64 {
    use Primitive::*;
    let is_in_range = match primitive {
        Atan | Erf | Sin | Cos => true,
        Erfcx => x >= 1.0,
        ErfInverse => x.abs() <= 0.5,
        ErfcInverse => x > 0.0 && x <= 0.5,
        _ => x > 0.0,
    };
    match primitive {
        _ if x == 0.0 || !x.is_finite() => at_special(primitive, x),
        Abs | Sqrt | Exp | Log => at_special(primitive, x),
        Floor => x.floor(),
        ModTwo => x - 2.0 * (x / 2.0 + 0.5).floor(),
        _ if is_in_range => Pair::exact(x).apply(primitive).map_or(f64::NAN, |ball| ball.high),
        _ => f64::NAN,
    }
}
