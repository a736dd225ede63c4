//! A function of x in the formula language, and its true values.

use std::fmt;
use std::sync::Arc;

use anyhow::{Error, Result, anyhow, ensure};
use mufu::Meaning::{self, *};
use mufu_formula::{Formula, Reference, true_value};
use mufu_numbers::Float;
use serde::{Deserialize, Serialize};

/// The catalog's functions whose quick reference takes any f64.
const QUICK: [Meaning; 10] =
    [Tanh, Exp, Exp2, Exp10, Log, Log2, Log10, Reciprocal, ReciprocalSqrt, Sqrt];
/// Far below half of f32's least subnormal. The reference knows such a value only by its size.
const NEGLIGIBLE: f64 = 1e-50;

/// Its text has passed the parser, so it is one line that is safe in any source file's comment.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Expression {
    reference: Arc<Reference>,
    meaning: Option<Meaning>,
}

impl Expression {
    /// Its values are good to 40 bits or more, down to the least normal f32.
    pub(crate) fn reference(&self) -> &Reference {
        &self.reference
    }

    pub fn at(&self, x: f64) -> Result<f64> {
        match self.meaning {
            Some(meaning) => Ok(true_value(meaning, [x, 0.0, 0.0])),
            None => Ok(self.reference.at(&[x]).map_err(|_| self.in_doubt(x))?.value),
        }
    }

    /// The same, where a value that is not finite is an error.
    pub(crate) fn finite_at(&self, x: f64) -> Result<f64> {
        let value = self.at(x)?;
        ensure!(
            value.is_finite(),
            "{self} is {value} at x = {x}; choose an interval without that point"
        );
        Ok(value)
    }

    /// Its finite values at some numbers in ascending order.
    pub(crate) fn finite_along(&self, x: &[f64]) -> Result<Vec<f64>> {
        if self.meaning.is_some() {
            return x.iter().map(|&x| self.finite_at(x)).collect();
        }
        let mut values = vec![0.0; x.len()];
        self.reference.between(x, &mut values).map_err(|_| self.in_doubt(x[0]))?;
        // A round argument often has a round value, which a fitted one may just miss.
        values[0] = self.at(x[0])?;
        if let Some(index) = values.iter().position(|value| !value.is_finite()) {
            self.finite_at(x[index])?;
        }
        Ok(values)
    }

    /// A true value at `x`, with the right sign even if it is negligible.
    pub(crate) fn with_sign(&self, x: f64, value: f64) -> f64 {
        let plain = is_negligible(value).then(|| self.reference.plainly_at(x));
        plain.filter(|&plain| is_negligible(plain)).unwrap_or(value)
    }

    pub(crate) fn in_doubt(&self, x: f64) -> Error {
        anyhow!("the true value of {self} near x = {x} cannot be settled")
    }
}

#[inline]
pub(crate) fn is_negligible(value: f64) -> bool {
    value.abs() < NEGLIGIBLE
}

impl TryFrom<String> for Expression {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        let formula: Formula = text.parse()?;
        let meaning = QUICK.into_iter().find(|&meaning| formula.is_written_as(&meaning.into()));
        Ok(Self { reference: Arc::new(Reference::new(formula, Float::F32)), meaning })
    }
}

impl From<Expression> for String {
    fn from(expression: Expression) -> Self {
        expression.to_string()
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reference.formula().fmt(f)
    }
}

impl fmt::Debug for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
