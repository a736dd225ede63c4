//! The instructions that convert addresses, or tell where they lead.

use super::builder::{Builder, exactly};
use super::memory::space;
use crate::error::Result;
use crate::form::address::{CONSTANT, LOCAL, RANK_SHIFT, SHARED, Space, WINDOW_BITS};
use crate::form::op::IntegerOp::{Add, Bfe, Bfi, Not, Or, Sub};
use crate::form::op::{Op, Relation};
use crate::form::program::Operand::{self, Constant};
use crate::form::special::Special;
use crate::form::types::Type::{self, Pred, U32, U64};
use crate::read::decode::Modifiers;
use crate::read::syntax::Term;

/// The start and the length of the bits in which a shared address has its block's rank.
const RANK_FIELD: [Operand; 2] = [Constant(RANK_SHIFT as u64), Constant(32 - RANK_SHIFT as u64)];

impl<'a> Builder<'a, '_> {
    pub(super) fn convert_address(
        &mut self,
        m: &mut Modifiers,
        operands: &[Term<'a>],
    ) -> Result<()> {
        let (from_generic, space) = (m.flag("to"), space(m));
        m.ty().filter(|&ty| ty == U64).ok_or_else(|| m.refusal())?;
        let [destination, source] = exactly(operands)?;
        let address = self.read(source, U64)?;
        let converted = match space {
            Space::Generic => address,
            Space::Window(start) => {
                self.integer(if from_generic { Sub } else { Add }, U64, &[address, Constant(start)])
            }
        };
        self.write(destination, U64, converted)
    }

    pub(super) fn is_in_space(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        let spaces = ["global", "const", "local", "shared", "shared::cta", "shared::cluster"];
        let (space, [destination, source]) =
            (m.one_of(&spaces).ok_or_else(|| m.refusal())?, exactly(operands)?);
        let address = self.read(source, U64)?;
        let holds = match space {
            "const" => self.is_within(address, Constant(CONSTANT), CONSTANT),
            "local" => self.is_within(address, Constant(LOCAL), 1 << WINDOW_BITS),
            "shared::cluster" => self.is_within(address, Constant(SHARED), 1 << WINDOW_BITS),
            "global" => {
                let in_a_window = self.is_within(address, Constant(LOCAL), 2 << WINDOW_BITS);
                let is_constant = self.is_within(address, Constant(CONSTANT), CONSTANT);
                let is_other = self.integer(Or, Pred, &[in_a_window, is_constant]);
                self.integer(Not, Pred, &[is_other])
            }
            _ if !self.linker.is_for_a_kernel() => {
                self.is_within(address, Constant(SHARED), 1 << RANK_SHIFT)
            }
            _ => {
                let (own, _) = self.special(Special::SharedAddress(0));
                let own = self.resize(own, U32, U64);
                let start = self.integer(Add, U64, &[own, Constant(SHARED)]);
                self.is_within(address, start, 1 << RANK_SHIFT)
            }
        };
        self.write(destination, Pred, holds)
    }

    fn is_within(&mut self, address: Operand, start: Operand, length: u64) -> Operand {
        let offset = self.integer(Sub, U64, &[address, start]);
        let below = Op::Compare { relation: Relation(Relation::LESS), ty: U64, ftz: false };
        self.compute(below, &[offset, Constant(length)])
    }

    /// `mapa`: the same offset in the shared memory of another block of the cluster.
    pub(super) fn map_to_block(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        let (ty, [destination, address, rank]) =
            (self.cluster_address_type(m)?, exactly(operands)?);
        let (address, rank) = (self.read(address, ty)?, self.read(rank, U32)?);
        let rank = self.resize(rank, U32, ty);
        let mapped = self.integer(Bfi, ty, &[rank, address, RANK_FIELD[0], RANK_FIELD[1]]);
        self.write(destination, ty, mapped)
    }

    /// `getctarank`.
    pub(super) fn block_of_address(
        &mut self,
        m: &mut Modifiers,
        operands: &[Term<'a>],
    ) -> Result<()> {
        let (ty, [destination, address]) = (self.cluster_address_type(m)?, exactly(operands)?);
        let address = self.read(address, ty)?;
        let rank = self.integer(Bfe, ty, &[address, RANK_FIELD[0], RANK_FIELD[1]]);
        let rank = self.resize(rank, ty, U32);
        self.write(destination, U32, rank)
    }

    fn cluster_address_type(&mut self, m: &mut Modifiers) -> Result<Type> {
        self.linker.has_clusters = true;
        m.flag("shared::cluster");
        m.look_up(&[("u32", U32), ("u64", U64)]).ok_or_else(|| m.refusal())
    }
}
