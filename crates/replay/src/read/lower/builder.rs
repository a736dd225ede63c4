//! A routine under construction: its names, and the reading and writing of its operands.

use std::collections::HashMap;

use super::arrays::Depot;
use super::layout::{Layout, constant};
use super::linker::{Linked, Linker};
use crate::error::{Error, Result};
use crate::form::address::{LOCAL, SHARED, Space};
use crate::form::op::{IntegerOp, Mode, Op};
use crate::form::program::{
    Action, BasicBlock, Effect, Instruction, Operand, Routine, TRUE, Value,
};
use crate::form::site::{Array, Base};
use crate::form::types::Type;
use crate::limits;
use crate::read::syntax::{Declaration, Function, Term};

/// What a name stands for.
#[derive(Clone)]
pub(super) enum Symbol<'a> {
    Register(Value),
    /// A vector register, or one of 128 bits.
    Vector(Vec<Value>),
    /// The registers that hold a parameter's words.
    Parameter(Layout, Vec<Value>),
    /// An offset in the routine's frame of local memory, and the variable's index among the program's arrays.
    Local(u64, usize),
    Linked(Linked<'a>),
}

#[derive(Default)]
pub(super) struct Scope<'a> {
    pub symbols: HashMap<&'a str, Symbol<'a>>,
    /// The stem, the count and the type of each `%r<N>`. A register gets a symbol when it is used.
    ranges: HashMap<&'a str, (u64, Layout)>,
    /// The basic block that each label starts.
    pub labels: HashMap<&'a str, usize>,
    pub branch_targets: HashMap<&'a str, &'a [Term<'a>]>,
}

pub(super) struct Builder<'a, 'l> {
    pub linker: &'l mut Linker<'a>,
    /// Until it is renamed, its values are registers, which may be written many times.
    pub routine: Routine,
    /// The innermost is the last.
    pub scopes: Vec<Scope<'a>>,
    /// The registers that hold the results when the routine returns.
    pub results: Vec<Value>,
    pub carry: Value,
    /// The bytes that `alloca` has taken in this call.
    pub stack_height: Value,
    pub function: &'a Function<'a>,
    /// Of the routine, in its program.
    pub index: usize,
    pub has_vector_registers: bool,
    pub depot: Depot,
    /// The registers that are known to point at an argument or an array.
    pub seeds: Vec<(Value, Base)>,
    /// The basic block that is being filled.
    pub bb: usize,
    /// The line and the guard of the instruction that is being read.
    pub line: u32,
    pub guard: Operand,
}

impl<'a, 'l> Builder<'a, 'l> {
    pub fn new(linker: &'l mut Linker<'a>, function: &'a Function<'a>, index: usize) -> Self {
        let line = function.line;
        let mut routine =
            Routine { basic_blocks: vec![BasicBlock::default()], line, ..Routine::default() };
        let [carry, stack_height] = [Type::U32; 2].map(|ty| routine.new_value(ty));
        Self {
            linker,
            routine,
            scopes: Vec::new(),
            results: Vec::new(),
            carry,
            stack_height,
            function,
            index,
            has_vector_registers: false,
            depot: Depot::default(),
            seeds: Vec::new(),
            bb: 0,
            line,
            guard: TRUE,
        }
    }

