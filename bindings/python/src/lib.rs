//! The Python package's native part: the catalog, and evaluation of contiguous arrays. Broadcasting
//! and dtypes are left to the Python code.
#![allow(unsafe_code, reason = "this is a binding")]

mod parallel;

use mufu::{Backend, Operation, Rom, Simulator};
use mufu_modes::with_default_modes;
use mufu_numbers::FormatExt;
use numpy::npyffi::NPY_ARRAY_WRITEABLE;
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// One operation of the catalog, on the back end that `MUFU_BACKEND` names.
#[pyclass(frozen, module = "mufu._mufu")]
struct Native {
    op: &'static Operation,
    simulator: Simulator<'static>,
}

#[pymethods]
impl Native {
    #[getter]
    fn name(&self) -> &'static str {
        self.op.name
    }

    #[getter]
    fn aliases(&self) -> &'static [&'static str] {
        self.op.aliases
    }

    #[getter]
    fn layer(&self) -> &'static str {
        self.op.layer.name()
    }

    #[getter]
    fn function(&self) -> &'static str {
        self.op.function
    }

    #[getter]
    fn summary(&self) -> &'static str {
        self.op.summary
    }

    #[getter]
    fn sass(&self) -> &'static str {
        self.op.sass
    }

    #[getter]
    fn format(&self) -> &'static str {
        self.op.format.name()
    }

    #[getter]
    fn size(&self) -> usize {
        self.op.format.size()
    }

    #[getter]
    fn counts(&self) -> (usize, usize) {
        (self.op.operands.len(), self.op.results.len())
    }

    #[getter]
    fn backend(&self) -> &'static str {
        self.simulator.backend.name()
    }

    /// The bits of the element nearest to a number, with that number in both halves of an x2 one.
    fn round(&self, value: f64) -> u64 {
        let format = self.op.format;
        let bits = with_default_modes(move || format.float().round(value));
        if format.lanes() == 2 { bits << 16 | bits } else { bits }
    }

    /// Evaluates contiguous arrays of one length, without the GIL.
    fn map(
        &self,
        py: Python,
        operands: Vec<Bound<PyUntypedArray>>,
        results: Vec<Bound<PyUntypedArray>>,
        threads: usize,
    ) -> PyResult<()> {
        let len = operands.first().map_or(0, |array| array.len());
        let address = |array: &Bound<PyUntypedArray>, flags| {
            // SAFETY: the array is alive, and the GIL is held.
            let fields = unsafe { &(*array.as_array_ptr()).fields };
            let dtype = array.dtype();
            let fits = array.is_c_contiguous() && array.len() == len && dtype.kind() == b'u';
            match fits && dtype.itemsize() == self.size() && fields.flags & flags == flags {
                true => Ok(fields.data.expose_provenance()),
                false => Err(PyValueError::new_err("the arrays do not fit the operation")),
            }
        };
        let job = parallel::Job {
            simulator: self.simulator,
            op: self.op,
            operands: operands.iter().map(|array| address(array, 0)).collect::<PyResult<_>>()?,
            results: results
                .iter()
                .map(|array| address(array, NPY_ARRAY_WRITEABLE))
                .collect::<PyResult<_>>()?,
            len,
        };
        // SAFETY: the arrays were checked above, and outlive the call.
        py.detach(|| unsafe { job.run(threads) })
    }

    /// The explanation of one evaluation, as JSON and as text.
    fn explain(&self, operands: Vec<u64>) -> PyResult<(String, String)> {
        if operands.len() != self.op.operands.len() {
            return Err(PyValueError::new_err("the operands do not fit the operation"));
        }
        with_default_modes(|| {
            let explanation = mufu_explain::explain(self.simulator, self.op, &operands);
            let json = serde_json::to_string(&explanation)
                .map_err(|e| PyValueError::new_err(e.to_string()))?;
            Ok((json, explanation.to_string()))
        })
    }
}

/// Every operation.
#[pyfunction]
fn catalog() -> PyResult<Vec<Native>> {
    let backend = Backend::from_env()
        .map_err(|error| PyValueError::new_err(format!("MUFU_BACKEND: {error}")))?;
    let simulator = Simulator { rom: Rom::silicon(), backend };
    Ok(mufu::operations().map(|op| Native { op, simulator }).collect())
}

/// The name of the operation that has this name or alias.
#[pyfunction]
fn find(name: &str) -> PyResult<&'static str> {
    mufu::find(name)
        .map(|op| op.name)
        .map_err(|error| PyValueError::new_err(format!("{name:?}: {error}")))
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
    module.add_function(wrap_pyfunction!(catalog, module)?)?;
    module.add_function(wrap_pyfunction!(find, module)?)?;
    module.add_function(wrap_pyfunction!(cores, module)?)
}
