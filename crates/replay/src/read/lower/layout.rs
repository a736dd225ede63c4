//! The size and alignment of what is declared, and the bits of constants.

use crate::error::{Error, Result};
use crate::form::op::Mode;
use crate::form::types::Type;
use crate::limits;
use crate::meaning::convert;
use crate::read::syntax::{Declaration, Term};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub element: Type,
    pub size: u64,
    pub alignment: u64,
}

impl Layout {
    pub fn of(declaration: &Declaration) -> Result<Self> {
        let Declaration { ty, name, line, .. } = *declaration;
        let element = Type::named(ty)
            .ok_or_else(|| Error::not_modelled(format!("the type .{ty}")).at(line))?;
        let mut extents = declaration.extents.clone();
        if let (Some(open @ 0), Some(Term::Vector(items))) =
            (extents.first_mut(), &declaration.initializer)
        {
            *open = items.len() as u64;
        }
        let size = extents.into_iter().fold(element.size() as u64, u64::saturating_mul);
        let limit = if declaration.space == "param" {
            limits::PARAMETER_BYTES
        } else {
            limits::VARIABLE_BYTES
        };
        if size > limit {
            return Err(Error::limit(format!("{name} is over the limit of {limit} bytes")).at(line));
        }
        let alignment = declaration.alignment.unwrap_or(element.size() as u64 * declaration.lanes);
        if !alignment.is_power_of_two() || alignment > limits::VARIABLE_BYTES {
            return Err(
                Error::invalid(format!("{name} cannot be aligned to {alignment} bytes")).at(line)
            );
        }
        Ok(Self { element, size, alignment })
    }

    /// A parameter is passed in registers: the type of each, and their number.
    pub fn words(self) -> (Type, usize) {
        let word = if self.alignment >= 8 { Type::U64 } else { Type::U32 };
        (word, self.size.div_ceil(word.size() as u64) as usize)
    }
}

/// The bits of a literal as an operand of this type; `None` if it cannot be one.
pub(super) fn constant(term: &Term, ty: Type) -> Option<u64> {
    let rounded = |from, bits| convert(ty, from, Mode::NEAREST, [bits, 0]);
    Some(match (term, ty) {
        (&Term::Integer(x), Type::Pred) => (x != 0).into(),
        (Term::Integer(_), Type::F32 | Type::F64) => return None,
        (&Term::Integer(x), _) => x & ty.mask(),
        // The assembler does not widen one for an f64, but takes its bits.
        (&Term::F32(bits), _) if ty.bits() == 32 || ty == Type::F64 => bits.into(),
        (&Term::F64(bits), Type::F32) => rounded(Type::F64, bits),
        (&Term::F64(bits), _) if ty.is_wide() => bits,
        _ => return None,
    })
}
