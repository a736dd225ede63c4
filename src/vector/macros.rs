//! The parts of a back end that follow from its list of CPU features.

/// Defines a back end's `array_loop`, and its `is_supported`. A second register type serves the operations
/// with the longest chains of dependent steps, which need more lanes in flight to fill a core.
macro_rules! array_loop {
    ($register:ty; $($features:tt)+) => {
        $crate::vector::macros::array_loop!($register, $register; $($features)+);
    };

    ($register:ty, $for_long_chains:ty; $is_detected:ident: $($feature:tt),+) => {
        pub(crate) fn is_supported() -> bool {
            $(std::arch::$is_detected!($feature))&&+
        }

        /// # Safety
        /// The arrays must be valid for `S`, and [`is_supported`] must hold.
        $(#[target_feature(enable = $feature)])+
        pub(crate) unsafe fn array_loop<S: $crate::machine::Sequence>(
            rom: &$crate::rom::Rom,
            arrays: $crate::machine::Arrays,
        ) {
            use $crate::vector::array_loop::{has_long_chain, run};
            // SAFETY: the caller's promises carry over.
            unsafe {
                if const { has_long_chain::<S>() } {
                    run::<$for_long_chains, S>(rom, arrays, array_loop::<S>)
                } else {
                    run::<$register, S>(rom, arrays, array_loop::<S>)
                }
            }
        }
    };
}

/// Defines methods whose bodies may use the intrinsics of some CPU features.
///
/// A body is checked as safe code: an intrinsic that reads memory still needs an `unsafe` block,
/// and one outside the features does not compile. The one unsafe step that this macro takes is to
/// assume that the CPU has the features. `$this` names the receiver within the bodies.
macro_rules! with_intrinsics {
    ($register:ident, $features:literal; $(
        $(#[$doc:meta])*
        fn $name:ident($($this:ident)? $(; $($parameter:ident: $type:ty),+)?) -> $output:ty $body:block
    )+) => {$(
        with_intrinsics!(@method $register $features $(#[$doc])* $name ($($this)?)
            ($($($parameter: $type),+)?) $output $body);
    )+};

    (@method $register:ident $features:literal $(#[$doc:meta])* $name:ident ($this:ident)
        ($($parameter:ident: $type:ty),*) $output:ty $body:block) => {
        $(#[$doc])*
        #[inline(always)]
        fn $name(self $(, $parameter: $type)*) -> $output {
            #[inline]
            #[target_feature(enable = $features)]
            fn checked($this: $register $(, $parameter: $type)*) -> $output $body
            // SAFETY: only a loop that has the features names this type; see `Register`.
            unsafe { checked(self $(, $parameter)*) }
        }
    };

    (@method $register:ident $features:literal $(#[$doc:meta])* $name:ident ()
        ($($parameter:ident: $type:ty),*) $output:ty $body:block) => {
        $(#[$doc])*
        #[inline(always)]
        fn $name($($parameter: $type),*) -> $output {
            #[inline]
            #[target_feature(enable = $features)]
            fn checked($($parameter: $type),*) -> $output $body
            // SAFETY: as above.
            unsafe { checked($($parameter),*) }
        }
    };
}

pub(super) use {array_loop, with_intrinsics};
