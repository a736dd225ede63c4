//! A routine under construction: its names, and the reading and writing of its operands.

use std::collections::HashMap;

use super::layout::{Layout, constant};
use super::linker::Linker;
use crate::error::{Error, Result};
use crate::form::address::{LOCAL, Space};
use crate::form::op::{IntegerOp, Mode, Op};
use crate::form::program::{Action, Block, Effect, Instruction, Operand, Routine, TRUE, Value};
use crate::form::types::Type;
use crate::limits;
use crate::read::syntax::{Declaration, Term};

/// What a name stands for.
#[derive(Clone)]
pub(super) enum Symbol {
    Register(Value),
    /// The registers that hold a parameter's words.
    Parameter(Layout, Vec<Value>),
    /// An offset in the routine's frame of local memory.
    Local(u64),
    Address(Space, u64),
}

#[derive(Default)]
pub(super) struct Scope<'a> {
    pub symbols: HashMap<&'a str, Symbol>,
    /// The stem, the count and the type of each `%r<N>`. A register gets a symbol when it is used.
    ranges: HashMap<&'a str, (u64, Type)>,
    /// The block that each label starts.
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
    pub is_kernel: bool,
    /// The block that is being filled.
    pub block: usize,
    /// The line and the guard of the instruction that is being read.
    pub line: u32,
    pub guard: Operand,
}

impl<'a, 'l> Builder<'a, 'l> {
    pub fn new(linker: &'l mut Linker<'a>, line: u32) -> Self {
        let mut routine = Routine { blocks: vec![Block::default()], line, ..Routine::default() };
        let carry = routine.new_value(Type::U32);
        Self {
            linker,
            routine,
            scopes: Vec::new(),
            results: Vec::new(),
            carry,
            is_kernel: false,
            block: 0,
            line,
            guard: TRUE,
        }
    }

    pub fn scope(&mut self) -> &mut Scope<'a> {
        self.scopes.last_mut().expect("a function's own scope is never closed")
    }

    pub fn new_block(&mut self) -> usize {
        self.routine.blocks.push(Block::default());
        self.routine.blocks.len() - 1
    }

    /// Declares a name in the innermost scope, and gives the registers that hold it, if any.
    pub fn declare(&mut self, declaration: &'a Declaration<'a>) -> Result<Vec<Value>> {
        let (layout, name) = (Layout::of(declaration)?, declaration.name);
        let (symbol, registers) = match (declaration.space, declaration.register_count) {
            ("reg", _) if !declaration.extents.is_empty() => {
                return Err(Error::not_modelled("a vector register"));
            }
            ("reg", Some(count)) if count > limits::REGISTERS => {
                return Err(Error::limit(format!(
                    "{count} registers are over the limit of {}",
                    limits::REGISTERS
                )));
            }
            ("reg", Some(count)) => {
                self.scope().ranges.insert(name, (count, layout.element));
                return Ok(Vec::new());
            }
            (space, Some(_)) => {
                return Err(Error::not_modelled(format!("a range of .{space} variables")));
            }
            ("reg", None) => {
                let register = self.routine.new_value(layout.element);
                (Symbol::Register(register), vec![register])
            }
            ("param", None) => {
                let (word, count) = layout.words();
                if self.routine.types.len() + count > 4 * limits::REGISTERS as usize {
                    return Err(Error::limit("the function's parameters need too many registers"));
                }
                let words: Vec<_> = (0..count).map(|_| self.routine.new_value(word)).collect();
                (Symbol::Parameter(layout, words.clone()), words)
            }
            ("local", None) => (Symbol::Local(self.reserve_local(layout)?), Vec::new()),
            _ => {
                let (space, address) = self.linker.add_variable(declaration)?;
                (Symbol::Address(space, address), Vec::new())
            }
        };
        self.scope().symbols.insert(name, symbol);
        Ok(registers)
    }

    pub fn reserve_local(&mut self, layout: Layout) -> Result<u64> {
        let offset = self.routine.local_bytes.next_multiple_of(layout.alignment);
        self.routine.local_bytes = offset + layout.size.next_multiple_of(8);
        match self.routine.local_bytes <= limits::LOCAL_BYTES {
            true => Ok(offset),
            false => Err(Error::limit(format!(
                "local memory is over the limit of {} bytes",
                limits::LOCAL_BYTES
            ))),
        }
    }

    pub fn symbol(&mut self, name: &'a str) -> Result<Symbol> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let number = name[stem.len()..].parse::<u64>().ok();
        for scope in self.scopes.iter_mut().rev() {
            if let Some(symbol) = scope.symbols.get(name) {
                return Ok(symbol.clone());
            }
            if let Some(&(_, ty)) =
                scope.ranges.get(stem).filter(|range| number.is_some_and(|n| n < range.0))
            {
                let symbol = Symbol::Register(self.routine.new_value(ty));
                scope.symbols.insert(name, symbol.clone());
                return Ok(symbol);
            }
        }
        match self.linker.address(name)? {
            Some((space, address)) => Ok(Symbol::Address(space, address)),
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
        self.routine.blocks[self.block].instructions.push(instruction);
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
            Term::Name(name, offset) => match self.symbol(name)? {
                Symbol::Register(register) if offset == 0 => {
                    let own = self.check_fits(name, register, ty)?;
                    Ok(self.resize(Operand::Value(register), own, ty))
                }
                symbol => {
                    let (space, address) = self.address_of(&symbol, offset)?;
                    match ty.is_integer()
                        && ty.bits() >= if space == Space::Generic { 64 } else { 32 }
                    {
                        true => Ok(self.resize(address, Type::U64, ty)),
                        false => Err(Error::invalid(format!("the address of {name} is no .{ty}"))),
                    }
                }
            },
            _ => constant(term, ty)
                .map(Operand::Constant)
                .ok_or_else(|| Error::invalid(format!("an operand is no .{ty}"))),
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
        if let Term::Name(name, 0) = *term
            && let Symbol::Register(register) = self.symbol(name)?
        {
            return Ok((name, register));
        }
        Err(Error::invalid("an operand that must be a register is not one"))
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
    pub fn address_of(&mut self, symbol: &Symbol, offset: u64) -> Result<(Space, Operand)> {
        match *symbol {
            Symbol::Address(space, start) => {
                Ok((space, Operand::Constant(start.wrapping_add(offset))))
            }
            Symbol::Local(start) => {
                let frame = self.effect(Effect::Frame, &[], &[Type::U64])[0];
                let offset = Operand::Constant(start.wrapping_add(offset));
                Ok((
                    Space::Window(LOCAL),
                    self.integer(IntegerOp::Add, Type::U64, &[frame, offset]),
                ))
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

/// An instruction's operands, if there are as many as it takes.
pub(super) fn exactly<'t, 'a, const N: usize>(
    operands: &'t [Term<'a>],
) -> Result<&'t [Term<'a>; N]> {
    operands.try_into().map_err(|_| wrong_count(N, operands.len()))
}

pub(super) fn wrong_count(wanted: usize, found: usize) -> Error {
    Error::invalid(format!("the instruction takes {wanted} operands, not {found}"))
}
