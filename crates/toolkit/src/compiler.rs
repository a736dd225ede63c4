//! The compiler of CUDA C++: NVRTC where that serves, since it is faster, and else nvcc.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Error, Result, anyhow};

use crate::nvcc::Nvcc;
use crate::nvrtc::{Compiled, Nvrtc};

/// What NVRTC says of a source that was written for nvcc.
const SIGNS_OF_HOST_CODE: [&str; 4] =
    ["cannot open source file", "host function", "host variable", "not allowed in JIT mode"];

#[derive(Clone)]
pub(crate) enum Compiler {
    Nvrtc(Box<Nvrtc>),
    Nvcc(Nvcc),
}

/// A source, its flags, which name a target, and C++ expressions for some kernels and variables.
pub(crate) type Request<'a> = (&'a str, &'a [String], &'a [String]);

impl Compiler {
    /// The error is the compiler's log.
    pub fn compile(&self, (source, flags, expressions): Request) -> Result<Compiled, String> {
        match self {
            Self::Nvrtc(nvrtc) => nvrtc.compile_naming(source, flags, expressions),
            Self::Nvcc(nvcc) => nvcc.compile(source, flags, expressions),
        }
    }

    /// Compiles with this one or else with nvcc, and gives the one that served. A message calls the
    /// source `what`.
    pub fn or_nvcc(
        self,
        packages: &[PathBuf],
        what: &str,
        request: Request,
    ) -> Result<(Self, Compiled)> {
        let failure = |compiler: &Self, log: String| {
            anyhow!("{compiler} could not compile the {what}:\n{log}")
        };
        let log = match self.compile(request) {
            Ok(compiled) => return Ok((self, compiled)),
            Err(log) if matches!(self, Self::Nvcc(_)) => return Err(failure(&self, log)),
            Err(log) => log,
        };
        let needs_nvcc = SIGNS_OF_HOST_CODE.iter().any(|sign| log.contains(sign));
        let nvcc = match Nvcc::find(packages) {
            Ok(nvcc) => Self::Nvcc(nvcc),
            Err(lack) if needs_nvcc => return Err(Error::new(lack).context(failure(&self, log))),
            Err(_) => return Err(failure(&self, log)),
        };
        let knows_the_flags =
            |own: &str| log.contains("unrecognized option") && !own.contains("Unknown option");
        match nvcc.compile(request) {
            Ok(compiled) => Ok((nvcc, compiled)),
            Err(own) if needs_nvcc || knows_the_flags(&own) => Err(failure(&nvcc, own)),
            Err(_) => Err(failure(&self, log)),
        }
    }

    /// Such as `13.0`.
    pub fn version(&self) -> String {
        match self {
            Self::Nvrtc(nvrtc) => nvrtc.version(),
            Self::Nvcc(nvcc) => nvcc.version.clone(),
        }
    }
}

/// Whether a source asks what only nvcc defines, so that NVRTC would compile other code without a word.
pub(crate) fn asks_for_nvcc(source: &str) -> bool {
    let conditions = source.lines().filter_map(|line| line.trim_start().strip_prefix('#'));
    let conditions = conditions
        .map(str::trim_start)
        .filter(|rest| rest.starts_with("if") || rest.starts_with("elif"));
    let mut names =
        conditions.flat_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_'));
    names.any(|name| {
        ["__NVCC__", "__GNUC__", "M_PI", "M_E", "M_SQRT", "M_LN", "M_LOG"]
            .iter()
            .any(|own| name.starts_with(own))
    })
}

impl From<Nvrtc> for Compiler {
    fn from(nvrtc: Nvrtc) -> Self {
        Self::Nvrtc(Box::new(nvrtc))
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nvrtc(nvrtc) => nvrtc.fmt(f),
            Self::Nvcc(nvcc) => write!(f, "nvcc {}", nvcc.version),
        }
    }
}
