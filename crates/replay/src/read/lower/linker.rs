//! The addresses of a module's functions and variables. Each gets one when it is first named, so
//! that what the root never reaches is never read.

use std::collections::HashMap;

use super::layout::{Layout, constant};
use crate::error::{Error, Result};
use crate::form::address::{self, Space};
use crate::form::program::Variable;
use crate::limits;
use crate::read::syntax::{Declaration, Function, Module, Term};

pub(super) struct Linker<'a> {
    functions: HashMap<&'a str, &'a Function<'a>>,
    declarations: HashMap<&'a str, &'a Declaration<'a>>,
    addresses: HashMap<&'a str, (Space, u64)>,
    /// The function of each routine. A recursive root is here twice, since its first is adapted.
    routines: Vec<&'a Function<'a>>,
    variables: Vec<Variable>,
    variable_bytes: u64,
    /// The variables whose initial values are yet to be written.
    uninitialized: Vec<(usize, &'a Declaration<'a>)>,
    /// The end of the static shared variables.
    pub shared_bytes: u64,
    dynamic_start: u64,
    pub dynamic_alignment: Option<u64>,
    pub blocks_interact: bool,
}

impl<'a> Linker<'a> {
    pub fn new(module: &'a Module<'a>, root: &'a Function<'a>, dynamic_start: u64) -> Self {
        let defined = module
            .functions
            .iter()
            .filter(|function| function.body.is_some() && !function.is_kernel);
        Self {
            functions: defined.map(|function| (function.name, function)).collect(),
            declarations: module
                .variables
                .iter()
                .map(|variable| (variable.name, variable))
                .collect(),
            addresses: HashMap::new(),
            routines: vec![root],
            variables: Vec::new(),
            variable_bytes: 0,
            uninitialized: Vec::new(),
            shared_bytes: 0,
            dynamic_start,
            dynamic_alignment: None,
            blocks_interact: false,
        }
    }

    pub fn function(&self, routine: usize) -> Option<&'a Function<'a>> {
        self.routines.get(routine).copied()
    }

    pub fn into_variables(self) -> Vec<Variable> {
        self.variables
    }

    /// The address of a function or a variable of the module; `None` if it has none of that name.
    pub fn address(&mut self, name: &str) -> Result<Option<(Space, u64)>> {
        let address = self.reserve_named(name)?;
        self.initialize().map(|()| address)
    }

    /// The address of a variable that a function declares.
    pub fn add_variable(&mut self, declaration: &'a Declaration<'a>) -> Result<(Space, u64)> {
        let address = self.reserve(declaration)?;
        self.initialize().map(|()| address)
    }

    fn reserve_named(&mut self, name: &str) -> Result<Option<(Space, u64)>> {
        if let Some(&address) = self.addresses.get(name) {
            return Ok(Some(address));
        }
        let (name, address) = if let Some(&function) = self.functions.get(name) {
            self.routines.push(function);
            let index = self.routines.len() as u64 - 1;
            (function.name, (Space::Generic, address::start_of(address::CODE) + index))
        } else if let Some(&declaration) = self.declarations.get(name) {
            (declaration.name, self.reserve(declaration)?)
        } else {
            return Ok(None);
        };
        self.addresses.insert(name, address);
        Ok(Some(address))
    }

    fn reserve(&mut self, declaration: &'a Declaration<'a>) -> Result<(Space, u64)> {
        let Declaration { space, name, .. } = *declaration;
        if space == "shared" && self.routines[0].is_kernel {
            return Ok((Space::Window(address::SHARED), self.reserve_shared(declaration)?));
        }
        if !matches!(space, "global" | "const") {
            let context = if space == "shared" { ", in a function of arrays," } else { "" };
            return Err(Error::not_modelled(format!("the .{space} variable {name}{context}")));
        }
        if declaration.is_extern {
            return Err(Error::invalid(format!(
                "the variable {name} is defined in another module"
            )));
        }
        let size = Layout::of(declaration)?.size;
        self.variable_bytes += size;
        if self.variable_bytes > limits::VARIABLE_BYTES {
            let limit = limits::VARIABLE_BYTES >> 20;
            return Err(Error::limit(format!("the variables are over the limit of {limit} MB")));
        }
        self.uninitialized.push((self.variables.len(), declaration));
        self.variables.push(Variable { name: name.into(), bytes: vec![0; size as usize] });
        Ok((Space::Generic, address::start_of(address::FIRST_GLOBAL + self.variables.len() - 1)))
    }

    fn reserve_shared(&mut self, declaration: &Declaration) -> Result<u64> {
        let Layout { size, alignment, .. } = Layout::of(declaration)?;
        if declaration.is_extern {
            // The card gives it at least the alignment of the widest access.
            self.dynamic_alignment = self.dynamic_alignment.max(Some(alignment.max(16)));
            return Ok(self.dynamic_start);
        }
        let start = self.shared_bytes.next_multiple_of(alignment);
        self.shared_bytes = start + size;
        Ok(start)
    }

    /// An initial value may name other variables, which then need theirs.
    fn initialize(&mut self) -> Result<()> {
        while let Some((index, declaration)) = self.uninitialized.pop() {
            if let Some(term) = &declaration.initializer {
                let mut bytes = std::mem::take(&mut self.variables[index].bytes);
                let filled =
                    self.fill(&mut bytes, Layout::of(declaration)?, &declaration.extents, term);
                filled.map_err(|error| error.at(declaration.line))?;
                self.variables[index].bytes = bytes;
            }
        }
        Ok(())
    }

    fn fill(
        &mut self,
        bytes: &mut [u8],
        layout: Layout,
        extents: &[u64],
        term: &Term,
    ) -> Result<()> {
        let misfit = || Error::invalid("the initial value does not fit the variable");
        match (extents, term) {
            ([_, inner @ ..], Term::Vector(items)) => {
                let stride = inner
                    .iter()
                    .fold(layout.element.size() as u64, |size, &n| size.saturating_mul(n));
                let mut parts = bytes.chunks_exact_mut(stride.max(1) as usize);
                items.iter().try_for_each(|item| {
                    self.fill(parts.next().ok_or_else(misfit)?, layout, inner, item)
                })
            }
            ([], _) => {
                let bits = self.initial_bits(layout, term)?.ok_or_else(misfit)?;
                bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
                Ok(())
            }
            _ => Err(misfit()),
        }
    }

    fn initial_bits(&mut self, layout: Layout, term: &Term) -> Result<Option<u64>> {
        Ok(match term {
            Term::Name(name, offset) => {
                self.reserve_named(name)?.map(|(_, start)| start.wrapping_add(*offset))
            }
            Term::Masked(mask, inner) => self
                .initial_bits(layout, inner)?
                .map(|bits| (bits & mask).unbounded_shr(mask.trailing_zeros())),
            _ => constant(term, layout.element),
        })
    }
}
