//! `ld` and `st`, and where an access goes.

use super::builder::{Builder, Symbol, exactly};
use super::layout::Layout;
use crate::error::{Error, Result};
use crate::form::address::{LOCAL, SHARED, Space};
use crate::form::map_bytes::TENSOR_MAP_BYTES;
use crate::form::op::{IntegerOp, Op};
use crate::form::program::{Access, Effect, Operand, Value};
use crate::form::synchronization::{Order, Scope};
use crate::form::types::Type::{self, U64};
use crate::read::decode::Modifiers;
use crate::read::syntax::Term;

/// There are no caches here to advise.
fn is_hint(modifier: &str) -> bool {
    const HINTS: [&str; 9] = ["weak", "mmio", "ca", "cg", "cs", "lu", "wb", "wt", "nc"];
    HINTS.contains(&modifier) || modifier.starts_with("L1::") || modifier.starts_with("L2::")
}

fn order(m: &mut Modifiers) -> Order {
    use Order::*;
    let orders = [
        ("volatile", Volatile),
        ("cv", Volatile),
        ("relaxed", Relaxed),
        ("acquire", Acquire),
        ("release", Release),
        ("acq_rel", AcquireRelease),
    ];
    m.look_up(&orders).unwrap_or(Weak)
}

pub(super) fn scope(m: &mut Modifiers) -> Option<Scope> {
    use Scope::*;
    m.look_up(&[("cta", Block), ("cluster", Cluster), ("gpu", Grid), ("gl", Grid), ("sys", Grid)])
}

/// Takes the instruction's state space. A function's parameter that has an address is local.
pub(super) fn space(m: &mut Modifiers) -> Space {
    let (local, shared) = (Space::Window(LOCAL), Space::Window(SHARED));
    let spaces = [
        ("global", Space::Generic),
        ("const", Space::Generic),
        ("local", local),
        ("param", local),
        ("param::func", local),
        ("param::entry", local),
        ("shared", shared),
        ("shared::cta", shared),
        ("shared::cluster", shared),
    ];
    m.look_up(&spaces).unwrap_or(Space::Generic)
}

/// Takes the type and the number of the elements that an instruction moves.
pub(super) fn shape(m: &mut Modifiers) -> Result<(Type, usize)> {
    if m.flag("b128") {
        return Ok((U64, 2));
    }
    let elements = m.look_up(&[("v2", 2), ("v4", 4), ("v8", 8)]).unwrap_or(1);
    Ok((m.ty().ok_or_else(|| m.refusal())?, elements))
}

/// Where an access goes.
pub(super) enum Location {
    /// Into a parameter's words, at this offset in bytes.
    Parameter(Layout, Vec<Value>, u64),
    Memory(Access, Operand),
}

impl Location {
    pub fn in_memory(self) -> Result<(Access, Operand)> {
        match self {
            Self::Memory(access, address) => Ok((access, address)),
            Self::Parameter(..) => Err(Error::invalid("the instruction cannot reach a parameter")),
        }
    }
}

/// The items of a vector operand, or the operand alone.
pub(super) fn elements<'t, 'a>(term: &'t Term<'a>, count: usize) -> Result<&'t [Term<'a>]> {
    let items = if let Term::Vector(items) = term { items } else { std::slice::from_ref(term) };
    match items.len() == count {
        true => Ok(items),
        false => Err(Error::invalid(format!(
            "the instruction moves {count} element(s), not {}",
            items.len()
        ))),
    }
}

