//! What a module's names stand for. A function is read when it is first named, so that what the root
//! never reaches is never read.

use std::collections::{BTreeSet, HashMap};

use mufu_tensor::Architecture;

use super::shared::SharedVariables;
use super::variables::{Placement, declarations};
use crate::error::{Error, Result};
use crate::form::site::Array;
use crate::read::syntax::{Declaration, Function, Module, Statement};

/// A function or a variable.
#[derive(Clone, Copy)]
pub(super) enum Linked<'a> {
    Global(u64),
    /// Its address is known only once all has been read.
    Shared(&'a Declaration<'a>, Option<&'a Function<'a>>),
}

pub(super) struct Linker<'a> {
    module: &'a Module<'a>,
    placement: &'a Placement,
    /// Each device function's index in the module.
    functions: HashMap<&'a str, usize>,
    declarations: HashMap<&'a str, &'a Declaration<'a>>,
    /// Each variable's index in the placement, by its position in the text.
    indices: HashMap<usize, usize>,
    /// The function and the address of each routine. A recursive root is here twice, since its first
    /// is adapted, and has no address.
    routines: Vec<(&'a Function<'a>, u64)>,
    is_linked: Vec<bool>,
    calls_by_pointer: bool,
    pub named_variables: BTreeSet<usize>,
    pub shared: SharedVariables<'a>,
    pub arrays: Vec<Array>,
    /// The arguments that may be tensor maps: the index of each among the arrays, and that of its first word.
    pub map_arguments: Vec<(usize, usize)>,
    pub blocks_interact: bool,
    pub has_clusters: bool,
    pub uses_reserved_shared: bool,
    pub tensor_cores: Option<Architecture>,
}

impl<'a> Linker<'a> {
    pub fn new(module: &'a Module<'a>, root: &'a Function<'a>, placement: &'a Placement) -> Self {
        Self {
            module,
            placement,
            functions: module.device_functions().collect(),
            declarations: module.variables.iter().map(|each| (each.name, each)).collect(),
            indices: declarations(module)
                .into_iter()
                .map(Declaration::position_in_text)
                .zip(0..)
                .collect(),
            routines: vec![(root, 0)],
            is_linked: vec![false; module.functions.len()],
            calls_by_pointer: false,
            named_variables: BTreeSet::new(),
            shared: SharedVariables::default(),
            arrays: Vec::new(),
            map_arguments: Vec::new(),
            blocks_interact: false,
            has_clusters: root.cluster.is_some() || root.needs_clusters,
            uses_reserved_shared: false,
            tensor_cores: None,
        }
    }

    pub fn routine(&self, index: usize) -> Option<(&'a Function<'a>, u64)> {
        self.routines.get(index).copied()
    }

    pub fn target(&self) -> &'a str {
        self.module.target
    }

    pub fn is_for_a_kernel(&self) -> bool {
        self.routines[0].0.is_kernel
    }

    /// `None` if the module has nothing of that name.
    pub fn find(&mut self, name: &str) -> Result<Option<Linked<'a>>> {
        match (self.function(name), self.declarations.get(name)) {
            (Some(address), _) => Ok(Some(Linked::Global(address))),
            (_, Some(declaration)) => self.variable(declaration, None).map(Some),
            _ => Ok(None),
        }
    }

    fn function(&mut self, name: &str) -> Option<u64> {
        let index = *self.functions.get(name)?;
        let address = self.placement.code + index as u64;
        if !std::mem::replace(&mut self.is_linked[index], true) {
            self.routines.push((&self.module.functions[index], address));
        }
        Some(address)
    }

    /// `owner` is the function that declares it, if one does.
    pub fn variable(
        &mut self,
        declaration: &'a Declaration<'a>,
        owner: Option<&'a Function<'a>>,
    ) -> Result<Linked<'a>> {
        let Declaration { space, name, .. } = *declaration;
        match (space, self.indices.get(&declaration.position_in_text())) {
            (_, Some(&index)) => {
                self.named_variables.insert(index);
                Ok(Linked::Global(self.placement.variables[index]))
            }
            ("global" | "const", None) => {
                Err(Error::invalid(format!("the variable {name} is defined in another module")))
            }
            ("shared", _) if self.is_for_a_kernel() => Ok(Linked::Shared(declaration, owner)),
            _ => {
                let context = if space == "shared" { ", in a function of arrays," } else { "" };
                Err(Error::not_modelled(format!("the .{space} variable {name}{context}")))
            }
        }
    }

    /// A pointer may have been stored by another kernel, so it can lead to any function whose address
    /// the module takes.
    pub fn link_for_a_call_by_pointer(&mut self) {
        if std::mem::replace(&mut self.calls_by_pointer, true) {
            return;
        }
        let module = self.module;
        let statements =
            module.functions.iter().flat_map(|function| function.body.iter().flatten());
        let operands = statements.flat_map(|(statement, _)| match statement {
            Statement::Instruction(each) if !each.opcode.starts_with("call") => &each.operands[..],
            _ => &[],
        });
        let initial = declarations(module).into_iter().flat_map(|each| &each.initializer);
        for term in operands.chain(initial) {
            term.each_name(&mut |name| _ = self.function(name));
        }
    }
}
