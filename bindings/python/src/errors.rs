//! Failures, as Python's exceptions.

use mufu::Backend;
use mufu_toolkit::ToolError;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pub fn value_error(error: impl std::fmt::Display) -> PyErr {
    PyValueError::new_err(format!("{error:#}"))
}

/// A tool that is missing, or fails, is no fault of the user's text.
pub fn loading_error(error: anyhow::Error) -> PyErr {
    match error.is::<ToolError>() {
        true => PyRuntimeError::new_err(format!("{error:#}")),
        false => value_error(error),
    }
}

/// The back end that `MUFU_BACKEND` names, or an exception if there is none such.
pub fn backend() -> PyResult<Backend> {
    Backend::from_env().map_err(|error| value_error(format!("MUFU_BACKEND: {error}")))
}
