//! A source with its flags. It is assembled at most once, however many of its kernels are asked about.

use std::sync::OnceLock;

use super::library::{Compiled, Nvrtc};
use crate::flags;

pub(crate) struct TranslationUnit {
    pub nvrtc: Nvrtc,
    pub source: String,
    /// They name a target.
    pub flags: Vec<String>,
    pub name_expressions: Vec<String>,
    machine_code: OnceLock<Result<Compiled, String>>,
}

impl TranslationUnit {
    pub fn new(
        nvrtc: Nvrtc,
        source: String,
        flags: Vec<String>,
        name_expressions: Vec<String>,
    ) -> Self {
        Self { nvrtc, source, flags, name_expressions, machine_code: OnceLock::new() }
    }

    /// The error is the compiler's log.
    pub fn compile(&self) -> Result<Compiled, String> {
        self.nvrtc.compile_naming(&self.source, &self.flags, &self.name_expressions)
    }

    /// The same for a real target, with each instruction's line of PTX.
    pub fn assemble(&self) -> Result<&Compiled, String> {
        let assemble = || {
            let (_, flags) = flags::for_machine_code(&self.flags);
            self.nvrtc.compile_naming(&self.source, &flags, &self.name_expressions)
        };
        self.machine_code.get_or_init(assemble).as_ref().map_err(Clone::clone)
    }
}
