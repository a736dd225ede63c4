//! The C library. `include/mufu.h` documents every function, and what its pointers must satisfy.
#![allow(unsafe_code, clippy::missing_safety_doc, reason = "this is a binding; see the header")]

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::panic::AssertUnwindSafe;
use std::ptr;
use std::sync::{Arc, LazyLock};

use model::{Backend, Rom, Simulator};
use mufu_function::{Function, Model, Replay};
use mufu_host::{MapError, with_default_modes};
use mufu_toolkit::Naming;

include!(concat!(env!("OUT_DIR"), "/functions.rs"));

/// `mufu_op`.
pub struct Op {
    function: Arc<Function>,
    name: CString,
    /// How the assembler's decisions are known, and why a card may give other bits.
    decisions: Option<CString>,
    note: Option<CString>,
    /// `None` for the silicon's.
    rom: Option<Box<Rom>>,
}

impl Op {
    fn new(function: Arc<Function>) -> Self {
        let origin = function.identity.origin.as_ref();
        let decisions = origin.map(|origin| c_string(&origin.assembler.decisions.to_string()));
        let note = origin.and_then(|origin| origin.doubt.as_deref()).map(c_string);
        Self { name: c_string(function.name()), decisions, note, function, rom: None }
    }
}

fn c_string(name: &str) -> CString {
    CString::new(name).unwrap_or_default()
}

static OPS: LazyLock<Vec<Op>> = LazyLock::new(|| mufu_function::catalog().map(Op::new).collect());

static BACKEND: LazyLock<Option<(Backend, CString)>> =
    LazyLock::new(|| Backend::from_env().ok().map(|backend| (backend, c_string(backend.name()))));

thread_local! {
    static LAST_FAULT: RefCell<CString> = RefCell::default();
}

#[derive(Clone, Copy)]
enum Error {
    Null = 1,
    Overlap = 2,
    Length = 3,
    Backend = 4,
    Internal = 5,
    Fault = 6,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn mufu_find(name: *const c_char) -> Option<&'static Op> {
    // SAFETY: a name that is not null is a C string.
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) })?;
    let found = model::find(name.to_str().ok()?).ok()?;
    OPS.iter().find(|op| op.function.name() == found.name)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn mufu_load_ptx(
    text: *const c_char,
    name: *const c_char,
    error: *mut c_char,
    error_size: usize,
) -> *const Op {
    // SAFETY: each that is not null is a C string.
    let [text, name] = [text, name].map(|string| unsafe { optional_text(string) });
    let load = || {
        let ptx = text.ok_or("the text is NULL")?;
        let mut replay = Replay {
            name: name.clone().unwrap_or("ptx".into()),
            ptx: ptx.into(),
            ..Replay::default()
        };
        replay.options.name = name;
        Naming::default().replay(replay).map(Op::new).map_err(|error| format!("{error:#}"))
    };
    // SAFETY: the caller vouches for the buffer.
    unsafe { new_op(load, error, error_size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn mufu_with_rom(
    op: Option<&Op>,
    csv: *const c_char,
    error: *mut c_char,
    error_size: usize,
) -> *const Op {
    // SAFETY: it is a C string if it is not null.
    let csv = unsafe { optional_text(csv) };
    let load = || {
        let (op, csv) = op.zip(csv).ok_or("the operation or the text is NULL")?;
        let rom = mufu_files::rom::parse(csv.trim_start_matches('\u{feff}'))
            .map_err(|error| format!("{error:#}"))?;
        Ok(Op { rom: Some(rom.into()), ..Op::new(op.function.clone()) })
    };
    // SAFETY: the caller vouches for the buffer.
    unsafe { new_op(load, error, error_size) }
}

/// # Safety
/// It must be null, or a C string.
unsafe fn optional_text(string: *const c_char) -> Option<String> {
    // SAFETY: it is not null.
    (!string.is_null()).then(|| unsafe { CStr::from_ptr(string) }.to_string_lossy().into_owned())
}

/// What `make` gives, for `mufu_free` to release; or null, with the reason in `error`.
///
/// # Safety
/// `error` must be null, or have room for `error_size` bytes.
unsafe fn new_op(
    make: impl FnOnce() -> Result<Op, String>,
    error: *mut c_char,
    error_size: usize,
) -> *const Op {
    let made = std::panic::catch_unwind(AssertUnwindSafe(|| with_default_modes(make)));
    let (op, reason) = match made.unwrap_or(Err("a bug in mufu".into())) {
        Ok(op) => (Box::into_raw(Box::new(op)).cast_const(), String::new()),
        Err(reason) => (ptr::null(), reason),
    };
    if let Some(room) = error_size.checked_sub(1).filter(|_| !error.is_null()) {
        let length = reason.len().min(room);
        // SAFETY: the text and its closing zero fit in the buffer.
        unsafe {
            error.copy_from_nonoverlapping(reason.as_ptr().cast(), length);
            error.add(length).write(0);
        }
    }
    op
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn mufu_free(op: *const Op) {
    if !op.is_null() && !OPS.as_ptr_range().contains(&op) {
        // SAFETY: an operation that is not the catalog's came from `new_op`, and is not used again.
        drop(unsafe { Box::from_raw(op.cast_mut()) });
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn mufu_last_fault() -> *const c_char {
    LAST_FAULT.with_borrow(|fault| fault.as_ptr())
}

#[unsafe(no_mangle)]
pub extern "C" fn mufu_op_operand_size(op: Option<&Op>, index: usize) -> usize {
    op.and_then(|op| op.function.operands.get(index)).map_or(0, |port| port.ty.size())
}

#[unsafe(no_mangle)]
pub extern "C" fn mufu_op_result_size(op: Option<&Op>, index: usize) -> usize {
    op.and_then(|op| op.function.results.get(index)).map_or(0, |port| port.ty.size())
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
pub extern "C" fn mufu_op_decisions(op: Option<&Op>) -> *const c_char {
    op.and_then(|op| op.decisions.as_deref()).map_or(ptr::null(), CStr::as_ptr)
}

#[unsafe(no_mangle)]
pub extern "C" fn mufu_op_note(op: Option<&Op>) -> *const c_char {
    op.and_then(|op| op.note.as_deref()).map_or(ptr::null(), CStr::as_ptr)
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
pub extern "C" fn mufu_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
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
        c"the function faulted or went beyond a limit; see mufu_last_fault",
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
    let Some(op) = op.filter(|_| !operands.is_null() && !results.is_null()) else {
        return Error::Null as c_int;
    };
    // SAFETY: each list has a pointer for each of the operation's arrays, and the caller vouches
    // for the arrays.
    let outcome = std::panic::catch_unwind(AssertUnwindSafe(|| unsafe {
        let operands = std::slice::from_raw_parts(operands.cast(), op.function.operands.len());
        map(op, operands, std::slice::from_raw_parts(results.cast(), op.function.results.len()), n)
    }));
    outcome.unwrap_or(Err(Error::Internal)).map_or_else(|error| error as c_int, |()| 0)
}

/// # Safety
/// Each array that is not null must have `n` elements.
unsafe fn map(
    Op { function, rom, .. }: &Op,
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
    let simulator = Simulator { rom: rom.as_deref().unwrap_or(Rom::silicon()), backend: *backend };
    // SAFETY: the arrays are there, and have `n` elements.
    unsafe { mufu_host::map(Model { simulator, function }, operands, results, n) }.map_err(
        |error| match error {
            MapError::Overlap => Error::Overlap,
            MapError::Failed(_) => {
                LAST_FAULT.set(c_string(&error.to_string()));
                Error::Fault
            }
        },
    )
}
