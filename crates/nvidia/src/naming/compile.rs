//! From CUDA source to a function that is replayed.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use mufu_function::{Cuda, Function, PtxHeader, Replay};
use mufu_replay::{Options, Type};

use super::flags;
use super::source::{FUNCTION, Source};
use crate::nvrtc::{Nvrtc, Product};

/// Without the first, NVRTC drops a device function that no kernel calls. The second keeps warnings
/// out of an error's message.
const OWN_FLAGS: [&str; 2] = ["-rdc=true", "-w"];

const FORMULA_ADVICE: &str =
    "\nA formula is CUDA C++. Its operand is x, or its operands are a, b and c.";

pub(super) struct Compilation {
    pub nvrtc: Nvrtc,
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
        let Self { nvrtc, text, source } = &*self;
        let (code, export) = source.code();
        let needed = [users_flags, &source.flags].concat();
        let all_flags = [flags::with_target(&needed), OWN_FLAGS.map(String::from).into()].concat();
        let ptx = nvrtc.compile(&format!("{code}{export}"), &all_flags, Product::Ptx);
        let advice = if source.is_formula() { FORMULA_ADVICE } else { "" };
        let ptx =
            ptx.map_err(|log| anyhow!("{nvrtc} could not compile the function:\n{log}{advice}"))?;

        let ports = |ports: &[(String, Type)]| {
            ports.iter().map(|(name, ty)| (name.clone(), ty.to_string())).collect()
        };
        let header = PtxHeader {
            version: PtxHeader::VERSION,
            function: FUNCTION.into(),
            operands: ports(&source.operands),
            results: ports(&source.results),
            compiler: Some(nvrtc.to_string()),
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
            ptx: header.before(String::from_utf8_lossy(&ptx).trim_end_matches('\0'))?.into(),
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
