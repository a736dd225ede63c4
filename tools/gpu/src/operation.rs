//! An operation of the catalog as the real instruction or intrinsic.

use cudarc::driver::{CudaFunction, LaunchConfig, PushKernelArg};
use mufu::unit::RADIANS_TO_TURNS;
use mufu::{Format, Gpu, Operation};
use mufu_sweep::{Blocks, Digests};

use crate::{Card, GpuError, Mapper};

/// One operation, compiled for a card.
pub struct CardOperation<'a> {
    /// Evaluates batches.
    pub mapper: Mapper<'a>,
    digest: CudaFunction,
}

impl Card {
    /// Compiles `op`'s own expression.
    ///
    /// # Errors
    /// [`GpuError::Unsupported`] if this card, or the compiler, lacks the operation.
    pub fn operation(&self, op: &Operation) -> Result<CardOperation<'_>, GpuError> {
        let source = kernel_source(op, self.architecture)?;
        let ftz = matches!(op.gpu, Gpu::Intrinsic { .. }) && op.name.ends_with(".ftz");
        let mut cubin = match self.compile(&source, &[if ftz { "-ftz=true" } else { "-ftz=false" }])
        {
            // An older NVRTC does not know the newest intrinsics.
            Err(GpuError::Compile(log)) if log.contains("is undefined") => {
                return Err(GpuError::Unsupported(format!("{} lacks it", self.info.compiler)));
            }
            other => other?,
        };
        if matches!(op.gpu, Gpu::PtxInTurns(_)) {
            drop_factor(&mut cubin)?;
        }
        let module = self.load(cubin)?;
        let columns = (op.operands.len(), op.results.len());
        Ok(CardOperation {
            mapper: Mapper {
                card: self,
                kernel: module.load_function("map")?,
                columns,
                rows_per_thread: 1,
                shared_bytes: 0,
            },
            digest: module.load_function("digest")?,
        })
    }
}

impl CardOperation<'_> {
    /// The digests of these blocks, computed wholly on the card.
    pub fn digests(&self, blocks: Blocks) -> Result<Digests, GpuError> {
        let stream = self.mapper.card.context.default_stream();
        let mut digests = stream.alloc_zeros::<u64>(blocks.count() * self.mapper.columns.1)?;
        let config = LaunchConfig {
            grid_dim: (64, blocks.count() as u32, 1),
            block_dim: (256, 1, 1),
            shared_mem_bytes: 0,
        };
        let first = blocks.range().start;
        // SAFETY: the arguments are the kernel's, and it writes a digest for each block and result.
        unsafe {
            stream.launch_builder(&self.digest).arg(&mut digests).arg(&first).launch(config)
        }?;
        let digests = stream.clone_dtoh(&digests)?;
        stream.synchronize()?;
        Ok(digests)
    }
}

/// The CUDA source of the kernels `map` and `digest` for `op`, on a card of this architecture.
pub fn kernel_source(op: &Operation, architecture: u32) -> Result<String, GpuError> {
    let body = match op.gpu {
        Gpu::Ptx { since } | Gpu::Intrinsic { since } if architecture < since => {
            let reason = format!("it needs sm_{since}, and the card is sm_{architecture}");
            return Err(GpuError::Unsupported(reason));
        }
        Gpu::BeforeVolta => {
            return Err(GpuError::Unsupported("only cards before Volta have RRO".into()));
        }
        Gpu::Ptx { .. } => instruction(op, op.name),
        Gpu::PtxInTurns(name) => instruction(op, name),
        Gpu::Intrinsic { .. } => intrinsic(op),
    };
    let mask = if op.format.size() == 2 { 0xffff } else { u32::MAX };
    // Without the name in the program, NVRTC's cache answers for `__expf.ftz` with `__expf`'s code.
    Ok(format!(
        "#define OPERANDS {}\n#define RESULTS {}\n#define OPERAND_MASK {mask:#x}u\n\
         __device__ char operation[] = \"{op}\";\n\
         __device__ void evaluate(const unsigned *x, unsigned *y) {{ {body} }}\n{}",
        op.operands.len(),
        op.results.len(),
        include_str!("operation.cu")
    ))
}

