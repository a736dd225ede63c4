//! The products that are no single step of a tensor core, as the sequences that give their bits.

use std::array::from_fn;

use mufu_tensor::Format;

use super::mma::Fragments;
use super::opcode::{Element, F16, F32, Kind};
use crate::form::op::IntegerOp::{Add, And, Bfi, MadLo, MulLo, Shr};
use crate::form::op::{FloatOp, Mode, Op};
use crate::form::program::Operand::{self, Constant};
use crate::form::types::Type::{self, U32, U64};
use crate::read::lower::builder::Builder;

impl Builder<'_, '_> {
    /// Each result is a chain of FMAs, in the order of k. Lane 4g + t has element t of line g in each register.
    pub(super) fn multiply_doubles(
        &mut self,
        kind: Kind,
        Fragments { rows, a, b, c, .. }: Fragments,
    ) -> Vec<Operand> {
        let fma = Op::Float(
            FloatOp::Fma,
            Type::F64,
            Mode { rounding: Some(kind.rounding), ..Mode::PLAIN },
        );
        let (lane, mut sums) = (self.lane(), c.to_vec());
        let row_start = self.integer(And, U32, &[lane, Constant(28)]);
        let position = self.integer(And, U32, &[lane, Constant(3)]);
        for (a, &b) in a.chunks(rows / 8).zip(b) {
            for k in 0..4 {
                let holder = self.integer(Add, U32, &[row_start, Constant(k)]);
                let left = Vec::from_iter(a.iter().map(|&a| self.in_lane(a, holder, Type::F64)));
                let right = [0, 4].map(|column| {
                    let holder =
                        self.integer(MadLo, U32, &[position, Constant(8), Constant(column + k)]);
                    self.in_lane(b, holder, Type::F64)
                });
                for (index, sum) in sums.iter_mut().enumerate() {
                    *sum = self.compute(fma, &[left[index / 2], right[index % 2], *sum]);
                }
            }
        }
        sums
    }

    /// Hopper's `mma` has no fp8. The assembler multiplies the low halves of all registers as f16, from zero,
    /// and then the high halves. It adds C last, by a plain sum that it may fuse with a product.
    pub(super) fn multiply_as_halves(
        &mut self,
        kind: Kind,
        fragments: Fragments,
    ) -> Option<Vec<Operand>> {
        let mut sums = vec![Constant(0); fragments.c.len()];
        for index in 0..2 {
            let half = |this: &mut Self, word| {
                this.compute(Op::Extract { part: Type::U16, whole: U32, index }, &[word])
            };
            let a = Vec::from_iter(fragments.a.iter().map(|&word| half(self, word)));
            let b = Vec::from_iter(fragments.b.iter().map(|&word| match fragments.sparse {
                Some(_) => self.half_for_sparse(word, index.into()),
                None => half(self, word),
            }));
            let [a, b] = [(a, kind.factors[0]), (b, kind.factors[1])].map(|(pairs, element)| {
                let from = if element == Element::Float(Format::E4m3) {
                    Type::E4m3x2
                } else {
                    Type::E5m2x2
                };
                let widen = Op::Convert { to: Type::F16x2, from, mode: Mode::NEAREST };
                Vec::from_iter(pairs.into_iter().map(|pair| self.compute(widen, &[pair])))
            });
            let sparse = fragments
                .sparse
                .map(|(metadata, _)| (self.half_of_metadata(metadata, index.into()), 0));
            sums = self.multiply(
                Kind { factors: [F16; 2], ..kind },
                Fragments { a: &a, b: &b, c: &sums, sparse, ..fragments },
            )?;
        }
        let add = Op::Float(FloatOp::Add, kind.d.register(), Mode::PLAIN);
        Some(fragments.c.iter().zip(sums).map(|(&c, sum)| self.compute(add, &[c, sum])).collect())
    }

    /// Each half of a sparse A's register meets a whole register of B, which two lanes then share.
    fn half_for_sparse(&mut self, word: Operand, index: u64) -> Operand {
        let lane = self.lane();
        let [first, is_odd] = [30, 1].map(|bits| self.integer(And, U32, &[lane, Constant(bits)]));
        let holder = self.integer(Add, U32, &[first, Constant(index)]);
        let (word, shift) =
            (self.in_lane(word, holder, U32), self.integer(MulLo, U32, &[is_odd, Constant(16)]));
        let shifted = self.integer(Shr, U32, &[word, shift]);
        self.resize(shifted, U32, Type::U16)
    }

    /// Every second nibble of the lanes 2t and 2t + 1 of each four, for its lane t.
    fn half_of_metadata(&mut self, metadata: Operand, index: u64) -> Operand {
        let lane = self.lane();
        let [first, is_odd] = [28, 1].map(|bits| self.integer(And, U32, &[lane, Constant(bits)]));
        let (upper, mut half) =
            (self.integer(MadLo, U32, &[is_odd, Constant(2), first]), Constant(0));
        for row in 0..2 {
            let holder = self.integer(Add, U32, &[upper, Constant(row)]);
            let word = self.in_lane(metadata, holder, U32);
            for position in 0..4 {
                let nibble = self.integer(Shr, U32, &[word, Constant(8 * position + 4 * index)]);
                half = self.integer(
                    Bfi,
                    U32,
                    &[nibble, half, Constant(16 * row + 4 * position), Constant(4)],
                );
            }
        }
        half
    }

