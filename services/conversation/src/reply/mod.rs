//! From a plan to an answer: short, dated and cited, and plain about what was left out.

mod draft;
mod drugs;
mod lines;
mod outcome;
mod person;
mod remarks;
mod summary;
mod understood;

use anamnesis_core::{Answer, AnswerValue, Error, Result};
use anamnesis_memory::Chart;
use anamnesis_memory::query::{Comparison, Context, Executor, Plan, Query, Reduce};
use anamnesis_ontology::Ontology;

use draft::Draft;
pub use lines::entry::{Entry, Flag};
pub(crate) use lines::rounded;
pub use understood::in_words;

pub fn answer(plan: &Plan, chart: &Chart, ontology: &Ontology, context: &Context) -> Result<Answer> {
    plan.validate()?;
    let mut draft = Draft::new(Executor::new(chart, ontology, context));
    match plan {
        Plan::Query(query) => draft.query(query),
        Plan::Each(queries) => draft.each(queries),
        Plan::Compare(comparison) => draft.comparison(comparison),
        Plan::Demographic(asked) => asked.iter().for_each(|asked| draft.demographic(*asked)),
        Plan::Score(score) => draft.score(*score),
        Plan::Threshold(threshold) => draft.threshold(*threshold),
        Plan::Summary => draft.summary(),
    }
    let mut understood = in_words(plan);
    if let Some(cut) = context.as_of {
        understood += &format!(", as of {}", cut.spelled());
        draft.say(format!("The chart is read as of {}.", cut.spelled()));
    }
    if chart.incomplete {
        draft.say("Some records are restricted, so this answer may be incomplete.");
    }
    let plan = serde_json::to_value(plan).map_err(Error::internal)?;
    Ok(Answer { understood: Some(understood), plan: Some(plan), ..draft.finish() })
}

impl Draft<'_> {
    fn each(&mut self, queries: &[Query]) {
        queries.iter().for_each(|query| self.query(query));
        if queries.iter().all(|query| query.reduce == Reduce::Exists) {
            let is_denied = self.values.contains(&AnswerValue::Boolean(false));
            self.is_answered = is_denied || self.values.len() == queries.len();
            self.values = Vec::from_iter(self.is_answered.then_some(AnswerValue::Boolean(!is_denied)));
        }
    }

    fn comparison(&mut self, comparison: &Comparison) {
        let compared = self.executor.compare(comparison);
        let value = compared.value(comparison.contrast);
        match (&compared.difference, &value) {
            (Some(difference), Some(value)) => {
                let verdict = match value {
                    AnswerValue::Boolean(true) => "Yes. ",
                    AnswerValue::Boolean(false) => "No. ",
                    _ => "",
                };
                self.say(format!("{verdict}The difference is {}.", lines::signed(difference)));
            }
            _ if compared.left.is_empty() || compared.right.is_empty() => self.say("The chart lacks one of the two."),
            _ => self.say("These cannot be compared: each side must be one exact number, in units that convert."),
        }
        self.outcome(&comparison.left, &compared.left);
        self.outcome(&comparison.right, &compared.right);
        self.is_answered = value.is_some();
        self.values = Vec::from_iter(value);
    }
}
