//! Branches, calls, returns and the stack.

use super::builder::{Builder, Symbol, exactly};
use crate::error::{Error, Result};
use crate::form::op::{IntegerOp, Op, Relation};
use crate::form::program::{Edge, Effect, Exit, Operand, TRUE, Value};
use crate::form::types::Type;
use crate::limits;
use crate::read::decode::Modifiers;
use crate::read::syntax::Term;

impl<'a> Builder<'a, '_> {
    /// Ends the current basic block, and goes on in `next`.
    pub(super) fn end_basic_block(&mut self, exit: Exit, next: usize) {
        self.routine.basic_blocks[self.bb].exit = exit;
        self.bb = next;
    }

    fn branch_if(&mut self, condition: Operand, to: usize) {
        let next = self.new_basic_block();
        let exit = match condition {
            TRUE => Exit::Jump(Edge::to(to)),
            _ => Exit::Branch { condition, edges: [Edge::to(to), Edge::to(next)], line: self.line },
        };
        self.end_basic_block(exit, next);
    }

    fn label(&self, term: &Term) -> Result<usize> {
        let Term::Name(name, 0) = term else {
            return Err(Error::invalid("a branch needs a label"));
        };
        let bb = self.scopes.iter().rev().find_map(|scope| scope.labels.get(name));
        bb.copied().ok_or_else(|| Error::invalid(format!("there is no label {name:.80}")))
    }

    pub(super) fn branch(&mut self, operands: &[Term<'a>]) -> Result<()> {
        let [label] = exactly(operands)?;
        self.branch_if(self.guard, self.label(label)?);
        Ok(())
    }

    /// `brx.idx`, as a test of each index in turn. One beyond the list traps.
    pub(super) fn branch_by_index(&mut self, operands: &[Term<'a>]) -> Result<()> {
        let [index, list] = exactly(operands)?;
        let index = self.read(index, Type::U32)?;
        let targets = match list {
            Term::Name(name, 0) => {
                self.scopes.iter().rev().find_map(|scope| scope.branch_targets.get(name))
            }
            _ => None,
        };
        let equals = Op::Compare { relation: Relation(Relation::EQUAL), ty: Type::U32, ftz: false };
        for (position, label) in
            (0..).zip(*targets.ok_or(Error::invalid("brx.idx needs a .branchtargets list"))?)
        {
            let chosen = self.compute(equals, &[index, Operand::Constant(position)]);
            let taken = self.integer(IntegerOp::And, Type::Pred, &[chosen, self.guard]);
            self.branch_if(taken, self.label(label)?);
        }
        self.effect(Effect::Trap("the program trapped"), &[], &[]);
        Ok(())
    }

    pub(super) fn return_exit(&self) -> Exit {
        Exit::Return(self.results.iter().copied().map(Operand::Value).collect())
    }

    pub(super) fn leave(&mut self) {
        let last = self.new_basic_block();
        self.routine.basic_blocks[last].exit = self.return_exit();
        self.branch_if(self.guard, last);
    }

    pub(super) fn call(&mut self, operands: &[Term<'a>]) -> Result<()> {
        let (results, rest) = match operands {
            [Term::List(results), rest @ ..] => (&results[..], rest),
            _ => (&[][..], operands),
        };
        // An indirect call's last operand is a prototype. The executor checks the real callee.
        let (callee, arguments) = match rest {
            [callee, Term::List(arguments)] | [callee, Term::List(arguments), Term::Name(..)] => {
                (callee, &arguments[..])
            }
            [callee] | [callee, Term::Name(..)] => (callee, &[][..]),
            _ => return Err(Error::invalid("a call takes results, a function and arguments")),
        };
        let mut inputs: Vec<_> =
            self.registers_of(arguments)?.into_iter().map(Operand::Value).collect();
        let effect = match *callee {
            Term::Name("__assertfail", 0) if inputs.len() >= 3 => Effect::FailedAssertion,
            Term::Name("vprintf", 0) if inputs.len() == 2 => Effect::Print,
            Term::Name("malloc", 0) if inputs.len() == 1 && self.symbol("malloc").is_err() => {
                Effect::Malloc
            }
            Term::Name("free", 0) if inputs.len() == 1 && self.symbol("free").is_err() => {
                Effect::Free
            }
            Term::Name(name, 0) if self.symbol(name).is_err() => {
                return Err(Error::not_modelled(format!(
                    "a call to {name:.80}, which this module does not define,"
                )));
            }
            _ => {
                inputs.insert(0, self.read(callee, Type::U64)?);
                if inputs[0].value().is_some() {
                    self.linker.link_for_a_call_by_pointer();
                }
                Effect::Call
            }
        };
        self.linker.blocks_interact |= matches!(effect, Effect::Malloc | Effect::Free);
        let registers = self.registers_of(results)?;
        let types: Vec<_> =
            registers.iter().map(|&register| self.routine.types[register]).collect();
        for (register, value) in registers.into_iter().zip(self.effect(effect, &inputs, &types)) {
            self.assign(register, value);
        }
        Ok(())
    }

    /// `alloca`, `stacksave` and `stackrestore`. What is saved is the stack's height in this call.
    pub(super) fn stack(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        use {IntegerOp::*, Type::*};
        m.flag("local");
        let ty = m.look_up(&[("u32", U32), ("u64", U64)]).ok_or_else(|| m.refusal())?;
        let height = Operand::Value(self.stack_height);
        let (destination, size, alignment) = match (m.mnemonic, operands) {
            ("stacksave", [destination]) => {
                let height = self.resize(height, U32, ty);
                return self.write(destination, ty, height);
            }
            ("stackrestore", [source]) => {
                return self.read(source, U32).map(|height| self.assign(self.stack_height, height));
            }
            ("alloca", [destination, size]) => (destination, size, 8),
            (
                "alloca",
                &[ref destination, ref size, Term::Integer(alignment @ ..=limits::LOCAL_BYTES)],
            ) if alignment.is_power_of_two() => (destination, size, alignment),
            _ => return Err(Error::invalid(format!("{} has the wrong operands", m.mnemonic))),
        };
        // A size beyond the limit must not wrap round to one within it.
        let (size, slack) = (self.read(size, ty)?, Operand::Constant(alignment - 1));
        let size = self.integer(Min, ty, &[size, Operand::Constant(limits::LOCAL_BYTES + 1)]);
        let (size, padded) = (self.resize(size, ty, U32), self.integer(Add, U32, &[height, slack]));
        let new_height = self.integer(Add, U32, &[padded, size]);
        let bottom = self.effect(Effect::Stack, &[new_height], &[U32])[0];
        let start = self.integer(Add, U32, &[bottom, padded]);
        let start =
            self.integer(And, U32, &[start, Operand::Constant(!(alignment - 1) & U32.mask())]);
        self.assign(self.stack_height, new_height);
        let start = self.resize(start, U32, ty);
        self.write(destination, ty, start)
    }

    /// The registers that hold a call's arguments or results.
    fn registers_of(&mut self, terms: &[Term<'a>]) -> Result<Vec<Value>> {
        let mut registers = Vec::new();
        for term in terms {
            let symbol =
                if let Term::Name(name, 0) = *term { Some(self.symbol(name)?) } else { None };
            match symbol {
                Some(
                    symbol @ (Symbol::Register(_) | Symbol::Vector(_) | Symbol::Parameter(..)),
                ) => registers.extend(symbol.registers()),
                _ => {
                    return Err(Error::not_modelled(
                        "an argument that is neither a .param nor a register",
                    ));
                }
            }
        }
        Ok(registers)
    }
}
