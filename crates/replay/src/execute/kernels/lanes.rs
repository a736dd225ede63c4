//! What a kernel is given, and the loop that it is made from.

use mufu::Simulator;

use crate::execute::mask::{Bits, CHUNK, Mask};
use crate::execute::registers::{Word, chunk, chunks, chunks_mut};
use crate::form::op::{MAX_OPERANDS, Op};
use crate::meaning::evaluate;

pub(in crate::execute) type Kernel = fn(Lanes);

/// One operation's work. It may write any lane of the chunks, but must write the active ones.
pub(in crate::execute) struct Lanes<'a> {
    pub simulator: &'a Simulator<'a>,
    pub op: &'a Op,
    pub result: &'a mut [u64],
    pub operands: [&'a [u64]; MAX_OPERANDS],
    pub active: &'a Mask,
    pub chunks: Bits,
}

/// Defines a kernel from one lane's work on words, which may use `op`, the operation.
macro_rules! kernel {
    (|$a:ident: $A:ty| $body:expr) => {
        kernel!(|$a: $A, _b: $A, _c: $A| $body)
    };
    (|$a:ident: $A:ty, $b:ident: $B:ty| $body:expr) => {
        kernel!(|$a: $A, $b: $B, _c: $A| $body)
    };
    (|$a:ident: $A:ty, $b:ident: $B:ty, $c:ident: $C:ty| $body:expr) => {
        (|lanes| {
            lanes.each(
                #[inline(always)]
                |$a: $A, $b: $B, $c: $C| $body,
            )
        }) as Kernel
    };
}
pub(super) use kernel;

/// What one lane's work gives: a word, or a word and whether to doubt it.
pub(super) trait Outcome: Copy {
    type Word: Word;
    fn parts(self) -> (Self::Word, bool);
}

impl<W: Word> Outcome for W {
    type Word = W;

    #[inline(always)]
    fn parts(self) -> (W, bool) {
        (self, false)
    }
}

/// A result that is right unless it is doubted. A rare case is doubted, and so left to the scalar
/// meaning, where handling it would slow every lane.
#[derive(Clone, Copy)]
pub(super) struct Checked<W> {
    pub word: W,
    pub is_doubted: bool,
}

impl<W: Word> Outcome for Checked<W> {
    type Word = W;

    #[inline(always)]
    fn parts(self) -> (W, bool) {
        (self.word, self.is_doubted)
    }
}

impl Lanes<'_> {
    /// A narrow operand's value, if it has one chunk and the same value throughout that.
    pub(super) fn constant(&self, place: usize) -> Option<u64> {
        let [only] = chunks::<u32>(self.operands[place]) else { return None };
        only.iter().all(|&word| word == only[0]).then_some(only[0].into())
    }

    #[inline(always)]
    pub(super) fn each<A: Word, B: Word, C: Word, O: Outcome>(self, work: impl Fn(A, B, C) -> O) {
        let Self { simulator, op, result, operands: [a, b, c, _], active, .. } = self;
        let (results, a, b, c) = (chunks_mut::<O::Word>(result), chunks(a), chunks(b), chunks(c));
        simulator.backend.vectorize(
            #[inline(always)]
            || {
                for index in self.chunks {
                    let (a, b, c) = (chunk(a, index), chunk(b, index), chunk(c, index));
                    if one_chunk(&mut results[index], a, b, c, &work) {
                        for i in Bits(active.0[index]).filter(|&i| work(a[i], b[i], c[i]).parts().1)
                        {
                            let bits = evaluate(
                                *simulator,
                                *op,
                                [a[i].into(), b[i].into(), c[i].into(), 0],
                            );
                            results[index][i] = Word::cut(bits);
                        }
                    }
                }
            },
        );
    }
}

/// Tells whether any result is doubted. As a function of its own, it lets the compiler see that the
/// result overlaps no operand.
#[inline(always)]
fn one_chunk<A: Word, B: Word, C: Word, O: Outcome>(
    results: &mut [O::Word; CHUNK],
    a: &[A; CHUNK],
    b: &[B; CHUNK],
    c: &[C; CHUNK],
    work: &impl Fn(A, B, C) -> O,
) -> bool {
    let mut doubts = 0_u32;
    for i in 0..CHUNK {
        let (word, is_doubted) = work(a[i], b[i], c[i]).parts();
        results[i] = word;
        doubts |= u32::from(is_doubted);
    }
    doubts != 0
}

/// The kernel for any operation.
pub(super) fn by_meaning(lanes: Lanes) {
    let types = lanes.op.operands();
    for lane in lanes.active.lanes() {
        let (index, i) = (lane / CHUNK, lane % CHUNK);
        let operand = |place: usize| match types.get(place) {
            Some(ty) if ty.is_wide() => chunk(chunks::<u64>(lanes.operands[place]), index)[i],
            Some(_) => chunk(chunks::<u32>(lanes.operands[place]), index)[i].into(),
            None => 0,
        };
        let bits = evaluate(*lanes.simulator, *lanes.op, std::array::from_fn(operand));
        match lanes.op.result().is_wide() {
            true => lanes.result[lane] = bits,
            false => chunks_mut(lanes.result)[index][i] = bits as u32,
        }
    }
}
