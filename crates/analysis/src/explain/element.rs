//! How a thread of a kernel computed one element of a buffer.

use std::fmt;

use anyhow::{Context, Result};
use mufu::Simulator;
use mufu_function::{Origin, Step};
use mufu_replay::{Kernel, Launch, Thread};
use serde::Serialize;
use serde_json::json;

use super::products::{self, ProductBatch};
use super::stages::{Stage, of_step};
use super::text::{write_places, write_stage};

#[derive(Serialize)]
pub struct ElementExplanation<'a> {
    pub block: [u32; 3],
    pub thread: [u32; 3],
    /// The thread's instructions, up to its store. Each has its `source`, if the PTX gives that.
    pub stages: Vec<Stage>,
    /// The steps of the tensor cores that the element comes from, each of which gives the next one's C.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub products: Vec<ProductBatch>,
    #[serde(skip)]
    origin: &'a Origin,
}

/// Explains the last write to a byte of a buffer, given the buffers before the launch.
pub fn explain_element<'a>(
    simulator: Simulator,
    (kernel, origin): (&Kernel, &'a Origin),
    launch: &Launch,
    buffers: &[&[u8]],
    position: (usize, usize),
) -> Result<ElementExplanation<'a>> {
    let (Thread { block, thread }, steps) = kernel
        .trace(simulator, launch, buffers, position)?
        .context("no thread stores that element")?;
    let source_of = |line| kernel.source_line(line).map(|(file, line)| format!("{file}:{line}"));
    let products = steps.iter().flat_map(|step| &step.products);
    let products =
        products.flat_map(|step| products::batches(step, source_of(step.line))).collect();
    let mut stages = Vec::new();
    for step in steps {
        let source = source_of(step.line);
        let mut own = of_step(&Step::replayed(simulator, step));
        own[0].values["source"] = json!(source);
        stages.append(&mut own);
    }
    Ok(ElementExplanation { block, thread, stages, products, origin })
}

impl fmt::Display for ElementExplanation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [block, thread] = [self.block, self.thread].map(|[x, y, z]| format!("({x}, {y}, {z})"));
        writeln!(f, "Block {block}, thread {thread} stored it, after these steps:\n")?;
        let mut shown = None;
        for stage in &self.stages {
            if let Some(source) =
                stage.values["source"].as_str().filter(|&source| shown != Some(source))
            {
                writeln!(f, "{source}")?;
                shown = Some(source);
            }
            write_stage(f, stage, true)?;
        }
        write_places(f, self.origin)?;
        products::write_batches(f, &self.products)
    }
}
