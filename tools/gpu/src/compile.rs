//! NVRTC: from CUDA C++ to a cubin. Going straight to machine code keeps the driver's own compiler,
//! and its version, out of the result.

use std::ffi::CString;

use cudarc::nvrtc::{result, sys};

use crate::GpuError;

/// The compiler's name and version. This must succeed before anything else here is called.
pub(crate) fn version() -> Result<String, GpuError> {
    let (mut major, mut minor) = (0, 0);
    // SAFETY: the first call only loads NVIDIA's library, and the second writes two integers.
    match unsafe {
        sys::is_culib_present() && sys::nvrtcVersion(&mut major, &mut minor).result().is_ok()
    } {
        true => Ok(format!("NVRTC {major}.{minor}")),
        false => Err(GpuError::NoNvrtc),
    }
}

struct Program(sys::nvrtcProgram);

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: the program is live, and is not used again.
        let _ = unsafe { result::destroy_program(self.0) };
    }
}

pub(crate) fn to_cubin(
    source: &str,
    architecture: u32,
    options: &[&str],
) -> Result<Vec<u8>, GpuError> {
    let failed = |error: result::NvrtcError| GpuError::Compile(error.to_string());
    let source = CString::new(source).map_err(|error| GpuError::Compile(error.to_string()))?;
    let program = Program(result::create_program(&source, None).map_err(failed)?);
    let target = format!("-arch=sm_{architecture}");
    // SAFETY: the program is live throughout, and the cubin's buffer has the size that NVRTC asked.
    unsafe {
        if result::compile_program(program.0, &[options, &[&target]].concat()).is_err() {
            let log = result::get_program_log(program.0).map_err(failed)?;
            let log: Vec<_> = log.into_iter().map(|c| c as u8).take_while(|&c| c != 0).collect();
            let log = String::from_utf8_lossy(&log);
            let line = log.lines().find(|line| line.contains("error")).unwrap_or(&log);
            return Err(GpuError::Compile(line.into()));
        }
        let mut size = 0;
        sys::nvrtcGetCUBINSize(program.0, &mut size).result().map_err(failed)?;
        let mut cubin = vec![0_u8; size];
        sys::nvrtcGetCUBIN(program.0, cubin.as_mut_ptr().cast()).result().map_err(failed)?;
        Ok(cubin)
    }
}
