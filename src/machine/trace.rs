//! A record of every instruction that the scalar model runs for one evaluation.

use core::cell::RefCell;

use super::idioms::Idioms;
pub use super::instructions::Condition;
use super::instructions::Machine;
pub use super::program::{Program, Statement, Word};
use super::scalar::Scalar;
use super::sequence::{MAX_OPERANDS, MAX_RESULTS, Sequence, pad};
use crate::arithmetic::{Rounding, Subnormals};
use crate::rom::Rom;
use crate::unit::{self, Evaluation, Function, Half};

/// More than the longest sequence has.
const MAX_STEPS: usize = 12;

/// The steps of one evaluation, from [`Simulator::trace`](crate::Simulator::trace).
#[derive(Clone, Debug)]
pub struct Trace {
    steps: [Option<Step>; MAX_STEPS],
    results: [Value; MAX_RESULTS],
    result_count: usize,
    program: fn() -> Program,
}

/// One instruction that ran.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// What it did.
    pub instruction: Instruction,
    operands: [Value; MAX_OPERANDS],
    operand_count: usize,
    /// The word that it wrote; for a test, 1 if that held and 0 if not.
    pub result: u32,
}

/// A word, and where it came from.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    /// The word.
    pub bits: u32,
    /// Its origin.
    pub source: Source,
}

/// The origin of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The operation's operand with this index.
    Operand(usize),
    /// A literal in the code.
    Constant,
    /// The result of the step with this index.
    Step(usize),
}

/// What a step did.
#[derive(Clone, Copy, Debug)]
pub enum Instruction {
    /// MUFU, with its inner stages.
    Unit(Function, Evaluation),
    /// FMUL.
    Mul(Rounding, Subnormals),
    /// FADD.
    Add(Subnormals),
    /// FFMA.
    Fma(Subnormals),
    /// FSETP.
    Test(Condition),
    /// The exact conversion to f32 of a word's low (0) or high (1) half.
    Widen(Half, u32),
    /// The truncation of an f32 to 16 bits.
    Narrow(Half),
    /// Two halves put side by side, the low one first.
    Join,
}

impl Trace {
    /// The steps, in order.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().flatten()
    }

    /// The operation's results.
    pub fn results(&self) -> &[Value] {
        &self.results[..self.result_count]
    }

    /// All the operation's instructions, with those that this evaluation skipped.
    pub fn program(&self) -> Program {
        (self.program)()
    }

    pub(crate) fn of<S: Sequence>(rom: &Rom, words: [u32; MAX_OPERANDS]) -> Self {
        let tracer = Tracer { scalar: Scalar(rom), steps: RefCell::default() };
        let operands =
            core::array::from_fn(|i| Value { bits: words[i], source: Source::Operand(i) });
        let results = S::run(&tracer, operands);
        let steps = tracer.steps.into_inner();
        Self { steps, results, result_count: S::RESULTS, program: Program::of::<S> }
    }
}

impl Step {
    /// The words that it read.
    pub fn operands(&self) -> &[Value] {
        &self.operands[..self.operand_count]
    }
}

/// Hands each instruction to the scalar machine, and writes it down.
struct Tracer<'a> {
    scalar: Scalar<'a>,
    steps: RefCell<[Option<Step>; MAX_STEPS]>,
}

impl Tracer<'_> {
    fn record(&self, instruction: Instruction, operands: &[Value], result: u32) -> Value {
        let mut steps = self.steps.borrow_mut();
        let index = steps.iter().flatten().count();
        let operand_count = operands.len();
        steps[index] = Some(Step { instruction, operands: pad(operands), operand_count, result });
        Value { bits: result, source: Source::Step(index) }
    }
}

impl Idioms for Tracer<'_> {}

impl Machine for Tracer<'_> {
    type Word = Value;
    type Predicate = bool;

    fn constant(&self, bits: u32) -> Value {
        Value { bits, source: Source::Constant }
    }

    fn mufu(&self, function: Function, x: Value) -> Value {
        let evaluation = unit::evaluate(self.scalar.0, function, x.bits);
        self.record(Instruction::Unit(function, evaluation), &[x], evaluation.result())
    }

    fn mul(&self, a: Value, b: Value, mode: (Rounding, Subnormals)) -> Value {
        let product = self.scalar.mul(a.bits, b.bits, mode);
        self.record(Instruction::Mul(mode.0, mode.1), &[a, b], product)
    }

    fn add(&self, a: Value, b: Value, subnormals: Subnormals) -> Value {
        let sum = self.scalar.add(a.bits, b.bits, subnormals);
        self.record(Instruction::Add(subnormals), &[a, b], sum)
    }

    fn fma(&self, operands: [Value; 3], subnormals: Subnormals) -> Value {
        let sum = self.scalar.fma(operands.map(|value| value.bits), subnormals);
        self.record(Instruction::Fma(subnormals), &operands, sum)
    }

    fn test(&self, condition: Condition, x: Value) -> bool {
        let holds = self.scalar.test(condition, x.bits);
        self.record(Instruction::Test(condition), &[x], holds.into());
        holds
    }

    fn any(&self, predicate: bool) -> bool {
        predicate
    }

    fn select(&self, predicate: bool, yes: Value, no: Value) -> Value {
        if predicate { yes } else { no }
    }

    fn widen(&self, half: Half, x: Value, part: u32) -> Value {
        self.record(Instruction::Widen(half, part), &[x], self.scalar.widen(half, x.bits, part))
    }

    fn narrow(&self, half: Half, y: Value) -> Value {
        self.record(Instruction::Narrow(half), &[y], self.scalar.narrow(half, y.bits))
    }

    fn join(&self, low: Value, high: Value) -> Value {
        self.record(Instruction::Join, &[low, high], self.scalar.join(low.bits, high.bits))
    }
}
