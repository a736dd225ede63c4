//! An instruction on implicit values, and the patterns that it has given.

use mufu::{Backend, Simulator};

use super::key::{Key, Operands};
use super::patterns::Patterns;
use crate::execute::tile::mask::Mask;
use crate::execute::tile::registers::{Implicit, PatternId, Registers, Slot};
use crate::execute::vector::Work;
use crate::form::op::{IntegerOp, MAX_OPERANDS, Mode, Op, Relation};
use crate::form::types::Type::*;
use crate::meaning::{evaluate, integer};

/// The most keys of one instruction, which may go round them in a loop.
const MOST_KEYS: usize = 48;

/// What one thread of the host knows of a kernel's implicit values.
#[derive(Default)]
pub(crate) struct Memos {
    pub patterns: Patterns,
    /// By the numbers of the instructions.
    memos: Vec<Memo>,
    /// Those of a tile's [positions](crate::execute::shape::Threads::positions), as they become known.
    pub positions: [Option<PatternId>; 5],
}

#[derive(Default)]
struct Memo {
    /// A key gets its pattern when it comes again, since many never do.
    entries: Vec<(Key, Option<PatternId>)>,
    latest: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Outcome {
    Done,
    /// The caller should run it for all threads, and have its result [learned](Memos::learn).
    Unknown,
    /// It must run as any other instruction does.
    Explicit,
}

/// It takes the instruction's number.
pub(crate) type ImplicitStep = fn(&mut Memos, &mut Registers, &Work, usize, &Simulator) -> Outcome;

/// The usual operations each get a step in which all that depends on the operation is decided.
pub(crate) fn choose(op: Op) -> ImplicitStep {
    use IntegerOp::*;
    macro_rules! step {
        ($op:expr, $count:literal, |$work:pat_param, $firsts:pat_param| $first:expr) => {
            |memos, registers, work, number, _| {
                let $work = work;
                memos.run::<$count>(
                    registers,
                    ($op, work, number),
                    #[inline(always)]
                    |$firsts| $first,
                )
            }
        };
    }
    macro_rules! integers {
        ($count:literal, $($each:ident $($ty:ident)+),+) => {$($(
            if op == Op::Integer($each, $ty) {
                return step!(Op::Integer($each, $ty), $count, |_, firsts| integer::evaluate($each, $ty, firsts));
            }
        )+)+};
    }
    integers!(2, Add U32 S32 U64 S64, Sub S32 S64, MulLo S32 S64, MulWide U32 S32, Min S32, Max S32);
    integers!(2, Shl U32 U64, Shr U32 S32, And U32 Pred, Or U32 Pred, Xor U32);
    integers!(3, MadLo S32);
    macro_rules! comparisons {
        ($($ty:ident)+) => {$(
            if let Op::Compare { ty: $ty, .. } = op {
                const OP: Op = Op::Compare { relation: Relation(0), ty: $ty, ftz: false };
                return step!(OP, 2, |work, [a, b, ..]| {
                    let Op::Compare { relation, .. } = work.op else { unreachable!("it compares") };
                    integer::compare(relation, $ty, a, b).into()
                });
            }
        )+};
    }
    comparisons!(U32 S32 U64 S64);
    if let Op::Convert { to: S64, from: S32, mode: Mode::PLAIN } = op {
        return step!(Op::Convert { to: S64, from: S32, mode: Mode::PLAIN }, 1, |_, [a, ..]| S32
            .extend(a));
    }
    |memos, registers, work, number, simulator| {
        memos.run::<MAX_OPERANDS>(registers, (work.op, work, number), |firsts| {
            evaluate(*simulator, work.op, firsts)
        })
    }
}

impl Memos {
    /// For an operation of at most `COUNT` operands.
    #[inline(always)]
    fn run<const COUNT: usize>(
        &mut self,
        registers: &mut Registers,
        (op, work, number): (Op, &Work, usize),
        first_lane: impl Fn([u64; MAX_OPERANDS]) -> u64,
    ) -> Outcome {
        let mut operands: Operands = [Implicit::uniform(0); _];
        for (operand, &slot) in operands.iter_mut().zip(&work.operands).take(COUNT) {
            let Some(value) = registers.implicit(slot) else { return Outcome::Explicit };
            *operand = value;
        }
        let pattern = match operands.iter().all(|operand| operand.is_uniform()) {
            true => Implicit::UNIFORM,
            false => match self.recall(number, Key::of(op, operands, &self.patterns)) {
                Ok(pattern) => pattern,
                Err(outcome) => return outcome,
            },
        };
        let [a, b, c, d] = operands;
        registers.set_implicit(
            work.result,
            Implicit { first: first_lane([a.first, b.first, c.first, d.first]), pattern },
        );
        Outcome::Done
    }

    #[inline(always)]
    fn recall(&mut self, number: usize, key: Key) -> Result<PatternId, Outcome> {
        match self.memos.get(number).and_then(|memo| memo.entries.get(memo.latest)) {
            Some(&(latest, Some(pattern))) if latest == key => Ok(pattern),
            _ => self.search(number, &key),
        }
    }

    #[inline(never)]
    fn search(&mut self, number: usize, key: &Key) -> Result<PatternId, Outcome> {
        if number >= self.memos.len() {
            self.memos.resize_with(number + 1, Memo::default);
        }
        let Memo { entries, latest } = &mut self.memos[number];
        let next = entries.len().min(*latest + 1);
        let found = (next..entries.len()).chain(0..next).find(|&index| entries[index].0 == *key);
        let unknown = if self.patterns.is_full() { Outcome::Explicit } else { Outcome::Unknown };
        if let Some(index) = found {
            *latest = index;
            return entries[index].1.ok_or(unknown);
        }
        if entries.len() == MOST_KEYS {
            entries.retain(|(_, pattern)| pattern.is_some());
        }
        if entries.len() < MOST_KEYS {
            *latest = entries.len();
            entries.push((*key, None));
        }
        Err(if entries.len() == 1 { unknown } else { Outcome::Explicit })
    }

    /// Takes in the result of an instruction whose outcome was [unknown](Outcome::Unknown).
    pub fn learn(
        &mut self,
        backend: Backend,
        registers: &mut Registers,
        (result, number): (Slot, usize),
        all: &Mask,
    ) {
        let Memo { entries, latest } = &mut self.memos[number];
        entries[*latest].1 = self.patterns.adopt(backend, registers, result, all);
    }
}
