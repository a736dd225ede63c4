//! The macro that declares operations.

/// Declares the operations of one layer. An entry reads
///
/// ```text
/// /// Documentation.
/// "name" | "alias" => fn function(operand, ...) -> (result: Meaning, ...): Format,
///     "SASS sequence", how a card runs it,
///     { |m| the results, computed on machine m }
/// ```
///
/// An operation with the same results as another has `{ = that_function }` as its last part.
macro_rules! operations {
    ($layer:ident; $(
        $(#[doc = $doc:literal])+
        $name:literal $(| $alias:literal)* => fn $function:ident($($operand:ident),+)
            -> ($($result:ident: $meaning:ident),+): $format:ident,
            $sass:literal, $gpu:expr, $model:tt
    )+) => {
        $(
            pub(super) mod $function {
                operations!(@model ($($operand),+) ($($result),+) $format $model);
            }
            operations!(@function $(#[doc = $doc])+ $function ($($operand),+) ($($result),+)
                $format $name $sass);
        )+

        pub(crate) static OPERATIONS: &[$crate::Operation] = &[$($crate::Operation {
            name: $name,
            aliases: &[$($alias),*],
            layer: $crate::Layer::$layer,
            function: stringify!($function),
            summary: concat!($($doc),+).trim_ascii(),
            operands: &[$(stringify!($operand)),+],
            results: &[$(stringify!($result)),+],
            meanings: &[$($crate::Meaning::$meaning),+],
            format: $crate::Format::$format,
            sass: $sass,
            gpu: $gpu,
            model: &$function::MODEL,
        }),+];
    };

    (@model $operands:tt $results:tt $format:ident { = $($twin:ident)::+ }) => {
        pub(crate) use super::$($twin)::+::{Instructions, MODEL};
    };

    (@model ($($operand:ident),+) ($($result:ident),+) $format:ident { |$m:ident| $body:expr }) => {
        use super::*;
        use $crate::machine::{MAX_OPERANDS, MAX_RESULTS, Machine, Sequence, pad};

        pub(crate) struct Instructions;

        pub(crate) static MODEL: $crate::catalog::Model =
            $crate::catalog::Model::of::<Instructions>();

        impl Sequence for Instructions {
            type Element = operations!(@element $format);
            const OPERANDS: usize = [$(stringify!($operand)),+].len();
            const RESULTS: usize = [$(stringify!($result)),+].len();

            #[inline(always)]
            #[allow(unused_parens, reason = "a single result is not a tuple")]
            fn run<M: Machine>($m: &M, words: [M::Word; MAX_OPERANDS]) -> [M::Word; MAX_RESULTS] {
                let [$($operand),+, ..] = words;
                let ($($result),+) = $body;
                pad(&[$($result),+])
            }
        }
    };

    (@function $(#[$doc:meta])+ $function:ident ($($operand:ident),+) ($($result:ident),+)
        $format:ident $name:literal $sass:literal) => {
        $(#[$doc])+
        #[doc = concat!("\n\nThis is `", $name, "`. In SASS: `", $sass, "`.")]
        #[inline]
        #[must_use]
        #[allow(unused_parens, reason = "a single result is not a tuple")]
        pub fn $function($($operand: operations!(@element $format)),+)
            -> ($(operations!(@element $format $result)),+)
        {
            use $crate::machine::{Scalar, Sequence, pad};
            let operands = pad(&[$($crate::Element::to_word($operand)),+]);
            let [$($result),+, ..] =
                $function::Instructions::run(&Scalar($crate::Rom::silicon()), operands);
            ($($crate::Element::from_word($result)),+)
        }
    };

    (@element F32 $($each:ident)?) => { f32 };
    (@element F16 $($each:ident)?) => { u16 };
    (@element Bf16 $($each:ident)?) => { u16 };
    (@element F16x2 $($each:ident)?) => { u32 };
    (@element Bf16x2 $($each:ident)?) => { u32 };
    (@element F64 $($each:ident)?) => { f64 };
}
