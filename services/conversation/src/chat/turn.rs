//! One turn: what each sentence of a message is for, and the reply to them all.

use anamnesis_core::{Answer, AnswerStatus, Assertion, Fact, FactKind, Result, Status};
use anamnesis_memory::Chart;
use anamnesis_privacy::What;
use anamnesis_store::Action;
use itertools::Itertools;
use jiff::Timestamp;

use super::cues::{Cue, Wording};
use super::follow_up::{self, Focus};
use super::gate::{self, Gate, Worth};
use super::sentence::{self, Sentence};
use super::working::{Recent, Turn};
use super::{Remembered, Reply, Verdict, amend, forget, remember, stranger};
use crate::actions::{self, Decision, Order, Wanted};
use crate::ask::{Consultation, cited_records};
use crate::instructions::{self, Directive};
use crate::narrative::extraction;
use crate::{planner, safety};

const MOST_QUESTIONS: usize = 5;
const GREETING: &str = "Ask about this patient, or tell me what to remember.";
const NO_CREDENTIALS: &str = "A credential is never kept, so the part that speaks of one was dropped.";

/// A message's sentences, by what they are for.
#[derive(Default)]
struct Sorted<'s> {
    told: Vec<&'s Sentence>,
    asked: Vec<&'s str>,
    directives: Vec<Directive>,
    wanted: Vec<Wanted>,
    unwanted: Vec<What>,
    /// With their scores.
    worths: Vec<(Worth, f64)>,
    has_stranger: bool,
}

/// The reply as it grows.
#[derive(Default)]
struct Draft {
    parts: Vec<Answer>,
    remembered: Vec<Remembered>,
    orders: Vec<Order>,
    focus: Option<Focus>,
}

pub(super) fn take(before: &Consultation, earlier: &Recent, gate: Gate, message: &str) -> Result<(Reply, Turn)> {
    let (platform, caller, patient) = (before.platform, before.permit.caller(), before.permit.named());
    let retold = earlier.last().and_then(|last| amend::retold(last, message));
    let spelled_out = retold.or_else(|| earlier.focus()?.spelled_out(before, message));
    let mut sentences =
        sentence::read(&platform.ontology, spelled_out.as_deref().unwrap_or(message), before.context.now);
    if sentences.iter().any(extraction::is_unread) {
        let own = stranger::sentences_before(before, &sentences)?;
        extraction::read(before, &mut sentences[..own])?;
    }
    let message = sentence::joined(&sentences);
    let proposed = earlier.last().map_or(&[][..], |turn| &turn.proposed);
    let decision = Decision::read(&message, !proposed.is_empty());
    let sorted = if decision.is_some() { Sorted::default() } else { sort(before, earlier, gate, &sentences)? };

    let mut draft = Draft::default();
    for unwanted in &sorted.unwanted {
        let (text, dropped) = forget::forget(before, unwanted)?;
        draft.say(text);
        draft.remembered.extend(dropped);
    }
    if !sorted.unwanted.is_empty() {
        // The rest of the message, and the message itself, may repeat what has just been forgotten.
        if sentences.len() > sorted.unwanted.len() {
            draft.say("The rest of the message was not read: send it on its own.");
        }
        let verdict = Verdict { score: 0.0, threshold: gate.threshold, reason: Worth::Question };
        draft.focus = Some(Focus::Lost);
        return Ok(draft.finish(&before.chart, "(a request to forget)".into(), verdict));
    }
    draft.instruct(before, &sorted.directives)?;
    draft.remember(before, &sorted.told, remember::is_correction(&sentences))?;
    // What the message told or instructed counts for what it asks.
    let permit = platform.store.chart_permit(caller, Action::Chat, patient)?;
    let mut after = Consultation::open(platform, &permit, Some(before.context.now), None)?;
    after.manner = before.manner.clone();
    draft.warn(&after);
    draft.answer(&after, earlier.focus(), &sorted.asked)?;
    draft.order(&after, sorted.wanted, decision, proposed)?;

    if sorted.has_stranger {
        draft.parts.push(Answer::new(AnswerStatus::Unsupported, stranger::REFUSAL));
    }
    let best = sorted.worths.iter().copied().max_by(|one, other| one.1.total_cmp(&other.1));
    let unread = if sorted.has_stranger { Worth::Trivia } else { Worth::SmallTalk };
    let (verdict, score) = best.unwrap_or((unread, unread.score()));
    if sorted.worths.iter().any(|(worth, _)| *worth == Worth::Credential) {
        draft.say(NO_CREDENTIALS);
    } else if draft.parts.is_empty() && verdict == Worth::SmallTalk {
        draft.say(GREETING);
    } else if draft.parts.is_empty()
        && remember::is_correction(&sentences)
        && earlier.last().is_some_and(|last| !last.written.is_empty())
    {
        draft.parts.push(Answer::new(AnswerStatus::Unsupported, amend::UNCLEAR));
    } else if draft.parts.is_empty() {
        draft.say("Nothing was kept from that. To have it kept, begin with \"Remember that\".");
    }
    let verdict = Verdict { score, threshold: gate.threshold, reason: verdict };
    Ok(draft.finish(&after.chart, message, verdict))
}

