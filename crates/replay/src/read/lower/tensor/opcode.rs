//! What the opcode of any product says: its shape, its types, and how it adds.

use mufu_tensor::{Architecture, Arithmetic, Format, Integer, IntegerRule};

use crate::error::{Error, Result};
use crate::form::op::Rounding;
use crate::form::program::Operand;
use crate::form::types::Type;
use crate::read::decode::Modifiers;
use crate::read::lower::builder::Builder;
use crate::read::lower::memory::elements;
use crate::read::syntax::{Term, capability};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Element {
    Float(Format),
    Integer(Integer),
    F64,
    S32,
}

pub(super) const F16: Element = Element::Float(Format::F16);
pub(super) const F32: Element = Element::Float(Format::F32);
pub(super) const TF32: Element = Element::Float(Format::Tf32);

#[rustfmt::skip]
const ELEMENTS: [(&str, Element); 13] = [
    ("f16", F16), ("f32", F32), ("tf32", TF32), ("bf16", Element::Float(Format::Bf16)),
    ("e4m3", Element::Float(Format::E4m3)), ("e5m2", Element::Float(Format::E5m2)),
    ("s8", Element::Integer(Integer::S8)), ("u8", Element::Integer(Integer::U8)),
    ("s4", Element::Integer(Integer::S4)), ("u4", Element::Integer(Integer::U4)),
    ("b1", Element::Integer(Integer::B1)), ("f64", Element::F64), ("s32", Element::S32),
];

impl Element {
    pub fn take(m: &mut Modifiers) -> Option<Self> {
        m.look_up(&ELEMENTS)
    }

    pub fn bits(self) -> usize {
        match self {
            Self::Float(format) => format.bits() as usize,
            Self::Integer(integer) => integer.bits() as usize,
            Self::F64 => 64,
            Self::S32 => 32,
        }
    }

    /// The type of a register that holds some.
    pub fn register(self) -> Type {
        match self {
            F16 => Type::F16x2,
            F32 => Type::F32,
            Self::F64 => Type::F64,
            Self::S32 => Type::S32,
            _ => Type::U32,
        }
    }

    /// The registers of each lane, where a warp holds so many elements.
    pub fn registers(self, count: usize) -> usize {
        count * self.bits() / self.register().bits() as usize / 32
    }
}

/// Takes the m, the n and the k, and what every such instruction has beside them.
pub(super) fn shape(m: &mut Modifiers) -> Result<[usize; 3]> {
    m.ignore(|modifier| matches!(modifier, "sync" | "aligned"));
    let parsed = |name: &str| {
        let (rows, rest) = name.strip_prefix('m')?.split_once('n')?;
        let (columns, depth) = rest.split_once('k')?;
        let number = |digits: &str| digits.parse::<u16>().ok().map(usize::from);
        Some([number(rows)?, number(columns)?, number(depth)?])
    };
    m.find(parsed).ok_or_else(|| m.refusal())
}

/// Takes `.row` or `.col`, and tells whether it is the first.
pub(super) fn is_by_rows(m: &mut Modifiers) -> Result<bool> {
    m.look_up(&[("row", true), ("col", false)]).ok_or_else(|| m.refusal())
}

/// The types of a product, and its other modifiers.
#[derive(Clone, Copy)]
pub(super) struct Kind {
    pub architecture: Architecture,
    pub factors: [Element; 2],
    pub c: Element,
    pub d: Element,
    pub saturates: bool,
    pub is_exclusive: bool,
    pub rounding: Rounding,
}

impl Kind {
    /// `None` if a tensor core has no such product.
    pub fn arithmetic(&self) -> Option<Arithmetic> {
        let Self { architecture, factors, c, d, saturates, is_exclusive, .. } = *self;
        match (factors, d) {
            _ if c != d => None,
            ([Element::Float(a), Element::Float(b)], Element::Float(sum)) => {
                architecture.rule(a, b, sum).map(Arithmetic::Floats)
            }
            ([Element::Integer(a), Element::Integer(b)], Element::S32) if a.bits() == b.bits() => {
                Some(Arithmetic::Integers(IntegerRule { factors: [a, b], is_exclusive, saturates }))
            }
            _ => None,
        }
    }
}

impl<'a> Builder<'a, '_> {
    /// The generation of cards that the PTX is for.
    pub(super) fn architecture(&mut self, m: &Modifiers) -> Result<Architecture> {
        let target = self.linker.target();
        let architecture = Architecture::of(capability(target)).ok_or_else(|| {
            Error::not_modelled(format!(
                "{} for {target:.20}, a target outside sm_80 to sm_90,",
                m.mnemonic
            ))
        })?;
        self.linker.tensor_cores = Some(architecture);
        Ok(architecture)
    }

    /// A `wgmma` names no type for C, and a `wmma` of f16 none for its factors.
    pub(super) fn kind(&mut self, m: &mut Modifiers) -> Result<Kind> {
        let types = Vec::from_iter(std::iter::from_fn(|| Element::take(m)));
        let (d, factors, c) = match (m.mnemonic, &types[..]) {
            ("wgmma", &[d, a, b]) => (d, [a, b], d),
            ("wmma", &[d, c]) => (d, [F16; 2], c),
            ("mma" | "wmma", &[d, a, b, c]) => (d, [a, b], c),
            _ => return Err(m.refusal()),
        };
        let is_exclusive = match factors[0] {
            Element::Integer(Integer::B1) => {
                let op = m.look_up(&[("and", false), ("xor", true)]);
                op.filter(|_| m.flag("popc")).ok_or_else(|| m.refusal())?
            }
            _ => false,
        };
        let rounding = if d == Element::F64 { m.rounding() } else { None };
        Ok(Kind {
            architecture: self.architecture(m)?,
            factors,
            c,
            d,
            saturates: d == Element::S32 && m.flag("satfinite"),
            is_exclusive,
            rounding: rounding.unwrap_or(Rounding::NearestEven),
        })
    }

    pub(super) fn read_fragment(
        &mut self,
        term: &Term<'a>,
        element: Element,
        count: usize,
    ) -> Result<Vec<Operand>> {
        elements(term, count)?.iter().map(|item| self.read(item, element.register())).collect()
    }

    pub(super) fn write_fragment(
        &mut self,
        term: &Term<'a>,
        element: Element,
        values: &[Operand],
    ) -> Result<()> {
        let mut pairs = elements(term, values.len())?.iter().zip(values);
        pairs.try_for_each(|(item, &value)| self.write(item, element.register(), value))
    }
}
