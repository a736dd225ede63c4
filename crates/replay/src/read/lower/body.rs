//! One function's body, statement by statement.

use std::borrow::Cow;
use std::collections::HashMap;

use super::arrays::Depot;
use super::builder::{Builder, Scope, Symbol, wrong_count};
use super::linker::Linker;
use crate::error::{Error, Result};
use crate::form::op::Op;
use crate::form::program::{Edge, Effect, Exit, Operand, Routine, TRUE, Value};
use crate::form::site::Base;
use crate::form::types::Type;
use crate::read::decode::{Input, Modifiers, Recipe, decode};
use crate::read::syntax::{Function, Instruction, Statement, Term};

/// The recipe of each opcode so far, by its number of operands.
type Recipes<'a> = HashMap<(&'a str, usize), Recipe>;

/// The routine with this index in its program. Its values are still registers, of which it also gives
/// those whose base is known.
pub(super) fn lower<'a>(
    linker: &mut Linker<'a>,
    function: &'a Function<'a>,
    index: usize,
) -> Result<(Routine, Vec<(Value, Base)>)> {
    let statements = function.body.as_deref().unwrap_or_default();
    let mut builder = Builder::new(linker, function, index);
    let mut scopes = builder.scopes_of(statements)?.into_iter();
    builder.scopes.extend(scopes.next());
    builder.declare_signature(function)?;

    let mut recipes = Recipes::new();
    for (statement, line) in statements {
        builder.line = *line;
        let mut read = Ok(());
        match statement {
            Statement::OpenScope => builder.scopes.extend(scopes.next()),
            Statement::CloseScope => drop(builder.scopes.pop()),
            Statement::Declare(declaration) => read = builder.declare(declaration).map(drop),
            Statement::BranchTargets(..) => (),
            Statement::Label(name) => {
                let bb = builder.scope().labels[name];
                builder.end_basic_block(Exit::Jump(Edge::to(bb)), bb);
            }
            Statement::Instruction(instruction) => {
                read = builder.instruction(instruction, &mut recipes)
            }
        }
        read.map_err(|error| error.at(*line))?;
    }
    builder.end_basic_block(builder.return_exit(), 0);
    let Builder { linker, routine, depot, mut seeds, .. } = builder;
    seeds.extend(depot.divide(&mut linker.arrays));
    let words = routine.basic_blocks[0].parameters.iter().zip(0..);
    let pointers = words.filter(|&(&word, _)| function.is_kernel && routine.types[word].is_wide());
    seeds.extend(pointers.map(|(&word, index)| (word, Base::Argument(index))));
    Ok((routine, seeds))
}

