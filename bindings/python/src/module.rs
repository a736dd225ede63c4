//! A module on the device: its kernels and its variables.

use std::path::PathBuf;

use mufu_host::with_default_modes;
use mufu_toolkit::{CompiledModule, KernelSource, Loading, Naming};
use pyo3::prelude::*;

use crate::device::NativeDevice;
use crate::errors::{loading_error, value_error};
use crate::kernel::NativeKernel;

#[pyclass(frozen, module = "mufu._mufu")]
pub struct NativeModule(CompiledModule);

#[pymethods]
impl NativeModule {
    /// `source` is what messages call it, its text, its name expressions, and whether the first is its path.
    /// `compiler` is the flags, and whether it must be nvcc.
    #[new]
    fn new(
        py: Python,
        device: &NativeDevice,
        source: (String, String, Vec<String>, bool),
        compiler: (Vec<String>, bool),
        reading: Option<&str>,
        packages: Vec<PathBuf>,
    ) -> PyResult<Self> {
        let (flags, needs_nvcc) = compiler;
        let (file, text, name_expressions, is_on_disk) = source;
        let source = KernelSource { file: &file, text: &text, entry: None, is_on_disk };
        let loading = Loading { device: device.0.clone(), name_expressions, placed: &[] };
        let load = || {
            Naming::new(None, &flags, reading)?
                .searching(packages)
                .by_nvcc(needs_nvcc)
                .module(&source, loading)
        };
        py.detach(|| with_default_modes(load)).map(Self).map_err(loading_error)
    }

    #[getter]
    fn ptx(&self) -> &str {
        &self.0.ptx
    }

    fn kernel(&self, py: Python, name: Option<&str>) -> PyResult<NativeKernel> {
        py.detach(|| with_default_modes(|| self.0.kernel(name)))
            .map(NativeKernel)
            .map_err(loading_error)
    }

    /// A variable's address on the device, its address on the host and its size.
    fn variable(&self, py: Python, name: &str) -> PyResult<(u64, usize, usize)> {
        let variable = self.0.variable(name).map_err(value_error)?;
        let find = || {
            self.0
                .module
                .with_variable(&variable.name, |bytes| bytes.as_mut_ptr().expose_provenance())
        };
        Ok((variable.address, py.detach(find).map_err(value_error)?, variable.size))
    }
}
