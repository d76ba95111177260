//! Messages that lean on the turn before: "and the one before that?", "what about her cat?", "she stopped it".

use anamnesis_core::{Answer, AnswerStatus, Fact, FactKind, Result};
use anamnesis_memory::query::{Field, Plan, Query, Reduce, Selection, Topic};
use anamnesis_ontology::prose;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::cues::{Cue, Wording};
use super::told;
use crate::ask::Consultation;
use crate::{planner, safety};

/// What the conversation is about.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Focus {
    Plan(Plan),
    Personal {
        owner: Option<String>,
        attribute: String,
    },
    /// Whether a drug may be started.
    Starting,
    /// Something that nothing can follow up. It keeps "that" from reaching back to an older turn.
    Lost,
}

/// "Are you sure?", "how is the weather?": it has no answer and nothing in it is about a patient, so "that" keeps its
/// meaning. An unanswered "what did the surgeon say?" is about one, though the planner knows none of its words.
pub(super) fn is_aside(consultation: &Consultation, question: &str, answer: &Answer) -> bool {
    let wording = Wording::new(question);
    answer.status == AnswerStatus::Unsupported
        && ![Cue::ThirdPerson, Cue::Continuing, Cue::Reporting, Cue::Staff].into_iter().any(|cue| wording.has(cue))
        && !planner::may_be_clinical(question, &consultation.platform.ontology)
}

impl Focus {
    pub fn of_answer(consultation: &Consultation, question: &str, answer: &Answer) -> Self {
        if let Some(plan) = answer.plan.clone().and_then(|plan| serde_json::from_value(plan).ok()) {
            return Self::Plan(plan);
        }
        if safety::proposal(question, &consultation.platform.ontology).is_some() {
            return Self::Starting;
        }
        let cited = answer.citations.first().filter(|_| !answer.values.is_empty());
        let fact = cited.and_then(|cited| consultation.chart.facts.iter().find(|fact| fact.id == cited.memory));
        match (fact, prose::personal_question(question)) {
            (Some(fact), _) => Self::of_facts([&fact.body]),
            (None, Some(asked)) if told::owner(&asked.subject).is_some() => {
                Self::Personal { owner: told::owner(&asked.subject).map(Into::into), attribute: asked.attribute }
            }
            (None, _) => Self::Lost,
        }
    }

    /// A statement has a focus only if it is about one thing.
    pub fn of_facts<'a>(facts: impl IntoIterator<Item = &'a Fact>) -> Self {
        let Ok(fact) = facts.into_iter().exactly_one() else { return Self::Lost };
        let owner = told::owner(&fact.subject).map(String::from);
        let topic = match fact.kind {
            FactKind::Personal => return Self::Personal { owner, attribute: fact.concept.label.clone() },
            FactKind::DrugReported if owner.is_none() => Topic::Drug,
            FactKind::Problem if owner.is_none() => Topic::Problem,
            _ => return Self::Lost,
        };
        Self::Plan(Query::new(Selection::named(topic, &fact.concept.label), Field::Name, Reduce::List).into())
    }

    fn drug(&self) -> Option<&str> {
        let Self::Plan(Plan::Query(query)) = self else { return None };
        query.select.names.iter().exactly_one().ok().filter(|_| query.select.topic.is_drug()).map(String::as_str)
    }

    /// "She stopped it" with the drug's name for "it". A message that names any drug is left to speak for itself.
    pub fn spelled_out(&self, consultation: &Consultation, message: &str) -> Option<String> {
        let drug = self.drug().filter(|_| consultation.platform.ontology.drugs.mentions(message).is_empty())?;
        let mut ends = Wording::new(message).all(Cue::BeforeIt).map(|verb| verb.end).collect_vec().into_iter();
        ends.find_map(|end| {
            let rest = message[end..].strip_prefix(" it").filter(|rest| !rest.starts_with(char::is_alphanumeric))?;
            Some(format!("{} {drug}{rest}", &message[..end]))
        })
    }

    /// The question as it would stand alone, with its answer; `None` if it does not lean on this focus.
    pub fn follow(&self, consultation: &Consultation, question: &str) -> Result<Option<(String, Answer)>> {
        let ontology = &consultation.platform.ontology;
        let named =
            Wording::new(question).after(Cue::Continuing).map(|rest| rest.text.trim_end_matches(['?', '.', ' ']));
        let whole = match (self, named) {
            (Self::Plan(previous), _) => {
                let plan = planner::follow_up(question, previous, &consultation.chart, ontology, &consultation.context);
                return plan.map(|plan| Ok((question.into(), consultation.run(&plan)?))).transpose();
            }
            (Self::Starting, Some(named))
                if ontology.drugs.mentions(named).first().is_some_and(|drug| drug.range.start == 0) =>
            {
                format!("Can I start {named}?")
            }
            (Self::Personal { owner, attribute }, Some(named)) => {
                let Some(asked) = prose::personal_question(named) else { return Ok(None) };
                let is_only_owner = asked.attribute == "name" && !named.contains("name");
                match (told::owner(&asked.subject), owner) {
                    (Some(other), _) if is_only_owner => format!("What is her {other}'s {attribute}?"),
                    // "And her job?" could be the patient's.
                    (None, Some(owner)) if !Wording::new(named).has(Cue::Patient) => {
                        format!("What is her {owner}'s {}?", asked.attribute)
                    }
                    _ => return Ok(None),
                }
            }
            _ => return Ok(None),
        };
        let answer = consultation.respond(&whole)?;
        Ok(Some((whole, answer)))
    }
}
