//! A kernel, launched on arrays of bytes. Views and scalars are left to the Python code.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};

use mufu::{Rom, Simulator};
use mufu_files::progress::LaunchBar;
use mufu_host::with_default_modes;
use mufu_replay::{Argument, ErrorKind, Launch, Type, View};
use mufu_toolkit::{CompiledKernel, Cubin, Declared, KernelSource, Naming};
use numpy::PyReadwriteArray1;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::device::PyLender;
use crate::errors::{backend, loading_error, value_error};
use crate::tensor_map::Fields;

/// A launch of fewer instructions than this, over all its threads, ends before a thread of the host has started.
const BRIEF: u64 = 1 << 20;

#[pyclass(frozen, module = "mufu._mufu")]
pub struct NativeKernel(pub CompiledKernel);

#[derive(FromPyObject)]
enum PyArgument {
    /// A buffer's index, and an offset there.
    Address(usize, usize),
    TensorMap(usize, usize, Fields),
    Bytes(Vec<u8>),
}

#[derive(FromPyObject)]
struct PyView(usize, usize, usize, Vec<(usize, usize)>, bool);

/// The buffers, the address of each, the indices of those that are read-only, the views, and the function
/// of a [`PyLender`].
#[derive(FromPyObject)]
struct PyMemory<'py>(
    Vec<PyReadwriteArray1<'py, u8>>,
    Vec<Option<u64>>,
    Vec<usize>,
    Vec<PyView>,
    Py<PyAny>,
);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    grid: [u32; 3],
    block: [u32; 3],
    cluster: Option<[u32; 3]>,
    is_cooperative: bool,
    shared_bytes: u32,
    malloc_bytes: Option<u64>,
    threads: usize,
    are_threads_stated: bool,
    is_checked: bool,
}

#[pymethods]
impl NativeKernel {
    #[getter]
    fn name(&self) -> &str {
        self.0.kernel.name()
    }

    #[getter]
    fn ptx(&self) -> &str {
        &self.0.ptx
    }

    /// What made the kernel, as JSON.
    #[getter]
    fn origin(&self) -> PyResult<String> {
        serde_json::to_string(&self.0.origin).map_err(value_error)
    }

    /// Why a card may give other bits, if it may.
    #[getter]
    fn doubt(&self) -> Option<&str> {
        self.0.origin.doubt.as_deref()
    }

    #[getter]
    fn checked_on_a_card(&self) -> bool {
        self.0.kernel.checked_on_a_card()
    }

    /// Each one's kind, its size, and what a message calls it.
    #[getter]
    fn parameters(&self) -> Vec<(String, usize, String)> {
        let kind = |declared| match declared {
            Declared::Pointer => "pointer".into(),
            Declared::Number(Type::Pred) => "bool".into(),
            Declared::Number(ty) if ty.is_float() => ty.to_string(),
            Declared::Number(_) => "int".into(),
            Declared::Structure => "structure".into(),
            Declared::Integer => "int or pointer".into(),
            Declared::Bits => "bits".into(),
        };
        let pairs = self.0.declared.iter().zip(self.0.kernel.parameters());
        pairs
            .map(|(&declared, each)| (kind(declared), each.size, declared.describe(each.size)))
            .collect()
    }