    pub fn scope(&mut self) -> &mut Scope<'a> {
        self.scopes.last_mut().expect("a function's own scope is never closed")
    }

    pub fn new_basic_block(&mut self) -> usize {
        self.routine.basic_blocks.push(BasicBlock::default());
        self.routine.basic_blocks.len() - 1
    }

    /// Declares a name in the innermost scope, and gives the registers that hold it, if any.
    pub fn declare(&mut self, declaration: &'a Declaration<'a>) -> Result<Vec<Value>> {
        let (layout, name) = (Layout::of(declaration)?, declaration.name);
        self.has_vector_registers |= declaration.space == "reg" && declaration.lanes > 1;
        let (symbol, registers) = match (declaration.space, declaration.register_count) {
            ("reg", _)
                if declaration.lanes > 4
                    || layout.size != declaration.lanes * layout.element.size() as u64 =>
            {
                return Err(Error::not_modelled("an array of registers"));
            }
            ("reg", Some(count)) if count > limits::REGISTERS => {
                return Err(Error::limit(format!(
                    "{count} registers are over the limit of {}",
                    limits::REGISTERS
                )));
            }
            ("reg", Some(count)) => {
                self.scope().ranges.insert(name, (count, layout));
                return Ok(Vec::new());
            }
            (space, Some(_)) => {
                return Err(Error::not_modelled(format!("a range of .{space} variables")));
            }
            ("reg", None) => {
                let symbol = new_register(&mut self.routine, layout);
                let registers = symbol.registers().into();
                (symbol, registers)
            }
            ("param", None) => {
                let (word, count) = layout.words();
                if self.routine.types.len() + count > 4 * limits::REGISTERS as usize {
                    return Err(Error::limit("the function's parameters need too many registers"));
                }
                let words: Vec<_> = (0..count).map(|_| self.routine.new_value(word)).collect();
                (Symbol::Parameter(layout, words.clone()), words)
            }
            ("local", None) => (self.reserve_local(name, layout)?, Vec::new()),
            _ => (
                Symbol::Linked(self.linker.variable(declaration, Some(self.function))?),
                Vec::new(),
            ),
        };
        self.scope().symbols.insert(name, symbol);
        Ok(registers)
    }

    pub fn reserve_local(&mut self, name: &str, layout: Layout) -> Result<Symbol<'a>> {
        let offset = self.routine.local_bytes.next_multiple_of(layout.alignment);
        self.routine.local_bytes = offset + layout.size.next_multiple_of(8);
        let (offsets, is_depot) = (offset..self.routine.local_bytes, name.starts_with(Depot::NAME));
        if is_depot {
            self.depot.offsets = offsets.clone();
        }
        self.linker.arrays.push(Array {
            name: (!is_depot).then(|| name.into()),
            window: LOCAL,
            offsets,
        });
        match self.routine.local_bytes <= limits::LOCAL_BYTES {
            true => Ok(Symbol::Local(offset, self.linker.arrays.len() - 1)),
            false => Err(Error::limit(format!(
                "local memory is over the limit of {} bytes",
                limits::LOCAL_BYTES
            ))),
        }
    }

    /// What a name stands for in the function's own scopes.
    pub fn declared(&mut self, name: &'a str) -> Option<Symbol<'a>> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let number = name[stem.len()..].parse::<u64>().ok();
        for scope in self.scopes.iter_mut().rev() {
            if let Some(symbol) = scope.symbols.get(name) {
                return Some(symbol.clone());
            }
            if let Some(&(_, layout)) =
                scope.ranges.get(stem).filter(|range| number.is_some_and(|n| n < range.0))
            {
                let symbol = new_register(&mut self.routine, layout);
                scope.symbols.insert(name, symbol.clone());
                return Some(symbol);
            }
        }
        let (vector, part) = name.rsplit_once('.').filter(|_| self.has_vector_registers)?;
        let index = ["x", "y", "z", "w", "r", "g", "b", "a"].iter().position(|&own| own == part)?;
        self.element(vector, index % 4).map(Symbol::Register)
    }

    fn element(&mut self, vector: &'a str, index: usize) -> Option<Value> {
        let symbol = self.declared(Some(vector).filter(|name| !name.contains('.'))?)?;
        if let Symbol::Vector(elements) = symbol { elements.get(index).copied() } else { None }
    }

    pub fn symbol(&mut self, name: &'a str) -> Result<Symbol<'a>> {
        self.declared(name).map_or_else(|| self.linked(name), Ok)
    }

    fn linked(&mut self, name: &str) -> Result<Symbol<'a>> {
        match self.linker.find(name)? {
            Some(linked) => Ok(Symbol::Linked(linked)),
            None if name.starts_with('%') => Err(Error::invalid(format!(
                "{name:.80} is not declared, and is no special register that is modelled here"
            ))),
            None => Err(Error::invalid(format!("{name:.80} is not defined in this module"))),
        }
    }

    pub fn compute(&mut self, op: Op, operands: &[Operand]) -> Operand {
        let result = self.routine.new_value(op.result());
        self.push(Instruction::compute(op, operands, result, self.line));
        Operand::Value(result)
    }

    pub fn integer(&mut self, op: IntegerOp, ty: Type, operands: &[Operand]) -> Operand {
        self.compute(Op::Integer(op, ty), operands)
    }

    /// Adds an effect, under the instruction's guard, and gives its results.
    pub fn effect(
        &mut self,
        effect: Effect,
        operands: &[Operand],
        results: &[Type],
    ) -> Vec<Operand> {
        let results: Vec<_> = results.iter().map(|&ty| self.routine.new_value(ty)).collect();
        let (action, operands) = (Action::Effect(effect), [&[self.guard], operands].concat());
        self.push(Instruction { action, operands, results: results.clone(), line: self.line });
        results.into_iter().map(Operand::Value).collect()
    }

    fn push(&mut self, instruction: Instruction) {
        self.routine.basic_blocks[self.bb].instructions.push(instruction);
    }

    /// Writes a register in the lanes where the instruction's guard holds.
    pub fn assign(&mut self, register: Value, value: Operand) {
        let ty = self.routine.types[register];
        let value = match self.guard {
            TRUE => value,
            guard => self.compute(Op::Select(ty), &[value, Operand::Value(register), guard]),
        };
        self.push(Instruction::compute(Op::Move(ty), &[value], register, self.line));
    }

    /// A value's bits at another width: cut, or extended as its type `from` asks.
    pub fn resize(&mut self, value: Operand, from: Type, to: Type) -> Operand {
        let (from, to) =
            (Type::integer(from.bits(), from.is_signed()), Type::integer(to.bits(), false));
        match from.bits() == to.bits() {
            true => value,
            false => self.compute(Op::Convert { to, from, mode: Mode::PLAIN }, &[value]),
        }
    }

    /// A source operand. A wider register gives its low bits.
    pub fn read(&mut self, term: &Term<'a>, ty: Type) -> Result<Operand> {
        match *term {
            Term::Not(name) if ty == Type::Pred => {
                let predicate = self.read(&Term::Name(name, 0), ty)?;
                Ok(self.integer(IntegerOp::Not, ty, &[predicate]))
            }
            Term::Name("WARP_SZ", 0) => Ok(Operand::Constant(32)),
            Term::Name(name, offset) => match self.declared(name) {
                Some(Symbol::Register(register)) if offset == 0 => {
                    self.read_register(name, register, ty)
                }
                Some(symbol) => self.read_address((name, &symbol), offset, ty),
                None => match self.special_register(name).filter(|_| offset == 0) {
                    Some(special) => self.read_special(name, special, ty),
                    None => self
                        .linked(name)
                        .and_then(|symbol| self.read_address((name, &symbol), offset, ty)),
                },
            },
            Term::Element(name, index) => match self.special_triple(name, index) {
                Some(special) => self.read_special(name, special, ty),
                None => self
                    .register(term)
                    .and_then(|(_, register)| self.read_register(name, register, ty)),
            },
            _ => constant(term, ty)
                .map(Operand::Constant)
                .ok_or_else(|| Error::invalid(format!("an operand is no .{ty}"))),
        }
    }

    fn read_register(&mut self, name: &str, register: Value, ty: Type) -> Result<Operand> {
        let own = self.check_fits(name, register, ty)?;
        Ok(self.resize(Operand::Value(register), own, ty))
    }

    fn read_special(
        &mut self,
        name: &str,
        (value, own): (Operand, Type),
        ty: Type,
    ) -> Result<Operand> {
        match own == ty || own.is_integer() && ty.is_integer() {
            true => Ok(self.resize(value, own, ty)),
            false => Err(Error::invalid(format!("{name} is no .{ty}"))),
        }
    }

    fn read_address(
        &mut self,
        (name, symbol): (&str, &Symbol<'a>),
        offset: u64,
        ty: Type,
    ) -> Result<Operand> {
        let (space, address) = self.address_of(symbol, offset)?;
        match ty.is_integer() && ty.bits() >= if space == Space::Generic { 64 } else { 32 } {
            true => Ok(self.resize(address, Type::U64, ty)),
            false => Err(Error::invalid(format!("the address of {name} is no .{ty}"))),
        }
    }

    /// Writes a destination, which may be the sink `_`. A wider register gets the value extended.
    pub fn write(&mut self, term: &Term<'a>, ty: Type, value: Operand) -> Result<()> {
        if matches!(term, Term::Name("_", 0)) {
            return Ok(());
        }
        let (name, register) = self.register(term)?;
        let own = self.check_fits(name, register, ty)?;
        let value = self.resize(value, ty, own);
        self.assign(register, value);
        Ok(())
    }

    pub fn register(&mut self, term: &Term<'a>) -> Result<(&'a str, Value)> {
        let found = match *term {
            Term::Name(name, 0) => match self.symbol(name)? {
                Symbol::Register(register) => Some((name, register)),
                _ => None,
            },
            Term::Element(name, index) => {
                self.element(name, index).map(|register| (name, register))
            }
            _ => None,
        };
        found.ok_or_else(|| Error::invalid("an operand that must be a register is not one"))
    }

    fn check_fits(&self, name: &str, register: Value, ty: Type) -> Result<Type> {
        let own = self.routine.types[register];
        match own.bits() >= ty.bits() && (own == Type::Pred) == (ty == Type::Pred) {
            true => Ok(own),
            false => Err(Error::invalid(format!(
                "the register {name} has {} bit(s), and cannot hold a .{ty}",
                own.bits()
            ))),
        }
    }

    /// A variable's space, and its address there plus an offset, as a `u64`.
    pub fn address_of(&mut self, symbol: &Symbol<'a>, offset: u64) -> Result<(Space, Operand)> {
        match *symbol {
            Symbol::Linked(Linked::Global(start)) => {
                Ok((Space::Generic, Operand::Constant(start.wrapping_add(offset))))
            }
            Symbol::Linked(Linked::Shared(declaration, owner)) => {
                let position = (self.bb, self.routine.basic_blocks[self.bb].instructions.len());
                self.linker.shared.add_move((declaration, owner), self.index, position);
                Ok((
                    Space::Window(SHARED),
                    self.compute(Op::Move(Type::U64), &[Operand::Constant(offset)]),
                ))
            }
            Symbol::Vector(_) => {
                Err(Error::invalid("a vector register stands where one value must"))
            }
            Symbol::Local(start, array) => {
                let frame = self.effect(Effect::Frame, &[], &[Type::U64])[0];
                let offset = Operand::Constant(start.wrapping_add(offset));
                let address = self.integer(IntegerOp::Add, Type::U64, &[frame, offset]);
                self.seeds.extend(address.value().map(|register| (register, Base::Array(array))));
                Ok((Space::Window(LOCAL), address))
            }
            Symbol::Register(_) => {
                Err(Error::invalid("only an address can be a register plus an offset"))
            }
            Symbol::Parameter(..) => {
                Err(Error::not_modelled("the address of a call's argument or of a result"))
            }
        }
    }
}

impl Symbol<'_> {
    /// Those that hold it, if any do.
    pub fn registers(&self) -> &[Value] {
        match self {
            Self::Register(register) => std::slice::from_ref(register),
            Self::Vector(registers) | Self::Parameter(_, registers) => registers,
            Self::Local(..) | Self::Linked(_) => &[],
        }
    }
}

fn new_register<'a>(routine: &mut Routine, Layout { element, size, .. }: Layout) -> Symbol<'a> {
    match size / element.size() as u64 {
        1 => Symbol::Register(routine.new_value(element)),
        count => Symbol::Vector((0..count).map(|_| routine.new_value(element)).collect()),
    }
}

/// An instruction's operands, if there are as many as it takes.
pub(super) fn exactly<'t, 'a, const N: usize>(
    operands: &'t [Term<'a>],
) -> Result<&'t [Term<'a>; N]> {
    operands.try_into().map_err(|_| wrong_count(N, operands.len()))
}

pub(super) fn wrong_count(wanted: usize, found: usize) -> Error {
    Error::invalid(format!("the instruction takes {wanted} operands, not {found}"))
}
