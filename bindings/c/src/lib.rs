//! The C library. `include/mufu.h` documents every function, and what its pointers must satisfy.
#![allow(unsafe_code, clippy::missing_safety_doc, reason = "this is a binding; see the header")]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::panic::AssertUnwindSafe;
use std::ptr;
use std::sync::{Arc, LazyLock};

use model::{Backend, Rom, Simulator};
use mufu_function::{Function, Model};
use mufu_host::{MapError, with_default_modes};

include!(concat!(env!("OUT_DIR"), "/functions.rs"));

/// `mufu_op`.
pub struct Op {
    function: Arc<Function>,
    name: CString,
}

impl Op {
    fn new(function: Arc<Function>) -> Self {
        Self { name: c_string(function.name()), function }
    }
}

fn c_string(name: &str) -> CString {
    CString::new(name).unwrap_or_default()
}

static OPS: LazyLock<Vec<Op>> = LazyLock::new(|| mufu_function::catalog().map(Op::new).collect());

static BACKEND: LazyLock<Option<(Backend, CString)>> =
    LazyLock::new(|| Backend::from_env().ok().map(|backend| (backend, c_string(backend.name()))));

#[derive(Clone, Copy)]
enum Error {
    Null = 1,
    Overlap = 2,
    Length = 3,
    Backend = 4,
    Internal = 5,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn mufu_find(name: *const c_char) -> Option<&'static Op> {
    // SAFETY: a name that is not null is a C string.
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) })?;
    let found = model::find(name.to_str().ok()?).ok()?;
    OPS.iter().find(|op| op.function.name() == found.name)
}

#[unsafe(no_mangle)]
pub extern "C" fn mufu_op_at(index: usize) -> Option<&'static Op> {
    OPS.get(index)
}

#[unsafe(no_mangle)]
pub extern "C" fn mufu_op_name(op: Option<&Op>) -> *const c_char {
    op.map_or(ptr::null(), |op| op.name.as_ptr())
}

#[unsafe(no_mangle)]
pub extern "C" fn mufu_op_operands(op: Option<&Op>) -> usize {
    op.map_or(0, |op| op.function.operands.len())
}

#[unsafe(no_mangle)]
pub extern "C" fn mufu_op_results(op: Option<&Op>) -> usize {
    op.map_or(0, |op| op.function.results.len())
}

#[unsafe(no_mangle)]
pub extern "C" fn mufu_op_element_size(op: Option<&Op>) -> usize {
    op.map_or(0, |op| op.function.operands[0].ty.size())
}

#[unsafe(no_mangle)]
pub extern "C" fn mufu_backend() -> *const c_char {
    BACKEND.as_ref().map_or(ptr::null(), |(_, name)| name.as_ptr())
}

#[unsafe(no_mangle)]
pub extern "C" fn mufu_strerror(code: c_int) -> *const c_char {
    let messages = [
        c"no error",
        c"a null operation or list, or a missing operand or result",
        c"a result overlaps another array, and is not exactly an operand",
        c"that many elements would not fit in memory",
        c"MUFU_BACKEND is unknown, or this CPU lacks it",
        c"a bug in mufu",
    ];
    messages.get(code as usize).unwrap_or(&c"unknown error code").as_ptr()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn mufu_map(
    op: Option<&Op>,
    operands: *const *const c_void,
    results: *const *mut c_void,
    n: usize,
) -> c_int {
    let Some(op) = op.filter(|_| !operands.is_null() && !results.is_null()).map(|op| &*op.function)
    else {
        return Error::Null as c_int;
    };
    // SAFETY: each list has a pointer for each of the operation's arrays, and the caller vouches
    // for the arrays.
    let outcome = std::panic::catch_unwind(AssertUnwindSafe(|| unsafe {
        let operands = std::slice::from_raw_parts(operands.cast(), op.operands.len());
        map(op, operands, std::slice::from_raw_parts(results.cast(), op.results.len()), n)
    }));
    outcome.unwrap_or(Err(Error::Internal)).map_or_else(|error| error as c_int, |()| 0)
}

/// # Safety
/// Each array that is not null must have `n` elements.
unsafe fn map(
    function: &Function,
    operands: &[*const u8],
    results: &[*mut u8],
    n: usize,
) -> Result<(), Error> {
    let (backend, _) = BACKEND.as_ref().ok_or(Error::Backend)?;
    if function
        .operands
        .iter()
        .chain(&function.results)
        .any(|port| n > isize::MAX as usize / port.ty.size())
    {
        return Err(Error::Length);
    }
    if n > 0
        && (operands.iter().any(|array| array.is_null())
            || results.iter().any(|array| array.is_null()))
    {
        return Err(Error::Null);
    }
    let simulator = Simulator { rom: Rom::silicon(), backend: *backend };
    // SAFETY: the arrays are there, and have `n` elements.
    unsafe { mufu_host::map(Model { simulator, function }, operands, results, n) }.map_err(
        |error| match error {
            MapError::Overlap => Error::Overlap,
            MapError::Failed(_) => Error::Internal,
        },
    )
}
