//! A module's variables in global and constant memory, and its functions: their addresses, and the
//! variables' initial bytes.

use std::collections::HashMap;

use super::layout::{Layout, constant};
use crate::error::{Error, Result};
use crate::form::address::{CONSTANT, GLOBAL, WINDOW_BITS};
use crate::form::program::Variable;
use crate::limits;
use crate::read::syntax::{Declaration, Module, Statement, Term};

/// Where a module lies on a device.
#[derive(Clone)]
pub(crate) struct Placement {
    /// A function's address is this plus its index in the module.
    pub code: u64,
    /// Of each of the module's [`declarations`].
    pub variables: Vec<u64>,
}

impl Placement {
    /// For a module that has a device to itself.
    pub fn alone(module: &Module) -> Self {
        let address = |(index, declaration): (u64, &Declaration)| {
            (index << WINDOW_BITS) + if declaration.space == "const" { CONSTANT } else { GLOBAL }
        };
        Self { code: GLOBAL, variables: (1..).zip(declarations(module)).map(address).collect() }
    }
}

/// Those of the module itself come first, and then those inside its functions.
pub(crate) fn declarations<'m, 'a>(module: &'m Module<'a>) -> Vec<&'m Declaration<'a>> {
    let statements = module.functions.iter().flat_map(|function| function.body.iter().flatten());
    let inner = statements.filter_map(|(statement, _)| match statement {
        Statement::Declare(declaration) => Some(declaration),
        _ => None,
    });
    let all = module.variables.iter().chain(inner);
    all.filter(|each| matches!(each.space, "global" | "const") && !each.is_extern).collect()
}

/// Each variable, or else the error for a program that names it.
pub(crate) fn initialize(module: &Module, placement: &Placement) -> Vec<Result<Variable>> {
    let placed: Vec<_> = declarations(module).into_iter().zip(&placement.variables).collect();
    let functions =
        module.device_functions().map(|(name, index)| (name, placement.code + index as u64));
    let variables = placed.iter().rev().map(|&(declaration, &address)| (declaration.name, address));
    let (addresses, mut total) = (Addresses(functions.chain(variables).collect()), 0);
    let mut variable = |declaration: &Declaration, address| {
        let layout = Layout::of(declaration)?;
        if total + layout.size > limits::VARIABLE_BYTES {
            let limit = limits::VARIABLE_BYTES >> 20;
            return Err(Error::limit(format!("the variables are over the limit of {limit} MB")));
        }
        total += layout.size;
        let mut bytes = vec![0; layout.size as usize];
        if let Some(term) = &declaration.initializer {
            addresses.fill(&mut bytes, layout, &declaration.extents, term)?;
        }
        Ok(Variable { name: declaration.name.into(), address, bytes })
    };
    (placed.into_iter())
        .map(|(declaration, &address)| {
            variable(declaration, address).map_err(|error| error.at(declaration.line))
        })
        .collect()
}

/// All that an initial value may name.
struct Addresses<'a>(HashMap<&'a str, u64>);

impl Addresses<'_> {
    fn fill(&self, bytes: &mut [u8], layout: Layout, extents: &[u64], term: &Term) -> Result<()> {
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
                let bits = self.bits(layout, term).ok_or_else(misfit)?;
                bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
                Ok(())
            }
            _ => Err(misfit()),
        }
    }

    fn bits(&self, layout: Layout, term: &Term) -> Option<u64> {
        match term {
            Term::Name(name, offset) => Some(self.0.get(name)?.wrapping_add(*offset)),
            Term::Masked(mask, inner) => {
                Some((self.bits(layout, inner)? & mask).unbounded_shr(mask.trailing_zeros()))
            }
            _ => constant(term, layout.element),
        }
    }
}
