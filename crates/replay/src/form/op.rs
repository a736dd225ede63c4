//! The operations that compute one value from up to four, and touch nothing else.
//!
//! A PTX instruction with several results, or several steps, is read as several of these.

use std::fmt;
use std::hash::{Hash, Hasher};

use mufu::{Format, Operation};

use super::types::Type::{self, *};
use super::video::Video;

pub(crate) const MAX_OPERANDS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Move(Type),
    /// The first operand if the third is true, else the second.
    Select(Type),
    /// The first of two words if the third operand, under this mask, is so related to the fourth, else
    /// the second. Only the optimiser makes it.
    SelectIf(Relation, Type, u32),
    /// The field of type `part` with this index in a `whole`, counting from the low end.
    Extract {
        part: Type,
        whole: Type,
        index: u32,
    },
    /// Two values of this type side by side, with the first in the low bits.
    Pack(Type),
    Integer(IntegerOp, Type),
    Video(Video),
    Float(FloatOp, Type, Mode),
    /// An approximate instruction, which the unit's model evaluates.
    Unit(UnitOp),
    Compare {
        relation: Relation,
        ty: Type,
        ftz: bool,
    },
    /// Whether a float is in one of the classes.
    Test(Classes, Type),
    /// From two scalars to a packed type, the first operand gives the high lane.
    Convert {
        to: Type,
        from: Type,
        mode: Mode,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum IntegerOp {
    Add,
    Sub,
    AddSat,
    SubSat,
    /// The carry out of a + b + c, where c is 0 or 1.
    Carry,
    MulLo,
    MulHi,
    MulWide,
    MadLo,
    /// The high word of a · b + c, for unsigned words. Only the optimiser makes it.
    MadWideHi,
    Mul24Lo,
    Mul24Hi,
    Sad,
    Div,
    Rem,
    Abs,
    Neg,
    Min,
    Max,
    /// The type is the first operand's. `first` is the first byte that is read of the second.
    Dot {
        terms: u8,
        first: u8,
        second_signed: bool,
    },
    And,
    Or,
    Xor,
    Not,
    Lop3,
    Shl,
    Shr,
    Shf {
        left: bool,
        clamp: bool,
    },
    Popc,
    Clz,
    Bfind {
        shift_amount: bool,
    },
    Fns,
    Brev,
    Bfe,
    Bfi,
    Szext {
        clamp: bool,
    },
    Bmsk {
        clamp: bool,
    },
    Prmt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FloatOp {
    Add,
    Sub,
    Mul,
    /// a · b · c, rounded once, where c is a power of two. Only the assembler makes it.
    MulScaled,
    /// a · a for an f32, but zero where |a| is below [`FloatOp::TINY`]. Only the optimiser makes it.
    CoarseSquare,
    /// −(a + b) for an f32. Only the optimiser makes it.
    NegatedSum,
    Fma,
    Div,
    Rcp,
    Sqrt,
    Abs,
    Neg,
    Min,
    Max,
    Copysign,
}

impl FloatOp {
    /// The bits of 2^-36. The cube of any greater f32 is still far above the subnormals.
    pub const TINY: u32 = (127 - 36) << 23;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Rounding {
    #[default]
    NearestEven,
    NearestAway,
    TowardZero,
    Down,
    Up,
}

/// The modifiers of a float instruction or a conversion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Mode {
    /// `None` rounds to nearest even, and leaves the assembler free to fuse.
    pub rounding: Option<Rounding>,
    /// It rounds to a whole number.
    pub integral: bool,
    pub ftz: bool,
    /// A float is clamped to [0, 1], and an integer to its type's range.
    pub sat: bool,
    pub satfinite: bool,
    pub relu: bool,
    /// `min` and `max` give NaN if either operand is one.
    pub nan: bool,
    /// `min` and `max` compare magnitudes, and give the product of the signs.
    pub xorsign_abs: bool,
}

impl Mode {
    pub const PLAIN: Self = Self {
        rounding: None,
        integral: false,
        ftz: false,
        sat: false,
        satfinite: false,
        relu: false,
        nan: false,
        xorsign_abs: false,
    };
    pub const NEAREST: Self = Self { rounding: Some(Rounding::NearestEven), ..Self::PLAIN };

    /// It rounds to nearest even, and has no other modifier but perhaps `.ftz`.
    pub fn is_plain_but_for_ftz(self) -> bool {
        matches!(Self { ftz: false, ..self }, Self::PLAIN | Self::NEAREST)
    }
}

/// The outcomes of a comparison for which it holds, one bit each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Relation(pub u8);

impl Relation {
    pub const LESS: u8 = 1;
    pub const EQUAL: u8 = 2;
    pub const GREATER: u8 = 4;
    pub const UNORDERED: u8 = 8;
    /// PTX's name for each, by its bits.
    pub const NAMES: [&str; 15] = [
        "", "lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ", "leu", "gtu", "neu",
        "geu",
    ];
}

/// Classes of floats, one bit each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Classes(pub u8);

impl Classes {
    /// Zero counts as normal.
    pub const NORMAL: u8 = 1;
    pub const SUBNORMAL: u8 = 2;
    pub const INFINITE: u8 = 4;
    pub const NAN: u8 = 8;
    pub const NAMES: [(&str, u8); 6] = [
        ("finite", Self::NORMAL | Self::SUBNORMAL),
        ("infinite", Self::INFINITE),
        ("number", Self::NORMAL | Self::SUBNORMAL | Self::INFINITE),
        ("notanumber", Self::NAN),
        ("normal", Self::NORMAL),
        ("subnormal", Self::SUBNORMAL),
    ];
}

/// An operation of the unit's catalog.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct UnitOp(pub &'static Operation);

impl Hash for UnitOp {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.name.hash(state);
    }
}

impl UnitOp {
    /// Whether it is written with `.ftz`. Its name is its opcode.
    pub fn has_ftz(self) -> bool {
        self.0.name.split('.').any(|modifier| modifier == "ftz")
    }

    pub fn ty(self) -> Type {
        match self.0.format {
            Format::F32 => F32,
            Format::F16 => F16,
            Format::Bf16 => Bf16,
            Format::F16x2 => F16x2,
            Format::Bf16x2 => Bf16x2,
            Format::F64 => F64,
        }
    }
}

impl Op {
    /// The approximate instruction with this name, which must be in the catalog.
    pub fn unit(name: &str) -> Self {
        Self::Unit(UnitOp(mufu::find(name).expect("the name is in the catalog")))
    }

    pub fn result(self) -> Type {
        match self {
            Self::Move(ty) | Self::Select(ty) | Self::Float(_, ty, _) => ty,
            Self::Extract { part: ty, .. } | Self::Convert { to: ty, .. } => ty,
            Self::Pack(half) => Type::integer(2 * half.bits(), false),
            Self::SelectIf(..) | Self::Video(_) => U32,
            Self::Unit(op) => op.ty(),
            Self::Compare { .. } | Self::Test(..) => Pred,
            Self::Integer(IntegerOp::MulWide, ty) => Type::integer(2 * ty.bits(), ty.is_signed()),
            Self::Integer(IntegerOp::Dot { second_signed: true, .. }, _) => S32,
            Self::Integer(IntegerOp::Popc | IntegerOp::Clz | IntegerOp::Bfind { .. }, _) => U32,
            Self::Integer(IntegerOp::Carry, _) => U32,
            Self::Integer(_, ty) => ty,
        }
    }

    pub fn operands(self) -> Vec<Type> {
        use {FloatOp as F, IntegerOp::*};
        match self {
            Self::Move(ty) | Self::Extract { whole: ty, .. } | Self::Test(_, ty) => vec![ty],
            Self::Select(ty) => vec![ty, ty, Pred],
            Self::SelectIf(_, ty, _) => vec![U32, U32, ty, ty],
            Self::Video(_) => vec![U32; 3],
            Self::Pack(ty) | Self::Compare { ty, .. } => vec![ty; 2],
            Self::Unit(op) => vec![op.ty(); op.0.operands.len()],
            Self::Convert { to, from, .. } => {
                vec![from; to.lanes().div_ceil(from.lanes()) as usize]
            }
            Self::Float(F::Rcp | F::Sqrt | F::Abs | F::Neg | F::CoarseSquare, ty, _) => vec![ty],
            Self::Float(F::Fma | F::MulScaled, ty, _) => vec![ty; 3],
            Self::Float(_, ty, _) => vec![ty; 2],
            Self::Integer(op, ty) => match op {
                Abs | Neg | Not | Popc | Clz | Bfind { .. } | Brev => vec![ty],
                Shl | Shr | Szext { .. } => vec![ty, U32],
                MadLo | MadWideHi | Sad | Shf { .. } | Prmt => vec![ty; 3],
                Dot { second_signed, .. } => {
                    vec![ty, Type::integer(32, second_signed), self.result()]
                }
                Carry => vec![ty, ty, U32],
                Fns => vec![U32, U32, S32],
                Bfe => vec![ty, U32, U32],
                Bfi | Lop3 => vec![ty, ty, U32, U32],
                _ => vec![ty; 2],
            },
        }
    }
}

/// The operation as PTX spells it, or would.
impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Move(ty) => write!(f, "mov.{ty}"),
            Self::Select(ty) => write!(f, "selp.{ty}"),
            Self::SelectIf(relation, ty, _) => {
                write!(f, "slct.{}.{ty}", Relation::NAMES[usize::from(relation.0)])
            }
            Self::Extract { part, index, .. } => write!(f, "mov.b{} (field {index})", part.bits()),
            Self::Pack(half) => write!(f, "mov.b{} (two halves)", 2 * half.bits()),
            Self::Integer(op, ty) => write!(f, "{}.{ty}", dotted(op)),
            Self::Video(Video { op, lanes: 1, .. }) => write!(f, "v{}", dotted(op)),
            Self::Video(Video { op, lanes, .. }) => write!(f, "v{}{lanes}", dotted(op)),
            Self::Float(op, ty, mode) => write!(f, "{}{mode}.{ty}", dotted(op)),
            Self::Unit(op) => f.write_str(op.0.name),
            Self::Compare { relation, ty, ftz } => {
                let mode = Mode { ftz, ..Mode::PLAIN };
                write!(f, "setp.{}{mode}.{ty}", Relation::NAMES[usize::from(relation.0)])
            }
            Self::Test(classes, ty) => {
                let name = Classes::NAMES.iter().find(|entry| entry.1 == classes.0);
                write!(f, "testp.{}.{ty}", name.map_or("", |entry| entry.0))
            }
            Self::Convert { to, from, mode } => write!(f, "cvt{mode}.{to}.{from}"),
        }
    }
}

