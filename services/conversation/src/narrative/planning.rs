//! A tenant's larger model may plan what the planner did not understand. Its plan is data: it is validated, shown in
//! words, and refused unless it has every part of the question and no other.

use std::ops::ControlFlow;

use anamnesis_core::{Answer, Deidentified, Prompt, Result};
use anamnesis_memory::query::Plan;
use anamnesis_ontology::Ontology;
use anamnesis_ontology::drugs::table;
use itertools::Itertools;

use super::names::Names;
use super::reading::{Cue, Reading, Term};
use super::voice::{Generation, Voice};
use crate::ask::Consultation;
use crate::reply;

const PARTS: &str = include_str!("../../data/narrative/plans.tsv");
const LIMIT: usize = 200;
const SYSTEM: &str = r#"Turn a question about a patient's chart into one JSON plan. Use every part of the question. If you cannot, reply {}.
{"query": {"select": {"topic", "names": [..], "state", "window": {"from", "to"}, "value", "pick": [{"from"}]}, "field", "reduce"}}
topic: result, problem, allergy, drug, vaccine, procedure, visit, admission. state: current, ended. pick.from: first, last, highest, lowest.
field: name, value, time, dose, route, frequency, reason, stop_reason, performer. reduce: list, exists, count, sum, mean, median.
Leave out what the question does not ask for.
Newest sodium reading? {"query": {"select": {"topic": "result", "names": ["sodium"], "pick": [{"from": "last"}]}, "field": "value"}}
Tally her admissions. {"query": {"select": {"topic": "admission"}, "reduce": "count"}}"#;

/// `None` if the tenant has not asked for this, or the model gave no plan that holds.
pub(crate) fn answer(consultation: &Consultation, question: &str) -> Result<Option<Answer>> {
    let setting = Generation::of(consultation)?;
    if !setting.planning {
        return Ok(None);
    }
    let (voice, mut names) = (Voice::of(consultation, &setting)?, Names::default());
    let Some(reply) = one_reply(consultation, &voice, &mut names, SYSTEM, |text| text.into(), question)? else {
        return Ok(None);
    };
    let json = reply.find('{').zip(reply.rfind('}')).and_then(|(start, end)| reply.get(start..=end));
    let plan = json.and_then(|json| serde_json::from_str::<Plan>(&names.restore(json)).ok());
    let Some(plan) =
        plan.filter(|plan| plan.validate().is_ok() && is_whole(plan, question, &consultation.platform.ontology))
    else {
        return Ok(None);
    };
    let mut answer = consultation.run(&plan)?;
    answer.text += &format!("\nA model read the question as: {}.", reply::in_words(&plan));
    answer.generator = voice.generator.ok().map(|generator| generator.name().into());
    Ok(Some(answer))
}

/// What the model makes of one text, with true dates and short placeholders. `None` if it fails: the rules then go on alone.
pub(super) fn one_reply(
    consultation: &Consultation,
    voice: &Voice,
    names: &mut Names,
    system: &str,
    frame: impl FnOnce(&str) -> String,
    text: &str,
) -> Result<Option<String>> {
    let masked = consultation.platform.masker(consultation.permit, &consultation.chart)?.mask(text);
    let masked = names.learn(&masked);
    let user = Deidentified::vouch(frame(&super::prompt::plain(&voice.veil(masked, names))));
    let prompt =
        voice.outgoing(&Prompt { system: Deidentified::vouch(system), user, limit: LIMIT, ..Prompt::default() })?;
    let has_left = || consultation.manner.watcher.is_some_and(|watcher| watcher.has_left());
    let mut listener = |_: &str| if has_left() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    let generated = voice.generate(&Prompt { adapters: Vec::new(), ..prompt }, Vec::new(), &mut listener).ok();
    Ok(generated.filter(|generated| generated.is_complete).map(|generated| voice.incoming(generated.text.as_str())))
}

fn is_whole(plan: &Plan, question: &str, ontology: &Ontology) -> bool {
    let Plan::Query(query) = plan else { return false };
    let json = serde_json::to_string(query).unwrap_or_default();
    let mut unasked = question.to_owned();
    for [parts, phrases] in table::rows(PARTS) {
        let longest_first = table::list(phrases).sorted_by_key(|phrase| std::cmp::Reverse(phrase.len()));
        let is_asked = longest_first.filter(|phrase| super::request::remove(&mut unasked, phrase)).count() > 0;
        if is_asked != table::list(parts).any(|part| json.contains(&format!("\"{part}\""))) {
            return false;
        }
    }
    let (asked, planned) = (Reading::of(&unasked, ontology), Reading::of(&reply::in_words(plan), ontology));
    let is_in = |term: &Term, other: &Reading| other.terms.iter().any(|other| term.is_meant_by(other, ontology, false));
    let is_specific = |term: &&Term| term.is_drug() || term.is_figure() || term.named.is_some();
    // No plan has a denial or a supposition, nor ties two things by "while".
    let is_plain = ![Cue::Not, Cue::Maybe, Cue::Planned, Cue::Turn, Cue::Because].into_iter().any(|cue| asked.has(cue));
    let select = &query.select;
    let is_simple =
        select.relation.is_none() && select.during.is_none() && select.times.is_none() && query.per.is_none();
    let has_bare_picks = select.pick.iter().all(|pick| pick.skip == 0 && pick.take == 1);
    // "Warfarin or aspirin" is one list of names; "and" asks for two things.
    is_plain
        && select.without.is_empty()
        && !query.every
        && is_simple
        && has_bare_picks
        && !asked.has(Cue::And)
        && (select.names.len() > 1) == asked.has(Cue::Or)
        && asked
            .terms
            .iter()
            .filter(|term| term.is_drug() || term.named.is_some())
            .all(|term| is_in(term, &Reading::of(&select.names.join(", "), ontology)))
        && asked.terms.iter().all(|term| is_in(term, &planned))
        && planned.terms.iter().filter(is_specific).all(|term| is_in(term, &asked))
}
