//! What can stop one of NVIDIA's tools.

/// Why a tool could not do its work. It is no fault of the user's program, and no verdict on the model.
#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error(
        "CUDA source needs NVRTC, which was not found; run `pip install nvidia-cuda-nvrtc==13.0.88`, \
         or name its library file in MUFU_NVRTC"
    )]
    NoNvrtc,
    #[error("the card needs an NVRTC that fits it, but {cause}; {advice}")]
    NoFittingNvrtc { cause: String, advice: String },
    #[error("MUFU_NVRTC names {0}, which cannot be loaded as NVRTC: {1}")]
    BadNvrtc(String, String),
    #[error(
        "options for PTX need NVIDIA's assembler, which was not found; run `{}`",
        mufu_function::INSTALL_ASSEMBLER
    )]
    NoAssembler,
    #[error(
        "a source with host code or the system's headers needs nvcc, which was not found; run \
         `pip install nvidia-cuda-{{nvcc,crt}}==13.0.88 nvidia-nvvm==13.0.88`, or name it in MUFU_NVCC"
    )]
    NoNvcc,
    #[error("{tool} is too old for this PTX: {why}")]
    TooOld { tool: String, why: String },
    #[error("{tool} gave no answer in {seconds} s; MUFU_TOOL_SECONDS allows it more")]
    Hung { tool: String, seconds: u64 },
    #[error("{tool} failed: {why}")]
    Failed { tool: String, why: String },
}
