//! A question's way: the access check, a plan or recall, the safety rules, the audit event.

use std::sync::Arc;

use anamnesis_core::{
    Adapter, Alert, AlertKind, Answer, AnswerStatus, Citation, ClinicalTime, Error, Origin, PatientId, RecordId, Result,
};
use anamnesis_memory::profiles::PersonalFacts;
use anamnesis_memory::query::{Context, Executor, Plan};
use anamnesis_memory::recall::{self, Recalled};
use anamnesis_memory::{Chart, Conventions, Platform, insights};
use anamnesis_ontology::knowledge;
use anamnesis_store::{Action, Caller, ChartPermit};
use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::chat::uses::Uses;
use crate::chat::{Guard, personal};
use crate::instructions::shape::shape;
use crate::instructions::{self, Rule};
use crate::narrative::{self, Watcher};
use crate::{planner, reply, safety};

/// How many memories an answer shows when the question was not understood.
const NEAREST: usize = 3;
pub const USUALLY_RECALLED: usize = 10;
pub(crate) const MOST_RECALLED: usize = 1000;

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Question {
    pub question: String,
    /// Anchors phrases such as "last year". It hides nothing.
    #[schema(value_type = Option<String>)]
    pub now: Option<ClinicalTime>,
    /// Cuts the chart at this clinical time.
    #[schema(value_type = Option<String>)]
    pub as_of: Option<ClinicalTime>,
    #[serde(default)]
    pub using: Using,
    /// Adds the prompt, the scores and the token counts to a generated answer.
    #[serde(default, skip_serializing_if = "anamnesis_core::is_default")]
    pub explain: bool,
}

/// What answers.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Using {
    #[default]
    Memory,
    /// The patient's own adapter, with no evidence in the prompt.
    Adapter,
    /// The generator untaught, with no evidence in the prompt.
    Base,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = PlanRequest)]
pub struct Query {
    pub plan: Plan,
    #[schema(value_type = Option<String>)]
    pub now: Option<ClinicalTime>,
    #[schema(value_type = Option<String>)]
    pub as_of: Option<ClinicalTime>,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Recall {
    pub query: String,
    /// 10 unless given.
    pub limit: Option<usize>,
    /// Blend in the cross-encoder: slower, and a little better.
    #[serde(default)]
    pub rerank: bool,
    /// The most tokens of text to return.
    pub budget: Option<usize>,
}

/// How a consultation goes about its work.
#[derive(Clone, Default)]
pub struct Manner<'a> {
    pub explain: bool,
    /// Batch work, which waits while a clinician's request runs.
    pub is_background: bool,
    pub watcher: Option<&'a dyn Watcher>,
    pub ablation: Ablation,
}

/// Parts that an evaluation turns off to measure their worth. No setting or request leads here.
#[derive(Clone, Default)]
pub struct Ablation {
    /// The generator reads whatever is recalled, and is believed.
    pub no_guard: bool,
    pub no_safety: bool,
    pub keywords_only: bool,
    pub adapter: AdapterChoice,
}

#[derive(Clone, Default)]
pub enum AdapterChoice {
    #[default]
    Live,
    Without,
    Given(Adapter),
}

pub fn ask(platform: &Platform, caller: &Caller, patient: PatientId, question: &Question) -> Result<Answer> {
    ask_watched(platform, caller, patient, question, None)
}

pub fn ask_watched(
    platform: &Platform,
    caller: &Caller,
    patient: PatientId,
    question: &Question,
    watcher: Option<&dyn Watcher>,
) -> Result<Answer> {
    let permit = platform.store.chart_permit(caller, Action::Ask, patient)?;
    let mut consultation = Consultation::open(platform, &permit, question.now, question.as_of)?;
    consultation.manner = Manner { explain: question.explain, watcher, ..Manner::default() };
    let mut answer = match question.using {
        Using::Memory => consultation.respond(&question.question)?,
        using => crate::weights::answer(&consultation, &question.question, using)?,
    };
    let explanation = answer.explanation.take();
    let records = cited_records(&answer);
    let asked = Question { question: anamnesis_deid::drop_secrets(&question.question).into(), ..*question };
    Ok(Answer { explanation, ..platform.store.release(&permit, &asked, answer, records)? })
}

