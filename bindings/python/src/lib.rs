//! The Python package's native part: the catalog, and evaluation of contiguous arrays. Broadcasting
//! and dtypes are left to the Python code.
#![allow(unsafe_code, reason = "this is a binding")]

mod analysis;
mod device;
mod errors;
mod kernel;
mod module;
mod parallel;
mod tensor_map;

use std::path::PathBuf;
use std::sync::Arc;

use errors::{backend, loading_error, value_error};
use mufu::{Backend, Rom, Simulator};
use mufu_function::{Function, Model, Port};
use mufu_host::with_default_modes;
use mufu_toolkit::Naming;
use numpy::npyffi::NPY_ARRAY_WRITEABLE;
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

/// One function, on the back end that `MUFU_BACKEND` names.
#[pyclass(frozen, module = "mufu._mufu")]
struct Native {
    function: Arc<Function>,
    backend: Backend,
    /// `None` for the silicon's.
    rom: Option<Box<Rom>>,
}

impl Native {
    fn model(&self) -> Model<'_> {
        let rom = self.rom.as_deref().unwrap_or(Rom::silicon());
        Model { simulator: Simulator { rom, backend: self.backend }, function: &self.function }
    }
}

/// The name and the size of each one's type.
fn types(ports: &[Port]) -> Vec<(String, usize)> {
    ports.iter().map(|port| (port.ty.to_string(), port.ty.size())).collect()
}

#[pymethods]
impl Native {
    #[getter]
    fn name(&self) -> &str {
        self.function.name()
    }

    #[getter]
    fn aliases(&self) -> &'static [&'static str] {
        self.function.aliases
    }

    #[getter]
    fn identifier(&self) -> &str {
        &self.function.identifier
    }

    #[getter]
    fn summary(&self) -> &str {
        &self.function.summary
    }

    #[getter]
    fn sass(&self) -> Option<&'static str> {
        self.function.sass
    }

    #[getter]
    fn ptx(&self) -> Option<&str> {
        self.function.ptx.as_deref()
    }

    /// What every result says of the function, as JSON.
    #[getter]
    fn identity(&self) -> PyResult<String> {
        serde_json::to_string(&self.function.identity).map_err(value_error)
    }

    /// Why a card may give other bits, if it may.
    #[getter]
    fn doubt(&self) -> Option<&str> {
        self.function.identity.origin.as_ref()?.doubt.as_deref()
    }

    #[getter]
    fn operands(&self) -> Vec<(String, usize)> {
        types(&self.function.operands)
    }

    #[getter]
    fn results(&self) -> Vec<(String, usize)> {
        types(&self.function.results)
    }

    #[getter]
    fn backend(&self) -> &'static str {
        self.backend.name()
    }

    /// The bits of the float operand nearest to a number, which fills both halves of an x2 one.
    fn round(&self, operand: usize, value: f64) -> Option<u64> {
        let ty = self.function.operands.get(operand)?.ty;
        let float = ty.float()?;
        Some(ty.in_every_lane(with_default_modes(move || float.round(value))))
    }

    /// Evaluates contiguous arrays of one length, without the GIL.
    fn map(
        &self,
        py: Python,
        operands: Vec<Bound<PyUntypedArray>>,
        results: Vec<Bound<PyUntypedArray>>,
        threads: usize,
    ) -> PyResult<()> {
        let function = &*self.function;
        if (operands.len(), results.len()) != (function.operands.len(), function.results.len()) {
            return Err(value_error("the arrays do not fit the operation"));
        }
        let len = operands.first().map_or(0, |array| array.len());
        let address = |(array, port): (&Bound<PyUntypedArray>, &Port), flags| {
            // SAFETY: the array is alive, and the GIL is held.
            let fields = unsafe { &(*array.as_array_ptr()).fields };
            let dtype = array.dtype();
            let fits = array.is_c_contiguous() && array.len() == len && dtype.kind() == b'u';
            match fits && dtype.itemsize() == port.ty.size() && fields.flags & flags == flags {
                true => Ok(fields.data.expose_provenance()),
                false => Err(PyValueError::new_err("the arrays do not fit the operation")),
            }
        };
        let job = parallel::Job {
            model: self.model(),
            operands: operands
                .iter()
                .zip(&function.operands)
                .map(|array| address(array, 0))
                .collect::<PyResult<_>>()?,
            results: results
                .iter()
                .zip(&function.results)
                .map(|array| address(array, NPY_ARRAY_WRITEABLE))
                .collect::<PyResult<_>>()?,
            len,
        };
        // SAFETY: the arrays were checked above, and outlive the call.
        py.detach(|| unsafe { job.run(threads) })
    }

    /// For each result, its accuracy as JSON, as text and as HTML.
    fn accuracy(
        &self,
        py: Python,
        request: analysis::Request,
        threads: usize,
    ) -> PyResult<Vec<analysis::Views>> {
        analysis::accuracy(py, self.model(), &request, threads)
    }

    /// A comparison with observed results. `arrays` are the operands and then those results.
    fn diff(
        &self,
        py: Python,
        arrays: Vec<PyBackedBytes>,
        packages: Vec<PathBuf>,
    ) -> PyResult<analysis::Views> {
        py.detach(|| with_default_modes(|| analysis::diff(self.model(), &arrays, packages)))
            .map_err(value_error)
    }

    /// The explanation of one evaluation, as JSON and as text.
    fn explain(&self, operands: Vec<u64>) -> PyResult<(String, String)> {
        if operands.len() != self.function.operands.len() {
            return Err(PyValueError::new_err("the operands do not fit the operation"));
        }
        with_default_modes(|| {
            let explanation =
                mufu_analysis::explain::explain(self.model(), &operands).map_err(value_error)?;
            let json = serde_json::to_string(&explanation).map_err(value_error)?;
            Ok((json, explanation.to_string()))
        })
    }
}