fn sort<'s>(
    consultation: &Consultation,
    earlier: &Recent,
    gate: Gate,
    sentences: &'s [Sentence],
) -> Result<Sorted<'s>> {
    let mut sorted = Sorted::default();
    let own = stranger::sentences_before(consultation, sentences)?;
    sorted.has_stranger = own < sentences.len();
    for sentence in &sentences[..own] {
        let directives = instructions::heard(sentence, &consultation.platform.ontology);
        let wanted = actions::read(&sentence.body, consultation);
        let mut worth = gate::worth(sentence);
        if let Some(unwanted) = forget::read(consultation, sentence, earlier) {
            worth = Worth::Directive;
            sorted.unwanted.push(unwanted);
        } else if !directives.is_empty() {
            worth = Worth::Directive;
            sorted.directives.extend(directives);
        } else if !wanted.is_empty() {
            worth = Worth::Question;
            sorted.wanted.extend(wanted);
        } else if worth == Worth::Question || is_terse_question(consultation, earlier, sentence, worth)? {
            worth = Worth::Question;
            sorted.asked.push(&sentence.text);
        } else {
            let score = gate::score(consultation, sentence, worth)?;
            sorted.told.extend(gate.keeps(worth, score).then_some(sentence));
            sorted.worths.push((worth, score));
            continue;
        }
        sorted.worths.push((worth, worth.score()));
    }
    Ok(sorted)
}

/// "Last creatinine" and "metformin dose" ask without a question mark, and must not be taken for facts.
fn is_terse_question(consultation: &Consultation, earlier: &Recent, sentence: &Sentence, worth: Worth) -> Result<bool> {
    let is_bare_name = |fact: &Fact| {
        let has_more = fact.value.is_some() || fact.dosage.is_some() || !fact.components.is_empty();
        let is_plain = fact.assertion == Assertion::Present && fact.status != Status::Stopped;
        is_plain && !has_more && fact.kind != FactKind::Allergy && !sentence.text.ends_with('.')
    };
    if matches!(worth, Worth::Credential | Worth::SmallTalk | Worth::Requested | Worth::Directive)
        || Wording::new(&sentence.body).has(Cue::Clause)
        || !sentence.facts.iter().all(is_bare_name)
    {
        return Ok(false);
    }
    let (text, ontology) = (&sentence.text, &consultation.platform.ontology);
    let follows = earlier.focus().map(|focus| focus.follow(consultation, text)).transpose()?.flatten();
    Ok(follows.is_some()
        || safety::proposal(text, ontology).is_some()
        || planner::plan(text, &consultation.chart, ontology, &consultation.context).is_ok())
}

impl Draft {
    fn say(&mut self, text: impl Into<String>) {
        self.parts.push(Answer::new(AnswerStatus::Answered, text));
    }

    fn instruct(&mut self, consultation: &Consultation, directives: &[Directive]) -> Result<()> {
        for directive in directives.iter().unique() {
            match instructions::follow(&consultation.platform.store, consultation.permit.caller(), directive)? {
                Ok(change) => {
                    self.say(&change.text);
                    self.remembered.push(change);
                }
                Err(refusal) => self.parts.push(Answer::new(AnswerStatus::Unsupported, refusal)),
            }
        }
        Ok(())
    }

    fn remember(&mut self, consultation: &Consultation, told: &[&Sentence], is_correction: bool) -> Result<()> {
        if told.is_empty() {
            return Ok(());
        }
        let caller = consultation.permit.caller();
        if !caller.may_write() {
            self.parts.push(Answer::new(AnswerStatus::Unsupported, "Nothing was kept: your token may only read."));
            return Ok(());
        }
        consultation.platform.store.chart_permit(caller, Action::Remember, consultation.permit.patient().id)?;
        let remembered = remember::write(consultation, told, is_correction)?;
        let text = if remembered.is_empty() {
            "That is already known.".into()
        } else {
            remembered.iter().map(Remembered::line).join("\n")
        };
        let citations = remembered.iter().filter_map(Remembered::citation).collect();
        let understood = Some(format!("told: {}", remembered.iter().map(|one| &one.text).join(", ")));
        let understood = understood.filter(|_| !remembered.is_empty());
        self.parts.push(Answer { citations, understood, ..Answer::new(AnswerStatus::Answered, text) });
        self.remembered.extend(remembered);
        self.focus = Some(Focus::of_facts(told.iter().flat_map(|sentence| &sentence.facts)));
        Ok(())
    }

