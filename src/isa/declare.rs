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
/// The name of an intrinsic's `-ftz=true` form is followed by `[ftz of "intrinsic"]`. An operation
/// that runs the same instructions as another has `{ = that_function }` as its last part. One with
/// other instructions but the same results has `{ |m| ...; equals that_function }`.
macro_rules! operations {
    ($layer:ident; $(
        $(#[doc = $doc:literal])+
        $name:literal $(| $alias:literal)* $([ftz of $intrinsic:literal])?
            => fn $function:ident($($operand:ident),+)
            -> ($($result:ident: $meaning:ident),+): $format:ident,
            $sass:literal, $gpu:expr, $model:tt
    )+) => {
        $(
            pub(super) mod $function {
                operations!(@model ($($operand),+) ($($result: $meaning),+) $format $model);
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
            ftz_form_of: operations!(@option $($intrinsic)?),
            model: &$function::MODEL,
            results_model: &$function::RESULTS_MODEL,
        }),+];
    };

    (@model $operands:tt $results:tt $format:ident { = $($other:ident)::+ }) => {
        pub(crate) use super::$($other)::+::{Instructions, MODEL, RESULTS_MODEL};
    };

    (@model $operands:tt $results:tt $format:ident { |$m:ident| $body:expr }) => {
        operations!(@sequence $operands $results $format $m $body);
        pub(crate) use MODEL as RESULTS_MODEL;
    };

    (@model $operands:tt $results:tt $format:ident
        { |$m:ident| $body:expr; equals $other:ident }) => {
        operations!(@sequence $operands $results $format $m $body);
        pub(crate) use super::$other::RESULTS_MODEL;
    };

    (@sequence ($($operand:ident),+) ($($result:ident: $meaning:ident),+)
        $format:ident $m:ident $body:expr) => {
        use super::*;
        use $crate::machine::{Idioms, MAX_OPERANDS, MAX_RESULTS, Sequence, pad};

        pub(crate) struct Instructions;

        pub(crate) static MODEL: $crate::model::Model =
            $crate::model::Model::of::<Instructions>();

        impl Sequence for Instructions {
            type Element = operations!(@element $format);
            const MEANINGS: &[$crate::Meaning] = &[$($crate::Meaning::$meaning),+];
            const OPERANDS: usize = [$(stringify!($operand)),+].len();
            const RESULTS: usize = [$(stringify!($result)),+].len();

            #[inline(always)]
            #[allow(unused_parens, reason = "a single result is not a tuple")]
            fn run<M: Idioms>($m: &M, words: [M::Word; MAX_OPERANDS]) -> [M::Word; MAX_RESULTS] {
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

    (@option) => { None };
    (@option $value:literal) => { Some($value) };

    (@element F32 $($each:ident)?) => { f32 };
    (@element F16 $($each:ident)?) => { u16 };
    (@element Bf16 $($each:ident)?) => { u16 };
    (@element F16x2 $($each:ident)?) => { u32 };
    (@element Bf16x2 $($each:ident)?) => { u32 };
    (@element F64 $($each:ident)?) => { f64 };
}