/// Every operation, after the name of its layer.
#[pyfunction]
fn catalog() -> PyResult<Vec<(&'static str, Native)>> {
    let backend = backend()?;
    let natives = mufu_function::catalog().map(|function| Native { function, backend, rom: None });
    Ok(mufu::operations().map(|op| op.layer.name()).zip(natives).collect())
}

/// The name of the operation that has this name or alias, if there is one.
#[pyfunction]
fn catalog_name(name: &str) -> Option<&'static str> {
    mufu::find(name).ok().map(|op| op.name)
}

/// The function that a text names. `packages` are the folders of the running Python's packages.
#[pyfunction]
fn find(
    py: Python,
    text: &str,
    float: Option<&str>,
    flags: Vec<String>,
    reading: Option<&str>,
    rom: Option<PathBuf>,
    packages: Vec<PathBuf>,
) -> PyResult<Native> {
    let find = || Naming::new(float, &flags, reading)?.searching(packages).find(text);
    let function = py.detach(|| with_default_modes(find)).map_err(loading_error)?;
    let rom = rom
        .map(|path| mufu_files::rom::read(&path).map(Box::new))
        .transpose()
        .map_err(value_error)?;
    Ok(Native { function, backend: backend()?, rom })
}

/// The cores that this process may use.
#[pyfunction]
fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

#[pymodule]
fn _mufu(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<Native>()?;
    module.add_class::<device::NativeDevice>()?;
    module.add_class::<device::NativeReservation>()?;
    module.add_class::<module::NativeModule>()?;
    module.add_class::<kernel::NativeKernel>()?;
    module.add_function(wrap_pyfunction!(catalog, module)?)?;
    module.add_function(wrap_pyfunction!(catalog_name, module)?)?;
    module.add_function(wrap_pyfunction!(kernel::with_decisions, module)?)?;
    module.add_function(wrap_pyfunction!(kernel::rounded, module)?)?;
    module.add_function(wrap_pyfunction!(tensor_map::tensor_map, module)?)?;
    module.add_function(wrap_pyfunction!(find, module)?)?;
    module.add_function(wrap_pyfunction!(cores, module)?)
}
