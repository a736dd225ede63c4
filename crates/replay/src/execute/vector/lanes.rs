//! What a loop is given, and the loop that it is made from.

use bytemuck::cast;
use mufu::Simulator;

use crate::execute::tile::mask::{Bits, CHUNK, Mask, gather};
use crate::execute::tile::registers::{Registers, Slot, Word};
use crate::form::chain::Chain;
use crate::form::op::{MAX_OPERANDS, Op};
use crate::meaning::evaluate;

/// It may write any lane of the active chunks, and must write the active lanes.
pub(crate) type VectorLoop = fn(Lanes);

/// What a block's loops have in common.
pub(crate) struct Tile<'a> {
    pub simulator: Simulator<'a>,
    pub registers: &'a mut Registers,
    pub active: &'a Mask,
}

/// One loop's job.
#[derive(Clone, Copy)]
pub(crate) struct Work {
    pub op: Op,
    /// The first is repeated to fill the array.
    pub operands: [Slot; MAX_OPERANDS],
    pub result: Slot,
    /// Those of a [`Chain`], or of a select between two constants.
    pub constants: [[u64; 2]; Chain::LONGEST],
}

/// These are two pointers, so a call passes them in the host's registers.
pub(crate) struct Lanes<'a, 't> {
    pub tile: &'a mut Tile<'t>,
    pub work: &'a Work,
}

/// Defines a loop from one lane's work on words.
macro_rules! vector_loop {
    (|$a:ident: $A:ty| $body:expr) => {
        (|lanes| {
            lanes.unary(
                #[inline(always)]
                |$a: $A| $body,
            )
        }) as VectorLoop
    };
    (|$a:ident: $A:ty, $b:ident: $B:ty| $body:expr) => {
        (|lanes| {
            lanes.binary(
                #[inline(always)]
                |$a: $A, $b: $B| $body,
            )
        }) as VectorLoop
    };
    (|$a:ident: $A:ty, $b:ident: $B:ty, $c:ident: $C:ty| $body:expr) => {
        (|lanes| {
            lanes.ternary(
                #[inline(always)]
                |$a: $A, $b: $B, $c: $C| $body,
            )
        }) as VectorLoop
    };
}
pub(super) use vector_loop;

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

impl Lanes<'_, '_> {
    /// An operand's value, if it is a constant.
    #[inline(always)]
    pub(super) fn constant(&self, position: usize) -> Option<u64> {
        let slot = self.work.operands[position];
        slot.is_constant().then(|| self.tile.registers.get(slot, 0))
    }

    #[inline(always)]
    pub(super) fn unary<A: Word, O: Outcome>(self, work: impl Fn(A) -> O) {
        self.each::<1, _, _, _, _>(
            #[inline(always)]
            move |a, _: A, _: A| work(a),
            by_meaning,
        );
    }

    /// Goes the `quick` way until a lane is doubted. From that chunk on it goes the `thorough` way,
    /// since such lanes seldom come alone.
    #[inline(always)]
    pub(super) fn unary_in_two_ways<A: Word, R: Word>(
        self,
        quick: impl Fn(A) -> Checked<R>,
        thorough: impl Fn(A) -> R,
    ) {
        self.tile.simulator.backend.vectorize(
            #[inline(always)]
            move || {
                let columns = self.tile.registers.columns();
                let (operands, results) =
                    (columns.at(self.work.operands[0]), columns.at(self.work.result));
                let mut is_doubted = 0;
                for index in self.tile.active.chunks() {
                    let (own, mut words) = (A::read(operands, index), [R::default(); CHUNK]);
                    if is_doubted == 0 {
                        for lane in 0..CHUNK {
                            let (word, doubt) = quick(own[lane]).parts();
                            (words[lane], is_doubted) = (word, is_doubted | u32::from(doubt));
                        }
                    }
                    if is_doubted != 0 {
                        for lane in 0..CHUNK {
                            words[lane] = thorough(own[lane]);
                        }
                    }
                    Word::write(results, index, words);
                }
            },
        );
    }

    #[inline(always)]
    pub(super) fn binary<A: Word, B: Word, O: Outcome>(self, work: impl Fn(A, B) -> O) {
        // A constant stays in one of the host's registers. Wide constants are too rare to compile a loop twice.
        if size_of::<B>() == 4
            && let Some(b) = self.constant(1).map(B::cut)
        {
            return self.unary(
                #[inline(always)]
                move |a| work(a, b),
            );
        }
        self.each::<2, _, _, _, _>(
            #[inline(always)]
            move |a, b, _: A| work(a, b),
            by_meaning,
        );
    }

    #[inline(always)]
    pub(super) fn ternary<A: Word, B: Word, C: Word, O: Outcome>(
        self,
        work: impl Fn(A, B, C) -> O,
    ) {
        self.each::<3, _, _, _, _>(work, by_meaning);
    }

