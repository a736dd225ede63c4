//! The report on activations: which way to write each, in f32, f16 and bf16.

mod advice;
mod forms;

use std::path::Path;

use anyhow::Result;
use forms::{ACTIVATIONS, Activation};
use mufu::Simulator;
use mufu_analysis::Progress;
use mufu_analysis::accuracy::{Domain, Interval, Metric, Summary, references};
use mufu_function::Model;
use mufu_numbers::{Type, grouped, ulps_text};
use mufu_pages::{Page, Provenance, code, text};
use mufu_toolkit::Naming;
use serde_json::{Value, json};

use crate::compare::{self, Form};
use crate::stored;

const TYPES: [Type; 3] = [Type::F32, Type::F16, Type::Bf16];
/// The plots reach no further than this.
const PLOTTED: f64 = 12.0;

pub struct Activations<'a> {
    pub simulator: Simulator<'a>,
    /// For f32, only one input in this many is tried.
    pub every: u64,
}

impl Activations<'_> {
    fn domain(&self, activation: &Activation, ty: Type) -> Domain {
        let every = if ty == Type::F32 { self.every } else { 1 };
        Domain::new(vec![Interval::nearest(ty, -activation.reach, activation.reach)], every)
    }

    /// The inputs that [`write`](Self::write) reports to its progress.
    pub fn inputs(&self) -> u64 {
        let inputs = |each: &Activation| {
            TYPES.map(|ty| each.forms.len() as u64 * self.domain(each, ty).inputs())
        };
        ACTIVATIONS.iter().flat_map(inputs).sum()
    }

    /// Writes the pages, and returns the figures.
    pub fn write(&self, folder: &Path, made_by: &Provenance, progress: Progress) -> Result<Value> {
        let (mut rows, mut figures) = (Vec::new(), Vec::new());
        for activation in &ACTIVATIONS {
            let by_type = TYPES.iter().map(|&ty| self.measure(activation, ty, progress));
            let by_type = by_type.collect::<Result<Vec<_>>>()?;
            let mut page = activation_page(activation, &by_type)?;
            page.sign(made_by);
            page.save(folder)?;

            let cell = |forms: &Vec<Form>| {
                let chosen = advice::choice(forms);
                format!("{} ({} ulp)", text(&chosen.name), ulps_text(chosen.largest(Metric::Ulps)))
            };
            let link = format!("[{}]({}.md)", activation.title, activation.page);
            let range = format!("±{}", activation.reach);
            rows.push(
                [link, range].into_iter().chain(by_type.iter().map(cell)).collect::<Vec<_>>(),
            );
            figures.extend(TYPES.iter().zip(&by_type).map(|(ty, forms)| {
                json!({"activation": activation.page, "type": ty.to_string(), "forms": forms})
            }));
        }
        let mut page = Page::new("README", "Activations: which way to write each");
        let share = if self.every == 1 {
            "every input".into()
        } else {
            format!("one input in {}", grouped(self.every))
        };
        page.paragraph(format!(
            "The form to use for each activation and type, with its largest error. That is over {share} of the \
             range in f32, and over every input in 16 bits. An activation's page gives each form's source, and \
             what the cheaper ones give up."
        ));
        page.table(["activation", "range", "f32", "f16", "bf16"], rows);
        page.paragraph(advice::rule() + " The figures are also in [figures.json](figures.json).");
        page.sign(made_by);
        page.save(folder)?;
        let figures =
            json!({"version": stored::VERSION, "made_by": made_by, "activations": figures});
        stored::write(folder, &figures)?;
        Ok(figures)
    }

    fn measure(&self, activation: &Activation, ty: Type, progress: Progress) -> Result<Vec<Form>> {
        let (naming, domain) =
            (Naming::new(Some(&ty.to_string()), &[], None)?, self.domain(activation, ty));
        let form = |&(name, source): &(&str, &str)| {
            let function = &*naming.find(source)?;
            let reference = &references(function, Some(activation.formula))?[0];
            let model = Model { simulator: self.simulator, function };
            let reach = PLOTTED.min(activation.reach);
            let plotted = vec![Interval::nearest(ty, -reach, reach)];
            Form::measure(name.into(), model, reference, &domain, Some(plotted), progress)
        };
        activation.forms.iter().map(form).collect()
    }
}

fn activation_page(activation: &Activation, by_type: &[Vec<Form>]) -> Result<Page> {
    let mut page = Page::new(activation.page, activation.title);
    let advice = TYPES
        .iter()
        .zip(by_type)
        .map(|(ty, forms)| format!("- **{ty}.** {}", advice::advice(forms)));
    page.paragraph(advice.collect::<Vec<_>>().join("\n"));
    page.table(
        ["form", "source"],
        activation.forms.iter().map(|(name, source)| [text(name), code(source)]),
    );
    let origin = by_type[0][0].summary.function.origin.as_ref();
    page.paragraph(format!(
        "Every form is measured against {} in exact arithmetic, so any difference between the two formulas counts as error. \
         With 16 bits, the operand is widened, the form runs in f32, and its result is rounded once. The \
         compiler is {}. [Overview](README.md).",
        code(activation.formula),
        text(&origin.and_then(|origin| origin.compiler_text()).unwrap_or_default()),
    ));
    for (ty, forms) in TYPES.iter().zip(by_type) {
        let Summary { range, inputs, coverage, .. } = &forms[0].summary;
        page.heading(&ty.to_string());
        page.paragraph(text(&format!(
            "The inputs are {} in {range}: {coverage}.",
            grouped(*inputs)
        )));
        let (prefix, subject) =
            (format!("{}-{ty}-", activation.page), format!("{} in {ty}", activation.title));
        compare::add_to_page(&mut page, &prefix, &subject, forms)?;
    }
    page.heading("Method");
    page.paragraph(format!("{} {}", compare::METHOD, advice::rule()));
    Ok(page)
}
