//! Arithmetic on the whole number line: infinities and zeros as IEEE 754 has them, and sizes such
//! as exp(1e38), which `log(1 + exp(x))` passes through.

use std::cmp::Ordering;

use super::ball::Analytic;
use super::long::Long;
use super::pair::Pair;
use crate::language::functions::Primitive;

#[derive(Clone)]
pub(super) enum Value<B> {
    /// NaN, an infinity, or exactly zero.
    Special(f64),
    /// The first, times e to the power of any second.
    Finite(B, Option<B>),
}

use Value::{Finite, Special};

impl<B: Analytic> From<B> for Value<B> {
    fn from(ball: B) -> Self {
        if ball.sign() == Some(Ordering::Equal) { Special(0.0) } else { Finite(ball, None) }
    }
}

impl<B: Analytic> Value<B> {
    pub fn exactly(value: f64, ball: impl FnOnce(f64) -> B) -> Self {
        if value.is_finite() && value != 0.0 { Finite(ball(value), None) } else { Special(value) }
    }

    /// A number that has its sign, and is special if it is.
    pub fn stand_in(&self) -> Option<f64> {
        match self {
            Special(value) => Some(*value),
            Finite(ball, _) => ball.sign().map(|sign| f64::from(sign as i8)),
        }
    }

    /// The same value with no power of e. One that is too large for that becomes an infinity.
    pub fn plain(self) -> Option<Self> {
        let Finite(ball, Some(power)) = &self else { return Some(self) };
        let [low, high] = power.ends();
        if high < -4.0 * B::RANGE {
            return Some(Finite(ball.times(&ball.around_zero(high)), None));
        }
        if low > 6.0 * B::RANGE {
            return Some(Special(self.stand_in()? * f64::INFINITY));
        }
        let (size, sign) = (self.logarithm_of_size()?, self.stand_in()?);
        Some(match size.ends() {
            [low, _] if low > 3.6 * B::RANGE => Special(sign * f64::INFINITY),
            _ => Finite(size.apply(Primitive::Exp)?.times(&ball.like(sign)), None),
        })
    }

    pub fn logarithm_of_size(&self) -> Option<B> {
        let Finite(ball, power) = self else { return None };
        let size = if ball.sign()?.is_lt() { ball.negated() } else { ball.clone() };
        let logarithm = size.apply(Primitive::Log)?;
        Some(power.iter().fold(logarithm, |sum, power| sum.plus(power)))
    }

    /// The same value, in a form that a product cannot push out of range.
    fn moderate(self) -> Self {
        match (&self, self.stand_in()) {
            (Finite(ball, _), Some(sign)) if ball.is_extreme() => {
                let scaled = self.logarithm_of_size().map(|log| Finite(ball.like(sign), Some(log)));
                scaled.unwrap_or(self)
            }
            _ => self,
        }
    }

    pub fn negated(&self) -> Self {
        match self {
            Special(value) => Special(-value),
            Finite(ball, power) => Finite(ball.negated(), power.clone()),
        }
    }

    pub fn plus(self, other: Self) -> Option<Self> {
        Some(match (self, other) {
            (Special(a), Special(b)) => Special(a + b),
            (Special(0.0), value) | (value, Special(0.0)) => value,
            (Special(value), _) | (_, Special(value)) => Special(value),
            (Finite(a, None), Finite(b, None)) => a.plus(&b).into(),
            (Finite(a, p), Finite(b, q)) => {
                let top = |power: &Option<B>| power.as_ref().map_or(0.0, |power| power.ends()[1]);
                let ((a, p), (b, q)) =
                    if top(&p) >= top(&q) { ((a, p), (b, q)) } else { ((b, q), (a, p)) };
                let gap = sum_of_powers(q, p.as_ref().map(B::negated))?;
                let factor = match gap.ends() {
                    [_, high] if high < -3.0 * B::RANGE => a.around_zero(high),
                    _ => gap.apply(Primitive::Exp)?,
                };
                Finite(a.plus(&b.times(&factor)), p)
            }
        })
    }

    pub fn times(self, other: Self) -> Option<Self> {
        Some(match (self.moderate(), other.moderate()) {
            (Finite(a, p), Finite(b, q)) => Finite(a.times(&b), sum_of_powers(p, q)),
            (a, b) => Special(a.stand_in()? * b.stand_in()?),
        })
    }

    pub fn over(self, other: Self) -> Option<Self> {
        Some(match (self.moderate(), other.moderate()) {
            (Finite(a, p), Finite(b, q)) => {
                Finite(a.over(&b)?, sum_of_powers(p, q.as_ref().map(B::negated)))
            }
            (a, b) => Special(a.stand_in()? / b.stand_in()?),
        })
    }

    pub fn exp_of(ball: B) -> Option<Self> {
        match ball.ends().iter().all(|end| end.abs() <= B::RANGE) {
            true => Some(Finite(ball.apply(Primitive::Exp)?, None)),
            false => Some(Finite(ball.like(1.0), Some(ball))),
        }
    }
}

fn sum_of_powers<B: Analytic>(p: Option<B>, q: Option<B>) -> Option<B> {
    match (p, q) {
        (Some(p), Some(q)) => Some(p.plus(&q)),
        (p, q) => p.or(q),
    }
}

impl Value<Pair> {
    pub fn roughly(&self) -> f64 {
        match self {
            Special(value) => *value,
            Finite(ball, power) => ball.high * power.map_or(1.0, |power| libm::exp(power.high)),
        }
    }
}

impl Value<Long> {
    pub fn to_pair(&self) -> Option<Value<Pair>> {
        Some(match self {
            Special(value) => Special(*value),
            Finite(ball, None) => Finite(ball.to_pair()?, None),
            Finite(ball, Some(power)) => Finite(ball.to_pair()?, Some(power.to_pair()?)),
        })
    }
}
