//! `mma`, a warp's product of matrices in its registers.

use mufu_tensor::{Architecture, Format};

use super::opcode::{Element, F16, Kind, is_by_rows, shape};
use crate::error::{Error, Result};
use crate::form::cooperation::WarpOp;
use crate::form::product::{CORE_LINES, Factor, Product};
use crate::form::program::{Effect, Operand, WHOLE_WARP};
use crate::form::types::Type::U32;
use crate::read::decode::Modifiers;
use crate::read::lower::builder::{Builder, wrong_count};
use crate::read::syntax::Term;

/// The registers of a product with 8 columns, in the order of [`Product`]'s.
#[derive(Clone, Copy)]
pub(super) struct Fragments<'f> {
    /// 8 or 16.
    pub rows: usize,
    pub a: &'f [Operand],
    pub b: &'f [Operand],
    pub c: &'f [Operand],
    /// For a sparse A, its metadata and its selector.
    pub sparse: Option<(Operand, usize)>,
}

impl<'a> Builder<'a, '_> {
    pub(in crate::read::lower) fn mma(
        &mut self,
        m: &mut Modifiers,
        operands: &[Term<'a>],
    ) -> Result<()> {
        let is_sparse = m.one_of(&["sp", "sp::ordered_metadata"]).is_some();
        let ([rows, columns, k], layouts) = (shape(m)?, [is_by_rows(m)?, is_by_rows(m)?]);
        let kind = self.kind(m)?;
        m.finish()?;
        let ([d, a, b, c], rest) = (operands.split_first_chunk())
            .filter(|(_, rest)| rest.len() == 2 * usize::from(is_sparse))
            .ok_or_else(|| wrong_count(4 + 2 * usize::from(is_sparse), operands.len()))?;

        let [left, right] = kind.factors;
        let is_by_quads =
            ([rows, columns, k], kind.factors, is_sparse) == ([8, 8, 4], [F16; 2], false);
        let (products, held) = (if is_by_quads { 4 } else { 1 }, k >> usize::from(is_sparse));
        let is_known = match (rows, left) {
            (8, Element::F64) => k == 4 && !is_sparse,
            (16, Element::F64) => matches!(k, 4 | 8 | 16) && !is_sparse,
            (8, Element::Integer(_)) => k * left.bits() == 128 && !is_sparse,
            (16, _) => matches!(held * left.bits(), 128 | 256) && !(is_sparse && left.bits() == 1),
            _ => false,
        };
        if !(is_by_quads || is_known && columns == CORE_LINES && layouts == [true, false]) {
            return Err(m.refusal());
        }
        let a = &self.read_fragment(a, left, left.registers(products * rows * held))?;
        let b = &self.read_fragment(b, right, right.registers(products * k * columns))?;
        let c = &self.read_fragment(c, kind.c, kind.c.registers(products * rows * columns))?;
        let sparse = self.sparsity(rest, left, held)?;
        self.warp(WarpOp::Sync, WHOLE_WARP, &[], &[]);
        let fragments = Fragments { rows, a, b, c, sparse };
        let results = match is_by_quads {
            true => self.multiply_in_quads(kind, layouts, fragments),
            false => self.multiply(kind, fragments),
        };
        self.write_fragment(d, kind.d, &results.ok_or_else(|| m.refusal())?)
    }

    /// The metadata and the selector in `operands`, if there are any, where a row holds so many elements.
    pub(super) fn sparsity(
        &mut self,
        operands: &[Term<'a>],
        element: Element,
        held: usize,
    ) -> Result<Option<(Operand, usize)>> {
        let selectors = (if element.bits() >= 16 { 512 } else { 256 }) / (held * element.bits());
        match *operands {
            [] => Ok(None),
            [ref metadata, Term::Integer(selector)] if selector < selectors as u64 => {
                Ok(Some((self.read(metadata, U32)?, selector as usize)))
            }
            _ => Err(Error::invalid(format!(
                "this sparse product's selector is a constant below {selectors}"
            ))),
        }
    }

    /// D's registers; `None` if there is no product of those types.
    pub(super) fn multiply(&mut self, kind: Kind, fragments: Fragments) -> Option<Vec<Operand>> {
        let is_fp8 = |element| matches!(element, Element::Float(Format::E4m3 | Format::E5m2));
        if [kind.factors, [kind.c, kind.d]] == [[Element::F64; 2]; 2] {
            return Some(self.multiply_doubles(kind, fragments));
        }
        let (arithmetic, Fragments { rows, a, b, c, sparse }) = (kind.arithmetic()?, fragments);
        if kind.architecture == Architecture::Hopper && is_fp8(kind.factors[0]) {
            return self.multiply_as_halves(kind, fragments);
        }
        // A product of 8 rows is the upper half of one of 16.
        let lower_half =
            |count: usize| vec![Operand::Constant(0); if rows == 8 { count } else { 0 }];
        let (a, sums) = ([a, &lower_half(a.len())].concat(), [c, &lower_half(c.len())].concat());
        let product = Product {
            arithmetic,
            columns: CORE_LINES,
            depth: a.len() / 2,
            factors: [Factor::IN_REGISTERS; 2],
            selector: sparse.map(|(_, selector)| selector),
            has_sums_by_columns: [false; 2],
        };
        let operands = [&a, b, &sums, sparse.map(|(metadata, _)| metadata).as_slice()].concat();
        let types = vec![kind.d.register(); sums.len()];
        Some(self.effect(Effect::Product(product.into()), &operands, &types)[..c.len()].into())
    }
}
