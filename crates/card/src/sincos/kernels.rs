//! Compiling a recipe, and evaluating it.

use std::sync::Arc;

use cudarc::driver::sys::{CUdevice_attribute as Attribute, CUfunction_attribute};
use cudarc::driver::{CudaFunction, CudaModule};
use mufu_function::{Batch, Column, Evaluator};

use super::texture::Texture;
use crate::card::Card;
use crate::error::GpuError;
use crate::mapper::Mapper;

/// A recipe's device code, and what it needs from a launch.
#[derive(Clone, Debug)]
pub struct Source {
    /// It defines `sincos1` or `sincos4`, and `load_tables` if it uses shared memory. If it has a
    /// `pairs_texture`, that is bound to its `pairs`.
    pub code: String,
    /// Phases and results are doubles.
    pub doubles: bool,
    pub shared_bytes: u32,
    /// It reads only the first of four phases.
    pub evenly_spaced: bool,
}

impl Source {
    /// The whole program, with the kernels around the recipe.
    pub fn program(&self) -> String {
        let default =
            |name: &str, definition| if self.code.contains(name) { "" } else { definition };
        [
            if self.doubles { "typedef double real;" } else { "typedef float real;" },
            &self.code,
            default("load_tables", "__device__ void load_tables() {}"),
            default(
                "sincos4",
                "__device__ void sincos4(const real *x, real *s, real *c) {
                    for (int i = 0; i < 4; i++) sincos1(x[i], &s[i], &c[i]);
                }",
            ),
            include_str!("harness.cu"),
        ]
        .join("\n")
    }
}

/// A recipe, compiled for a card.
pub struct Kernels<'a> {
    pub(super) source: Source,
    module: Arc<CudaModule>,
    pub(super) mapper: Mapper<'a>,
    _texture: Option<Texture>,
}

impl Card {
    /// # Errors
    /// [`GpuError::Unsupported`] if the card has too little shared memory.
    pub fn sincos(&self, source: Source) -> Result<Kernels<'_>, GpuError> {
        let most =
            self.attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;
        if source.shared_bytes > most {
            let reason = format!(
                "it needs {} bytes of shared memory, and the card has {most}",
                source.shared_bytes
            );
            return Err(GpuError::Unsupported(reason));
        }
        // Every FMA of a recipe is written out, so that its CPU version can have the same.
        let module = self.load(self.compile(&source.program(), &["-fmad=false".into()])?)?;
        let mapper = Mapper {
            card: self,
            kernel: function(&module, "map", source.shared_bytes)?,
            sizes: vec![4; 4],
            // Few blocks, since each loads the tables.
            rows_per_thread: 16,
            shared_bytes: source.shared_bytes,
        };
        let texture = source
            .code
            .contains("pairs_texture")
            .then(|| Texture::bind(self, &module))
            .transpose()?;
        Ok(Kernels { source, module, mapper, _texture: texture })
    }

    pub(super) fn attribute(&self, attribute: Attribute) -> Result<u32, GpuError> {
        Ok(self.context.attribute(attribute)? as u32)
    }
}

fn function(
    module: &Arc<CudaModule>,
    name: &str,
    shared_bytes: u32,
) -> Result<CudaFunction, GpuError> {
    let function = module.load_function(name)?;
    let attribute = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    function.set_attribute(attribute, shared_bytes as i32)?;
    Ok(function)
}

impl Kernels<'_> {
    /// The bits of the sine and the cosine, as floats, that each phase gives in one of four lanes.
    pub fn evaluate(&self, phases: &[f32], lane: u32) -> anyhow::Result<Vec<Vec<u32>>> {
        self.map(phases.iter().map(|&x| (x, lane)))
    }

    /// The checked words of the sines and cosines of phases that come in fours.
    pub(super) fn words(&self, phases: &[f32]) -> anyhow::Result<Vec<Vec<u32>>> {
        let read = |i: usize| phases[if self.source.evenly_spaced { i / 4 * 4 } else { i }];
        self.map((0..phases.len()).map(|i| (read(i), 4 | (i as u32 % 4))))
    }

    fn map(&self, rows: impl Iterator<Item = (f32, u32)>) -> anyhow::Result<Vec<Vec<u32>>> {
        let (phases, selectors): (Vec<_>, _) =
            rows.map(|(x, selector)| (x.to_bits(), selector)).unzip();
        let results = vec![Column::U32(vec![0; phases.len()]); 2];
        let mut batch = Batch { results, operands: [phases, selectors].map(Column::U32).into() };
        self.mapper.evaluate(&mut batch)?;
        let words = |column: &Column| column.iter().map(|bits| bits as u32).collect();
        Ok(batch.results.iter().map(words).collect())
    }

    /// The registers of a thread that streams four phases at a time.
    pub fn registers(&self) -> Result<u32, GpuError> {
        Ok(self.function("stream1")?.num_regs()? as u32)
    }

    pub(super) fn function(&self, name: &str) -> Result<CudaFunction, GpuError> {
        function(&self.module, name, self.source.shared_bytes)
    }
}