pub fn query(platform: &Platform, caller: &Caller, patient: PatientId, query: &Query) -> Result<Answer> {
    let permit = platform.store.chart_permit(caller, Action::Ask, patient)?;
    let answer = Consultation::open(platform, &permit, query.now, query.as_of)?.run(&query.plan)?;
    let records = cited_records(&answer);
    platform.store.release(&permit, query, answer, records)
}

/// The memories, and whether some of the chart is kept from this reader.
pub fn recall(
    platform: &Platform,
    caller: &Caller,
    patient: PatientId,
    request: &Recall,
) -> Result<(Vec<Recalled>, bool)> {
    let permit = platform.store.chart_permit(caller, Action::Recall, patient)?;
    let consultation = Consultation::open(platform, &permit, None, None)?;
    let memories = consultation.recall(request)?;
    let records = memories.iter().map(|memory| memory.id.record).collect();
    let asked = anamnesis_deid::drop_secrets(&request.query);
    Ok((platform.store.release(&permit, &asked, memories, records)?, consultation.chart.incomplete))
}

pub(crate) fn check_length(question: &str) -> Result<()> {
    if question.trim().is_empty() || question.chars().nth(recall::LONGEST_QUERY).is_some() {
        return Err(Error::invalid(format!("a question must have 1 to {} characters", recall::LONGEST_QUERY)));
    }
    Ok(())
}

pub fn cited_records(answer: &Answer) -> Vec<RecordId> {
    answer.citations.iter().map(|citation| citation.memory.record).collect()
}

/// A note may tell it in words that the reader of notes did not follow, and "what happened at the last
/// admission" asks for more than its date.
fn may_be_narrative(question: &str, plan: &Plan, recorded: &Answer) -> bool {
    let Plan::Query(query) = plan else { return false };
    recorded.status == AnswerStatus::NotRecorded
        || query.select.topic.is_visit() && narrative::asks_for_account(question)
}

/// What was told or registered stands, with the notes beside it, unless a note has overtaken what was told.
fn later_word(told: Option<Answer>, noted: Option<Answer>) -> Option<Answer> {
    let (told, noted) = match (told, noted) {
        (Some(told), Some(noted)) => (told, noted),
        (told, noted) => return told.or(noted),
    };
    let is_told = |citation: &Citation| citation.source.kind() == "Chat";
    Some(if noted.citations.iter().all(is_told) {
        told
    } else if told.citations.iter().any(is_told) && !noted.citations.first().is_some_and(is_told) {
        noted
    } else {
        let citations = told.citations.into_iter().chain(noted.citations).unique().collect();
        Answer { text: format!("{}\n{}", told.text, noted.text), citations, ..told }
    })
}

/// One reader with one chart open. Whoever uses it puts the read on record before releasing anything.
pub struct Consultation<'a> {
    pub platform: &'a Platform,
    pub permit: &'a ChartPermit,
    pub chart: Arc<Chart>,
    pub context: Context,
    /// The standing instructions that hold for this reader.
    pub instructions: Vec<Rule>,
    pub manner: Manner<'a>,
}

impl<'a> Consultation<'a> {
    pub fn open(
        platform: &'a Platform,
        permit: &'a ChartPermit,
        now: Option<ClinicalTime>,
        as_of: Option<ClinicalTime>,
    ) -> Result<Self> {
        Self::with_chart(platform, permit, platform.chart(permit)?, now, as_of)
    }

