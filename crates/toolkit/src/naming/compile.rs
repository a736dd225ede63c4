//! From CUDA source to a function that is replayed.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use mufu_function::{Cuda, Function, PtxHeader, Replay};
use mufu_replay::{Entry, Options, Type};

use super::source::{FUNCTION, Source};
use crate::assembler::Subject;
use crate::compiler::Compiler;
use crate::flags;
use crate::unit::TranslationUnit;

/// Without the first, NVRTC drops a device function that no kernel calls. The second keeps warnings
/// out of an error's message.
const OWN_FLAGS: [&str; 2] = ["-rdc=true", "-w"];

const FORMULA_ADVICE: &str =
    "\nA formula is CUDA C++. Its operand is x, or its operands are a, b and c.";

pub(super) struct Compilation {
    pub compiler: Compiler,
    /// Folders of Python packages, in which to look for the other tools first.
    pub packages: Vec<PathBuf>,
    /// What the user typed.
    pub text: String,
    pub source: Source,
}

impl Compilation {
    pub fn function(
        self: Arc<Self>,
        users_flags: &[String],
        options: Options,
    ) -> Result<Arc<Function>> {
        let Self { compiler, packages, text, source } = &*self;
        let (code, export) = source.code();
        let needed = [users_flags, &source.flags].concat();
        let all_flags = [flags::with_target(&needed), OWN_FLAGS.map(String::from).into()].concat();
        let request = (format!("{code}{export}"), all_flags, Vec::new());
        let advice = if source.is_formula() { FORMULA_ADVICE } else { "" };
        let (unit, compiled) =
            TranslationUnit::compile((compiler.clone(), packages), "function", request)
                .map_err(|error| anyhow!("{error}{advice}"))?;
        let subject =
            Subject { ptx: &compiled.ptx, entry: Entry::Function(Some(FUNCTION)), packages };
        let ptx = subject.by_compiler(&unit, Some(&format!("{code}{}", source.kernel())))?;

        let ports = |ports: &[(String, Type)]| {
            ports.iter().map(|(name, ty)| (name.clone(), ty.to_string())).collect()
        };
        let header = PtxHeader {
            version: PtxHeader::VERSION,
            function: FUNCTION.into(),
            operands: ports(&source.operands),
            results: ports(&source.results),
            compiler: Some(unit.compiler.to_string()),
            flags: users_flags.into(),
        };
        let (this, others) = (self.clone(), flags::other_usual(users_flags));
        let with_other_flags = move || {
            others
                .iter()
                .filter_map(|flags| this.clone().function(flags, Options::default()).ok())
                .collect()
        };
        Replay {
            name: text.clone(),
            arguments: flags::arguments(text, source.stated_type, users_flags),
            ptx: header.before(&ptx)?.into(),
            options,
            meanings: source.meanings.clone(),
            truths: source.truths(users_flags),
            cuda: Some(Cuda {
                source: code,
                flags: flags::without_target(&needed),
                with_other_flags: Arc::new(with_other_flags),
            }),
        }
        .load()
    }
}
