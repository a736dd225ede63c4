//! The instructions of a warp.

use super::builder::{Builder, exactly};
use crate::error::Result;
use crate::form::cooperation::{Shuffle, WARP, WarpOp};
use crate::form::op::{IntegerOp, Op, Relation};
use crate::form::program::{Effect, Operand, TRUE, WHOLE_WARP};
use crate::form::types::Type::{self, Pred, U32};
use crate::read::decode::Modifiers;
use crate::read::syntax::Term;

const ZERO: Operand = Operand::Constant(0);

impl<'a> Builder<'a, '_> {
    pub(super) fn compare(&mut self, relation: u8, a: Operand, b: Operand) -> Operand {
        self.compute(Op::Compare { relation: Relation(relation), ty: U32, ftz: false }, &[a, b])
    }

    pub(super) fn warp(
        &mut self,
        op: WarpOp,
        members: Operand,
        operands: &[Operand],
        results: &[Type],
    ) -> Vec<Operand> {
        self.effect(Effect::Warp(op), &[&[members], operands].concat(), results)
    }

    /// The value that another lane of the whole warp has.
    pub(super) fn in_lane(&mut self, value: Operand, lane: Operand, ty: Type) -> Operand {
        let last = Operand::Constant(WARP as u64 - 1);
        self.warp(WarpOp::Shuffle(Shuffle::Index), WHOLE_WARP, &[value, lane, last], &[ty])[0]
    }

    /// Writes `d`, or `d|p`.
    fn write_pair(
        &mut self,
        term: &Term<'a>,
        value: Operand,
        predicate: Option<Operand>,
    ) -> Result<()> {
        match (term, predicate) {
            (&Term::Both(first, second), Some(predicate)) => {
                self.write(&Term::Name(first, 0), U32, value)?;
                self.write(&Term::Name(second, 0), Pred, predicate)
            }
            _ => self.write(term, U32, value),
        }
    }

    pub(super) fn shuffle(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        use Shuffle::*;
        let mode = m.look_up(&[("up", Up), ("down", Down), ("bfly", Butterfly), ("idx", Index)]);
        let mode = mode.filter(|_| m.flag("sync") && m.flag("b32")).ok_or_else(|| m.refusal())?;
        let [destination, a, b, c, members] = exactly(operands)?;
        let (sources, members) = (
            [self.read(a, U32)?, self.read(b, U32)?, self.read(c, U32)?],
            self.read(members, U32)?,
        );
        let types: &[_] = if matches!(destination, Term::Both(..)) { &[U32, Pred] } else { &[U32] };
        let results = self.warp(WarpOp::Shuffle(mode), members, &sources, types);
        self.write_pair(destination, results[0], results.get(1).copied())
    }

    pub(super) fn vote(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        let mode = m.one_of(&["all", "any", "uni", "ballot"]).filter(|_| m.flag("sync"));
        let (mode, ty) = mode.zip(m.ty()).ok_or_else(|| m.refusal())?;
        let [destination, predicate, members] = exactly(operands)?;
        let (predicate, members) = (self.read(predicate, Pred)?, self.read(members, U32)?);
        let ballot = |this: &mut Self, x| this.warp(WarpOp::Ballot, members, &[x], &[U32])[0];
        let (ayes, voters) = (ballot(self, predicate), ballot(self, TRUE));
        let all = self.compare(Relation::EQUAL, ayes, voters);
        let none = self.compare(Relation::EQUAL, ayes, ZERO);
        let result = match (mode, ty) {
            ("all", Pred) => all,
            ("any", Pred) => self.integer(IntegerOp::Not, Pred, &[none]),
            ("uni", Pred) => self.integer(IntegerOp::Or, Pred, &[all, none]),
            ("ballot", U32) => ayes,
            _ => return Err(m.refusal()),
        };
        self.write(destination, ty, result)
    }

    pub(super) fn match_values(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        let mode = m.one_of(&["all", "any"]).filter(|_| m.flag("sync"));
        let ty = m.look_up(&[("b32", U32), ("b64", Type::U64)]);
        let (mode, ty) = mode.zip(ty).ok_or_else(|| m.refusal())?;
        let [destination, value, members] = exactly(operands)?;
        let (value, members) = (self.read(value, ty)?, self.read(members, U32)?);
        let equal = self.warp(WarpOp::Match, members, &[value], &[U32])[0];
        if mode == "any" {
            return self.write(destination, U32, equal);
        }
        let voters = self.warp(WarpOp::Ballot, members, &[TRUE], &[U32])[0];
        let all = self.compare(Relation::EQUAL, equal, voters);
        let mask = self.compute(Op::Select(U32), &[voters, ZERO, all]);
        self.write_pair(destination, mask, Some(all))
    }

    pub(super) fn reduce_warp(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        use IntegerOp::*;
        let op = m.look_up(&[
            ("add", Add),
            ("min", Min),
            ("max", Max),
            ("and", And),
            ("or", Or),
            ("xor", Xor),
        ]);
        let ty = m.ty().filter(|ty| matches!(ty, U32 | Type::S32) && m.flag("sync"));
        let (op, ty) = op.zip(ty).ok_or_else(|| m.refusal())?;
        let [destination, value, members] = exactly(operands)?;
        let (value, members) = (self.read(value, ty)?, self.read(members, U32)?);
        let result = self.warp(WarpOp::Reduce(Op::Integer(op, ty)), members, &[value], &[ty])[0];
        self.write(destination, ty, result)
    }

    pub(super) fn elect(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        m.flag("sync");
        let [destination, members] = exactly(operands)?;
        let members = self.read(members, U32)?;
        let results = self.warp(WarpOp::Elect, members, &[], &[U32, Pred]);
        self.write_pair(destination, results[0], Some(results[1]))
    }

    pub(super) fn active_mask(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        m.flag("b32");
        let [destination] = exactly(operands)?;
        let mask = self.effect(Effect::ActiveMask, &[], &[U32])[0];
        self.write(destination, U32, mask)
    }
}