    pub fn with_chart(
        platform: &'a Platform,
        permit: &'a ChartPermit,
        chart: Arc<Chart>,
        now: Option<ClinicalTime>,
        as_of: Option<ClinicalTime>,
    ) -> Result<Self> {
        let (Conventions { day_first }, instructions) = platform.store.read(permit, |transaction| {
            Ok((transaction.setting()?, instructions::in_force(transaction, permit.caller())?))
        })?;
        let day_first =
            instructions.contains(&Rule::DayFirst) || day_first && !instructions.contains(&Rule::MonthFirst);
        let now = now.or(as_of).unwrap_or_else(|| Timestamp::now().into());
        let context = Context { as_of, day_first, ..Context::at(now) };
        Ok(Self { platform, permit, chart, context, instructions, manner: Manner::default() })
    }

    pub fn respond(&self, question: &str) -> Result<Answer> {
        check_length(question)?;
        let (chart, ontology, context) = (&*self.chart, &self.platform.ontology, &self.context);
        // An answer may repeat the words that it did not understand, and is kept for the audit.
        let question = &*anamnesis_deid::drop_secrets(question);
        if knowledge::is_general(question, ontology)
            && let Some(answer) =
                ontology.knowledge.as_ref().map(|base| base.answer(question, ontology)).transpose()?.flatten()
        {
            return Ok(answer);
        }
        if let Some(proposal) = safety::proposal(question, ontology).filter(|_| !self.manner.ablation.no_safety) {
            return shape(self, None, safety::can_start(chart, ontology, &proposal, context));
        }
        let problem = match planner::plan(question, chart, ontology, context) {
            Ok(plan) => {
                let recorded = self.run(&plan)?;
                if may_be_narrative(question, &plan, &recorded)
                    && let Some(told) = narrative::answer(self, question, true)?
                    && told.status == AnswerStatus::Answered
                    && (recorded.status == AnswerStatus::Answered || self.cites_note(&told))
                {
                    return Ok(told);
                }
                return Ok(personal::answer(self, question, Some(&recorded))?.unwrap_or(recorded));
            }
            Err(problem) => problem,
        };
        let told = personal::answer(self, question, None)?;
        if let Some(answer) = later_word(told, narrative::matters::answer(self, question)?) {
            return Ok(answer);
        }
        if let Some(told) = narrative::answer(self, question, false)? {
            return Ok(told);
        }
        match narrative::planning::answer(self, question)? {
            Some(answer) => Ok(answer),
            None => self.nearest_evidence(question, &problem.to_string()),
        }
    }

    /// Coded facts alone cannot overrule a plan that has just read them.
    fn cites_note(&self, answer: &Answer) -> bool {
        self.chart.passages.iter().any(|passage| answer.citations.iter().any(|cited| cited.memory == passage.id))
    }

    pub fn run(&self, plan: &Plan) -> Result<Answer> {
        let mut answer = reply::answer(plan, &self.chart, &self.platform.ontology, &self.context)?;
        let alerts = self.alerts(&answer.citations, plan.lists_current_drugs());
        answer.alerts = answer.alerts.into_iter().chain(alerts).unique_by(|alert| alert.text.clone()).collect();
        shape(self, Some(plan), answer)
    }

    /// What the safety rules find in the cited facts, and where a message has denied one of them.
    pub(crate) fn alerts_for(&self, citations: &[Citation]) -> Vec<Alert> {
        self.alerts(citations, false)
    }

    fn alerts(&self, citations: &[Citation], reviews_all_drugs: bool) -> Vec<Alert> {
        if self.manner.ablation.no_safety {
            return Vec::new();
        }
        let (chart, ontology, context) = (&*self.chart, &self.platform.ontology, &self.context);
        let mut alerts = safety::alerts_with(citations, reviews_all_drugs, chart, ontology, context);
        if !citations.is_empty() {
            let denials = insights::denials(Executor::new(chart, ontology, context), |fact| {
                matches!(fact.origin, Origin::Chat { .. })
            });
            let cited = denials.into_iter().filter(|denial| denial.citations.iter().any(|one| citations.contains(one)));
            alerts.extend(cited.map(|denial| Alert { kind: AlertKind::Conflict, text: denial.text }));
        }
        alerts
    }

