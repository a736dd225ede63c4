//! The operations that one instruction stands for.

use crate::form::op::{IntegerOp, Op};
use crate::form::types::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Input {
    /// The instruction's source operand with this index.
    Source(usize),
    /// The result of an earlier step.
    Step(usize),
    Constant(u64),
    /// The thread's carry flag, as a `u32`.
    Carry,
}

#[derive(Clone, Debug)]
pub(crate) struct Recipe {
    pub sources: Vec<Type>,
    pub steps: Vec<(Op, Vec<Input>)>,
    /// The destination, and for `setp` the second that may follow it.
    pub results: Vec<(Input, Type)>,
    pub carry_out: Option<Input>,
}

impl Recipe {
    pub fn taking(sources: &[Type]) -> Self {
        Self { sources: sources.into(), steps: Vec::new(), results: Vec::new(), carry_out: None }
    }

    /// An instruction that is one operation on its sources.
    pub fn single(op: Op) -> Self {
        let mut recipe = Self::taking(&op.operands());
        let sources: Vec<_> = (0..recipe.sources.len()).map(Input::Source).collect();
        let result = recipe.step(op, &sources);
        recipe.giving(result, op.result())
    }

    pub fn step(&mut self, op: Op, inputs: &[Input]) -> Input {
        self.steps.push((op, inputs.into()));
        Input::Step(self.steps.len() - 1)
    }

    pub fn integer(&mut self, op: IntegerOp, ty: Type, inputs: &[Input]) -> Input {
        self.step(Op::Integer(op, ty), inputs)
    }

    pub fn giving(mut self, result: Input, ty: Type) -> Self {
        self.results.push((result, ty));
        self
    }
}

/// An instruction's first three sources.
pub(super) const A: Input = Input::Source(0);
pub(super) const B: Input = Input::Source(1);
pub(super) const C: Input = Input::Source(2);
