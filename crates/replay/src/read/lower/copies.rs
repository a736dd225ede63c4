//! The asynchronous copies and stores.

use super::builder::{Builder, exactly};
use super::memory::{space, without_cache_policy};
use crate::error::{Error, Result};
use crate::form::address::{SHARED, Space};
use crate::form::cooperation::Update;
use crate::form::op::Op;
use crate::form::program::{Access, Action, AsyncCopy, Effect, Operand};
use crate::form::synchronization::{Group, Mbarrier, Queue};
use crate::form::types::Type::{self, Pred, U8, U16, U32, U64};
use crate::read::decode::Modifiers;
use crate::read::syntax::Term;

/// The modifier by which an instruction tells an mbarrier of its bytes.
pub(super) const COUNTS_BYTES: &str = "mbarrier::complete_tx::bytes";
const BULK_ALIGNMENT: usize = 16;

impl<'a> Builder<'a, '_> {
    /// Any instruction that starts with `cp.async` or `cp.reduce.async`.
    pub(super) fn copy_async(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        let (is_bulk, operands) = (m.flag("bulk"), without_cache_policy(m, operands));
        let queue = if is_bulk { Queue::BulkCopies } else { Queue::Copies };
        match m.one_of(&[
            "commit_group",
            "wait_group",
            "wait_all",
            "mbarrier",
            "prefetch",
            "tensor",
        ]) {
            None if is_bulk => self.copy_in_bulk(m, operands)?,
            None => self.copy_element(m, operands)?,
            Some("commit_group") => {
                drop(self.effect(Effect::Group(queue, Group::Commit), &[], &[]))
            }
            Some("wait_group") => {
                m.flag("read");
                let pending = self.read(&exactly::<1>(operands)?[0], U32)?;
                self.effect(Effect::Group(queue, Group::Wait), &[pending], &[]);
            }
            Some("wait_all") => {
                self.effect(Effect::Group(queue, Group::Commit), &[], &[]);
                self.effect(Effect::Group(queue, Group::Wait), &[Operand::Constant(0)], &[]);
            }
            Some("mbarrier") if m.flag("arrive") => {
                let ([address], arrivals) =
                    (exactly(operands)?, Operand::Constant(m.flag("noinc").into()));
                self.on_mbarrier(m, Mbarrier::AfterCopies, address, arrivals, &[])?;
            }
            Some("prefetch") => m.ignore(|_| true),
            Some("tensor") if is_bulk => self.copy_tensor(m, operands)?,
            Some(_) => return Err(m.refusal()),
        }
        Ok(())
    }

    pub(super) fn pointer(
        &mut self,
        space: Space,
        ty: Type,
        address: &Term<'a>,
    ) -> Result<(Access, Operand)> {
        self.address(Access::new(space, ty, 1), address)?.in_memory()
    }

    fn copy_element(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        if m.one_of(&["ca", "cg"]).is_none()
            || space(m) != Space::Window(SHARED)
            || !m.flag("global")
        {
            return Err(m.refusal());
        }
        m.ignore(|modifier| modifier.starts_with("L2::"));
        let [to, from, Term::Integer(bytes @ (4 | 8 | 16)), limit @ ..] = operands else {
            return Err(Error::invalid("cp.async takes two addresses, and a size of 4, 8 or 16"));
        };
        let ((to, target), (from, source)) =
            (self.pointer(Space::Window(SHARED), U8, to)?, self.pointer(Space::Generic, U8, from)?);
        let size = Operand::Constant(*bytes);
        let wanted = match limit {
            [] => size,
            [term] => self.read(term, U32).or_else(|_| {
                let is_ignored = self.read(term, Pred)?;
                Ok::<_, Error>(
                    self.compute(Op::Select(U32), &[Operand::Constant(0), size, is_ignored]),
                )
            })?,
            _ => return Err(Error::invalid("cp.async has too many operands")),
        };
        let copy = AsyncCopy { to, from, alignment: *bytes as usize, update: None, barrier: None };
        self.effect(Effect::Copy(copy.into()), &[target, source, size, wanted], &[]);
        Ok(())
    }

    fn copy_in_bulk(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        m.ignore(|modifier| matches!(modifier, "bulk_group" | "noftz"));
        let (spaces, counts, is_multicast) =
            ([space(m), space(m)], m.flag(COUNTS_BYTES), m.flag("multicast::cluster"));
        let (ty, update) = match m.flag("reduce") {
            true => {
                // The card keeps subnormals here, though the manual says that it flushes those of an f32.
                let typed = m.ty().and_then(|ty| {
                    Some((ty, Some(m.find(|name| Update::named(name, ty, false))?)))
                });
                typed.ok_or_else(|| m.refusal())?
            }
            false => (U8, None),
        };
        let (to, from, size, signal) = match operands {
            [to, from, size, rest @ ..]
                if rest.len() == usize::from(counts) * (1 + usize::from(is_multicast)) =>
            {
                (to, from, size, rest)
            }
            _ => return Err(Error::invalid("the bulk copy has the wrong number of operands")),
        };
        let ((to, target), (from, source)) =
            (self.pointer(spaces[0], ty, to)?, self.pointer(spaces[1], ty, from)?);
        let size = self.read(size, U32)?;
        let mut copy = AsyncCopy { to, from, alignment: BULK_ALIGNMENT, update, barrier: None };
        let mut inputs = vec![target, source, size, size];
        if let [barrier, blocks @ ..] = signal {
            let (access, address) = self.pointer(spaces[0], U64, barrier)?;
            copy.barrier = Some(access);
            inputs.push(address);
            inputs.extend(blocks.first().map(|blocks| self.read(blocks, U16)).transpose()?);
        }
        self.linker.blocks_interact |= update.is_some() && to.space == Space::Generic;
        self.effect(Effect::Copy(copy.into()), &inputs, &[]);
        Ok(())
    }

    /// `st.async` and `red.async`, which write and then tell an mbarrier.
    pub(super) fn write_async(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        let [write @ .., barrier] = operands else { return Err(m.refusal()) };
        if !m.flag(COUNTS_BYTES) {
            return Err(m.refusal());
        }
        if m.mnemonic == "st" {
            self.store(m, write)?
        } else {
            self.atomic(m, write)?
        };
        let last = self.routine.basic_blocks[self.bb].instructions.last().map(|each| &each.action);
        let Some(&Action::Effect(Effect::Store(written) | Effect::Atomic(written, _))) = last
        else {
            return Err(m.refusal());
        };
        let (access, address) = self.pointer(written.space, U64, barrier)?;
        let bytes = Operand::Constant(written.size() as u64);
        self.effect(Effect::Mbarrier(access, Mbarrier::Complete), &[address, bytes], &[]);
        Ok(())
    }
}