    /// The same on words, for work whose last two operands are mostly constants.
    #[inline(always)]
    pub(super) fn ternary_with_constants(self, work: impl Fn(u32, u32, u32) -> u32) {
        match [1, 2].map(|position| self.constant(position)) {
            [Some(b), Some(c)] => self.unary(
                #[inline(always)]
                move |a| work(a, b as u32, c as u32),
            ),
            _ => self.ternary(work),
        }
    }

    /// Does the work of two narrow lanes at once, on the `u64`s that hold them.
    #[inline(always)]
    pub(super) fn in_pairs(self, work: impl Fn(u64, u64, u64) -> u64) {
        self.tile.simulator.backend.vectorize(
            #[inline(always)]
            move || {
                let (columns, slots) = (self.tile.registers.columns(), self.work.operands);
                let [a, b, c] = [columns.at(slots[0]), columns.at(slots[1]), columns.at(slots[2])];
                let results = columns.at(self.work.result);
                for index in self.tile.active.chunks() {
                    let [a, b, c, mut pairs]: [[u64; CHUNK / 2]; 4] = cast([
                        u32::read(a, index),
                        u32::read(b, index),
                        u32::read(c, index),
                        [0; CHUNK],
                    ]);
                    for i in 0..CHUNK / 2 {
                        pairs[i] = work(a[i], b[i], c[i]);
                    }
                    u32::write(results, index, cast(pairs));
                }
            },
        );
    }

    /// Does one lane's work, on the first `COUNT` operands, in all the lanes of the active chunks.
    /// The `thorough` loop then redoes the lanes that are doubted.
    #[inline(always)]
    pub(super) fn each<const COUNT: usize, A: Word, B: Word, C: Word, O: Outcome>(
        self,
        work: impl Fn(A, B, C) -> O,
        thorough: impl Fn(Lanes),
    ) {
        self.tile.simulator.backend.vectorize(
            #[inline(always)]
            move || {
                let Self { tile, work: job } = self;
                let columns = tile.registers.columns();
                let operand = |position: usize| {
                    columns.at(job.operands[if position < COUNT { position } else { 0 }])
                };
                let (results, operands) =
                    (columns.at(job.result), [operand(0), operand(1), operand(2)]);
                let mut doubted_chunks = 0;
                for index in tile.active.chunks() {
                    let ([a, b, c], mut is_doubted) = (operands, 0);
                    if const { size_of::<(A, B, C, O::Word)>() > 16 } {
                        Word::write_halves(
                            results,
                            index,
                            #[inline(always)]
                            |half| {
                                let (a, b, c) = (
                                    A::read_half(a, index, half),
                                    B::read_half(b, index, half),
                                    C::read_half(c, index, half),
                                );
                                each_lane(&work, (a, b, c), &mut is_doubted)
                            },
                        );
                    } else {
                        let own = (A::read(a, index), B::read(b, index), C::read(c, index));
                        Word::write(results, index, each_lane(&work, own, &mut is_doubted));
                    }
                    doubted_chunks |= u64::from(is_doubted != 0) << index;
                }
                if doubted_chunks == 0 {
                    return;
                }
                let mut active = Mask::default();
                for index in Bits(doubted_chunks) {
                    let mut doubts = [0; CHUNK];
                    let (a, b, c) = (
                        A::read(operands[0], index),
                        B::read(operands[1], index),
                        C::read(operands[2], index),
                    );
                    for lane in 0..CHUNK {
                        doubts[lane] = work(a[lane], b[lane], c[lane]).parts().1.into();
                    }
                    active.add(index, gather(&doubts) & tile.active.chunk(index));
                }
                let tile = &mut Tile {
                    simulator: tile.simulator,
                    registers: tile.registers,
                    active: &active,
                };
                thorough(Lanes { tile, work: job });
            },
        );
    }
}

/// It sets a bit of `is_doubted` if any lane is. The compiler keeps these copies in the host's registers.
#[inline(always)]
fn each_lane<const LANES: usize, A: Word, B: Word, C: Word, O: Outcome>(
    work: &impl Fn(A, B, C) -> O,
    (a, b, c): ([A; LANES], [B; LANES], [C; LANES]),
    is_doubted: &mut u32,
) -> [O::Word; LANES] {
    let (mut words, mut doubts) = ([O::Word::default(); LANES], 0);
    for lane in 0..LANES {
        let (word, doubt) = work(a[lane], b[lane], c[lane]).parts();
        (words[lane], doubts) = (word, doubts | u32::from(doubt));
    }
    *is_doubted |= doubts;
    words
}

/// The loop for any operation.
#[inline(never)]
pub(super) fn by_meaning(Lanes { tile, work }: Lanes) {
    let (count, mut operands) = (work.op.operands().len(), [0; MAX_OPERANDS]);
    for lane in tile.active.lanes() {
        for (operand, &slot) in operands.iter_mut().zip(&work.operands[..count]) {
            *operand = tile.registers.get(slot, lane);
        }
        tile.registers.set(work.result, lane, evaluate(tile.simulator, work.op, operands));
    }
}