/// A variant's name, with `mul.lo` for `MulLo`.
fn dotted(variant: impl fmt::Debug) -> String {
    let text = format!("{variant:?}");
    let letters = text.chars().take_while(char::is_ascii_alphanumeric).enumerate();
    let spell = |(i, c): (usize, char)| {
        (i > 0 && c.is_ascii_uppercase()).then_some('.').into_iter().chain(c.to_lowercase())
    };
    letters.flat_map(spell).collect()
}

impl Rounding {
    pub const NAMES: [(&str, Self); 5] = [
        ("rn", Self::NearestEven),
        ("rna", Self::NearestAway),
        ("rz", Self::TowardZero),
        ("rm", Self::Down),
        ("rp", Self::Up),
    ];
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((name, _)) = Rounding::NAMES.iter().find(|entry| Some(entry.1) == self.rounding)
        {
            write!(f, ".{name}{}", if self.integral { "i" } else { "" })?;
        }
        let flags = [
            (self.ftz, ".ftz"),
            (self.sat, ".sat"),
            (self.satfinite, ".satfinite"),
            (self.relu, ".relu"),
            (self.nan, ".NaN"),
            (self.xorsign_abs, ".xorsign.abs"),
        ];
        flags.iter().filter(|flag| flag.0).try_for_each(|flag| f.write_str(flag.1))
    }
}