    /// Runs without the GIL, and gives the notes. What the kernel prints goes to `sys.stdout`.
    fn launch(
        &self,
        py: Python,
        settings: Settings,
        arguments: Vec<PyArgument>,
        memory: PyMemory,
    ) -> PyResult<Vec<String>> {
        let arguments = arguments.into_iter().map(|argument| match argument {
            PyArgument::Address(index, offset) => Argument::Buffer { index, offset },
            PyArgument::TensorMap(index, offset, fields) => {
                Argument::TensorMap { index, offset, map: Box::new(fields.into()) }
            }
            PyArgument::Bytes(bytes) => Argument::Bytes(bytes),
        });
        let (stop, done, mut printed) = (AtomicBool::new(false), AtomicU64::new(0), String::new());
        let PyMemory(mut buffers, addresses, read_only, views, function) = memory;
        let lender = PyLender { function, failure: Default::default() };
        let mut launch = Launch::new(settings.grid, settings.block, arguments.collect());
        (launch.cluster, launch.is_cooperative) = (settings.cluster, settings.is_cooperative);
        (launch.shared_bytes, launch.threads, launch.stop) =
            (settings.shared_bytes, settings.threads, Some(&stop));
        let extents = settings.grid.into_iter().chain(settings.block).map(u64::from);
        let threads = extents.fold(1, u64::saturating_mul);
        let most = self.0.kernel.most_instructions();
        let is_brief = most.is_some_and(|most| threads.saturating_mul(1 + most as u64) < BRIEF);
        if is_brief && !settings.are_threads_stated {
            launch.threads = 1;
        }
        (launch.addresses, launch.read_only) = (addresses, read_only);
        launch.lender = Some(&lender);
        launch.progress = Some(&done);
        launch.is_checked = settings.is_checked;
        launch.malloc_bytes = settings.malloc_bytes.unwrap_or(launch.malloc_bytes);
        let view = |PyView(buffer, start, run, axes, is_writable)| View {
            buffer,
            start,
            run,
            axes,
            is_writable,
        };
        launch.views = views.into_iter().map(view).collect();
        let mut buffers = buffers
            .iter_mut()
            .map(|array| array.as_slice_mut())
            .collect::<Result<Vec<_>, _>>()
            .map_err(value_error)?;
        let simulator = Simulator { rom: Rom::silicon(), backend: backend()? };
        let mut run = || {
            with_default_modes(|| {
                self.0.kernel.launch(simulator, &launch, &mut buffers, &mut printed)
            })
        };
        let bar = || LaunchBar::new(self.name(), settings.grid, &done);
        let report =
            py.detach(|| if is_brief { Ok(run()) } else { interruptibly(run, &stop, bar()) });
        if !printed.is_empty() {
            py.import("sys")?.getattr("stdout")?.call_method1("write", (printed,))?;
        }
        if let Some(failure) = lender.failure.into_inner() {
            return Err(failure);
        }
        let report = report?.map_err(|error| match error.kind {
            ErrorKind::Invalid => value_error(error),
            _ => PyRuntimeError::new_err(error.to_string()),
        })?;
        let hazards = py.detach(|| with_default_modes(|| self.0.in_words(&report.hazards)));
        Ok(report.notes.iter().map(ToString::to_string).chain(hazards).collect())
    }
}

/// A kernel's PTX, with the decisions in a cubin. `built` is the ptxas that made that, its target, and its
/// other options.
#[pyfunction]
pub fn with_decisions(
    py: Python,
    ptx: &str,
    entry: &str,
    cubin: &[u8],
    built: (PathBuf, String, Vec<String>),
    packages: Vec<PathBuf>,
) -> PyResult<String> {
    let (ptxas, target, options) = built;
    let cubin = Cubin { bytes: cubin.into(), ptxas, target, options };
    let source = KernelSource { file: "kernel", text: ptx, entry: Some(entry), is_on_disk: false };
    let decide = || Naming::default().searching(packages).decided_as(&source, &cubin);
    py.detach(|| with_default_modes(decide)).map_err(loading_error)
}

/// The bytes of a number as a float of 16, 32 or 64 bits, rounded once.
#[pyfunction]
pub fn rounded(number: &str, float: &str) -> PyResult<Vec<u8>> {
    use mufu_numbers::Type::{Bf16, F16, F32, F64};
    let ty = [F16, Bf16, F32].into_iter().find(|ty| ty.to_string() == float).unwrap_or(F64);
    let literal =
        with_default_modes(|| mufu_numbers::parse(number, ty, false)).map_err(value_error)?;
    Ok(literal.bits.to_le_bytes()[..ty.size()].into())
}

/// Does some work on another thread, since only the calling one can run Python's signal handlers. If
/// one of those raises, it sets `stop`, and waits for the work to end.
fn interruptibly<T: Send>(
    work: impl FnOnce() -> T + Send,
    stop: &AtomicBool,
    mut bar: LaunchBar,
) -> PyResult<T> {
    let (sender, receiver) = channel();
    std::thread::scope(|scope| {
        std::thread::Builder::new().spawn_scoped(scope, move || sender.send(work()).is_ok())?;
        loop {
            match receiver.recv_timeout(LaunchBar::INTERVAL) {
                Ok(result) => return Ok(result),
                Err(RecvTimeoutError::Timeout) => {
                    bar.update();
                    Python::attach(|py| py.check_signals())
                        .inspect_err(|_| stop.store(true, Ordering::Relaxed))?
                }
                Err(lost) => return Err(PyRuntimeError::new_err(lost.to_string())),
            }
        }
    })
}
