//! Lessons from a tenant's own notes and reviewed corrections, masked and with shifted dates.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anamnesis_conversation::narrative::{Checker, prompt};
use anamnesis_core::{Code, Digest, PatientId, Result};
use anamnesis_evaluation::feedback;
use anamnesis_evaluation::generator::holds;
use anamnesis_memory::adapters::{learns_from, mark_of};
use anamnesis_memory::{Chart, Deidentification};
use anamnesis_model::train::Example;
use anamnesis_ontology::Ontology;
use anamnesis_privacy::research::{Method, Veil, deidentifier};
use anamnesis_store::audit::Note;
use anamnesis_store::{Action, ChartPermit};
use itertools::Itertools;
use rand::seq::IndexedRandom;
use regex::{Captures, Regex};

use super::generated::{Telling, mixed};
use super::lesson::{self, OwnedLine};
use crate::patterns::Expander;
use crate::run::Run;

/// No patient gives more, so that none stands out in the weights.
const LESSONS_PER_PATIENT: usize = 4;
const LATEST_PASSAGES: usize = 200;
const SENTENCE_BYTES: std::ops::Range<usize> = 20..240;
const LONGEST_QUESTION: usize = 400;
/// One patient in so many serves only for validation.
const HELD_OUT: u8 = 8;
const QUESTIONS: &str = "(What do the notes say about|What is recorded about|Tell me about|What happened with)";

#[derive(Default)]
pub struct Taught {
    pub lessons: Vec<Vec<Example>>,
    pub validation: Vec<Example>,
    pub patients: usize,
    pub corrections: usize,
}

/// Reads charts until it has `wanted` lessons.
pub fn gather(run: &Run, wanted: usize, expander: &mut Expander) -> Result<Taught> {
    let (platform, store, mut taught) = (run.platform, &run.platform.store, Taught::default());
    let (patients, Deidentification(policy)) =
        store.read(run.permit, |transaction| Ok((transaction.patient_ids()?, transaction.setting()?)))?;
    let deidentifier = deidentifier(policy.always_mask)?;
    let lot = |patient: &PatientId| Digest::of(format!("{} {patient}", run.manifest.seed));
    for patient in patients.into_iter().sorted_by_cached_key(lot) {
        if taught.lessons.len() >= wanted {
            break;
        }
        let Some(permit) = enrol(run, patient)? else { continue };
        let chart = platform.chart_in_passing(&permit)?;
        let mut veil = Veil::new(&deidentifier, Method::Shifted, permit.patient(), &chart);
        let (ontology, (lines, marks)) = (&*platform.ontology, sentences(&chart, &mut veil));
        let tellings = lines.iter().filter_map(|line| telling(line, expander, ontology)).collect_vec();
        let (mut lessons, mut used) = (Vec::new(), Vec::new());
        for _ in 0..LESSONS_PER_PATIENT.min(tellings.len().div_ceil(2)) {
            let offered = tellings.sample(&mut expander.random, 8).cloned().collect_vec();
            used.extend(offered.iter().flat_map(|telling| telling.lines.clone()));
            lessons.push(mixed(offered, expander, ontology));
        }
        let corrections =
            store.read(&permit, |transaction| feedback::training_examples(transaction, permit.patient()))?;
        for correction in corrections {
            let [question, answer] = [correction.question, correction.answer].map(|text| shortened(&veil.text(&text)));
            let example = corrected(&question, &answer, &lines, ontology);
            taught.corrections += usize::from(example.is_some());
            if let Some((example, cited)) = example {
                lessons.push(vec![example]);
                used.extend(cited);
            }
        }
        let given = lines.iter().zip(marks).filter(|(line, _)| used.contains(line)).map(|(_, mark)| mark).collect();
        store.write(&permit, |transaction| learns_from(transaction, &run.manifest.id, permit.patient(), &given))?;
        taught.patients += 1;
        match lot(&patient).0[15] % HELD_OUT {
            0 => taught.validation.extend(lessons.into_iter().flatten()),
            _ => taught.lessons.extend(lessons),
        }
    }
    Ok(taught)
}

