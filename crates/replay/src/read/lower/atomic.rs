//! `atom` and `red`.

use super::builder::{Builder, exactly};
use super::memory::{elements, without_cache_policy};
use crate::error::{Error, Result};
use crate::form::address::Space;
use crate::form::cooperation::Update;
use crate::form::op::{FloatOp, IntegerOp, Mode, Op};
use crate::form::program::Effect;
use crate::form::types::Type::{self, U32};
use crate::read::decode::Modifiers;
use crate::read::syntax::Term;

pub(super) fn update(name: &str, ty: Type, ftz: bool) -> Option<Update> {
    let integer = |op| ty.is_integer().then_some(Update::Combine(Op::Integer(op, ty)));
    let float = |op| {
        let mode = Mode { ftz: ftz && ty == Type::F32, ..Mode::NEAREST };
        let is_arithmetic = matches!(ty.lane(), Type::F16 | Type::Bf16 | Type::F32 | Type::F64);
        is_arithmetic.then_some(Update::Combine(Op::Float(op, ty, mode)))
    };
    match name {
        "add" => integer(IntegerOp::Add).or(float(FloatOp::Add)),
        "min" => integer(IntegerOp::Min).or(float(FloatOp::Min)),
        "max" => integer(IntegerOp::Max).or(float(FloatOp::Max)),
        "and" => integer(IntegerOp::And),
        "or" => integer(IntegerOp::Or),
        "xor" => integer(IntegerOp::Xor),
        "exch" => Some(Update::Exchange),
        "cas" => Some(Update::CompareAndSwap),
        "inc" if ty == U32 => Some(Update::Increment),
        "dec" if ty == U32 => Some(Update::Decrement),
        _ => None,
    }
}

impl<'a> Builder<'a, '_> {
    /// `red` has no destination.
    pub(super) fn atomic(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        m.flag("noftz");
        let (destination, address, sources) = match (m.mnemonic, without_cache_policy(m, operands))
        {
            ("atom", [destination, address, sources @ ..]) => (Some(destination), address, sources),
            ("red", [address, sources @ ..]) => (None, address, sources),
            _ => return Err(Error::invalid("an atomic instruction needs an address")),
        };
        let (access, address) = self.in_memory(m, address)?;
        let update = m.find(|name| update(name, access.ty, true)).ok_or_else(|| m.refusal())?;
        let sources: &[_] = match update {
            Update::CompareAndSwap => exactly::<2>(sources)?,
            _ => exactly::<1>(sources)?,
        };
        let mut inputs = vec![address];
        for source in sources {
            for element in elements(source, access.elements)? {
                inputs.push(self.read(element, access.ty)?);
            }
        }
        self.linker.blocks_interact |= access.space == Space::Generic;
        let old =
            self.effect(Effect::Atomic(access, update), &inputs, &vec![access.ty; access.elements]);
        let destinations = match destination {
            None | Some(Term::Name("_", 0)) => &[],
            Some(term) => elements(term, access.elements)?,
        };
        destinations
            .iter()
            .zip(old)
            .try_for_each(|(term, value)| self.write(term, access.ty, value))
    }
}
