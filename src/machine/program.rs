//! An operation's instructions as data, for programs that write them in another language.

use core::cell::RefCell;

use super::idioms::Idioms;
use super::instructions::{Condition, Machine};
use super::sequence::{MAX_RESULTS, Sequence};
use crate::arithmetic::{Rounding, Subnormals};
use crate::unit::{Function, Half};

/// More than the longest sequence has.
const MAX_STATEMENTS: usize = 16;

/// An operation as straight-line code, from [`Trace::program`](crate::trace::Trace::program).
///
/// A predicated instruction is that instruction followed by a [`Statement::Select`].
#[derive(Clone, Debug)]
pub struct Program {
    statements: [Option<Statement>; MAX_STATEMENTS],
    results: [Word; MAX_RESULTS],
    result_count: usize,
}

/// What a statement reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    /// The operation's operand with this index.
    Operand(usize),
    /// A literal with these bits.
    Constant(u32),
    /// The result of the statement with this index.
    Result(usize),
}

/// An instruction and its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Statement {
    /// MUFU.
    Unit(Function, Word),
    /// FMUL.
    Mul([Word; 2], Rounding, Subnormals),
    /// FADD.
    Add([Word; 2], Subnormals),
    /// FFMA.
    Fma([Word; 3], Subnormals),
    /// FSETP.
    Test(Condition, Word),
    /// FSEL: the first word if the test with this index held, or else the second.
    Select(usize, [Word; 2]),
    /// The exact conversion to f32 of a word's low (0) or high (1) half.
    Widen(Half, Word, u32),
    /// The truncation of an f32 to 16 bits.
    Narrow(Half, Word),
    /// Two halves put side by side, the low one first.
    Join([Word; 2]),
}

impl Program {
    /// The statements, in order.
    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        self.statements.iter().flatten()
    }

    /// The operation's results.
    pub fn results(&self) -> &[Word] {
        &self.results[..self.result_count]
    }

    pub(super) fn of<S: Sequence>() -> Self {
        let writer = Writer::default();
        let results = S::run(&writer, core::array::from_fn(Word::Operand));
        Self { statements: writer.statements.into_inner(), results, result_count: S::RESULTS }
    }
}

impl Statement {
    /// The words that it reads.
    pub fn operands(&self) -> &[Word] {
        match self {
            Self::Unit(_, x) | Self::Test(_, x) | Self::Widen(_, x, _) | Self::Narrow(_, x) => {
                core::slice::from_ref(x)
            }
            Self::Mul(two, ..) | Self::Add(two, _) | Self::Select(_, two) | Self::Join(two) => two,
            Self::Fma(three, _) => three,
        }
    }
}

/// Writes each instruction down, and skips none.
#[derive(Default)]
struct Writer {
    statements: RefCell<[Option<Statement>; MAX_STATEMENTS]>,
}

impl Writer {
    fn write(&self, statement: Statement) -> usize {
        let mut statements = self.statements.borrow_mut();
        let index = statements.iter().flatten().count();
        statements[index] = Some(statement);
        index
    }

    fn word(&self, statement: Statement) -> Word {
        Word::Result(self.write(statement))
    }
}

impl Idioms for Writer {}

impl Machine for Writer {
    type Word = Word;
    type Predicate = usize;

    fn constant(&self, bits: u32) -> Word {
        Word::Constant(bits)
    }

    fn mufu(&self, function: Function, x: Word) -> Word {
        self.word(Statement::Unit(function, x))
    }

    fn mul(&self, a: Word, b: Word, (rounding, subnormals): (Rounding, Subnormals)) -> Word {
        self.word(Statement::Mul([a, b], rounding, subnormals))
    }

    fn add(&self, a: Word, b: Word, subnormals: Subnormals) -> Word {
        self.word(Statement::Add([a, b], subnormals))
    }

    fn fma(&self, operands: [Word; 3], subnormals: Subnormals) -> Word {
        self.word(Statement::Fma(operands, subnormals))
    }

    fn test(&self, condition: Condition, x: Word) -> usize {
        self.write(Statement::Test(condition, x))
    }

    fn any(&self, _: usize) -> bool {
        true
    }

    fn select(&self, predicate: usize, yes: Word, no: Word) -> Word {
        self.word(Statement::Select(predicate, [yes, no]))
    }

    fn widen(&self, half: Half, x: Word, part: u32) -> Word {
        self.word(Statement::Widen(half, x, part))
    }

    fn narrow(&self, half: Half, y: Word) -> Word {
        self.word(Statement::Narrow(half, y))
    }

    fn join(&self, low: Word, high: Word) -> Word {
        self.word(Statement::Join([low, high]))
    }
}
