//! The fields of a `mufu.TensorMap`.

use mufu_replay::TensorMap;
use pyo3::prelude::*;

use crate::errors::value_error;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Fields {
    element: String,
    shape: Vec<u64>,
    strides: Vec<i64>,
    #[pyo3(item("box"))]
    box_shape: Vec<u64>,
    steps: Vec<u64>,
    swizzle: u64,
    fill: String,
    corners: Option<[Vec<i64>; 2]>,
}

impl From<Fields> for TensorMap {
    fn from(
        Fields { element, shape, strides, box_shape, steps, swizzle, fill, corners }: Fields,
    ) -> Self {
        Self { element, shape, strides, box_shape, steps, swizzle, fill, corners }
    }
}

/// Its bytes, for a tensor at an address.
#[pyfunction]
pub fn tensor_map(fields: Fields, address: u64) -> PyResult<Vec<u8>> {
    TensorMap::from(fields).to_bytes(address).map(Vec::from).map_err(value_error)
}
