//! The calls into NVRTC's library. They are the same in versions 11.8, 12 and 13.
#![allow(unsafe_code, reason = "this is the GPU layer")]

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::fmt;
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};

use libloading::Library;

use super::fit::Target;
use super::headers::STAND_INS;
use super::locate;
use crate::environment::named_by;
use crate::error::ToolError;

type Program = *mut c_void;
type Strings = *const *const c_char;
type Numbers = unsafe extern "C" fn(*mut u32) -> c_int;
type Size = unsafe extern "C" fn(Program, *mut usize) -> c_int;
type Fetch = unsafe extern "C" fn(Program, *mut u8) -> c_int;

/// The first version that keeps a cache, which can answer with code built under other flags.
const CACHES_SINCE: (c_int, c_int) = (12, 9);

pub struct Compiled {
    pub ptx: String,
    /// The machine code. It is empty unless the flags name a real target, such as `sm_90`.
    pub cubin: Vec<u8>,
    /// The name in the PTX of each name expression.
    pub(crate) lowered: Vec<String>,
}

/// A loaded NVRTC. It stays loaded, since it does not survive being unloaded and loaded again.
#[derive(Clone)]
pub struct Nvrtc {
    version: (c_int, c_int),
    /// What it compiles for, as in `sm_90`.
    architectures: Vec<u32>,
    /// The folders of the CUDA headers that were installed with it.
    include: Vec<PathBuf>,
    create: unsafe extern "C" fn(
        *mut Program,
        *const c_char,
        *const c_char,
        c_int,
        Strings,
        Strings,
    ) -> c_int,
    compile: unsafe extern "C" fn(Program, c_int, Strings) -> c_int,
    destroy: unsafe extern "C" fn(*mut Program) -> c_int,
    add_name: unsafe extern "C" fn(Program, *const c_char) -> c_int,
    lowered_name: unsafe extern "C" fn(Program, *const c_char, *mut *const c_char) -> c_int,
    log: (Size, Fetch),
    ptx: (Size, Fetch),
    cubin: (Size, Fetch),
}

impl Nvrtc {
    /// The first NVRTC in the places where users have it. `packages` are folders of Python packages
    /// to search first.
    pub(crate) fn find(packages: &[PathBuf]) -> Result<Self, ToolError> {
        Self::installed(packages)?.next().ok_or(ToolError::NoNvrtc)
    }

    /// The first whose machine code the card and its driver take.
    pub fn fitting(target: Target) -> Result<Self, ToolError> {
        let mut misfits = BTreeSet::new();
        for nvrtc in Self::installed(&[])? {
            match target.misfit(nvrtc.version.0 as u32, &nvrtc.architectures) {
                Some(misfit) => misfits.insert(format!("{nvrtc} {misfit}")),
                None => return Ok(nvrtc),
            };
        }
        if misfits.is_empty() {
            misfits.insert("none was found".into());
        }
        let unset = named_by("MUFU_NVRTC").map_or("", |_| ", and unset MUFU_NVRTC");
        let (cause, advice) = (Vec::from_iter(misfits).join("; "), target.advice() + unset);
        Err(ToolError::NoFittingNvrtc { cause, advice })
    }

