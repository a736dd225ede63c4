//! `wmma`. The manual leaves its fragments open; these are the layouts that an H100 has.
//!
//! A fragment is the registers of one or two `mma` in a row. A shape of 8 × 32 is the transpose of one of
//! 32 × 8, so its B takes the part of A. A fragment of f16 factors repeats itself to fill eight registers.

use super::mma::Fragments;
use super::opcode::{Element, F16, F32, Kind, TF32, is_by_rows, shape};
use crate::error::{Error, Result};
use crate::form::cooperation::WarpOp;
use crate::form::op::IntegerOp::{Add, And, MadLo, MulWide, Shl, Shr};
use crate::form::op::Op;
use crate::form::program::Operand::{self, Constant};
use crate::form::program::{Access, WHOLE_WARP};
use crate::form::types::Type::{self, U16, U32, U64};
use crate::read::decode::Modifiers;
use crate::read::lower::builder::{Builder, exactly};
use crate::read::lower::memory::space;
use crate::read::syntax::Term;

/// One of the matrices, as *lines*: its rows or its columns, whichever the groups of four lanes take.
struct Layout {
    has_rows_for_lines: bool,
    lines: usize,
    /// The elements of a line, and how many of them lie between one lane's and the next one's.
    length: usize,
    lane_step: usize,
    /// For each register, the line and the position of lane 0's first element.
    registers: Vec<[usize; 2]>,
}

impl Layout {
    /// `None` if `wmma` has no such matrix.
    fn of(matrix: &str, shape @ [m, n, k]: [usize; 3], element: Element) -> Option<Self> {
        let (is_transposed, is_sum) = (m < 16 && n > 16, matches!(matrix, "c" | "d"));
        let factor_bits: &[usize] = match shape {
            [16, 16, 16] | [8, 32, 16] | [32, 8, 16] => &[8, 16],
            [16, 16, 8] => &[32],
            [8, 8, 4 | 32 | 128] => &[if k == 4 { 64 } else { 128 / k }],
            _ => return None,
        };
        if !(if is_sum { element.bits() >= 16 } else { factor_bits.contains(&element.bits()) }) {
            return None;
        }
        let [rows, columns] = if is_transposed { [n, m] } else { [m, n] };
        let per_register = element.register().bits() as usize / element.bits();
        let (lines, length, lane_step, tile_lines) =
            match (is_sum, (matrix == "a") != is_transposed) {
                (true, _) => (rows, columns, 2, rows.min(16)),
                (false, true) => (rows, k, per_register, rows.min(16)),
                (false, false) => (columns, k, per_register, 8),
            };
        let mut registers = Vec::new();
        for tile in (0..lines).step_by(tile_lines) {
            for start in (0..length).step_by(4 * lane_step) {
                for line in (tile..tile + tile_lines).step_by(8) {
                    registers.extend(
                        (0..lane_step)
                            .step_by(per_register)
                            .map(|position| [line, start + position]),
                    );
                }
            }
        }
        let has_rows_for_lines = if is_sum { !is_transposed } else { matrix == "a" };
        Some(Self { has_rows_for_lines, lines, length, lane_step, registers })
    }

    /// The registers that its instruction names.
    fn named(&self, matrix: &str, element: Element) -> usize {
        if element == F16 && matches!(matrix, "a" | "b") { 8 } else { self.registers.len() }
    }
}

