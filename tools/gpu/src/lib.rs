//! Runs operations and kernels on a real card. CUDA is loaded at run time, so a program that links
//! this crate builds and starts without it.
#![allow(unsafe_code, reason = "this is the GPU layer")]

mod card;
mod compile;
mod mapper;
mod operation;
pub mod sincos;

pub use card::Card;
pub use mapper::Mapper;
pub use operation::{CardOperation, kernel_source};

/// Why the card could not do something. It is never a verdict on the model.
#[derive(Debug, thiserror::Error)]
pub enum GpuError {
    #[error("no NVIDIA driver was found (libcuda); install the driver, on a machine with a card")]
    NoDriver,
    #[error(
        "the NVIDIA driver found no usable card ({0}); install one, or check CUDA_VISIBLE_DEVICES"
    )]
    NoDevice(String),
    #[error("there is no device {asked}; this machine has {count}, numbered from 0")]
    NoSuchDevice { asked: usize, count: i32 },
    #[error(
        "NVRTC was not found (libnvrtc); install the CUDA toolkit or PyPI's nvidia-cuda-nvrtc, \
         and put its lib folder on the library path"
    )]
    NoNvrtc,
    /// The card, or its compiler, lacks the operation.
    #[error("{0}")]
    Unsupported(String),
    #[error("NVRTC could not compile the kernel: {0}")]
    Compile(String),
    #[error("the card failed: {0}")]
    Fault(#[from] cudarc::driver::DriverError),
    /// The card ran, but gave what cannot be used.
    #[error("{0}")]
    Unusable(String),
}
