//! A kernel's other ways to reach memory: atomics, `ldmatrix`, `stmatrix` and `cp.async`.

use super::builder::{Builder, exactly};
use super::memory::{Place, elements};
use crate::error::{Error, Result};
use crate::form::address::{SHARED, Space};
use crate::form::cooperation::Update;
use crate::form::op::{FloatOp, IntegerOp, Mode, Op, Relation};
use crate::form::program::{Access, Effect, Operand};
use crate::form::types::Type::{self, Pred, U8, U16, U32};
use crate::read::decode::Modifiers;
use crate::read::syntax::Term;

fn update(name: &str, ty: Type) -> Option<Update> {
    let integer = |op| ty.is_integer().then_some(Update::Combine(Op::Integer(op, ty)));
    let float = |op| {
        let mode = Mode { ftz: ty == Type::F32, ..Mode::NEAREST };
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
    fn in_memory(&mut self, m: &mut Modifiers, address: &Term<'a>) -> Result<(Access, Operand)> {
        match self.place(m, address)?.2 {
            Place::Memory(access, address) => Ok((access, address)),
            Place::Parameter(..) => Err(Error::invalid("the instruction cannot reach a parameter")),
        }
    }

    /// Stops the threads for which `matters` holds, unless their address is a multiple of `size`.
    fn require_alignment(
        &mut self,
        (access, address): (Access, Operand),
        size: u64,
        matters: Operand,
        fault: &'static str,
    ) {
        let ty = address.value().map_or(Type::U64, |register| self.routine.types[register]);
        let low = self.resize(address, ty, U32);
        let low =
            self.integer(IntegerOp::Add, U32, &[low, Operand::Constant(access.offset % size)]);
        let rest = self.integer(IntegerOp::And, U32, &[low, Operand::Constant(size - 1)]);
        let is_misaligned = self.compare(Relation::GREATER, rest, Operand::Constant(0));
        let (guard, is_wrong) =
            (self.guard, self.integer(IntegerOp::And, Pred, &[is_misaligned, matters]));
        self.guard = self.integer(IntegerOp::And, Pred, &[guard, is_wrong]);
        self.effect(Effect::Trap(fault), &[], &[]);
        self.guard = guard;
    }

    /// `atom`, and `red`, which has no destination.
    pub(super) fn atomic(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        m.flag("noftz");
        let operands = &operands[..operands.len().saturating_sub(m.flag("L2::cache_hint").into())];
        let (destination, address, sources) = match (m.mnemonic, operands) {
            ("atom", [destination, address, sources @ ..]) => (Some(destination), address, sources),
            ("red", [address, sources @ ..]) => (None, address, sources),
            _ => return Err(Error::invalid("an atomic instruction needs an address")),
        };
        let (access, address) = self.in_memory(m, address)?;
        let update = m.find(|name| update(name, access.ty)).ok_or_else(|| m.refusal())?;
        let sources: &[_] = match update {
            Update::CompareAndSwap if access.elements == 1 => exactly::<2>(sources)?,
            Update::CompareAndSwap => return Err(m.refusal()),
            _ => elements(&exactly::<1>(sources)?[0], access.elements)?,
        };
        let mut inputs = vec![address];
        for source in sources {
            inputs.push(self.read(source, access.ty)?);
        }
        self.linker.blocks_interact |= access.space == Space::Generic;
        let old =
            self.effect(Effect::Atomic(access, update), &inputs, &vec![access.ty; access.elements]);
        let destinations =
            destination.map_or(Ok(&[][..]), |term| elements(term, access.elements))?;
        destinations
            .iter()
            .zip(old)
            .try_for_each(|(term, value)| self.write(term, access.ty, value))
    }

    /// `ldmatrix` and `stmatrix`, as shuffles and plain accesses. Lane 8m + r has the address of row
    /// r of matrix m. Lane 4i + j holds the elements 2j and 2j + 1 of row i, or with `.trans`, of
    /// column i.
    pub(super) fn move_matrices(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        let (is_load, is_transposed) = (m.mnemonic == "ldmatrix", m.flag("trans"));
        let count = m.look_up(&[("x1", 1), ("x2", 2), ("x4", 4)]);
        let count = count.filter(|_| m.flag("sync") && m.flag("aligned") && m.flag("m8n8"));
        let count = count.ok_or_else(|| m.refusal())?;
        let [first, second] = exactly(operands)?;
        let (registers, address) = if is_load { (first, second) } else { (second, first) };
        let (access, address) = self.in_memory(m, address)?;
        if (access.ty, access.elements) != (U16, 1) {
            return Err(m.refusal());
        }
        let pointer = address.value().map_or(Type::U64, |register| self.routine.types[register]);
        let width = if pointer.is_wide() { Type::U64 } else { U32 };
        let address = self.resize(address, pointer, width);

        let (lane, constant) = (self.lane(), Operand::Constant);
        let has_a_row = self.compare(Relation::LESS, lane, constant(8 * count as u64));
        self.require_alignment(
            (access, address),
            16,
            has_a_row,
            "a matrix's row is misaligned: it must start at a multiple of 16 bytes",
        );
        let i = self.integer(IntegerOp::Shr, U32, &[lane, constant(2)]);
        let j = self.integer(IntegerOp::And, U32, &[lane, constant(3)]);
        let twice_j = self.integer(IntegerOp::Add, U32, &[j, j]);
        // The row and the column of a lane's first element. Two in one row are a single access.
        let (row, column, part) = if is_transposed { (twice_j, i, U16) } else { (i, twice_j, U32) };
        let column_bytes = self.integer(IntegerOp::Add, U32, &[column, column]);
        let column_bytes = self.resize(column_bytes, U32, width);
        let access = Access { ty: part, ..access };

        let registers = elements(registers, count)?;
        let mut loaded = Vec::new();
        for (matrix, register) in (0..).zip(registers) {
            let mut parts = Vec::new();
            for index in 0..32 / part.bits() {
                let down = constant(8 * matrix + u64::from(index));
                let owner = self.integer(IntegerOp::Add, U32, &[row, down]);
                let start = self.in_lane(address, owner, width);
                let at = self.integer(IntegerOp::Add, width, &[start, column_bytes]);
                if is_load {
                    parts.extend(self.effect(Effect::Load(access), &[at], &[part]));
                } else {
                    let mut value = self.read(register, U32)?;
                    if is_transposed {
                        value = self.compute(Op::Extract { part, whole: U32, index }, &[value]);
                    }
                    self.effect(Effect::Store(access), &[at, value], &[]);
                }
            }
            loaded.extend(match parts[..] {
                [_, _] => Some(self.compute(Op::Pack(U16), &parts)),
                _ => parts.pop(),
            });
        }
        registers.iter().zip(loaded).try_for_each(|(term, value)| self.write(term, U32, value))
    }

    /// `cp.async`. Each copy ends at once, which is one of the orders that the card may take.
    pub(super) fn copy_async(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        if m.one_of(&["commit_group", "wait_group", "wait_all"]).is_some() {
            return Ok(());
        }
        if m.one_of(&["ca", "cg"]).is_none()
            || m.one_of(&["shared", "shared::cta"]).is_none()
            || !m.flag("global")
        {
            return Err(m.refusal());
        }
        let operands = &operands[..operands.len().saturating_sub(m.flag("L2::cache_hint").into())];
        m.ignore(|modifier| modifier.starts_with("L2::"));
        let [to, from, Term::Integer(size @ (4 | 8 | 16)), limit @ ..] = operands else {
            return Err(Error::invalid("cp.async takes two addresses, and a size of 4, 8 or 16"));
        };
        let from = self.address(Access::new(Space::Generic, U8, 1), from)?;
        let to = self.address(Access::new(Space::Window(SHARED), U8, *size as usize), to)?;
        let (Place::Memory(source, from), Place::Memory(target, to)) = (from, to) else {
            return Err(Error::invalid("cp.async cannot reach a parameter"));
        };
        let wanted = match limit {
            [] => Operand::Constant(*size),
            [term] => match self.read(term, U32) {
                Ok(bytes) => bytes,
                Err(_) => {
                    let is_ignored = self.read(term, Pred)?;
                    self.compute(
                        Op::Select(U32),
                        &[Operand::Constant(0), Operand::Constant(*size), is_ignored],
                    )
                }
            },
            _ => return Err(Error::invalid("cp.async has too many operands")),
        };
        let reads = self.compare(Relation::GREATER, wanted, Operand::Constant(0));
        self.require_alignment(
            (source, from),
            *size,
            reads,
            "the source of cp.async is misaligned: it must be a multiple of the copy's size",
        );
        // The bytes beyond those that are wanted are never read, and become zeros.
        let (guard, mut stored) = (self.guard, vec![to]);
        for byte in 0..*size {
            let is_wanted = self.compare(Relation::GREATER, wanted, Operand::Constant(byte));
            self.guard = self.integer(IntegerOp::And, Pred, &[guard, is_wanted]);
            let access = Access { offset: source.offset.wrapping_add(byte), ..source };
            let value = self.effect(Effect::Load(access), &[from], &[U8])[0];
            stored.push(self.compute(Op::Select(U8), &[value, Operand::Constant(0), self.guard]));
        }
        self.guard = guard;
        self.effect(Effect::Store(target), &stored, &[]);
        Ok(())
    }
}