    /// A new allergy or drug is held against the chart at once.
    fn warn(&mut self, consultation: &Consultation) {
        for part in &mut self.parts {
            part.alerts = consultation.alerts_for(&part.citations);
        }
    }

    fn answer(&mut self, consultation: &Consultation, earlier: Option<&Focus>, asked: &[&str]) -> Result<()> {
        // "Suppose she is pregnant. Can I start X?" is one question.
        let (whole, ontology) = (asked.join(" "), &consultation.platform.ontology);
        let is_one = asked.len() > 1 && asked.iter().filter(|text| text.contains('?')).count() == 1;
        let asked = if is_one && safety::proposal(&whole, ontology).is_some() { &[whole.as_str()] } else { asked };
        for question in asked.iter().take(MOST_QUESTIONS) {
            let focus = self.focus.as_ref().or(earlier);
            let (question, answer) =
                match focus.map(|focus| focus.follow(consultation, question)).transpose()?.flatten() {
                    Some(followed) => followed,
                    None => ((*question).into(), consultation.respond(question)?),
                };
            if !follow_up::is_aside(consultation, &question, &answer) {
                self.focus = Some(Focus::of_answer(consultation, &question, &answer));
            }
            self.parts.push(answer);
        }
        if asked.len() > MOST_QUESTIONS {
            self.say(format!("Only the first {MOST_QUESTIONS} questions were answered."));
        }
        Ok(())
    }

    fn order(
        &mut self,
        chat: &Consultation,
        wanted: Vec<Wanted>,
        decision: Option<Decision>,
        proposed: &[String],
    ) -> Result<()> {
        let (platform, caller, patient) = (chat.platform, chat.permit.caller(), chat.permit.named());
        self.orders = actions::propose_each(platform, caller, patient, wanted)?;
        let Some(decision) = decision else {
            self.parts.extend(self.orders.iter().map(Order::answer));
            return Ok(());
        };
        if proposed.is_empty() {
            self.say("The last message proposed no order. Nothing was sent.");
        }
        for id in proposed {
            let (order, refusal) = actions::decide(platform, caller, patient, id, &decision)?;
            self.parts.push(order.answer());
            self.parts.extend(refusal.map(|refusal| Answer::new(AnswerStatus::Answered, refusal.message)));
            self.orders.push(order);
        }
        Ok(())
    }

    fn finish(self, chart: &Chart, message: String, gate: Verdict) -> (Reply, Turn) {
        let topics = self.parts.iter().filter_map(|part| part.understood.as_ref()).join("; ");
        let answer = self.parts.into_iter().reduce(joined).expect("a draft says something");
        let turn = Turn {
            time: Timestamp::now(),
            message,
            reply: answer.text.clone(),
            topic: Some(topics).filter(|topics| !topics.is_empty()),
            focus: self.focus,
            written: self.remembered.iter().filter_map(|one| one.id).collect(),
            proposed: self.orders.iter().filter(|order| order.is_open()).map(|order| order.id.clone()).collect(),
            records: cited_records(&answer).into_iter().unique().collect(),
            hidden: chart.concealed(),
        };
        (Reply { answer, conversation: String::new(), remembered: self.remembered, gate, orders: self.orders }, turn)
    }
}

/// The whole is answered only if each part is.
fn joined(first: Answer, second: Answer) -> Answer {
    let status = if first.status == AnswerStatus::Answered { second.status } else { first.status };
    let values = if status == AnswerStatus::Answered { [first.values, second.values].concat() } else { Vec::new() };
    let alerts = first.alerts.into_iter().chain(second.alerts).unique_by(|alert| alert.text.clone());
    Answer {
        values,
        citations: first.citations.into_iter().chain(second.citations).unique().collect(),
        alerts: alerts.collect(),
        understood: second.understood.or(first.understood),
        plan: second.plan.or(first.plan),
        generator: second.generator.or(first.generator),
        explanation: second.explanation.or(first.explanation),
        ..Answer::new(status, format!("{}\n{}", first.text, second.text))
    }
}