    /// The one that `MUFU_NVRTC` names, or else each that can be loaded.
    fn installed(packages: &[PathBuf]) -> Result<Box<dyn Iterator<Item = Self> + '_>, ToolError> {
        let Some(path) = named_by("MUFU_NVRTC") else {
            let loaded = locate::candidates(packages).filter_map(|path| Self::load(&path).ok());
            return Ok(Box::new(loaded));
        };
        let refusal = |error| ToolError::BadNvrtc(path.display().to_string(), cause(&error));
        Ok(Box::new(std::iter::once(Self::load(&path).map_err(refusal)?)))
    }

    fn load(path: &Path) -> Result<Self, libloading::Error> {
        // SAFETY: these are NVIDIA's libraries, each symbol has the type that nvrtc.h gives it, and
        // the list of architectures has the length that NVRTC asked for.
        unsafe {
            let library = std::mem::ManuallyDrop::new(Library::new(path)?);
            let output = |name: &str| -> Result<(Size, Fetch), libloading::Error> {
                Ok((*library.get(format!("{name}Size"))?, *library.get(name)?))
            };
            let ask_version: unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int =
                *library.get("nvrtcVersion")?;
            let mut version = (0, 0);
            ask_version(&mut version.0, &mut version.1);
            // NVRTC asks the loader for this by name, which finds it only if it is already loaded.
            if let Some(builtins) = locate::builtins_beside(path, version) {
                std::mem::forget(Library::new(builtins)?);
            }
            let mut count = 0_u32;
            library.get::<Numbers>("nvrtcGetNumSupportedArchs")?(&mut count);
            let mut architectures = vec![0; count as usize];
            library.get::<Numbers>("nvrtcGetSupportedArchs")?(architectures.as_mut_ptr());
            Ok(Self {
                version,
                architectures,
                include: locate::headers_beside(path),
                create: *library.get("nvrtcCreateProgram")?,
                compile: *library.get("nvrtcCompileProgram")?,
                destroy: *library.get("nvrtcDestroyProgram")?,
                add_name: *library.get("nvrtcAddNameExpression")?,
                lowered_name: *library.get("nvrtcGetLoweredName")?,
                log: output("nvrtcGetProgramLog")?,
                ptx: output("nvrtcGetPTX")?,
                cubin: output("nvrtcGetCUBIN")?,
            })
        }
    }

    /// Such as `13.0`.
    pub(crate) fn version(&self) -> String {
        format!("{}.{}", self.version.0, self.version.1)
    }

    /// The error is the compiler's log.
    pub fn compile(&self, source: &str, flags: &[String]) -> Result<Compiled, String> {
        self.compile_naming(source, flags, &[])
    }

    /// The same, with the kernels and the variables that these C++ expressions name, such as a template's instances.
    pub(crate) fn compile_naming(
        &self,
        source: &str,
        flags: &[String],
        expressions: &[String],
    ) -> Result<Compiled, String> {
        let expressions = CStrings::new(expressions.iter().map(String::as_str))?;
        let no_cache = (self.version >= CACHES_SINCE).then_some("-no-cache");
        // Later versions default to this, and 11.8 to C++03, which has no `auto`.
        let names_standard =
            flags.iter().any(|flag| flag.trim_start_matches('-').starts_with("std"));
        let standard = (self.version.0 < 12 && !names_standard).then_some("-std=c++17");
        let include: Vec<_> =
            self.include.iter().map(|folder| format!("-I{}", folder.display())).collect();
        let flags = CStrings::new(
            flags.iter().chain(&include).map(String::as_str).chain(no_cache).chain(standard),
        )?;
        let names = CStrings::new(STAND_INS.iter().map(|header| header.0))?;
        let texts = CStrings::new(STAND_INS.iter().map(|header| header.1))?;
        let source = CStrings::new([source])?;
        let mut program = null_mut();
        // SAFETY: every string outlives the program, which is live until it is destroyed here, and
        // each output's buffer has the size that NVRTC asked for. A lowered name is the program's own C string.
        unsafe {
            let (texts, names, count) = (texts.list(), names.list(), STAND_INS.len() as c_int);
            if (self.create)(&mut program, *source.list(), c"mufu.cu".as_ptr(), count, texts, names)
                != 0
            {
                return Err("NVRTC could not make a program".into());
            }
            let output = |(size, fetch): (Size, Fetch)| {
                let mut len = 0;
                size(program, &mut len);
                let mut bytes = vec![0; len];
                if len > 0 {
                    fetch(program, bytes.as_mut_ptr());
                }
                bytes
            };
            let text =
                |part| String::from_utf8_lossy(&output(part)).trim_end_matches('\0').to_owned();
            let lowered = |&expression: &*const c_char| {
                let mut name = null();
                (self.lowered_name)(program, expression, &mut name);
                if name.is_null() {
                    String::new()
                } else {
                    CStr::from_ptr(name).to_string_lossy().into()
                }
            };
            expressions
                .pointers
                .iter()
                .for_each(|&expression| _ = (self.add_name)(program, expression));
            let result = match (self.compile)(program, flags.pointers.len() as c_int, flags.list())
            {
                0 => Ok(Compiled {
                    ptx: text(self.ptx),
                    cubin: output(self.cubin),
                    lowered: expressions.pointers.iter().map(lowered).collect(),
                }),
                _ => Err(text(self.log).trim_end().into()),
            };
            (self.destroy)(&mut program);
            result
        }
    }
}

impl fmt::Display for Nvrtc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "NVRTC {}", self.version())
    }
}

/// The loader's own words, which the error holds as its source.
fn cause(error: &libloading::Error) -> String {
    std::error::Error::source(error).map_or(error.to_string(), ToString::to_string)
}

/// Strings, and the array of pointers by which C takes them.
struct CStrings {
    pointers: Vec<*const c_char>,
    _strings: Vec<CString>,
}

impl CStrings {
    fn new<'a>(texts: impl IntoIterator<Item = &'a str>) -> Result<Self, String> {
        let strings: Result<Vec<_>, _> = texts.into_iter().map(CString::new).collect();
        let strings = strings.map_err(|_| "the source or a flag holds a zero byte")?;
        Ok(Self { pointers: strings.iter().map(|text| text.as_ptr()).collect(), _strings: strings })
    }

    fn list(&self) -> Strings {
        self.pointers.as_ptr()
    }
}
