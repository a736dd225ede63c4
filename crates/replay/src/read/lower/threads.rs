//! Barriers, and the instructions of a warp.

use super::builder::{Builder, exactly, wrong_count};
use crate::error::{Error, Result};
use crate::form::cooperation::{Shuffle, WARP, WarpOp};
use crate::form::op::{IntegerOp, Op, Relation};
use crate::form::program::{Edge, Effect, Exit, Operand, TRUE, WHOLE_WARP};
use crate::form::types::Type::{self, Pred, U32};
use crate::read::decode::Modifiers;
use crate::read::syntax::Term;

const ZERO: Operand = Operand::Constant(0);

impl<'a> Builder<'a, '_> {
    pub(super) fn compare(&mut self, relation: u8, a: Operand, b: Operand) -> Operand {
        self.compute(Op::Compare { relation: Relation(relation), ty: U32, ftz: false }, &[a, b])
    }

    fn warp(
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

    pub(super) fn active_mask(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        m.flag("b32");
        let [destination] = exactly(operands)?;
        let mask = self.effect(Effect::ActiveMask, &[], &[U32])[0];
        self.write(destination, U32, mask)
    }

    /// `bar` and `barrier`. The threads for which the guard is false go around it.
    pub(super) fn barrier(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        m.ignore(|modifier| matches!(modifier, "cta" | "aligned"));
        if self.guard == TRUE {
            return self.unguarded_barrier(m, operands);
        }
        let [inside, after] = [self.new_block(), self.new_block()];
        let (condition, edges) =
            (std::mem::replace(&mut self.guard, TRUE), [inside, after].map(Edge::to));
        self.end_block(Exit::Branch { condition, edges, line: self.line }, inside);
        self.unguarded_barrier(m, operands)?;
        self.end_block(Exit::Jump(Edge::to(after)), after);
        Ok(())
    }

    fn unguarded_barrier(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        match (m.flag("warp"), m.one_of(&["sync", "red"])) {
            (true, Some("sync")) => {
                let [members] = exactly(operands)?;
                let members = self.read(members, U32)?;
                self.warp(WarpOp::Sync, members, &[], &[]);
                Ok(())
            }
            (false, Some("sync")) => self.arrive_and_wait(operands, TRUE, &[]).map(drop),
            (false, Some(_)) => self.reduce_block(m, operands),
            _ => Err(m.refusal()),
        }
    }

    /// `operands` are the barrier's number, and perhaps the number of threads that it waits for.
    fn arrive_and_wait(
        &mut self,
        operands: &[Term<'a>],
        predicate: Operand,
        results: &[Type],
    ) -> Result<Vec<Operand>> {
        let (number, count) = match operands {
            [number] => (self.read(number, U32)?, ZERO),
            [number, count] => (self.read(number, U32)?, self.read(count, U32)?),
            _ => return Err(wrong_count(2, operands.len())),
        };
        Ok(self.effect(Effect::Barrier, &[number, count, predicate], results))
    }

    fn reduce_block(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        let (mode, ty) = m.one_of(&["popc", "and", "or"]).zip(m.ty()).ok_or_else(|| m.refusal())?;
        let [destination, number, predicate] = operands else {
            return Err(Error::not_modelled("a reduction over a part of the block"));
        };
        let mut predicate = self.read(predicate, Pred)?;
        if mode == "and" {
            predicate = self.integer(IntegerOp::Not, Pred, &[predicate]);
        }
        let count = self.arrive_and_wait(std::slice::from_ref(number), predicate, &[U32])?[0];
        let result = match (mode, ty) {
            ("popc", U32) => count,
            ("and", Pred) => self.compare(Relation::EQUAL, count, ZERO),
            ("or", Pred) => self.compare(Relation::GREATER, count, ZERO),
            _ => return Err(m.refusal()),
        };
        self.write(destination, ty, result)
    }
}
