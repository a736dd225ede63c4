//! The device, and the lending of Python's arrays to its launches.

use std::sync::OnceLock;

use mufu_replay::{Device, Lender, Loan, Reservation};
use pyo3::prelude::*;

use crate::errors::value_error;

#[pyclass(frozen, module = "mufu._mufu")]
pub struct NativeDevice(pub Device);

#[pyclass(frozen, module = "mufu._mufu")]
pub struct NativeReservation(Reservation);

#[pymethods]
impl NativeDevice {
    #[new]
    fn new() -> Self {
        Self(Device::default())
    }

    fn reserve(&self, length: usize) -> PyResult<NativeReservation> {
        self.0.reserve(length).map(NativeReservation).map_err(value_error)
    }
}

#[pymethods]
impl NativeReservation {
    #[getter]
    fn address(&self) -> u64 {
        self.0.address()
    }
}

/// A Python function from an address on the device to `None`, or else to the host's address, the length
/// and whether it is writable. It keeps those bytes alive, and lends none twice.
#[derive(Debug)]
pub struct PyLender {
    pub function: Py<PyAny>,
    /// What it raised.
    pub failure: OnceLock<PyErr>,
}

impl Lender for PyLender {
    #[allow(unsafe_code, reason = "this is a binding")]
    fn lend(&self, address: u64) -> Option<Loan<'_>> {
        let answer = Python::attach(|py| self.function.call1(py, (address,))?.extract(py));
        let (start, length, is_writable): (usize, usize, bool) =
            answer.unwrap_or_else(|failure| self.failure.set(failure).ok().and(None))?;
        let bytes = match length {
            0 => &mut [],
            // SAFETY: the function holds the array that owns these bytes for as long as it lives itself,
            // and refuses any that overlap a buffer of the launch or an earlier loan.
            _ => unsafe {
                std::slice::from_raw_parts_mut(std::ptr::with_exposed_provenance_mut(start), length)
            },
        };
        Some(Loan { bytes, is_writable })
    }
}
