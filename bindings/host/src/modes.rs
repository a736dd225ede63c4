//! Runs the model in the default floating-point modes, whatever the host has set.
//!
//! Simulators and PyTorch turn on flush-to-zero or change the rounding, new threads inherit that,
//! and even AVX-512's embedded rounding obeys it. On processors other than x86-64 and AArch64 the
//! modes are left alone.

use std::hint::black_box;

/// Calls `work` with rounding to nearest, subnormals kept and exceptions masked, and then puts the
/// thread's modes back.
#[inline]
pub fn with_default_modes<R>(work: impl FnOnce() -> R) -> R {
    let found = Restore(register::read());
    if found.0 & register::MODES != register::DEFAULT {
        register::write(register::DEFAULT);
    }
    // The compiler does not know that arithmetic reads the register. Hiding the closure and its
    // result keeps the arithmetic between the two writes.
    black_box(black_box(work)())
}

struct Restore(register::Word);

impl Drop for Restore {
    fn drop(&mut self) {
        // On x86 this also takes back the exception flags that discarded lanes have raised.
        if register::read() != self.0 {
            register::write(self.0);
        }
    }
}

/// MXCSR.
#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    pub type Word = u32;
    /// All but the sticky exception flags.
    pub const MODES: Word = 0xffc0;
    pub const DEFAULT: Word = 0x1f80;

    #[inline]
    pub fn read() -> Word {
        let mut word = 0;
        // SAFETY: it writes four bytes to `word`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut word, options(nostack)) };
        word
    }

    #[inline]
    pub fn write(word: Word) {
        // SAFETY: `word` is either the modes that Rust assumes, or the host's own on the way out.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const word, options(nostack)) };
    }
}

/// FPCR.
#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    pub type Word = u64;
    pub const MODES: Word = Word::MAX;
    pub const DEFAULT: Word = 0;

    #[inline]
    pub fn read() -> Word {
        let word;
        // SAFETY: it only reads the register.
        unsafe { asm!("mrs {}, fpcr", out(reg) word, options(nostack)) };
        word
    }

    #[inline]
    pub fn write(word: Word) {
        // SAFETY: `word` is either the modes that Rust assumes, or the host's own on the way out.
        unsafe { asm!("msr fpcr, {}", in(reg) word, options(nostack)) };
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod register {
    pub type Word = u32;
    pub const MODES: Word = 0;
    pub const DEFAULT: Word = 0;

    pub fn read() -> Word {
        DEFAULT
    }

    pub fn write(_: Word) {}
}
