//! The type of the values in a binary file, and whether an operand can take them.

use std::fmt;

use anyhow::{Result, bail, ensure};
use mufu_numbers::Type;

use super::layout::Layout;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Float,
    Bfloat,
    E4m3,
    E5m2,
    E2m1,
    Int,
    Uint,
    Bool,
    Complex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Dtype {
    pub class: Class,
    pub bits: u64,
}

impl Dtype {
    pub fn of_lane(ty: Type) -> Self {
        let class = match ty {
            Type::F16 | Type::F16x2 | Type::F32 | Type::F64 | Type::F64High => Class::Float,
            Type::Bf16 | Type::Bf16x2 => Class::Bfloat,
            Type::E4m3 | Type::E4m3x2 => Class::E4m3,
            Type::E5m2 | Type::E5m2x2 => Class::E5m2,
            Type::E2m1x2 => Class::E2m1,
            Type::Signed { .. } => Class::Int,
            Type::Unsigned { .. } => Class::Uint,
        };
        Self { class, bits: ty.lane_bits().into() }
    }

    /// The integers that hold a type's elements as bits.
    pub fn of_bits(ty: Type) -> Self {
        Self { class: Class::Uint, bits: 8 * ty.size() as u64 }
    }

    /// The numbers that a bool or a complex number is made of. Only a kernel takes such an array.
    fn part(self) -> Option<Self> {
        match self.class {
            Class::Bool => Some(Self { class: Class::Uint, ..self }),
            Class::Complex => Some(Self { class: Class::Float, bits: self.bits / 2 }),
            _ => None,
        }
    }

    fn is_in_numpy(self) -> bool {
        matches!(self.class, Class::Float | Class::Int | Class::Uint)
    }

    /// The advice that turns other values into those of a type.
    pub fn cast_to(ty: Type) -> String {
        let lane = Self::of_lane(ty);
        match lane.class {
            // ml_dtypes gives each of these a byte of its own.
            Class::E2m1 => "pack two values in each numpy.uint8".into(),
            _ if lane.is_in_numpy() => format!("cast values with .astype(numpy.{lane})"),
            _ => format!("cast values with .astype(ml_dtypes.{lane})"),
        }
    }

    /// The layout of the elements of `ty` in an array of this dtype.
    pub fn elements_of(self, ty: Type, stored: Layout) -> Result<Layout> {
        let fits = stored.shape.iter().try_fold(128_u64, |bits, &n| bits.checked_mul(n.max(1)));
        ensure!(fits.is_some(), "the header's shape is impossibly large; save it again");
        let (lane, bits) = (Self::of_lane(ty), Self::of_bits(ty));
        if self == lane {
            return if ty.lanes() == 1 { Ok(stored) } else { paired(stored, ty) };
        }
        if self.part() == Some(lane) && ty.lanes() == 1 {
            return Ok(Layout { made_of_parts: Some(self), ..stored });
        }
        if self == bits {
            let has_own_dtype = ty.lanes() == 1 && lane.is_in_numpy() && lane != bits;
            return Ok(Layout { as_bits: has_own_dtype, ..stored });
        }
        // A view of another width would split or join the values.
        let view = match self.bits == bits.bits {
            true => format!(", or save bits with .view(numpy.{bits})"),
            false => String::new(),
        };
        let is_own = |other: &Type| Self::of_lane(*other) == self && ty.float().is_some();
        let own = [Type::F16, Type::Bf16, Type::F32, Type::F64].into_iter().find(is_own);
        let retype = own.map(|own| {
            format!(". If a formula or a library function ran in {own}, give --type {own}")
        });
        let (cast, retype) = (Self::cast_to(ty), retype.unwrap_or_default());
        bail!("the dtype is {self}, but the operation takes {ty}; {cast}{view}{retype}")
    }
}

/// Takes neighbours along the last axis as the halves of an element. An axis of just two goes.
fn paired(stored: Layout, ty: Type) -> Result<Layout> {
    ensure!(
        !stored.fortran_order && !stored.big_endian,
        "{ty} takes neighbours in pairs, so the array must be little-endian and in C order"
    );
    let mut shape = stored.shape.clone();
    let last = shape.pop().unwrap_or(1);
    ensure!(last.is_multiple_of(2), "{ty} takes values in pairs, but the last axis has {last}");
    shape.extend((last != 2).then_some(last / 2));
    Ok(Layout { unpaired_shape: Some(stored.shape), ..Layout::in_c_order(shape) })
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (family, suffix) = match self.class {
            Class::Float => ("float", ""),
            Class::Bfloat => ("bfloat", ""),
            Class::E4m3 => ("float", "_e4m3fn"),
            Class::E5m2 => ("float", "_e5m2"),
            Class::E2m1 => ("float", "_e2m1fn"),
            Class::Int => ("int", ""),
            Class::Uint => ("uint", ""),
            Class::Bool => return f.write_str("bool"),
            Class::Complex => ("complex", ""),
        };
        write!(f, "{family}{}{suffix}", self.bits)
    }
}
