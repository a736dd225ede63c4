//! Opening a card.

use std::sync::{Arc, Mutex};

use cudarc::driver::{CudaContext, CudaModule, sys};
use cudarc::nvrtc::Ptx;
use mufu_sweep::CardInfo;

use crate::mapper::Lane;
use crate::{GpuError, compile};

/// A card, with a driver and a compiler that work.
pub struct Card {
    pub info: CardInfo,
    /// The compute capability, as in `sm_90`.
    pub architecture: u32,
    pub(crate) context: Arc<CudaContext>,
    /// Idle streams with their buffers; pinned memory is too slow to allocate for each batch.
    pub(crate) lanes: Mutex<Vec<Lane>>,
}

impl Card {
    pub fn open(device: usize) -> Result<Self, GpuError> {
        // cudarc panics on a missing library, so ask first.
        // SAFETY: this only loads NVIDIA's libraries.
        if !unsafe { sys::is_culib_present() } {
            return Err(GpuError::NoDriver);
        }
        let count =
            CudaContext::device_count().map_err(|e| GpuError::NoDevice(format!("{:?}", e.0)))?;
        if device >= count as usize {
            return Err(GpuError::NoSuchDevice { asked: device, count });
        }
        let compiler = compile::version()?;
        let context = CudaContext::new(device)?;
        // SAFETY: every buffer is used on one stream only, which is synchronised before the host
        // reads from it.
        unsafe { context.disable_event_tracking() };
        let (major, minor) = context.compute_capability()?;
        let info = CardInfo {
            name: context.name()?,
            compute_capability: format!("{major}.{minor}"),
            driver: driver_version()?,
            compiler,
        };
        Ok(Self {
            info,
            architecture: (10 * major + minor) as u32,
            context,
            lanes: Mutex::default(),
        })
    }

    /// Compiles CUDA C++ to machine code for this card.
    pub(crate) fn compile(&self, source: &str, options: &[&str]) -> Result<Vec<u8>, GpuError> {
        compile::to_cubin(source, self.architecture, options)
    }

    pub(crate) fn load(&self, cubin: Vec<u8>) -> Result<Arc<CudaModule>, GpuError> {
        Ok(self.context.load_module(Ptx::from_binary(cubin))?)
    }
}

/// The CUDA version that the driver serves, after its own release where Linux tells that.
fn driver_version() -> Result<String, GpuError> {
    let mut cuda = 0;
    // SAFETY: the driver is loaded, and writes one integer.
    unsafe { sys::cuDriverGetVersion(&mut cuda) }.result()?;
    let cuda = format!("for CUDA {}.{}", cuda / 1000, cuda % 1000 / 10);
    let banner = std::fs::read_to_string("/proc/driver/nvidia/version").unwrap_or_default();
    let is_release = |word: &&str| word.split('.').all(|part| part.parse::<u32>().is_ok());
    Ok(match banner.split_whitespace().find(is_release) {
        Some(release) => format!("{release} {cuda}"),
        None => cuda,
    })
}
