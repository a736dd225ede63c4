//! The operations of the catalog, as functions.

use std::sync::Arc;

use anyhow::Result;
use mufu::{Format, Gpu, Meaning, Operation, Simulator, UnknownOperation};
use mufu_numbers::{Type, Words};

use crate::card_code::{CardCode, NO_FMUL_RZ, VOLTA, cuda_kernel};
use crate::function::{Engine, Function, Port, Truths};
use crate::identity::Identity;
use crate::trace::{Step, UnitSteps};

/// Every operation.
pub fn catalog() -> impl Iterator<Item = Arc<Function>> {
    mufu::operations().map(function)
}

/// The operation with this name or alias, in any letter case.
pub fn find(name: &str) -> Result<Arc<Function>, UnknownOperation> {
    mufu::find(name).map(function)
}

fn function(op: &'static Operation) -> Arc<Function> {
    let port = |name: &str, meaning| Port { name: name.into(), ty: op.format.into(), meaning };
    let results = op.results.iter().zip(op.meanings);
    let equals = mufu::operations().filter(|other| *other != op && other.same_results_as(op));
    let first_alike = mufu::operations().find(|other| other.same_instructions_as(op));
    Arc::new(Function {
        identity: Identity {
            name: op.name.into(),
            checked_on_a_card: op.checked_on_a_card(),
            nans_compare_equal: false,
            origin: None,
        },
        arguments: op.name.into(),
        record_name: op.name.into(),
        identifier: op.function.into(),
        summary: op.summary.into(),
        aliases: op.aliases,
        sass: Some(op.sass),
        operands: op.operands.iter().map(|name| port(name, None)).collect(),
        results: results.map(|(name, &meaning)| port(name, Some(meaning))).collect(),
        truths: Truths::Known(op.meanings.iter().map(|&meaning| meaning.into()).collect()),
        same_results_as: equals.map(|other| other.name).collect(),
        instructions_key: first_alike.unwrap_or(op).name.into(),
        ptx: None,
        engine: Box::new(op),
    })
}

impl Engine for &'static Operation {
    fn map(
        &self,
        simulator: Simulator,
        operands: &[&[u8]],
        results: &mut [&mut [u8]],
    ) -> Result<()> {
        Ok(simulator.map_bytes(self, operands, results)?)
    }

    fn trace(&self, simulator: Simulator, operands: &[u64]) -> Result<Vec<Step>> {
        let trace = simulator.trace(self, self.format.words(operands));
        Ok(vec![Step { instruction: None, unit: Some(UnitSteps { format: self.format, trace }) }])
    }

    fn card_code(&self, _: &Function, architecture: u32) -> Result<CardCode, String> {
        let takes_an_angle = ["MUFU.SIN", "MUFU.COS"].iter().any(|step| self.sass.contains(step));
        let statement = match self.gpu {
            Gpu::Ptx { since } | Gpu::Intrinsic { since } if architecture < since => {
                return Err(format!("it needs sm_{since}, and the card is sm_{architecture}"));
            }
            Gpu::BeforeVolta if architecture >= VOLTA => {
                return Err("only cards before Volta have RRO".into());
            }
            Gpu::BeforeVolta if self.meanings == [Meaning::Sin] => {
                inline_assembly(self, "sin.approx.f32")
            }
            Gpu::BeforeVolta => inline_assembly(self, "cos.approx.f32"),
            _ if architecture < VOLTA && takes_an_angle => return Err(NO_FMUL_RZ.into()),
            Gpu::Ptx { .. } => inline_assembly(self, self.name),
            Gpu::PtxInTurns(name) => inline_assembly(self, name),
            Gpu::Intrinsic { .. } => intrinsic_call(self),
        };
        let types = |names: &[&str]| vec![Type::from(self.format); names.len()];
        Ok(CardCode::Cuda {
            source: cuda_kernel(&types(self.operands), &types(self.results), &statement),
            flags: vec![format!("-ftz={}", self.ftz_form_of.is_some())],
            in_turns: matches!(self.gpu, Gpu::PtxInTurns(_)),
        })
    }

    fn may_loop(&self) -> bool {
        false
    }

    fn is_recorded_with_the_library(&self) -> bool {
        false
    }

    fn is_led_by_one_table(&self) -> bool {
        true
    }

    fn documented_names<'a>(&self, function: &'a Function) -> Vec<&'a str> {
        [function.name()].into_iter().chain(function.same_results_as.iter().copied()).collect()
    }

    fn alternatives(&self) -> Vec<Arc<Function>> {
        let means_the_same =
            |other: &&Operation| (other.meanings, other.format) == (self.meanings, self.format);
        let others = mufu::operations().filter(|other| !other.same_results_as(self));
        others.filter(means_the_same).map(function).collect()
    }
}

fn inline_assembly(op: &Operation, name: &str) -> String {
    let constraint = match op.format {
        Format::F32 => 'f',
        Format::F16 | Format::Bf16 => 'h',
        Format::F16x2 | Format::Bf16x2 => 'r',
        Format::F64 => 'd',
    };
    let indices = 0..op.operands.len();
    let slots: String = indices.clone().map(|i| format!(", %{}", i + 1)).collect();
    let inputs: Vec<_> = indices.map(|i| format!("\"{constraint}\"(x{i})")).collect();
    format!("asm(\"{name} %0{slots};\" : \"={constraint}\"(y0) : {});", inputs.join(", "))
}

fn intrinsic_call(op: &Operation) -> String {
    let intrinsic = op.ftz_form_of.unwrap_or(op.name);
    let operands: Vec<_> = (0..op.operands.len()).map(|i| format!("x{i}")).collect();
    match op.results.len() {
        1 => format!("y0 = {intrinsic}({});", operands.join(", ")),
        _ => format!("{intrinsic}({}, &y0, &y1);", operands.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_operation_that_the_card_lacks_is_refused_with_the_reason() {
        let reason = |name, sm| find(name).unwrap().card_code(sm).unwrap_err();
        assert_eq!(reason("tanh.approx.bf16", 86), "it needs sm_90, and the card is sm_86");
        assert!(reason("rro.sin", 90).contains("before Volta"));
    }

    #[test]
    fn before_volta_the_sine_and_cosine_are_those_of_rro() {
        for name in ["sin", "cos"] {
            let Ok(CardCode::Cuda { source, .. }) =
                find(&format!("rro.{name}")).unwrap().card_code(61)
            else {
                panic!("rro.{name} has no CUDA source");
            };
            assert!(source.contains(&format!("asm(\"{name}.approx.f32 ")));
        }
        for name in ["sin", "__cosf.ftz", "__sincosf", "__tanf", "mufu.sin"] {
            assert_eq!(find(name).unwrap().card_code(61).unwrap_err(), NO_FMUL_RZ);
            assert!(find(name).unwrap().card_code(VOLTA).is_ok());
        }
        assert!(find("mul.rz.f32").unwrap().card_code(61).is_ok());
    }

    #[test]
    fn each_name_runs_its_own_expression() {
        for op in mufu::operations().filter(|op| op.layer != mufu::Layer::Sass) {
            let Ok(CardCode::Cuda { source, flags, .. }) = function(op).card_code(90) else {
                panic!("{op} has no CUDA source");
            };
            let spelling = match op.layer {
                mufu::Layer::Ptx => format!("asm(\"{op} "),
                _ => format!(" {}(x0", op.name.trim_end_matches(".ftz")),
            };
            assert!(source.contains(&spelling), "{op}");
            assert_eq!(flags == ["-ftz=true"], op.name.ends_with("f.ftz"), "{op}");
        }
    }
}