/// `None` for one who has opted out, whose whole chart is restricted, or who has given an evaluation case.
fn enrol(run: &Run, patient: PatientId) -> Result<Option<ChartPermit>> {
    let store = &run.platform.store;
    let permit = || match store.chart_permit(run.permit.caller(), Action::Train, patient) {
        Err(error) if matches!(error.code, Code::Forbidden | Code::NotFound) => Ok(None),
        permit => permit.map(|permit| Some(permit).filter(|permit| permit.patient().id == patient)),
    };
    let Some(first) = permit()? else { return Ok(None) };
    let is_enrolled = store.write(&first, |transaction| {
        if !transaction.shows(&first, &[])? || feedback::has_cases(transaction, first.patient())? {
            return Ok(false);
        }
        transaction.note(Note::about(first.patient()).concerning(run.manifest.name()));
        learns_from(transaction, &run.manifest.id, first.patient(), &BTreeSet::new()).map(|()| true)
    })?;
    // A new permit, so that what was forgotten before they had a share is not read from a cached chart.
    if is_enrolled { permit() } else { Ok(None) }
}

/// Each with the mark of its passage.
fn sentences(chart: &Chart, veil: &mut Veil<'_>) -> (Vec<OwnedLine>, Vec<Digest>) {
    let mut lines = Vec::new();
    // What is told in chat about family and work identifies people.
    for passage in chart.passages.iter().rev().filter(|passage| !passage.is_message).take(LATEST_PASSAGES) {
        let (time, text) = (veil.time(passage.time), shortened(&veil.text(&passage.text.restore())));
        let sentences =
            prompt::sentences(&text).into_iter().filter(|sentence| SENTENCE_BYTES.contains(&sentence.len()));
        lines.extend(sentences.map(|sentence| ((time, prompt::plain(sentence)), mark_of(passage))));
    }
    lines.into_iter().unique_by(|((_, text), _)| text.clone()).unzip()
}

/// Placeholders as prompts have them. Their keyed tags, which could link texts, go.
fn shortened(text: &str) -> String {
    static PLACEHOLDER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\[([A-Z]+)_[a-z0-9]+\]").expect("the pattern is valid"));
    PLACEHOLDER.replace_all(text, |found: &Captures| format!("{}1", &found[1])).into()
}

/// A sentence answers a question about a drug or a problem that it names.
fn telling(line: &OwnedLine, expander: &mut Expander, ontology: &Ontology) -> Option<Telling> {
    let drugs = ontology.drugs.mentions(&line.1).into_iter().map(|drug| drug.range);
    let named = drugs.chain(ontology.terms.mentions(&line.1).into_iter().map(|term| term.range)).next()?;
    Some(Telling { question: format!("{} {}?", expander.expand(QUESTIONS), &line.1[named]), lines: vec![line.clone()] })
}

/// Only if the notes bear out every sentence: anything else would teach the model to say what its prompt lacks.
fn corrected(
    question: &str,
    answer: &str,
    notes: &[OwnedLine],
    ontology: &Ontology,
) -> Option<(Example, Vec<OwnedLine>)> {
    let shared = |(_, line): &&OwnedLine| answer.split_whitespace().filter(|word| holds(line, word)).count();
    let nearest =
        notes.iter().sorted_by_cached_key(|line| std::cmp::Reverse(shared(line))).take(4).cloned().collect_vec();
    let (lines, checker) = (lesson::borrowed(&nearest), Checker::new(ontology));
    let cited = |sentence| {
        (0..lines.len()).map(|at| lesson::citing(sentence, at)).find(|cited| checker.check(cited, &lines).is_ok())
    };
    let sentences: Vec<_> = prompt::sentences(answer).into_iter().map(cited).collect::<Option<_>>()?;
    let fits = (1..=anamnesis_conversation::narrative::prompt::MOST_SENTENCES).contains(&sentences.len())
        && question.len() <= LONGEST_QUESTION;
    let example = || lesson::example(prompt::compose(question, &lines, false), &sentences.join(" "), ontology);
    fits.then(|| (example(), nearest.clone()))
}