impl<'a> Builder<'a, '_> {
    pub(in crate::read::lower) fn wmma(
        &mut self,
        m: &mut Modifiers,
        operands: &[Term<'a>],
    ) -> Result<()> {
        self.warp(WarpOp::Sync, WHOLE_WARP, &[], &[]);
        match (m.one_of(&["load", "store", "mma"]), m.one_of(&["a", "b", "c", "d"])) {
            (Some("load"), Some(matrix @ ("a" | "b" | "c")))
            | (Some("store"), Some(matrix @ "d")) => self.move_fragment(m, matrix, operands),
            (Some("mma"), None) => self.multiply_fragments(m, operands),
            _ => Err(m.refusal()),
        }
    }

    fn move_fragment(
        &mut self,
        m: &mut Modifiers,
        matrix: &str,
        operands: &[Term<'a>],
    ) -> Result<()> {
        self.architecture(m)?;
        let (shape, by_rows, space) = (shape(m)?, is_by_rows(m)?, space(m));
        let element = Element::take(m).ok_or_else(|| m.refusal())?;
        let layout = Layout::of(matrix, shape, element).ok_or_else(|| m.refusal())?;
        let (lines_are_whole, whole) = (by_rows == layout.has_rows_for_lines, element.register());
        if !lines_are_whole && element.bits() < 8 {
            return Err(m.refusal());
        }
        let (first, second, stride) = match operands {
            [first, second] => (
                first,
                second,
                Constant(if lines_are_whole { layout.length } else { layout.lines } as u64),
            ),
            [first, second, stride] => (first, second, self.read(stride, U32)?),
            _ => {
                return Err(Error::invalid(
                    "wmma moves a fragment, at an address and perhaps with a stride",
                ));
            }
        };
        let (fragment, address) = if matrix == "d" { (second, first) } else { (first, second) };
        let part = Type::integer(
            if lines_are_whole { whole.bits() } else { element.bits() as u32 },
            false,
        );
        let (access, start) = self.address(Access::new(space, part, 1), address)?.in_memory()?;
        let start = self.as_wide_address(start);

        let lane = self.lane();
        let (group, member) = (
            self.integer(Shr, U32, &[lane, Constant(2)]),
            self.integer(And, U32, &[lane, Constant(3)]),
        );
        let address_of = |this: &mut Self, line: usize, position: usize| {
            let line = this.integer(Add, U32, &[group, Constant(line as u64)]);
            let position = this.integer(
                MadLo,
                U32,
                &[member, Constant(layout.lane_step as u64), Constant(position as u64)],
            );
            let [outer, inner] = if lines_are_whole { [line, position] } else { [position, line] };
            let (outer, inner) =
                (this.integer(MulWide, U32, &[outer, stride]), this.resize(inner, U32, U64));
            let index = this.integer(Add, U64, &[outer, inner]);
            let (op, shift) = match element.bits() {
                bits @ ..8 => (Shr, 8 / bits),
                bits => (Shl, bits / 8),
            };
            let offset = this.integer(op, U64, &[index, Constant(shift.ilog2().into())]);
            this.integer(Add, U64, &[start, offset])
        };
        let count = layout.named(matrix, element);
        let mut values =
            if matrix == "d" { self.read_fragment(fragment, element, count)? } else { Vec::new() };
        for (register, &[line, position]) in layout.registers.iter().enumerate() {
            let indices = 0..whole.bits() / part.bits();
            let addresses = Vec::from_iter(
                indices.map(|index| address_of(self, line, position + index as usize)),
            );
            match values.get(register) {
                Some(&value) => self.store_parts(access, &addresses, value),
                None => values.push(self.load_parts(access, &addresses)),
            }
        }
        self.warp(WarpOp::Sync, WHOLE_WARP, &[], &[]);
        if matrix == "d" {
            return Ok(());
        }
        self.write_fragment(
            fragment,
            element,
            &Vec::from_iter(values.into_iter().cycle().take(count)),
        )
    }

    fn multiply_fragments(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        // A fragment is the same whichever way its matrix lay in memory.
        let (shape @ [rows, columns, _], _) = (shape(m)?, [is_by_rows(m)?, is_by_rows(m)?]);
        let (mut kind, [d, a, b, c]) = (self.kind(m)?, exactly(operands)?);
        let mut read = |matrix, term, element| {
            let layout = Layout::of(matrix, shape, element).ok_or_else(|| m.refusal())?;
            let mut registers = self.read_fragment(term, element, layout.named(matrix, element))?;
            registers.truncate(layout.registers.len());
            Ok::<_, Error>(registers)
        };
        let (mut a, mut b, mut c) =
            (read("a", a, kind.factors[0])?, read("b", b, kind.factors[1])?, read("c", c, kind.c)?);
        if rows < columns {
            std::mem::swap(&mut a, &mut b);
            kind.factors.reverse();
        }
        // With f16 on one side and f32 on the other, the product is in f32.
        let result = kind.d;
        if matches!([kind.c, kind.d], [F16, F32] | [F32, F16]) {
            if kind.c == F16 {
                let halves = c.iter().flat_map(|&pair| [(pair, 0), (pair, 1)]);
                let widened = |(pair, index)| {
                    let half = self.compute(Op::Extract { part: U16, whole: U32, index }, &[pair]);
                    self.widened(half)
                };
                c = halves.map(widened).collect();
            }
            (kind.c, kind.d) = (F32, F32);
        }
        let sums = self.multiply_tiles(kind, [rows.max(columns), rows.min(columns)], [&a, &b, &c]);
        let sums = sums.ok_or_else(|| m.refusal())?;
        let sums = if result == kind.d { sums } else { self.narrowed(&sums) };
        self.write_fragment(d, result, &sums)
    }

    /// As one `mma` for each 16 rows and 8 columns. With tf32 it is two, each with half of k.
    fn multiply_tiles(
        &mut self,
        kind: Kind,
        [rows, columns]: [usize; 2],
        [a, b, c]: [&[Operand]; 3],
    ) -> Option<Vec<Operand>> {
        let ([down, across], steps) =
            ([rows.div_ceil(16), columns / 8], 1 + usize::from(kind.factors[0] == TF32));
        let mut tiles = c.chunks(c.len() / (down * across));
        let mut results = Vec::new();
        for a in a.chunks(a.len() / down) {
            for b in b.chunks(b.len() / across) {
                let mut sums = tiles.next()?.to_vec();
                for (a, b) in a.chunks(a.len() / steps).zip(b.chunks(b.len() / steps)) {
                    sums = self.multiply(
                        kind,
                        Fragments { rows: rows.min(16), a, b, c: &sums, sparse: None },
                    )?;
                }
                results.extend(sums);
            }
        }
        Some(results)
    }
}
