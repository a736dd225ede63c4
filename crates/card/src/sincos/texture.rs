//! A texture over a recipe's table.

use std::sync::Arc;

use cudarc::driver::{CudaModule, CudaSlice, DevicePtr, sys};

use crate::card::Card;
use crate::error::GpuError;

pub(super) struct Texture {
    handle: sys::CUtexObject,
    _memory: CudaSlice<u8>,
}

impl Texture {
    /// Makes a texture of the module's `pairs`, and stores its handle in `pairs_texture`.
    pub fn bind(card: &Card, module: &Arc<CudaModule>) -> Result<Self, GpuError> {
        let stream = card.context.default_stream();
        let pairs = module.get_global("pairs", &stream)?;
        // A texture needs an aligned address, which an allocation has and a global may lack.
        let copy = stream.clone_dtod(&pairs)?;
        let mut handle = 0;
        // SAFETY: zeros are a valid value of both plain C structs, and the driver only reads them.
        unsafe {
            let mut resource: sys::CUDA_RESOURCE_DESC = std::mem::zeroed();
            resource.resType = sys::CUresourcetype::CU_RESOURCE_TYPE_LINEAR;
            resource.res.linear.devPtr = copy.device_ptr(&stream).0;
            resource.res.linear.format = sys::CUarray_format::CU_AD_FORMAT_FLOAT;
            resource.res.linear.numChannels = 2;
            resource.res.linear.sizeInBytes = copy.len();
            sys::cuTexObjectCreate(&mut handle, &resource, &std::mem::zeroed(), std::ptr::null())
                .result()?;
        }
        let texture = Self { handle, _memory: copy };
        stream.memcpy_htod(
            &handle.to_le_bytes(),
            &mut module.get_global("pairs_texture", &stream)?,
        )?;
        stream.synchronize()?;
        Ok(texture)
    }
}

impl Drop for Texture {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and the kernels that use it go with it.
        let _ = unsafe { sys::cuTexObjectDestroy(self.handle) };
    }
}
