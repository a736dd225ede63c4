//! A binding to SLEEF's 1-ulp AVX-512 sine, loaded at run time if it is installed.
#![allow(unsafe_code, reason = "this is a binding to a C library")]

use libloading::Library;

use crate::inputs::Array;

pub const NAME: &str = "Sleef_sinf16_u10avx512f";

pub struct Sine {
    function: unsafe extern "C" fn(),
    _library: Library,
}

impl Sine {
    /// `None` without the library, or without AVX-512.
    pub fn load() -> Option<Self> {
        "avx512".parse::<mufu::Backend>().ok()?;
        // SAFETY: loading SLEEF runs nothing harmful, and the pointer is called only by `map`.
        unsafe {
            let library = Library::new("libsleef.so.3").ok()?;
            Some(Self { function: *library.get(NAME).ok()?, _library: library })
        }
    }

    pub fn map(&self, x: &Array<f32>, y: &mut Array<f32>) {
        #[cfg(target_arch = "x86_64")]
        for (x, y) in x.0.chunks_exact(16).zip(y.0.chunks_exact_mut(16)) {
            // Stable Rust cannot pass a vector to C, so the call is written out.
            // SAFETY: the CPU has AVX-512, each chunk is a register long, and the function takes
            // and returns zmm0 under the C convention, which preserves r12.
            unsafe {
                std::arch::asm!(
                    "vmovups zmm0, [{x}]",
                    "call {function}",
                    "vmovups [r12], zmm0",
                    x = in(reg) x.as_ptr(),
                    function = in(reg) self.function,
                    in("r12") y.as_mut_ptr(),
                    clobber_abi("C"),
                );
            }
        }
    }
}
