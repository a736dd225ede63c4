//! Which instructions of the PTX each step of the machine code computes.
//!
//! The listing's lines do not suffice. The assembler merges equal instructions, packs two 16-bit ones
//! into one, and gives those that it makes anew the line of a neighbour. So a step is known by its
//! operands, starting from the loads, and its line only decides between equals.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::flow::{Shape, Signs, Source, Sources};
use super::machine::{Step, Work};
use super::written::{Form, Kind, Written};
use crate::form::program::Value;
use crate::form::types::Type;

/// Each round carries what is known of a value once more around the loops.
const MOST_ROUNDS: usize = 4;
/// A step is compared with this many forms, the nearest by their lines. That keeps the work linear.
const MOST_CANDIDATES: usize = 48;

/// How well an operand of a step fits one of a form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// One of the two is opaque, so nothing speaks against it.
    Possible,
    /// It is that value, or one that cannot be told from it.
    Alike,
    Same,
}

/// How sure it is that a step computes a form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Certainty {
    /// Its line is another, and only some of its operands could be traced. That helps to trace its
    /// readers, but is no evidence of its own.
    Loose,
    /// It fits another form better, which the assembler may have merged with this one.
    Shared,
    /// Only its line speaks for it, and the lines of 16-bit instructions are often a neighbour's.
    ByLine,
    Sure,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Match {
    pub step: usize,
    pub form: usize,
    /// For each operand of the form, the values that the step was seen to read there.
    pub reads: Vec<Vec<Value>>,
    /// Whether each of its operands was.
    pub is_traced: bool,
    certainty: Certainty,
    /// How the step's result relates to the form's value.
    signs: Signs,
}

/// What an operand of a step may be, in terms of the PTX.
#[derive(Default)]
struct Known {
    sources: BTreeMap<Source, (Signs, Fit)>,
    is_opaque: bool,
}

pub(super) struct Matching {
    /// For each step, the forms that it computes.
    of_step: Vec<Vec<Match>>,
    of_value: HashMap<Value, Vec<Match>>,
    /// The value of each form.
    values: Vec<Value>,
}

struct Matcher<'a> {
    steps: &'a [Step<'a>],
    written: &'a Written,
    /// The forms of each shape and type that read each source, and those at each line.
    readers: HashMap<(Shape, Type, Source), Vec<usize>>,
    at_line: HashMap<u32, Vec<usize>>,
    of_step: Vec<Vec<Match>>,
}

impl Matching {
    /// Only the steps at `own` indices belong to the routine.
    pub fn new(steps: &[Step], own: &[usize], written: &Written) -> Self {
        let mut matcher = Matcher::new(steps, written);
        for _ in 0..MOST_ROUNDS {
            let mut changed = false;
            for &step in own {
                let matches = matcher.matches(step);
                changed |= matches != matcher.of_step[step];
                matcher.of_step[step] = matches;
            }
            if !changed {
                break;
            }
        }
        let mut of_value = HashMap::<_, Vec<_>>::new();
        for each in
            matcher.of_step.iter().flatten().filter(|each| each.certainty > Certainty::Loose)
        {
            of_value.entry(written.forms[each.form].value).or_default().push(each.clone());
        }
        // An instruction with no code of its own was merged into an equal one. Its readers show which, or
        // else it is one that comes before it.
        let mut seen_reads = HashSet::new();
        for reader in
            matcher.of_step.iter().flatten().filter(|each| each.certainty == Certainty::Sure)
        {
            for &(source, _) in steps[reader.step].operands.iter().flatten() {
                seen_reads.extend(reader.reads.iter().flatten().map(|&value| (value, source)));
            }
        }
        for (&value, matches) in &mut of_value {
            let comes_before = |own: &Match| {
                own.certainty == Certainty::Sure
                    && written.comes_before(written.forms[own.form].value, value)
            };
            let rank = |each: &Match| match each.certainty {
                Certainty::Shared => {
                    let is_read = seen_reads.contains(&(value, Source::Result(each.step)));
                    (each.certainty, is_read, matcher.of_step[each.step].iter().any(comes_before))
                }
                certainty => (certainty, false, false),
            };
            let best = matches.iter().map(rank).max();
            matches.retain(|each| Some(rank(each)) == best);
        }
        Self {
            of_step: matcher.of_step,
            of_value,
            values: written.forms.iter().map(|form| form.value).collect(),
        }
    }

    /// The steps that compute a value, in the listing's order.
    pub fn copies(&self, value: Value) -> &[Match] {
        self.of_value.get(&value).map_or(&[], Vec::as_slice)
    }

    /// The values that a step computes.
    pub fn values_of(&self, step: usize) -> impl Iterator<Item = Value> {
        let close = self.of_step[step].iter().filter(|each| each.certainty > Certainty::Loose);
        close.map(|each| self.values[each.form])
    }
}

