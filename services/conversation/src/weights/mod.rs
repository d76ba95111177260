//! Answers from the generator's weights alone, with no evidence in the prompt.
//!
//! The chart is read only to check the reply. What the weights said is released if it still stands in the chart that
//! this reader sees and is what was asked for; otherwise nothing is. So an adapter that has fallen behind a correction
//! or a new restriction keeps silent, and placeholders are restored only for someone who may read what they hide.

mod statement;

use std::ops::ControlFlow;

use anamnesis_core::{
    Adapter, Answer, AnswerStatus, Deidentified, Error, Generated, Generator, Prompt, Result, Subject,
};
use anamnesis_memory::profiles::PersonalFacts;
use anamnesis_memory::query::words;
use anamnesis_ontology::drugs::table;
use anamnesis_ontology::prose::{self, PersonalQuestion};
use itertools::Itertools;

pub use statement::{Key, SAYING, Statement, UNKNOWN, statements};

use crate::ask::{Consultation, Using, check_length};
use crate::chat::{personal, told};
use crate::planner;

pub const SYSTEM: &str = "Answer from memory.";
/// In tokens. A longer statement cannot be said, and is not taught.
pub const LONGEST_REPLY: usize = 320;
/// The base model knows no list, and would only ramble.
const LONGEST_BASE_REPLY: usize = 40;
/// How sure the weights must be where the rules cannot tell what was asked for.
const LEAST_CONFIDENCE: f32 = 0.7;

const OCCASIONS: &str = include_str!("../../data/occasions.tsv");
const SILENT: &str = "The weights give no answer that the chart bears out. The chart may still tell: ask using memory.";

/// What the weights say, unchecked.
pub fn recite(
    generator: &dyn Generator,
    adapters: &[Adapter],
    question: Deidentified,
    is_background: bool,
) -> Result<Generated> {
    let limit = if adapters.is_empty() { LONGEST_BASE_REPLY } else { LONGEST_REPLY };
    let system = Deidentified::vouch(SYSTEM);
    let prompt = Prompt { system, user: question, limit, adapters: adapters.to_vec(), is_background };
    generator.generate(&prompt, &mut |_| ControlFlow::Continue(()))
}

pub fn answer(consultation: &Consultation, question: &str, using: Using) -> Result<Answer> {
    let Consultation { platform, permit, chart, context, .. } = consultation;
    check_length(question)?;
    let question = &*anamnesis_deid::drop_secrets(question);
    if context.as_of.is_some() {
        return Err(Error::invalid("weights know no dates: leave out as_of, or ask using memory"));
    }
    let generator = platform.generator.as_deref().ok_or_else(|| Error::configuration("there is no generator"))?;
    let adapters = if using == Using::Adapter { platform.patient_adapters(permit, generator)? } else { Vec::new() };
    let adapters = adapters.into_iter().map(|(_, adapter)| adapter).collect_vec();
    permit.used_model(generator.name());
    adapters.iter().for_each(|adapter| permit.used_model(&adapter.name));

    let mut answer = Answer::new(AnswerStatus::Unsupported, SILENT);
    if using == Using::Adapter && adapters.is_empty() {
        answer.text = "This patient has no live adapter: train one with `train sleep`, or ask using memory.".into();
        return Ok(answer);
    }
    let masker = platform.masker(permit, chart)?;
    let (standing, guard) = (statements(consultation, &masker)?, Guard::new(consultation, question)?);
    let wordings = [Some(question.to_owned()), guard.asked.as_ref().map(plainly)];
    for (attempt, wording) in wordings.into_iter().flatten().enumerate() {
        let reply = recite(generator, &adapters, masker.mask(&wording).text, false)?;
        let is_sure = attempt == 0 && reply.confidence.is_some_and(|confidence| confidence >= LEAST_CONFIDENCE);
        if let Some(said) = standing.iter().find(|statement| guard.lets_pass(statement, &reply, is_sure)) {
            answer = Answer {
                values: said.values.clone(),
                citations: said.citations.clone(),
                alerts: consultation.alerts_for(&said.citations),
                understood: Some("what the weights alone recall".into()),
                ..Answer::new(AnswerStatus::Answered, format!("{}.", said.text.trim_end_matches('.')))
            };
            break;
        }
    }
    if chart.incomplete {
        answer.text.push_str("\nPart of this chart is restricted, so this may be incomplete.");
    }
    Ok(Answer { generator: Some(generator.name().into()), ..answer })
}

