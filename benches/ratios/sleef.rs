//! A binding to SLEEF's 1-ulp sines for x86, loaded at run time if SLEEF is installed.
#![allow(unsafe_code, reason = "this is a binding to a C library")]

use libloading::Library;
use mufu::Backend;

use crate::inputs::Array;

pub struct Sine {
    pub name: &'static str,
    lanes: usize,
    function: unsafe extern "C" fn(),
    _library: Library,
}

/// Stable Rust cannot pass a vector to C, so the call is written out.
#[cfg(target_arch = "x86_64")]
macro_rules! call {
    ($register:literal, $function:expr, $x:expr, $y:expr) => {
        std::arch::asm!(
            concat!("vmovups ", $register, ", [{x}]"),
            "call {function}",
            concat!("vmovups [r12], ", $register),
            x = in(reg) $x.as_ptr(),
            function = in(reg) $function,
            in("r12") $y.as_mut_ptr(),
            clobber_abi("C"),
        )
    };
}

impl Sine {
    /// The sine at the width of the back end.
    pub fn load(backend: Backend) -> Option<Self> {
        let (name, lanes) = match backend.name() {
            "avx512" | "avx512bw" => ("Sleef_sinf16_u10avx512f", 16),
            "avx2" => ("Sleef_sinf8_u10avx2", 8),
            _ => return None,
        };
        // SAFETY: loading SLEEF runs nothing harmful, and the pointer is called only by `map`.
        unsafe {
            let library = Library::new("libsleef.so.3").ok()?;
            Some(Self { name, lanes, function: *library.get(name).ok()?, _library: library })
        }
    }

    pub fn map(&self, x: &Array<f32>, y: &mut Array<f32>) {
        #[cfg(target_arch = "x86_64")]
        for (x, y) in x.0.chunks_exact(self.lanes).zip(y.0.chunks_exact_mut(self.lanes)) {
            // SAFETY: the CPU has the back end's registers, each chunk is one of them long, and the
            // function takes and returns the first under the C convention, which preserves r12.
            unsafe {
                match self.lanes {
                    16 => call!("zmm0", self.function, x, y),
                    _ => call!("ymm0", self.function, x, y),
                }
            }
        }
    }
}
