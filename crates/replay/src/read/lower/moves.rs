//! `mov`, which also packs and unpacks.

use super::builder::{Builder, exactly};
use super::memory::{elements, shape};
use crate::error::{Error, Result};
use crate::form::op::Op;
use crate::form::program::Operand;
use crate::form::types::Type;
use crate::read::decode::Modifiers;
use crate::read::syntax::Term;

impl<'a> Builder<'a, '_> {
    /// Either side may be a list of equal parts. All of the source is read before anything is written.
    pub(super) fn mov(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        let ((ty, count), [destination, source]) = (shape(m)?, exactly(operands)?);
        let special_vector;
        let source = match *source {
            Term::Name(name, 0) if count > 1 => {
                special_vector = Term::elements_of(name, count);
                &special_vector
            }
            _ => source,
        };
        let ((sources, mut from), (destinations, to)) =
            (parts(source, ty, count)?, parts(destination, ty, count)?);
        let mut values =
            sources.iter().map(|term| self.read(term, from)).collect::<Result<Vec<_>>>()?;
        while values.len() > count {
            values = values.chunks(2).map(|pair| self.compute(Op::Pack(from), pair)).collect();
            from = Op::Pack(from).result();
        }
        let fields = (destinations.len() / count) as u32;
        let mut field = |whole: Operand, index| match fields {
            1 if count == 1 => whole,
            // A copy, since an element may be written before another reads it.
            1 => self.compute(Op::Move(ty), &[whole]),
            _ => self.compute(Op::Extract { part: to, whole: ty, index }, &[whole]),
        };
        let all = values.into_iter().flat_map(|whole| (0..fields).map(move |index| (whole, index)));
        let values: Vec<_> = all.map(|(whole, index)| field(whole, index)).collect();
        destinations.iter().zip(values).try_for_each(|(term, value)| self.write(term, to, value))
    }
}

/// The parts of an operand that has `count` elements of a type, and the type of each part.
fn parts<'t, 'a>(term: &'t Term<'a>, ty: Type, count: usize) -> Result<(&'t [Term<'a>], Type)> {
    match term {
        Term::Vector(items) if items.len() > count => match items.len() {
            parts @ (2 | 4) if ty.size() * count >= parts => {
                Ok((items, Type::integer(ty.bits() / (parts / count) as u32, false)))
            }
            parts => Err(Error::invalid(format!("a .{ty} has no {parts} parts"))),
        },
        _ => Ok((elements(term, count)?, ty)),
    }
}
