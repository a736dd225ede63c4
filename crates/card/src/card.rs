//! Opening a card.

use std::sync::{Arc, Mutex};

use cudarc::driver::{CudaContext, CudaModule, CudaSlice, CudaStream, PinnedHostSlice, sys};
use cudarc::nvrtc::Ptx;
use mufu_files::CardInfo;
use mufu_toolkit::{Nvrtc, Target};

use crate::error::{GpuError, described};

/// The first driver with every call that cudarc makes for us. CUDA 11.2 is written as 11020.
const OLDEST_DRIVER: u32 = 11020;

/// A card, with a driver and a compiler that work.
pub struct Card {
    pub info: CardInfo,
    /// The compute capability, as in `sm_90`.
    pub architecture: u32,
    pub(crate) context: Arc<CudaContext>,
    /// The first that fits it.
    pub nvrtc: Nvrtc,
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
        let driver = driver_version()?;
        if driver < OLDEST_DRIVER {
            return Err(GpuError::OldDriver(dotted(driver)));
        }
        let context = CudaContext::new(device)?;
        // SAFETY: every buffer is used on one stream only, which is synchronised before the host
        // reads from it.
        unsafe { context.disable_event_tracking() };
        let (major, minor) = context.compute_capability()?;
        let architecture = (10 * major + minor) as u32;
        let nvrtc = Nvrtc::fitting(Target { architecture, driver: driver / 1000 })?;
        let info = CardInfo {
            name: context.name()?,
            compute_capability: format!("{major}.{minor}"),
            driver: driver_name(driver),
            compiler: nvrtc.to_string(),
        };
        Ok(Self {
            info,
            architecture,
            context,
            nvrtc,
            channels: Mutex::default(),
            sweep_kernels: Mutex::default(),
        })
    }

    /// Compiles CUDA C++ to machine code for this card, which keeps the driver's own assembler out of the result.
    pub(crate) fn compile(&self, source: &str, flags: &[String]) -> Result<Vec<u8>, GpuError> {
        let flags = [flags, &[format!("-arch=sm_{}", self.architecture)]].concat();
        self.nvrtc.compile(source, &flags).map(|compiled| compiled.cubin).map_err(|log| {
            GpuError::Compile(
                log.lines().find(|line| line.contains("error")).unwrap_or(&log).into(),
            )
        })
    }

    /// Has the driver assemble PTX, which was written with no regard to this card.
    pub(crate) fn load_ptx(&self, text: String) -> Result<Arc<CudaModule>, GpuError> {
        use sys::CUresult::{
            CUDA_ERROR_INVALID_PTX, CUDA_ERROR_NO_BINARY_FOR_GPU,
            CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
        };
        self.context.load_module(Ptx::from_src(text)).map_err(|error| match error.0 {
            CUDA_ERROR_UNSUPPORTED_PTX_VERSION => GpuError::Unsupported(format!(
                "its PTX version is too new for the driver {}",
                self.info.driver
            )),
            CUDA_ERROR_INVALID_PTX | CUDA_ERROR_NO_BINARY_FOR_GPU => GpuError::Fault(format!(
                "{}; is the PTX's .target later than the card's sm_{}?",
                described(error),
                self.architecture
            )),
            _ => error.into(),
        })
    }

    pub(crate) fn load(&self, cubin: Vec<u8>) -> Result<Arc<CudaModule>, GpuError> {
        Ok(self.context.load_module(Ptx::from_binary(cubin))?)
    }
}

/// The CUDA version that the driver serves.
fn driver_version() -> Result<u32, GpuError> {
    let mut cuda = 0;
    // SAFETY: the driver is loaded, and writes one integer.
    unsafe { sys::cuDriverGetVersion(&mut cuda) }.result()?;
    Ok(cuda as u32)
}

fn dotted(cuda: u32) -> String {
    format!("{}.{}", cuda / 1000, cuda % 1000 / 10)
}

/// That version, after the driver's own release where Linux tells that.
fn driver_name(cuda: u32) -> String {
    let cuda = format!("for CUDA {}", dotted(cuda));
    let banner = std::fs::read_to_string("/proc/driver/nvidia/version").unwrap_or_default();
    let is_release = |word: &&str| word.split('.').all(|part| part.parse::<u32>().is_ok());
    match banner.split_whitespace().find(is_release) {
        Some(release) => format!("{release} {cuda}"),
        None => cuda,
    }
}
