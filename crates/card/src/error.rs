//! What can stop the card or its compiler.

use cudarc::driver::DriverError;
use mufu_toolkit::ToolError;

/// Why the card or its compiler could not do something. It is never a verdict on the model.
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
    #[error("the NVIDIA driver is for CUDA {0}, and mufu needs 11.2; install driver 460 or later")]
    OldDriver(String),
    #[error(transparent)]
    Tool(#[from] ToolError),
    /// The card, or its compiler, lacks the operation.
    #[error("{0}")]
    Unsupported(String),
    #[error("NVRTC could not compile the kernel: {0}")]
    Compile(String),
    #[error("the card failed: {0}")]
    Fault(String),
    /// The card ran, but gave what cannot be used.
    #[error("{0}")]
    Unusable(String),
}

impl From<DriverError> for GpuError {
    fn from(error: DriverError) -> Self {
        Self::Fault(described(error))
    }
}

/// The error's name and meaning, in the driver's words.
pub(crate) fn described(error: DriverError) -> String {
    match (error.error_name(), error.error_string()) {
        (Ok(name), Ok(text)) => format!("{}, {}", name.to_string_lossy(), text.to_string_lossy()),
        _ => format!("{:?}", error.0),
    }
}