impl<'a> Builder<'a, '_> {
    pub(super) fn load(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        let [destination, address] = exactly(without_cache_policy(m, operands))?;
        let (ty, count, location) = self.location(m, address)?;
        let values = match location {
            Location::Memory(access, address) => {
                self.linker.blocks_interact |=
                    access.order != Order::Weak && access.space == Space::Generic;
                self.effect(Effect::Load(access), &[address], &vec![ty; count])
            }
            Location::Parameter(layout, words, start) => {
                let field = |i: usize| {
                    let (word, index) =
                        field_of(layout, &words, start.wrapping_add((i * ty.size()) as u64), ty)?;
                    let (whole, word) = (layout.words().0, Operand::Value(word));
                    Ok(if whole.bits() == ty.bits() {
                        word
                    } else {
                        self.compute(Op::Extract { part: ty, whole, index }, &[word])
                    })
                };
                (0..count).map(field).collect::<Result<_>>()?
            }
        };
        elements(destination, count)?
            .iter()
            .zip(values)
            .try_for_each(|(term, value)| self.write(term, ty, value))
    }

    pub(super) fn store(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        let [address, source] = exactly(without_cache_policy(m, operands))?;
        let (ty, count, location) = self.location(m, address)?;
        let values = elements(source, count)?
            .iter()
            .map(|term| self.read(term, ty))
            .collect::<Result<Vec<_>>>()?;
        match location {
            Location::Memory(access, address) => {
                drop(self.effect(Effect::Store(access), &[&[address], &values[..]].concat(), &[]))
            }
            Location::Parameter(layout, words, start) => {
                for (i, mut value) in values.into_iter().enumerate() {
                    let (word, index) =
                        field_of(layout, &words, start.wrapping_add((i * ty.size()) as u64), ty)?;
                    let whole = layout.words().0;
                    if whole.bits() != ty.bits() {
                        let [location, length] =
                            [index * ty.bits(), ty.bits()].map(|n| Operand::Constant(n.into()));
                        let wide = self.resize(value, ty, whole);
                        value = self.integer(
                            IntegerOp::Bfi,
                            whole,
                            &[wide, Operand::Value(word), location, length],
                        );
                    }
                    self.assign(word, value);
                }
            }
        }
        Ok(())
    }

    /// The type and the number of an access's elements, and where they are.
    pub(super) fn location(
        &mut self,
        m: &mut Modifiers,
        address: &Term<'a>,
    ) -> Result<(Type, usize, Location)> {
        m.ignore(is_hint);
        let (order, scope, space) = (order(m), scope(m).unwrap_or(Scope::Grid), space(m));
        let (ty, elements) = shape(m)?;
        let access = Access { order, scope, ..Access::new(space, ty, elements) };
        if ty == Type::Pred || access.size() > Access::MOST_BYTES {
            return Err(m.refusal());
        }
        Ok((ty, elements, self.address(access, address)?))
    }

    /// The same for an instruction that cannot reach a parameter.
    pub(super) fn in_memory(
        &mut self,
        m: &mut Modifiers,
        address: &Term<'a>,
    ) -> Result<(Access, Operand)> {
        self.location(m, address)?.2.in_memory()
    }

    /// Where an access goes, given its address in square brackets.
    pub(super) fn address(&mut self, own: Access, address: &Term<'a>) -> Result<Location> {
        let (space, access) = (own.space, |space, offset| Access { space, offset, ..own });
        let Term::Address(inside) = address else {
            return Err(Error::invalid("an address needs square brackets"));
        };
        Ok(match inside[..] {
            [Term::Integer(address)] => {
                Location::Memory(access(space, 0), Operand::Constant(address))
            }
            [Term::Name(name, offset)] => match self.symbol(name)? {
                Symbol::Parameter(layout, words) => Location::Parameter(layout, words, offset),
                Symbol::Register(register) => {
                    Location::Memory(access(space, offset), Operand::Value(register))
                }
                symbol => {
                    let (space, address) = self.address_of(&symbol, 0)?;
                    Location::Memory(access(space, offset), address)
                }
            },
            _ => {
                return Err(Error::invalid(
                    "an address is a register or a variable, plus an offset",
                ));
            }
        })
    }

    /// An address that may be in a register of 32 bits, as a `u64`.
    pub(super) fn as_wide_address(&mut self, address: Operand) -> Operand {
        let ty = address.value().map_or(U64, |register| self.routine.types[register]);
        self.resize(address, ty, U64)
    }

    /// Moves a parameter whose address is taken from its registers into local memory.
    pub(super) fn spill_parameter(&mut self, name: &'a str) -> Result<()> {
        let Symbol::Parameter(layout, words) = self.symbol(name)? else { return Ok(()) };
        let ty = layout.words().0;
        let symbol =
            self.reserve_local(name, Layout { alignment: layout.alignment.max(8), ..layout })?;
        if let Symbol::Local(_, array) = symbol
            && self.function.is_kernel
            && (layout.size, ty) == (TENSOR_MAP_BYTES as u64, U64)
        {
            let first =
                self.routine.basic_blocks[0].parameters.iter().position(|&word| word == words[0]);
            self.linker.map_arguments.extend(first.map(|word| (array, word)));
        }
        let (space, address) = self.address_of(&symbol, 0)?;
        for (index, word) in words.into_iter().enumerate() {
            let access = Access { offset: (index * ty.size()) as u64, ..Access::new(space, ty, 1) };
            self.effect(Effect::Store(access), &[address, Operand::Value(word)], &[]);
        }
        self.scope().symbols.insert(name, symbol);
        Ok(())
    }
}

pub(super) fn without_cache_policy<'t, 'a>(
    m: &mut Modifiers,
    operands: &'t [Term<'a>],
) -> &'t [Term<'a>] {
    &operands[..operands.len().saturating_sub(m.flag("L2::cache_hint").into())]
}

/// The word of a parameter that holds a field, and the field's index in that word.
fn field_of(layout: Layout, words: &[Value], offset: u64, ty: Type) -> Result<(Value, u32)> {
    let (word_size, size) = (layout.words().0.size() as u64, ty.size() as u64);
    match offset.is_multiple_of(size)
        && size <= word_size
        && offset < layout.size
        && size <= layout.size - offset
    {
        true => Ok((words[(offset / word_size) as usize], (offset % word_size / size) as u32)),
        false => Err(Error::invalid("the access is beyond its parameter, or misaligned")),
    }
}
