//! Opening a card.

use std::sync::{Arc, Mutex};

use cudarc::driver::{CudaContext, CudaModule, CudaSlice, CudaStream, PinnedHostSlice, sys};
use cudarc::nvrtc::Ptx;
use mufu_files::CardInfo;

use crate::error::GpuError;
use crate::nvrtc::{Nvrtc, Product};

/// A card, with a driver and a compiler that work.
pub struct Card {
    pub info: CardInfo,
    /// The compute capability, as in `sm_90`.
    pub architecture: u32,
    pub(crate) context: Arc<CudaContext>,
    nvrtc: Nvrtc,
    /// Idle streams with their buffers; pinned memory is too slow to allocate for each batch.
    pub(crate) channels: Mutex<Vec<Channel>>,
    /// The kernels of `sweep.cu`, once they have been needed.
    pub(crate) sweep_kernels: Mutex<Option<Arc<CudaModule>>>,
}

/// One thread's way to the card: a stream, with a buffer on each side.
pub(crate) struct Channel {
    pub stream: Arc<CudaStream>,
    pub host: PinnedHostSlice<u8>,
    pub device: CudaSlice<u8>,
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
        let nvrtc = Nvrtc::find(&[])?;
        let context = CudaContext::new(device)?;
        // SAFETY: every buffer is used on one stream only, which is synchronised before the host
        // reads from it.
        unsafe { context.disable_event_tracking() };
        let (major, minor) = context.compute_capability()?;
        let info = CardInfo {
            name: context.name()?,
            compute_capability: format!("{major}.{minor}"),
            driver: driver_version()?,
            compiler: nvrtc.to_string(),
        };
        Ok(Self {
            info,
            architecture: (10 * major + minor) as u32,
            context,
            nvrtc,
            channels: Mutex::default(),
            sweep_kernels: Mutex::default(),
        })
    }

    /// Compiles CUDA C++ to machine code for this card.
    pub(crate) fn compile(&self, source: &str, flags: &[String]) -> Result<Vec<u8>, GpuError> {
        let flags = [flags, &[format!("-arch=sm_{}", self.architecture)]].concat();
        self.nvrtc.compile(source, &flags, Product::Cubin).map_err(|log| {
            GpuError::Compile(
                log.lines().find(|line| line.contains("error")).unwrap_or(&log).into(),
            )
        })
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
