//! From a question to a plan.
//!
//! The question is cut into pieces (a meaning, a name, a date or a number) that cover every word, and the pieces are
//! composed into a plan that uses every piece. If either cannot be done, the question is not understood.

mod bounds;
mod clause;
mod contrast;
mod dates;
mod field;
mod follow_up;
pub(crate) mod habits;
mod idioms;
mod lexicon;
mod person;
mod pieces;
mod question;
mod segment;
mod spelling;
mod subject;
mod tense;
mod visits;
mod wanted;

use std::fmt;

use anamnesis_memory::Chart;
use anamnesis_memory::query::{Context, Executor, Plan, Window, words};
use anamnesis_ontology::Ontology;

pub use follow_up::follow_up;
pub(crate) use follow_up::may_be_clinical;

/// Why a question has no plan.
#[derive(Clone, Default, PartialEq)]
pub struct NotUnderstood {
    /// The words that mean nothing here; none if each is known but they do not fit together.
    pub words: Vec<String>,
}

anamnesis_core::opaque_debug!(NotUnderstood);

/// For the person who asked: it repeats their words, so it is not for logs.
impl fmt::Display for NotUnderstood {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.words.as_slice() {
            [] => f.write_str("This was not understood as a chart query."),
            words => write!(f, "This was not understood as a chart query, because of \"{}\".", words.join("\", \"")),
        }
    }
}

pub fn plan(question: &str, chart: &Chart, ontology: &Ontology, context: &Context) -> Result<Plan, NotUnderstood> {
    let executor = Executor::new(chart, ontology, context);
    let mut plans =
        segment::readings(question, executor)?.into_iter().filter_map(|pieces| question::compose(pieces, executor));
    plans.find(|plan| plan.validate().is_ok()).ok_or_else(NotUnderstood::default)
}

/// The time that the whole text names: "in 2025", "in the past year".
pub(crate) fn window(text: &str, context: &Context) -> Option<Window> {
    let words = spelling::reworded(&words::split(text), |_| false);
    let has_lead = words.first().is_some_and(|first| ["in", "on", "during", "within"].contains(&first.text.as_str()));
    (0..=usize::from(has_lead)).find_map(|at| {
        let mut cursor = dates::Cursor { text, words: &words, at, context };
        cursor.window().filter(|window| cursor.at == words.len() && !window.is_backwards())
    })
}
