//! Where one word of a 64-bit integer is wanted, it is computed in 32 bits, which fills a vector with
//! twice the lanes. That serves offsets into local memory, and long multiplication by `mad.wide`.
//!
//! The words are computed beside each 64-bit value. Whichever form nothing reads is dropped later.

use crate::form::address::Space;
use crate::form::op::IntegerOp::{self, *};
use crate::form::op::{Mode, Op};
use crate::form::program::{Action, Effect, Instruction, Operand, Routine};
use crate::form::types::Type::{self, *};

const ZERO: Operand = Operand::Constant(0);
const WORD_BITS: Operand = Operand::Constant(32);

/// What is known of a 64-bit value.
#[derive(Clone, Copy, Default)]
struct Words {
    low: Option<Operand>,
    high: Option<Operand>,
    /// It is the whole product of these unsigned words.
    factors: Option<[Operand; 2]>,
}

struct Splitter<'r> {
    types: &'r mut Vec<Type>,
    known: Vec<Words>,
    /// The current basic block's, so far.
    instructions: Vec<Instruction>,
    line: u32,
}

pub(super) fn split(routine: &mut Routine) {
    let Routine { basic_blocks, types, .. } = routine;
    let known = vec![Words::default(); types.len()];
    let mut splitter = Splitter { types, known, instructions: Vec::new(), line: 0 };
    for bb in basic_blocks {
        for mut instruction in std::mem::take(&mut bb.instructions) {
            splitter.line = instruction.line;
            splitter.read_words(&mut instruction);
            if let Some(words) = splitter.words_of_result(&instruction) {
                splitter.known[instruction.results[0]] = words;
            }
            splitter.instructions.push(instruction);
        }
        bb.instructions = std::mem::take(&mut splitter.instructions);
    }
}

impl Splitter<'_> {
    fn words(&self, operand: Operand) -> Words {
        match operand {
            Operand::Value(value) => self.known.get(value).copied().unwrap_or_default(),
            Operand::Constant(bits) => Words {
                low: Some(Operand::Constant(bits & U32.mask())),
                high: Some(Operand::Constant(bits >> 32)),
                factors: None,
            },
        }
    }

    fn compute(&mut self, op: IntegerOp, operands: &[Operand]) -> Option<Operand> {
        let result = self.types.len();
        self.types.push(U32);
        let instruction = Instruction::compute(Op::Integer(op, U32), operands, result, self.line);
        self.instructions.push(instruction);
        Some(Operand::Value(result))
    }

    /// Makes an instruction that needs only low words read those.
    fn read_words(&self, instruction: &mut Instruction) -> Option<()> {
        let low = |position: usize| self.words(instruction.operands[position]).low;
        match instruction.action {
            Action::Effect(Effect::Load(access) | Effect::Store(access))
                if access.space != Space::Generic =>
            {
                instruction.operands[1] = low(1)?;
            }
            Action::Compute(Op::Convert { to: to @ (U32 | S32), from: U64 | S64, mode })
                if mode == Mode::PLAIN =>
            {
                instruction.operands = vec![low(0)?];
                instruction.action = Action::Compute(Op::Move(to));
            }
            Action::Compute(Op::Integer(Bfi, U64))
                if instruction.operands[2..] == [WORD_BITS; 2] =>
            {
                instruction.operands = vec![low(1)?, low(0)?];
                instruction.action = Action::Compute(Op::Pack(U32));
            }
            _ => (),
        }
        Some(())
    }

    fn words_of_result(&mut self, instruction: &Instruction) -> Option<Words> {
        let only_low = |low| Words { low, ..Words::default() };
        Some(match (instruction.op()?, &instruction.operands[..]) {
            (Op::Convert { to: U64 | S64, from: U32, mode: Mode::PLAIN }, &[x]) => {
                Words { low: Some(x), high: Some(ZERO), factors: None }
            }
            (Op::Integer(Shr, U64), &[x, WORD_BITS]) => {
                Words { low: self.words(x).high, high: Some(ZERO), factors: None }
            }
            (Op::Integer(MulWide, ty @ (U32 | S32)), &[a, b]) => Words {
                low: self.compute(MulLo, &[a, b]),
                high: None,
                factors: (ty == U32).then_some([a, b]),
            },
            (Op::Integer(Add, U64 | S64), &[a, b]) => match (self.words(a), self.words(b)) {
                (
                    Words { factors: Some([a, b]), .. },
                    Words { low: Some(c), high: Some(ZERO), .. },
                ) => {
                    let [low, high] = [MadLo, MadWideHi].map(|op| self.compute(op, &[a, b, c]));
                    Words { low, high, factors: None }
                }
                (Words { low: Some(ZERO), .. }, other) => only_low(other.low),
                (a, b) => only_low(self.compute(Add, &[a.low?, b.low?])),
            },
            _ => return None,
        })
    }
}
