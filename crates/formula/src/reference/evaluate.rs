//! One evaluation of a formula, on either kind of ball.

use std::cmp::Ordering;

use super::ball::Analytic;
use super::long::Long;
use super::value::Value::{self, Finite, Special};
use crate::formula::Formula;
use crate::language::functions::Primitive;
use crate::language::graph::{Graph, Node, NodeId, Operator};

/// A formula in primitives.
pub(super) struct Program {
    pub graph: Graph,
    /// Of each node that is a call.
    pub primitives: Vec<Option<Primitive>>,
}

impl Program {
    pub fn new(formula: &Formula) -> Self {
        let graph = formula.inlined();
        let primitive = |node: &Node| match node {
            Node::Call(name, _) => Primitive::named(name),
            _ => None,
        };
        Self { primitives: graph.nodes().iter().map(primitive).collect(), graph }
    }

    /// The value of each node that no operand reaches.
    pub fn constants(&self, precision: u32) -> Vec<Option<Value<Long>>> {
        let (one, mut constants) = (Long::exact(1.0, precision), Vec::new());
        for (id, node) in self.graph.nodes().iter().enumerate() {
            let is_known = |&argument: &NodeId| matches!(constants.get(argument), Some(Some(_)));
            let value = match node {
                Node::Number(text) => Some(Long::parse(text, precision).into()),
                Node::Pi => Some(Long::pi(precision).into()),
                Node::E => one.apply(Primitive::Exp).map(Value::from),
                Node::Operand(_) => None,
                _ if !node.arguments().iter().all(is_known) => None,
                _ => Evaluation::new(self, &constants, &|_| Special(f64::NAN), one.clone())
                    .compute(id),
            };
            constants.push(value);
        }
        constants
    }
}

/// Each method gives `None` if the balls are too wide to go on.
pub(super) struct Evaluation<'a, B> {
    program: &'a Program,
    constants: &'a [Option<Value<B>>],
    operand: &'a dyn Fn(usize) -> Value<B>,
    one: B,
    known: Vec<Option<Value<B>>>,
    /// The last resort: a ball that holds zero is zero, as `0.1 * 10 - 1` is at any precision.
    pub takes_doubt_for_zero: bool,
    /// The operand's ball stands for a run of floats that are all even integers.
    pub operand_is_even: bool,
}

impl<'a, B: Analytic> Evaluation<'a, B> {
    pub fn new(
        program: &'a Program,
        constants: &'a [Option<Value<B>>],
        operand: &'a dyn Fn(usize) -> Value<B>,
        one: B,
    ) -> Self {
        let known = program.primitives.iter().map(|_| None).collect();
        let (takes_doubt_for_zero, operand_is_even) = (false, false);
        Self { program, constants, operand, one, known, takes_doubt_for_zero, operand_is_even }
    }

    pub fn result(mut self) -> Option<Value<B>> {
        self.value(self.known.len() - 1)
    }

    /// Only the branches that are taken are evaluated, and each node once.
    fn value(&mut self, id: NodeId) -> Option<Value<B>> {
        if let Some(value) = self.constants[id].as_ref().or(self.known[id].as_ref()) {
            return Some(value.clone());
        }
        let value = self.compute(id)?;
        self.known[id] = Some(value.clone());
        Some(value)
    }