impl<'a> Builder<'a, '_> {
    /// The scopes in the order in which they open, with their labels, which may be named early.
    fn scopes_of(&mut self, statements: &'a [(Statement<'a>, u32)]) -> Result<Vec<Scope<'a>>> {
        let (mut scopes, mut open) = (vec![Scope::default()], vec![0]);
        for (statement, line) in statements {
            let scope = &mut scopes[open[open.len() - 1]];
            match statement {
                Statement::OpenScope => {
                    open.push(scopes.len());
                    scopes.push(Scope::default());
                }
                Statement::CloseScope => drop(open.pop()),
                Statement::BranchTargets(name, labels) => {
                    scope.branch_targets.insert(name, labels);
                }
                Statement::Label(name)
                    if scope.labels.insert(name, self.new_basic_block()).is_some() =>
                {
                    return Err(
                        Error::invalid(format!("the label {name:.80} is defined twice")).at(*line)
                    );
                }
                _ => (),
            }
        }
        Ok(scopes)
    }

    fn declare_signature(&mut self, function: &'a Function<'a>) -> Result<()> {
        for result in &function.results {
            let registers = self.declare(result)?;
            self.results.extend(registers);
        }
        self.routine.results =
            self.results.iter().map(|&register| self.routine.types[register]).collect();
        for parameter in &function.parameters {
            let registers = self.declare(parameter)?;
            self.routine.basic_blocks[0].parameters.extend(registers);
        }
        for (statement, _) in function.body.iter().flatten() {
            if let Statement::Instruction(Instruction { opcode, operands, .. }) = statement
                && let [_, Term::Name(name, _)] = operands[..]
                && opcode.starts_with("mov.")
                && !name.starts_with('%')
                && function.parameters.iter().any(|parameter| parameter.name == name)
            {
                self.spill_parameter(name)?;
            }
        }
        Ok(())
    }

    fn instruction(
        &mut self,
        instruction: &Instruction<'a>,
        recipes: &mut Recipes<'a>,
    ) -> Result<()> {
        let (opcode, operands) = (instruction.opcode, &instruction.operands[..]);
        self.guard =
            instruction.guard.as_ref().map_or(Ok(TRUE), |guard| self.read(guard, Type::Pred))?;
        if self.guard != TRUE {
            // A copy, since the instruction may write the very register that guards it.
            self.guard = self.compute(Op::Move(Type::Pred), &[self.guard]);
        }
        if let ("add.u64", [pointer, Term::Name(depot, 0), Term::Integer(offset)]) =
            (opcode, operands)
            && Depot::POINTERS.contains(depot)
        {
            let (_, register) = self.register(pointer)?;
            self.depot.pointers.entry(*offset).or_default().push(register);
        }
        let key = (opcode, operands.len());
        if let Some(recipe) = recipes.get(&key) {
            return self.follow(recipe, operands);
        }
        let m = &mut Modifiers::of(opcode);
        if matches!(m.mnemonic, "bra" | "brx" | "call" | "ret") {
            // That all threads go the same way is a promise, and changes no result.
            m.flag("uni");
        }
        self.linker.has_clusters |= opcode.contains("::cluster");
        let (mnemonic, operands) = (m.mnemonic, &self.with_elements(operands)[..]);
        match mnemonic {
            "mov" => self.mov(m, operands)?,
            "ld" | "ldu" => self.load(m, operands)?,
            "st" | "red" if m.flag("async") => self.write_async(m, operands)?,
            "st" => self.store(m, operands)?,
            "cvta" => self.convert_address(m, operands)?,
            "isspacep" => self.is_in_space(m, operands)?,
            "mapa" => self.map_to_block(m, operands)?,
            "getctarank" => self.block_of_address(m, operands)?,
            "alloca" | "stacksave" | "stackrestore" => self.stack(m, operands)?,
            "bra" => self.branch(operands)?,
            "brx" if m.flag("idx") => self.branch_by_index(operands)?,
            "call" => self.call(operands)?,
            "ret" => self.leave(),
            "exit" if self.function.is_kernel => self.leave(),
            "exit" => drop(self.effect(Effect::Exit, &[], &[])),
            "trap" => drop(self.effect(Effect::Trap("the program trapped"), &[], &[])),
            "bar" | "barrier" => self.barrier(m, operands)?,
            "mbarrier" => self.mbarrier(m, operands)?,
            "membar" | "fence" => self.fence(m),
            "elect" => self.elect(m, operands)?,
            "shfl" => self.shuffle(m, operands)?,
            "vote" => self.vote(m, operands)?,
            "match" => self.match_values(m, operands)?,
            "redux" => self.reduce_warp(m, operands)?,
            "activemask" => self.active_mask(m, operands)?,
            "atom" | "red" => self.atomic(m, operands)?,
            "ldmatrix" | "stmatrix" => self.move_matrices(m, operands)?,
            "movmatrix" => self.transpose_matrix(m, operands)?,
            "mma" => self.mma(m, operands)?,
            "wmma" => self.wmma(m, operands)?,
            "wgmma" => self.wgmma(m, operands)?,
            "tensormap" => self.tensor_map(m, operands)?,
            "cp" if m.flag("async") => self.copy_async(m, operands)?,
            // There are no caches, pools of registers, counters or other grids here, and no time to pass.
            "prefetch" | "prefetchu" | "createpolicy" | "applypriority" | "discard"
            | "setmaxnreg" | "pmevent" | "griddepcontrol" | "nanosleep" => return Ok(()),
            _ if mnemonic.starts_with('v') => self.video(m, operands)?,
            _ => {
                let recipe = decode(opcode, operands.len().checked_sub(1))?;
                return self.follow(recipes.entry(key).or_insert(recipe), operands);
            }
        }
        m.finish()
    }

    /// The operands, with each vector register written as the list of its elements.
    fn with_elements<'t>(&mut self, operands: &'t [Term<'a>]) -> Cow<'t, [Term<'a>]> {
        if !self.has_vector_registers {
            return operands.into();
        }
        let spelled_out = |term: &Term<'a>| match *term {
            Term::Name(name, 0) => match self.declared(name) {
                Some(Symbol::Vector(elements)) => Term::elements_of(name, elements.len()),
                _ => term.clone(),
            },
            _ => term.clone(),
        };
        operands.iter().map(spelled_out).collect()
    }

    fn follow(&mut self, recipe: &Recipe, operands: &[Term<'a>]) -> Result<()> {
        let (destination, sources) = (operands.split_first())
            .filter(|(_, sources)| sources.len() == recipe.sources.len())
            .ok_or_else(|| wrong_count(1 + recipe.sources.len(), operands.len()))?;
        let sources = sources.iter().zip(&recipe.sources).map(|(term, &ty)| self.read(term, ty));
        let (sources, carry) = (sources.collect::<Result<Vec<_>>>()?, self.carry);
        let operand = |input: Input, steps: &[Operand]| match input {
            Input::Source(index) => sources[index],
            Input::Step(index) => steps[index],
            Input::Constant(bits) => Operand::Constant(bits),
            Input::Carry => Operand::Value(carry),
        };
        let mut steps = Vec::new();
        for (op, inputs) in &recipe.steps {
            let operands: Vec<_> = inputs.iter().map(|&input| operand(input, &steps)).collect();
            steps.push(self.compute(*op, &operands));
        }
        let destinations = match *destination {
            Term::Both(first, second) if recipe.results.len() == 2 => {
                &[Term::Name(first, 0), Term::Name(second, 0)]
            }
            Term::Both(..) => {
                return Err(Error::not_modelled("a second result of this instruction"));
            }
            _ => std::slice::from_ref(destination),
        };
        for (term, &(result, ty)) in destinations.iter().zip(&recipe.results) {
            self.write(term, ty, operand(result, &steps))?;
        }
        recipe.carry_out.into_iter().for_each(|flag| self.assign(carry, operand(flag, &steps)));
        Ok(())
    }
}