/// A form that a step fits, with the total of its operands' fits.
struct Candidate {
    found: Match,
    total: usize,
    is_at_line: bool,
}

impl Candidate {
    fn quality(&self) -> (bool, usize) {
        (self.found.is_traced, self.total)
    }
}

impl<'a> Matcher<'a> {
    fn new(steps: &'a [Step<'a>], written: &'a Written) -> Self {
        let (mut readers, mut at_line) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (index, form) in written.forms.iter().enumerate() {
            at_line.entry(form.line).or_default().push(index);
            for &(source, _) in form.operands.iter().flatten() {
                readers.entry((form.shape, form.lane, source)).or_default().push(index);
            }
        }
        Self { steps, written, readers, at_line, of_step: vec![Vec::new(); steps.len()] }
    }

    fn known(&self, operand: &Sources) -> Known {
        let mut known = Known::default();
        let mut add = |source, signs, fit| {
            let (all, best) = known.sources.entry(source).or_insert((signs, fit));
            (*all, *best) = (*all | signs, fit.max(*best));
        };
        for &(source, signs) in operand {
            let Source::Result(step) = source else {
                known.is_opaque |= source == Source::Unknown;
                add(source, signs, Fit::Same);
                continue;
            };
            for each in &self.of_step[step] {
                let fit = if each.certainty >= Certainty::ByLine { Fit::Same } else { Fit::Alike };
                add(Source::Result(self.written.forms[each.form].value), signs * each.signs, fit);
            }
            // A comparison's result is not its value in the PTX, but a number that stands for that.
            let computes = !matches!(self.steps[step].work, Work::Arithmetic(Shape::Comparison, _));
            let mut close = self.of_step[step]
                .iter()
                .filter(|each| computes && each.certainty > Certainty::Loose)
                .peekable();
            known.is_opaque |= close.peek().is_none();
            if close.any(|each| each.is_traced) {
                continue;
            }
            // What is not arithmetic is known by its line, and so is the end of a division's long sequence.
            let at_line = self.steps[step].line.and_then(|line| self.written.at_line.get(&line));
            for &value in at_line
                .into_iter()
                .flatten()
                .filter(|&&value| self.written.kinds[value] != Kind::Arithmetic)
            {
                for &twin in self.written.twins(value) {
                    add(
                        Source::Result(twin),
                        signs,
                        if twin == value { Fit::Same } else { Fit::Alike },
                    );
                }
            }
        }
        known
    }

    /// How an operand of a step fits one of a form, with which signs, and the values that it reads.
    fn fit(&self, known: &Known, written: &Sources) -> Option<(Fit, Signs, Vec<Value>)> {
        let constants = || known.sources.range(Source::Constant(0)..=Source::Constant(u32::MAX));
        let (mut best, mut all_signs, mut values) = (None, Signs::NONE, Vec::new());
        let mut is_opaque = known.is_opaque;
        for &(source, signs) in written {
            let mut found =
                known.sources.get(&source).copied().filter(|_| source != Source::Unknown);
            if let Source::Result(value) = source {
                let is_folded = self.written.is_foldable[value] && constants().next().is_some();
                // Folding a product into zero rounds nothing.
                let is_rounded =
                    is_folded && constants().any(|(&source, _)| source != Source::Constant(0));
                values.extend((found.is_some() || is_rounded).then_some(value));
                found = found.or(is_folded.then_some((Signs::EITHER, Fit::Alike)));
                is_opaque |= self.written.kinds[value] == Kind::Opaque;
            }
            is_opaque |= matches!(source, Source::Parameter(_) | Source::Unknown);
            if let Some((own, fit)) = found {
                (best, all_signs) = (best.max(Some(fit)), all_signs | (own * signs));
            }
        }
        match best {
            Some(fit) => Some((fit, all_signs, values)),
            None => is_opaque.then_some((Fit::Possible, Signs::EITHER, values)),
        }
    }

    /// The better way round in which a step's operands fit a form's.
    fn candidate(&self, step: usize, known: &[Known], index: usize) -> Option<Candidate> {
        let Form { shape, operands, line, .. } = &self.written.forms[index];
        let in_order = |order: [usize; 3]| {
            let fits =
                operands.iter().zip(order).map(|(written, own)| self.fit(known.get(own)?, written));
            let fits = fits.collect::<Option<Vec<_>>>()?;
            let signs = match shape {
                Shape::Sum => fits[0].1 & fits[1].1,
                Shape::Product(_) => fits[0].1 * fits[1].1,
                Shape::Fma => (fits[0].1 * fits[1].1) & fits[2].1,
                Shape::Comparison => Signs::PLUS,
                Shape::Narrowing => fits[0].1,
            };
            let (worst, total) =
                (fits.iter().map(|fit| fit.0).min()?, fits.iter().map(|fit| fit.0 as usize).sum());
            let reads = fits.into_iter().map(|fit| fit.2).collect();
            let found = Match {
                step,
                form: index,
                reads,
                is_traced: worst > Fit::Possible,
                certainty: Certainty::Sure,
                signs,
            };
            let is_at_line = self.steps[step].line == Some(*line);
            (signs != Signs::NONE).then_some(Candidate { found, total, is_at_line })
        };
        match [[0, 1, 2], [1, 0, 2]].map(in_order) {
            [Some(mut first), Some(second)] if first.quality() == second.quality() => {
                first.found.signs = first.found.signs | second.found.signs;
                Some(first)
            }
            both => both.into_iter().flatten().max_by_key(Candidate::quality),
        }
    }

    fn matches(&self, step: usize) -> Vec<Match> {
        let Step { work: Work::Arithmetic(shape, lane), operands, line, .. } = &self.steps[step]
        else {
            return Vec::new();
        };
        let known: Vec<_> = operands.iter().map(|operand| self.known(operand)).collect();
        let readers_of = |known: &Known| -> Vec<&[usize]> {
            let keys = known.sources.keys().map(|&source| (*shape, *lane, source));
            keys.filter_map(|key| self.readers.get(&key)).map(Vec::as_slice).collect()
        };
        // Any operand that has been traced leads to the form, so take the one with the fewest readers.
        let is_traced = |known: &&Known| {
            known
                .sources
                .keys()
                .any(|source| matches!(source, Source::Result(_) | Source::Parameter(_)))
        };
        let has_only_constants = !known.iter().any(|known| is_traced(&known));
        let lists = known
            .iter()
            .filter(|known| has_only_constants || is_traced(known))
            .map(readers_of)
            .filter(|lists| !lists.is_empty());
        let mut forms = lists
            .min_by_key(|lists| lists.iter().map(|list| list.len()).sum::<usize>())
            .unwrap_or_default()
            .concat();
        let at_line = line.and_then(|line| self.at_line.get(&line)).into_iter().flatten();
        forms.extend(at_line.filter(|&&form| {
            (self.written.forms[form].shape, self.written.forms[form].lane) == (*shape, *lane)
        }));
        forms.sort_unstable();
        forms.dedup();
        if forms.len() > MOST_CANDIDATES {
            forms.sort_by_key(|&form| self.written.forms[form].line.abs_diff(line.unwrap_or(0)));
            let is_near = |&form: &usize| Some(self.written.forms[form].line) == *line;
            let far = forms.split_off(forms.partition_point(is_near).max(MOST_CANDIDATES));
            // An equal instruction is merged with this one from any distance.
            let first_twin =
                |&form: &usize| self.written.twins(self.written.forms[form].value).first();
            let near: HashSet<_> = forms.iter().map(first_twin).collect();
            forms.extend(far.into_iter().filter(|form| near.contains(&first_twin(form))));
        }
        let candidates =
            forms.into_iter().filter_map(|form| self.candidate(step, &known, form)).collect();
        let is_line_sure = lane.bits() > 16 && *shape != Shape::Narrowing;
        let mut matches = ranked(candidates, is_line_sure);
        // A step inside a division can look like other arithmetic on the quotient.
        if is_line_sure
            && *shape != Shape::Comparison
            && line.is_some_and(|line| {
                self.written.long_sequences.contains(&line) && !self.at_line.contains_key(&line)
            })
        {
            matches.iter_mut().for_each(|each| each.certainty = Certainty::Loose);
        }
        matches
    }
}

fn ranked(candidates: Vec<Candidate>, is_line_sure: bool) -> Vec<Match> {
    let is_traced = |each: &Candidate| each.found.is_traced;
    let rank = |each: &Candidate| {
        let is_plus = each.found.signs != Signs::MINUS;
        (
            each.is_at_line && is_line_sure,
            is_traced(each),
            each.is_at_line && !is_traced(each),
            each.total,
            each.is_at_line,
            is_plus,
        )
    };
    let best = candidates.iter().map(rank).max();
    let certainty =
        |each: &Candidate| match (Some(rank(each)) == best, is_traced(each), each.is_at_line) {
            (true, true, _) => Some(Certainty::Sure),
            (true, false, true) => {
                Some(if is_line_sure { Certainty::Sure } else { Certainty::ByLine })
            }
            (true, false, false) => Some(Certainty::Loose),
            (false, true, _) => Some(Certainty::Shared),
            (false, false, is_at_line) => is_at_line.then_some(Certainty::Loose),
        };
    let certainties: Vec<_> = candidates.iter().map(certainty).collect();
    let kept = candidates.into_iter().zip(certainties);
    kept.filter_map(|(each, certainty)| Some(Match { certainty: certainty?, ..each.found }))
        .collect()
}