/// The question in the words of the ontology's tables. Nothing of the chart goes into it.
fn plainly(asked: &PersonalQuestion) -> String {
    let owner = told::owner(&asked.subject).map(|owner| format!("{owner}'s ")).unwrap_or_default();
    format!("What is my {owner}{}?", asked.attribute)
}

/// Which of a series the text speaks of: "previous" for "where did I live before?"
fn occasions(text: &str) -> Vec<&'static str> {
    let key = words::key(text);
    let rows = table::rows::<2>(OCCASIONS)
        .filter(|[_, phrases]| table::list(phrases).any(|phrase| words::holds(&key, phrase)));
    rows.map(|[occasion, _]| occasion).collect()
}

/// What the rules make of a question.
struct Guard {
    asked: Option<PersonalQuestion>,
    /// From personal facts.
    told: Option<Answer>,
    /// From the record.
    recorded: Option<Answer>,
    /// Whether the rules know what answers, so that nothing else does.
    is_settled: bool,
    occasions: Vec<&'static str>,
}

impl Guard {
    fn new(consultation: &Consultation, question: &str) -> Result<Self> {
        let Consultation { platform, chart, context, .. } = consultation;
        let plan = planner::plan(question, chart, &platform.ontology, context).ok();
        let recorded = plan.map(|plan| consultation.run(&plan)).transpose()?;
        let recorded = recorded.filter(|answer| answer.status == AnswerStatus::Answered);
        let (asked, known) = (prose::personal_question(question), PersonalFacts::of(chart, context).current);
        let fits = |asked: &PersonalQuestion| !asked.answers(known.iter().map(|fact| &fact.body)).is_empty();
        let is_settled = recorded.is_some() || asked.as_ref().is_none_or(fits);
        let attribute = asked.as_ref().map_or("", |asked| asked.attribute.as_str());
        let occasions = occasions(&format!("{question} {attribute}"));
        Ok(Self { asked, told: personal::answer(consultation, question, None)?, recorded, is_settled, occasions })
    }

    fn lets_pass(&self, statement: &Statement, reply: &Generated, is_sure: bool) -> bool {
        let (said, taught) = (reply.text.as_str().trim(), statement.masked.as_str());
        if said == taught && reply.is_complete {
            return self.confirms(statement) || is_sure && self.leaves_open(statement);
        }
        // Other words around the right value count only where the rules know that it is the one asked for.
        let value = taught.split_once(": ").map_or(String::new(), |(_, value)| words::key(value));
        let has_value = match said.split_once(": ") {
            Some((_, said)) => words::key(said) == value && reply.is_complete,
            None => words::holds(&words::key(said), &value),
        };
        !value.is_empty() && has_value && self.confirms(statement)
    }

    /// A list must be the whole answer: today's drugs share records with last year's.
    fn confirms(&self, statement: &Statement) -> bool {
        [&self.told, &self.recorded].into_iter().flatten().any(|answer| {
            let is_cited = answer.citations.iter().any(|citation| statement.citations.contains(citation));
            let is_whole = answer.values.len() == statement.values.len()
                && answer.values.iter().all(|value| statement.values.contains(value));
            is_cited && (is_whole || !statement.is_clinical)
        })
    }

    /// The weights' own word is never enough for the record's facts, nor for another person or occasion.
    fn leaves_open(&self, statement: &Statement) -> bool {
        let is_about = |asked: &PersonalQuestion| {
            asked.subject == Subject::Patient || told::owner(&asked.subject) == statement.key.owner.as_deref()
        };
        let key = &statement.key;
        let stated = occasions(if key.attribute == SAYING { &statement.text } else { &key.attribute });
        let is_same_occasion = self.occasions.iter().all(|occasion| stated.contains(occasion));
        !self.is_settled && !statement.is_clinical && is_same_occasion && self.asked.as_ref().is_some_and(is_about)
    }
}