fn instruction(op: &Operation, name: &str) -> String {
    let (result, constraint, operand, word) = match op.format {
        Format::F32 => ("float", 'f', "__uint_as_float(X)", "__float_as_uint(r)"),
        Format::F16 | Format::Bf16 => ("unsigned short", 'h', "(unsigned short)X", "r"),
        Format::F16x2 | Format::Bf16x2 => ("unsigned", 'r', "X", "r"),
        // The operand's low word is noise, and a result's low word would spoil the high one: that
        // checks that the first is never read, and the second always zero.
        Format::F64 => (
            "double",
            'd',
            "__hiloint2double(X, X * 2654435761u + 1)",
            "__double2hiint(r) ^ __double2loint(r)",
        ),
    };
    let indices = 0..op.operands.len();
    let slots: String = indices.clone().map(|i| format!(", %{}", i + 1)).collect();
    let input = |i| format!("\"{constraint}\"({})", operand.replace('X', &format!("x[{i}]")));
    let inputs = indices.map(input).collect::<Vec<_>>().join(", ");
    format!(
        "{result} r; asm(\"{name} %0{slots};\" : \"={constraint}\"(r) : {inputs}); y[0] = {word};"
    )
}

fn intrinsic(op: &Operation) -> String {
    let function = op.name.trim_end_matches(".ftz");
    let operands = (0..op.operands.len()).map(|i| format!("__uint_as_float(x[{i}])"));
    let operands = operands.collect::<Vec<_>>().join(", ");
    match op.results.len() {
        1 => format!("y[0] = __float_as_uint({function}({operands}));"),
        _ => format!(
            "float a, b; {function}({operands}, &a, &b); \
             y[0] = __float_as_uint(a); y[1] = __float_as_uint(b);"
        ),
    }
}

/// Turns the factor 1 / 2π into 1 in the machine code, where it is an aligned 32-bit literal.
fn drop_factor(cubin: &mut [u8]) -> Result<(), GpuError> {
    let mut found = false;
    for word in cubin.chunks_exact_mut(4).filter(|word| **word == RADIANS_TO_TURNS.to_le_bytes()) {
        word.copy_from_slice(&1.0_f32.to_le_bytes());
        found = true;
    }
    let reason = "this card's machine code has no factor 1/2π to take out";
    if found { Ok(()) } else { Err(GpuError::Unsupported(reason.into())) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_operation_that_the_card_lacks_is_refused_with_the_reason() {
        let reason =
            |name, sm| kernel_source(mufu::find(name).unwrap(), sm).unwrap_err().to_string();
        assert_eq!(reason("tanh.approx.bf16", 86), "it needs sm_90, and the card is sm_86");
        assert!(reason("rro.sin", 90).contains("before Volta"));
    }

    #[test]
    fn each_name_runs_its_own_expression() {
        for op in mufu::operations().filter(|op| op.layer != mufu::Layer::Sass) {
            let source = kernel_source(op, 90).unwrap();
            let call = format!("({}(", op.name.trim_end_matches(".ftz"));
            let spellings = [format!("asm(\"{op} "), call, format!(" {op}(")];
            assert!(spellings.iter().any(|spelling| source.contains(spelling)), "{op}");
        }
    }

    #[test]
    fn the_factor_is_replaced_or_its_absence_reported() {
        let mut code = [7, RADIANS_TO_TURNS].map(u32::to_le_bytes).concat();
        drop_factor(&mut code).unwrap();
        assert_eq!(code, [7, 0x3f80_0000].map(u32::to_le_bytes).concat());
        assert!(drop_factor(&mut code).is_err());
    }
}
