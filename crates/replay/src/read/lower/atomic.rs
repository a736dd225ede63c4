//! `atom` and `red`.

use super::builder::{Builder, exactly};
use super::memory::{elements, without_cache_policy};
use crate::error::{Error, Result};
use crate::form::cooperation::Update;
use crate::form::program::Effect;
use crate::read::decode::Modifiers;
use crate::read::syntax::Term;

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
        let update =
            m.find(|name| Update::named(name, access.ty, true)).ok_or_else(|| m.refusal())?;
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