    /// Volta's `m8n8k4`, for which later cards use f32 arithmetic. The warp makes four products, each in
    /// four lanes and in the four that are 16 above those. `by_rows` gives the layouts of A and of B.
    pub(super) fn multiply_in_quads(
        &mut self,
        kind: Kind,
        by_rows: [bool; 2],
        fragments: Fragments,
    ) -> Option<Vec<Operand>> {
        if !matches!([kind.d, kind.c], [F16, F16] | [F32, F16 | F32]) {
            return None;
        }
        let float = |op| Op::Float(op, Type::F32, Mode::NEAREST);
        let [a, b] = [fragments.a, fragments.b].map(|words| self.compute(Op::Pack(U32), words));
        let mut results = Vec::new();
        for index in 0..8 {
            let [row, column] = self.position_in_quads(kind.d, index);
            let left: [_; 4] = from_fn(|k| self.factor_in_quads(a, by_rows[0], row, k as u64));
            let right: [_; 4] = from_fn(|k| self.factor_in_quads(b, !by_rows[1], column, k as u64));
            let mut sum = match kind.c {
                F32 => fragments.c[index as usize],
                _ => {
                    let four =
                        self.compute(Op::Pack(U32), &fragments.c[index as usize / 4 * 2..][..2]);
                    self.half_in_quads(four, row, Constant(0), column)
                }
            };
            for chain in [0, 1, 2, 3].chunks(if kind.d == F16 { 2 } else { 4 }) {
                // The chain of an f16 result starts with a plain product, which keeps the sign of a zero.
                let zero = Constant(u64::from(kind.d == F16) << 31);
                let products = chain.iter().fold(zero, |sum, &k| {
                    self.compute(float(FloatOp::Fma), &[left[k], right[k], sum])
                });
                sum = self.compute(float(FloatOp::Add), &[sum, products]);
            }
            results.push(sum);
        }
        Some(if kind.d == F16 { self.narrowed(&results) } else { results })
    }

    /// The row and the column of the result with this index in a lane.
    fn position_in_quads(&mut self, sum: Element, index: u64) -> [Operand; 2] {
        let lane = self.lane();
        let upper = self.integer(Shr, U32, &[lane, Constant(4)]);
        let mut with = |bits: u64, constant: u64| {
            let own = self.integer(And, U32, &[lane, Constant(bits)]);
            self.integer(Add, U32, &[own, Constant(constant)])
        };
        let [row, column] = if sum == F16 {
            [with(3, 0), Constant(index)]
        } else {
            [with(1, index & 2), with(2, index & 5)]
        };
        [self.integer(MadLo, U32, &[upper, Constant(4), row]), column]
    }

    /// Element `k` of a line. A lane's `four` elements run along k, or else across four lines.
    fn factor_in_quads(
        &mut self,
        four: Operand,
        runs_along_k: bool,
        line: Operand,
        k: u64,
    ) -> Operand {
        if runs_along_k {
            return self.half_in_quads(four, line, Constant(0), Constant(k));
        }
        let first_line = self.integer(And, U32, &[line, Constant(4)]);
        self.half_in_quads(four, first_line, Constant(k), line)
    }

    /// As an f32, the f16 at `index` modulo 4 in the lane that is `member` + `beyond` among its product's eight.
    fn half_in_quads(
        &mut self,
        four: Operand,
        member: Operand,
        beyond: Operand,
        index: Operand,
    ) -> Operand {
        let lane = self.lane();
        let [first, low, high, index] = [(lane, 12), (member, 3), (member, 4), (index, 3)]
            .map(|(number, bits)| self.integer(And, U32, &[number, Constant(bits)]));
        let holder = self.integer(MadLo, U32, &[high, Constant(4), low]);
        let holder = [first, beyond]
            .into_iter()
            .fold(holder, |sum, term| self.integer(Add, U32, &[sum, term]));
        let (four, shift) =
            (self.in_lane(four, holder, U64), self.integer(MulLo, U32, &[index, Constant(16)]));
        let shifted = self.integer(Shr, U64, &[four, shift]);
        let half = self.resize(shifted, U64, Type::U16);
        self.widened(half)
    }

    pub(super) fn widened(&mut self, half: Operand) -> Operand {
        self.compute(Op::Convert { to: Type::F32, from: Type::F16, mode: Mode::PLAIN }, &[half])
    }

    /// Each two f32 as a register of f16.
    pub(super) fn narrowed(&mut self, singles: &[Operand]) -> Vec<Operand> {
        let narrow = Op::Convert { to: Type::F16x2, from: Type::F32, mode: Mode::NEAREST };
        singles.chunks(2).map(|pair| self.compute(narrow, &[pair[1], pair[0]])).collect()
    }
}
