//! The calls into NVRTC's library. They are the same in versions 11.8, 12 and 13.

use std::ffi::{CString, c_char, c_int, c_void};
use std::fmt;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use libloading::Library;

use super::headers::STAND_INS;
use super::search;
use crate::error::GpuError;

type Program = *mut c_void;
type Strings = *const *const c_char;
type Size = unsafe extern "C" fn(Program, *mut usize) -> c_int;
type Fetch = unsafe extern "C" fn(Program, *mut u8) -> c_int;

/// The first version that keeps a cache, which can answer with code built under other flags.
const CACHES_SINCE: (c_int, c_int) = (12, 9);

/// What to compile to.
#[derive(Clone, Copy)]
pub(crate) enum Product {
    Ptx,
    /// Machine code, which keeps the driver's own assembler out of the result.
    Cubin,
}

/// A loaded NVRTC. It stays loaded, since it does not survive being unloaded and loaded again.
#[derive(Clone)]
pub(crate) struct Nvrtc {
    version: (c_int, c_int),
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
    log: (Size, Fetch),
    ptx: (Size, Fetch),
    cubin: (Size, Fetch),
}

impl Nvrtc {
    /// The NVRTC that `MUFU_NVRTC` names, or else the first in the places where users have it.
    /// `packages` are folders of Python packages to search first.
    pub fn find(packages: &[PathBuf]) -> Result<Self, GpuError> {
        if let Some(path) = std::env::var_os("MUFU_NVRTC").filter(|path| !path.is_empty()) {
            let refusal = |error| GpuError::BadNvrtc(path.display().to_string(), cause(&error));
            return Self::load(Path::new(&path)).map_err(refusal);
        }
        search::candidates(packages)
            .find_map(|path| Self::load(&path).ok())
            .ok_or(GpuError::NoNvrtc)
    }

    fn load(path: &Path) -> Result<Self, libloading::Error> {
        // SAFETY: these are NVIDIA's libraries, and each symbol has the type that nvrtc.h gives it.
        unsafe {
            // NVRTC asks the loader for this by name, which finds it only if it is already loaded.
            if let Some(builtins) = search::builtins_beside(path) {
                std::mem::forget(Library::new(builtins)?);
            }
            let library = std::mem::ManuallyDrop::new(Library::new(path)?);
            let output = |name: &str| -> Result<(Size, Fetch), libloading::Error> {
                Ok((*library.get(format!("{name}Size"))?, *library.get(name)?))
            };
            let ask_version: unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int =
                *library.get("nvrtcVersion")?;
            let mut version = (0, 0);
            ask_version(&mut version.0, &mut version.1);
            Ok(Self {
                version,
                include: search::headers_beside(path),
                create: *library.get("nvrtcCreateProgram")?,
                compile: *library.get("nvrtcCompileProgram")?,
                destroy: *library.get("nvrtcDestroyProgram")?,
                log: output("nvrtcGetProgramLog")?,
                ptx: output("nvrtcGetPTX")?,
                cubin: output("nvrtcGetCUBIN")?,
            })
        }
    }

    /// The error is the compiler's log.
    pub fn compile(
        &self,
        source: &str,
        flags: &[String],
        product: Product,
    ) -> Result<Vec<u8>, String> {
        let no_cache = (self.version >= CACHES_SINCE).then_some("-no-cache");
        let include: Vec<_> =
            self.include.iter().map(|folder| format!("-I{}", folder.display())).collect();
        let flags =
            CStrings::new(flags.iter().chain(&include).map(String::as_str).chain(no_cache))?;
        let names = CStrings::new(STAND_INS.iter().map(|header| header.0))?;
        let texts = CStrings::new(STAND_INS.iter().map(|header| header.1))?;
        let source = CStrings::new([source])?;
        let mut program = null_mut();
        // SAFETY: every string outlives the program, which is live until it is destroyed here, and
        // each output's buffer has the size that NVRTC asked for.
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
            let result = match (
                (self.compile)(program, flags.pointers.len() as c_int, flags.list()),
                product,
            ) {
                (0, Product::Ptx) => Ok(output(self.ptx)),
                (0, Product::Cubin) => Ok(output(self.cubin)),
                _ => Err(String::from_utf8_lossy(&output(self.log))
                    .trim_end_matches(['\0', '\n'])
                    .into()),
            };
            (self.destroy)(&mut program);
            result
        }
    }
}

impl fmt::Display for Nvrtc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "NVRTC {}.{}", self.version.0, self.version.1)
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