    pub fn recall(&self, request: &Recall) -> Result<Vec<Recalled>> {
        let (platform, limit) = (self.platform, request.limit.unwrap_or(USUALLY_RECALLED));
        if limit > MOST_RECALLED {
            return Err(Error::invalid(format!("the limit is at most {MOST_RECALLED}")));
        }
        let uses = platform.store.read(self.permit, |transaction| Uses::load(transaction, self.permit.patient()))?;
        let replaced = PersonalFacts::of(&self.chart, &self.context).replaced;
        self.permit.used_model(platform.embedder.name());
        let query = recall::Query {
            text: &request.query,
            masked: platform.masker(self.permit, &self.chart)?.gist(&request.query),
            // Each replaced fact may come with the sentence that told it.
            limit: if self.manner.ablation.keywords_only { MOST_RECALLED } else { limit + 2 * replaced.len() },
            rerank: request.rerank,
            budget: request.budget,
            now: self.context.now,
            uses: Some(&uses.0),
        };
        let recalled = platform.recall(self.permit, &self.chart, &query)?;
        let is_stale = |memory: &Recalled| {
            replaced.iter().any(|old| old.id == memory.id || memory.is_passage && old.id.record == memory.id.record)
        };
        let mut recalled = recalled.into_iter().filter(|memory| !is_stale(memory)).collect_vec();
        if self.manner.ablation.keywords_only {
            recalled.retain(|memory| memory.parts.keywords > 0.0);
            // Ties go by id, so that nothing is left of the order that the other signals gave.
            recalled
                .sort_by(|one, other| other.parts.keywords.total_cmp(&one.parts.keywords).then(one.id.cmp(&other.id)));
            recalled.iter_mut().for_each(|memory| memory.score = memory.parts.keywords);
        }
        recalled.truncate(limit);
        Ok(recalled)
    }

    fn nearest_evidence(&self, question: &str, problem: &str) -> Result<Answer> {
        let guard = Guard::new(self, question);
        let limit = if self.context.as_of.is_some() || guard.is_watching() { MOST_RECALLED } else { NEAREST };
        let recalled = self.recall(&Recall { query: question.into(), limit: Some(limit), ..Recall::default() })?;
        let is_known = |memory: &Recalled| {
            self.context.as_of.is_none_or(|cut| memory.time.is_some_and(|time| time.end() <= cut.end()))
        };
        let admitted = recalled.into_iter().filter(|memory| is_known(memory) && guard.admits(&memory.text));
        let nearest = admitted.take(NEAREST).collect_vec();
        let silence = guard.silence().filter(|_| nearest.is_empty());
        let status = if silence.is_some() { AnswerStatus::NotRecorded } else { AnswerStatus::Unsupported };
        let mut text = silence.unwrap_or_else(|| problem.to_owned());
        if !nearest.is_empty() {
            text.push_str("\nThe nearest evidence, which may not answer it:");
        }
        for memory in &nearest {
            let words = memory.text.split_whitespace().join(" ");
            text.push_str(&match (memory.is_passage, memory.time) {
                (true, Some(time)) => format!("\n- {}: \"{words}\"", time.day().spelled()),
                (true, None) => format!("\n- \"{words}\""),
                (false, _) => format!("\n- {words}"),
            });
        }
        if self.chart.incomplete {
            text.push_str("\nPart of this chart is restricted, so this may be incomplete.");
        }
        let cite = |memory: &Recalled| {
            memory.sources.iter().map(|source| Citation { memory: memory.id, source: source.clone() }).collect_vec()
        };
        Ok(Answer { citations: nearest.iter().flat_map(cite).collect(), ..Answer::new(status, text) })
    }
}