    fn compute(&mut self, id: NodeId) -> Option<Value<B>> {
        let nodes = self.program.graph.nodes();
        let value = match nodes[id] {
            Node::Operand(index) => (self.operand)(index),
            // These are among the constants, unless this kind of ball cannot hold them.
            Node::Number(_) | Node::Pi | Node::E => return None,
            Node::Negate(a) => self.value(a)?.negated(),
            Node::Binary(operator, a, b) => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                match operator {
                    Operator::Add => a.plus(b),
                    Operator::Subtract => a.plus(b.negated()),
                    Operator::Multiply => a.times(b),
                    Operator::Divide => a.over(b),
                }?
            }
            Node::Compare(relation, a, b) => match relation.holds(self.order(a, b)?) {
                true => Finite(self.one.clone(), None),
                false => Special(0.0),
            },
            Node::Choose(condition, then, otherwise) => {
                let holds = self.value(condition)?.stand_in()? != 0.0;
                self.value(if holds { then } else { otherwise })?
            }
            Node::Call(_, ref arguments) => {
                let is_even =
                    self.operand_is_even && matches!(nodes[arguments[0]], Node::Operand(_));
                match (self.program.primitives[id]?, self.value(arguments[0])?) {
                    (Primitive::Floor, x) if is_even => x,
                    (Primitive::ModTwo, _) if is_even => Special(0.0),
                    (primitive, x) => self.call(primitive, x)?,
                }
            }
        };
        Some(self.settled(value))
    }

    fn settled(&self, value: Value<B>) -> Value<B> {
        match &value {
            Finite(ball, None) if self.takes_doubt_for_zero && ball.sign().is_none() => {
                let is_narrow = ball.ends().iter().all(|&end| end == 0.0);
                if is_narrow { Special(0.0) } else { value }
            }
            _ => value,
        }
    }

    /// The inner `None` is for NaN.
    fn order(&mut self, a: NodeId, b: NodeId) -> Option<Option<Ordering>> {
        match (self.value(a)?, self.value(b)?) {
            (Special(a), Special(b)) => Some(a.partial_cmp(&b)),
            _ if a == b => Some(Some(Ordering::Equal)),
            (a, b) => Some(self.settled(a.plus(b.negated())?).stand_in()?.partial_cmp(&0.0)),
        }
    }

    fn call(&self, primitive: Primitive, x: Value<B>) -> Option<Value<B>> {
        use Primitive::*;
        let needs_positive = matches!(primitive, Sqrt | Log | ErfcInverse | Y(_));
        Some(match (primitive, x) {
            (_, Special(x)) => Value::exactly(at_special(primitive, x), |y| self.one.like(y)),
            (_, x) if needs_positive && x.stand_in()? < 0.0 => Special(f64::NAN),
            (Abs, x) if x.stand_in()? < 0.0 => x.negated(),
            (Abs, x) => x,
            (Log, x) => x.logarithm_of_size()?.into(),
            (Sqrt, Finite(ball, Some(power))) => {
                Finite(ball.apply(Sqrt)?, Some(power.times(&ball.like(0.5))))
            }
            (_, x @ Finite(_, Some(_))) => return self.call(primitive, x.plain()?),
            (Exp, Finite(x, _)) => Value::exp_of(x)?,
            (Floor, Finite(x, _)) => self.floor(&x)?.into(),
            (ModTwo, Finite(x, _)) => {
                let half = x.like(0.5);
                x.minus(&self.floor(&x.times(&half).plus(&half))?.times(&x.like(2.0))).into()
            }
            (_, Finite(x, _)) => x.apply(primitive)?.into(),
        })
    }

    fn floor(&self, x: &B) -> Option<B> {
        // A ball that holds an integer to the last is that integer.
        let nearest = || x.plus(&x.like(0.5)).floor().filter(|_| self.takes_doubt_for_zero);
        x.floor().or_else(nearest)
    }
}

/// A primitive's value or limit at zero or an infinity. Each is exact.
pub(super) fn at_special(primitive: Primitive, x: f64) -> f64 {
    use Primitive::*;
    match primitive {
        _ if x.is_nan() => x,
        Abs => x.abs(),
        Floor | Atan | Erf | ErfInverse => x,
        ModTwo | Sin => x % 2.0,
        Cos => libm::cos(x),
        Sqrt => x.sqrt(),
        Exp => libm::exp(x),
        Log => libm::log(x),
        Erfcx => 0.0,
        ErfcInverse if x == 0.0 => f64::INFINITY,
        ErfcInverse => f64::NAN,
        LogGamma => f64::INFINITY,
        J(order) | ScaledI(order) => f64::from(order == 0 && x == 0.0),
        Y(_) => libm::y0(x),
    }
}
