//! `wgmma`, a warpgroup's product whose B is in shared memory. It ends at once, which is one of the orders
//! that a card may take.

use mufu_tensor::Architecture;

use super::opcode::{Element, Kind, shape};
use crate::error::{Error, Result};
use crate::form::address::{SHARED, Space};
use crate::form::op::Op;
use crate::form::product::{CORE_LINES, Factor, Product, WARPGROUP};
use crate::form::program::{Access, Effect, Operand, TRUE};
use crate::form::synchronization::{Barrier, Group, Queue};
use crate::form::types::Type::{self, Pred, U32, U64};
use crate::read::decode::Modifiers;
use crate::read::lower::builder::{Builder, exactly};
use crate::read::syntax::Term;

/// The bits of each row of A.
const ROW_BITS: usize = 256;

impl<'a> Builder<'a, '_> {
    pub(in crate::read::lower) fn wgmma(
        &mut self,
        m: &mut Modifiers,
        operands: &[Term<'a>],
    ) -> Result<()> {
        m.ignore(|modifier| matches!(modifier, "sync" | "aligned"));
        if self.architecture(m)? != Architecture::Hopper {
            return Err(Error::invalid("wgmma needs the target sm_90a"));
        }
        let meeting = [Operand::Constant(0), Operand::Constant(WARPGROUP as u64), TRUE];
        self.effect(Effect::Barrier(Barrier::Warpgroup), &meeting, &[]);
        match m.one_of(&["fence", "commit_group", "wait_group", "mma_async"]) {
            Some("fence") => (),
            Some("commit_group") => {
                drop(self.effect(Effect::Group(Queue::Products, Group::Commit), &[], &[]))
            }
            Some("wait_group") => {
                let pending = self.read(&exactly::<1>(operands)?[0], U32)?;
                self.effect(Effect::Group(Queue::Products, Group::Wait), &[pending], &[]);
            }
            Some(_) => self.multiply_async(m, operands)?,
            None => return Err(m.refusal()),
        }
        Ok(())
    }

    fn multiply_async(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        let (is_sparse, [rows, columns, k], kind) = (m.flag("sp"), shape(m)?, self.kind(m)?);
        let (element, held) = (kind.factors[0], k >> usize::from(is_sparse));
        let is_known = rows == 64
            && (1..=256).contains(&columns)
            && columns.is_multiple_of(CORE_LINES)
            && held * element.bits() == ROW_BITS
            && (element.bits() >= 8 || element.bits() == 1 && !is_sparse && !kind.is_exclusive);
        let arithmetic = kind.arithmetic().filter(|_| is_known).ok_or_else(|| m.refusal())?;

        let wrong = || Error::invalid("this wgmma has the wrong number of operands");
        let ([d, a, b], rest) = operands.split_first_chunk().ok_or_else(wrong)?;
        let (sparsity, rest) =
            rest.split_at_checked(2 * usize::from(is_sparse)).ok_or_else(wrong)?;
        let (keeps_sums, immediates) = rest.split_first().ok_or_else(wrong)?;
        let factors = factors(kind, matches!(a, Term::Vector(_)), immediates)?;

        let mut inputs = match factors[0].shared {
            Some(_) => vec![self.read(a, U64)?],
            None => self.read_fragment(a, element, element.registers(16 * held))?,
        };
        inputs.push(self.read(b, U64)?);
        let (ty, keeps_sums) = (kind.d.register(), self.read(keeps_sums, Pred)?);
        let sums = self.read_fragment(d, kind.d, kind.d.registers(16 * columns))?;
        inputs
            .extend(sums.iter().map(|&sum| {
                self.compute(Op::Select(ty), &[sum, Operand::Constant(0), keeps_sums])
            }));
        let sparse = self.sparsity(sparsity, element, held)?;
        inputs.extend(sparse.map(|(metadata, _)| metadata));
        let product = Product {
            arithmetic,
            columns,
            depth: 2,
            factors,
            selector: sparse.map(|(_, selector)| selector),
            has_sums_by_columns: [false; 2],
        };
        let results = self.effect(Effect::Product(product.into()), &inputs, &vec![ty; sums.len()]);
        self.write_fragment(d, kind.d, &results)
    }
}

/// Floats have a sign for each factor. Those of 16 bits then have a flag for each that is in shared memory.
fn factors(kind: Kind, a_is_in_registers: bool, immediates: &[Term]) -> Result<[Factor; 2]> {
    let (bits, is_float) = (kind.factors[0].bits(), matches!(kind.d, Element::Float(_)));
    let shared = Some(Access::new(Space::Window(SHARED), Type::integer(bits as u32, false), 1));
    let mut factors = [shared.filter(|_| !a_is_in_registers), shared]
        .map(|shared| Factor { shared, ..Factor::IN_REGISTERS });
    let wrong = || {
        Error::invalid(
            "this wgmma has the wrong scales, which are 1 or -1, or transpositions, which are 0 or 1",
        )
    };
    let mut immediates = immediates.iter();
    let mut is_next = |other: u64, chosen: u64| match immediates.next() {
        Some(&Term::Integer(number)) if number == other || number == chosen => Ok(number == chosen),
        _ => Err(wrong()),
    };
    for factor in factors.iter_mut().filter(|_| is_float) {
        let sign_bits = (bits - 1..32).step_by(bits).map(|bit| 1 << bit).sum();
        factor.signs = if is_next(1, u64::MAX)? { sign_bits } else { 0 };
    }
    for factor in factors.iter_mut().filter(|factor| bits == 16 && factor.shared.is_some()) {
        factor.is_transposed = is_next(0, 1)?;
    }
    immediates.next().map_or(Ok(factors), |_| Err(wrong()))
}
