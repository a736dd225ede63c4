//! Named barriers, those of a cluster, mbarriers and fences.

use super::builder::{Builder, exactly, wrong_count};
use super::memory::scope;
use crate::error::{Error, Result};
use crate::form::cooperation::WarpOp;
use crate::form::op::{IntegerOp, Relation};
use crate::form::program::{Edge, Effect, Exit, Operand, TRUE};
use crate::form::synchronization::{Barrier, ClusterBarrier, Mbarrier, Scope};
use crate::form::types::Type::{self, Pred, U32, U64};
use crate::read::decode::Modifiers;
use crate::read::syntax::Term;

const ZERO: Operand = Operand::Constant(0);

impl<'a> Builder<'a, '_> {
    /// `bar` and `barrier`. The threads for which the guard is false go around it.
    pub(super) fn barrier(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        m.ignore(|modifier| matches!(modifier, "cta" | "aligned"));
        if self.guard == TRUE {
            return self.unguarded_barrier(m, operands);
        }
        let [inside, after] = [self.new_basic_block(), self.new_basic_block()];
        let (condition, edges) =
            (std::mem::replace(&mut self.guard, TRUE), [inside, after].map(Edge::to));
        self.end_basic_block(Exit::Branch { condition, edges, line: self.line }, inside);
        self.unguarded_barrier(m, operands)?;
        self.end_basic_block(Exit::Jump(Edge::to(after)), after);
        Ok(())
    }

    fn unguarded_barrier(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        match (m.one_of(&["warp", "cluster"]), m.one_of(&["sync", "red", "arrive", "wait"])) {
            (Some("warp"), Some("sync")) => {
                let [members] = exactly(operands)?;
                let members = self.read(members, U32)?;
                self.warp(WarpOp::Sync, members, &[], &[]);
            }
            (Some("cluster"), Some(step @ ("arrive" | "wait"))) => {
                m.one_of(&["release", "relaxed", "acquire"]);
                let [] = exactly(operands)?;
                self.linker.has_clusters = true;
                let step =
                    if step == "wait" { ClusterBarrier::Wait } else { ClusterBarrier::Arrive };
                self.effect(Effect::ClusterBarrier(step), &[], &[]);
            }
            (None, Some("sync")) => drop(self.named_barrier(Barrier::Sync, operands, TRUE, &[])?),
            (None, Some("arrive")) => {
                drop(self.named_barrier(Barrier::Arrive, exactly::<2>(operands)?, TRUE, &[])?)
            }
            (None, Some("red")) => self.reduce_block(m, operands)?,
            _ => return Err(m.refusal()),
        }
        Ok(())
    }

    /// `operands` are the barrier's number, and perhaps the number of threads that it waits for.
    fn named_barrier(
        &mut self,
        kind: Barrier,
        operands: &[Term<'a>],
        predicate: Operand,
        results: &[Type],
    ) -> Result<Vec<Operand>> {
        let (number, count) = match operands {
            [number] => (self.read(number, U32)?, ZERO),
            [number, count] => (self.read(number, U32)?, self.read(count, U32)?),
            _ => return Err(wrong_count(2, operands.len())),
        };
        Ok(self.effect(Effect::Barrier(kind), &[number, count, predicate], results))
    }

    fn reduce_block(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        let (mode, ty) = m.one_of(&["popc", "and", "or"]).zip(m.ty()).ok_or_else(|| m.refusal())?;
        let [destination, barrier @ .., predicate] = operands else {
            return Err(wrong_count(3, operands.len()));
        };
        let mut predicate = self.read(predicate, Pred)?;
        if mode == "and" {
            predicate = self.integer(IntegerOp::Not, Pred, &[predicate]);
        }
        let count = self.named_barrier(Barrier::Sync, barrier, predicate, &[U32])?[0];
        let result = match (mode, ty) {
            ("popc", U32) => count,
            ("and", Pred) => self.compare(Relation::EQUAL, count, ZERO),
            ("or", Pred) => self.compare(Relation::GREATER, count, ZERO),
            _ => return Err(m.refusal()),
        };
        self.write(destination, ty, result)
    }

    pub(super) fn mbarrier(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        const NAMES: [&str; 8] = [
            "init",
            "inval",
            "arrive",
            "arrive_drop",
            "complete_tx",
            "test_wait",
            "try_wait",
            "pending_count",
        ];
        m.flag("noComplete");
        let (name, expects, by_parity) = (m.one_of(&NAMES), m.flag("expect_tx"), m.flag("parity"));
        let (op, destination, address, number) = match (name, operands) {
            (Some("init"), [address, count]) => (Mbarrier::Init, None, address, count),
            (Some("inval"), [address]) => (Mbarrier::Invalidate, None, address, &Term::Integer(0)),
            (None, [address, bytes]) if expects => (Mbarrier::Expect, None, address, bytes),
            (Some("complete_tx"), [address, bytes]) => (Mbarrier::Complete, None, address, bytes),
            (Some(name @ ("arrive" | "arrive_drop")), [state, address, count @ ..])
                if count.len() < 2 =>
            {
                let op = Mbarrier::Arrive { expects, drops: name == "arrive_drop" };
                (op, Some((state, U64)), address, count.first().unwrap_or(&Term::Integer(1)))
            }
            // A limit on the time may follow. Here the answer comes at once.
            (
                Some("test_wait" | "try_wait"),
                [holds, address, phase] | [holds, address, phase, _],
            ) => (Mbarrier::Test { by_parity }, Some((holds, Pred)), address, phase),
            (Some("pending_count"), [count, state]) if m.flag("b64") => {
                return self.pending_count(count, state);
            }
            (None, _) => return Err(m.refusal()),
            _ => return Err(Error::invalid("the operation on an mbarrier has the wrong operands")),
        };
        let number =
            self.read(number, if op == (Mbarrier::Test { by_parity: false }) { U64 } else { U32 })?;
        let results =
            self.on_mbarrier(m, op, address, number, destination.map(|(_, ty)| ty).as_slice())?;
        destination.map_or(Ok(()), |(term, ty)| self.write(term, ty, results[0]))
    }

    pub(super) fn on_mbarrier(
        &mut self,
        m: &mut Modifiers,
        op: Mbarrier,
        address: &Term<'a>,
        number: Operand,
        results: &[Type],
    ) -> Result<Vec<Operand>> {
        match self.in_memory(m, address)? {
            (access, address) if (access.ty, access.elements) == (U64, 1) => {
                Ok(self.effect(Effect::Mbarrier(access, op), &[address, number], results))
            }
            _ => Err(m.refusal()),
        }
    }

    fn pending_count(&mut self, destination: &Term<'a>, state: &Term<'a>) -> Result<()> {
        let (state, shift) =
            (self.read(state, U64)?, Operand::Constant(Mbarrier::PENDING_SHIFT.into()));
        let field = self.integer(IntegerOp::Shr, U64, &[state, shift]);
        let field = self.resize(field, U64, U32);
        let count = self.integer(IntegerOp::Sub, U32, &[ZERO, field]);
        let count =
            self.integer(IntegerOp::And, U32, &[count, Operand::Constant(Mbarrier::COUNT_MASK)]);
        self.write(destination, U32, count)
    }

    /// `fence` and `membar`, of any kind.
    pub(super) fn fence(&mut self, m: &mut Modifiers) {
        if m.find(|name| name.starts_with("async").then_some(())).is_some() {
            self.effect(Effect::ProxyFence, &[], &[]);
        }
        // A proxy's fence orders no threads.
        let scope = scope(m).filter(|_| !m.flag("proxy")).unwrap_or(Scope::Block);
        self.linker.blocks_interact |= scope == Scope::Grid;
        m.ignore(|_| true);
        self.effect(Effect::Fence(scope), &[], &[]);
    }
}
