//! A source with its flags. It is assembled at most once, however many of its kernels are asked about.

use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::Result;

use crate::compiler::Compiler;
use crate::flags;
use crate::nvrtc::Compiled;

pub(crate) struct TranslationUnit {
    pub compiler: Compiler,
    pub source: String,
    /// They name a target.
    pub flags: Vec<String>,
    pub name_expressions: Vec<String>,
    machine_code: OnceLock<Result<Compiled, String>>,
}

impl TranslationUnit {
    /// Compiles a source with this compiler or else with nvcc. A message calls it `what`.
    pub fn compile(
        (compiler, packages): (Compiler, &[PathBuf]),
        what: &str,
        (source, flags, name_expressions): (String, Vec<String>, Vec<String>),
    ) -> Result<(Self, Compiled)> {
        let (compiler, compiled) =
            compiler.or_nvcc(packages, what, (&source, &flags, &name_expressions))?;
        let machine_code = OnceLock::new();
        Ok((Self { compiler, source, flags, name_expressions, machine_code }, compiled))
    }

    /// The same source with other flags. The error is the compiler's log.
    pub fn compile_with(&self, flags: &[String]) -> Result<Compiled, String> {
        self.compiler.compile((&self.source, flags, &self.name_expressions))
    }

    /// For a real target, with each instruction's line of PTX.
    pub fn assemble(&self) -> Result<&Compiled, String> {
        let assemble = || self.compile_with(&flags::for_machine_code(&self.flags).1);
        self.machine_code.get_or_init(assemble).as_ref().map_err(Clone::clone)
    }
}
