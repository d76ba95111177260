//! Orders. One is read (`wanted`), checked (`checks`) and kept as a proposal. Once a clinician confirms it, it goes as
//! a FHIR `task` to the tenant's [`driver`], and what came of it becomes a memory.

mod checks;
pub mod driver;
mod task;
mod wanted;

use anamnesis_core::{
    Answer, AnswerStatus, ClinicalTime, Code, Digest, Error, Fact, FactKind, Link, MemoryId, Origin, PatientId, Record,
    RecordId, Result, Role, Status,
};
use anamnesis_memory::Platform;
use anamnesis_store::audit::Note;
use anamnesis_store::{Action, Caller, ChartPermit, Item, Owner, Patient, Transaction};
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::ask::Consultation;
use crate::chat::history::{self, Logged};
use crate::chat::{Operation, changes, on_record, sentence, told};
pub use checks::{Checks, Finding, Step};
use driver::Driver;
pub(crate) use wanted::read;
pub use wanted::{Decision, Kind, Wanted};

/// An order that is still being sent after this long was left behind by a process that died.
const LONGEST_SENDING: SignedDuration = SignedDuration::from_mins(15);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = OrderState)]
pub enum State {
    Proposed,
    Cancelled,
    Sending,
    /// It lies in the outbox.
    Sent,
    Accepted,
    Completed,
    Rejected,
    /// The driver gave no answer, so it may or may not have arrived. Confirming it again sends the same Task id.
    Failed,
}

#[derive(Clone, Serialize, Deserialize)]
struct Stored {
    id: String,
    wanted: Wanted,
    state: State,
    changed: Timestamp,
    proposed_by: String,
    /// The digest of the warnings that were last shown with it.
    warned: Digest,
    decided_by: Option<String>,
    despite: Option<String>,
    outcome: Option<String>,
}

impl Item for Stored {
    const KIND: &'static str = "order";
}

#[derive(Serialize, ToSchema)]
pub struct Order {
    pub id: String,
    #[serde(flatten)]
    pub wanted: Wanted,
    pub state: State,
    #[schema(value_type = String)]
    pub changed: Timestamp,
    pub proposed_by: String,
    pub decided_by: Option<String>,
    /// The receiver's note, or the cause of a failure.
    pub outcome: Option<String>,
    /// While it can still be confirmed: the checks, as of now.
    pub checks: Option<Checks>,
}

impl Stored {
    fn is_open(&self) -> bool {
        let is_abandoned =
            self.state == State::Sending && Timestamp::now().duration_since(self.changed) > LONGEST_SENDING;
        matches!(self.state, State::Proposed | State::Failed) || is_abandoned
    }

    fn shown(self, consultation: &Consultation) -> Order {
        let checks = self.is_open().then(|| Checks::run(consultation, &self.wanted));
        let Self { id, wanted, state, changed, proposed_by, decided_by, outcome, .. } = self;
        Order { id, wanted, state, changed, proposed_by, decided_by, outcome, checks }
    }

    fn save(&self, transaction: &mut Transaction<'_>, permit: &ChartPermit) -> Result<()> {
        transaction.note(Note::about(permit.patient()).exchange(permit.patient(), &"order", self)?);
        let owner = owner(transaction, permit, &self.id)?;
        transaction.put(Owner::Patient(&owner), &self.id, self)
    }
}

/// In a merged chart, an order stays with the patient for whom it was proposed.
fn owner(transaction: &mut Transaction<'_>, permit: &ChartPermit, id: &str) -> Result<Patient> {
    for member in transaction.members_of(permit.patient())? {
        if transaction.get::<Stored>(Owner::Patient(&member), id)?.is_some() {
            return Ok(member);
        }
    }
    Ok(transaction.patient(permit.named())?.unwrap_or_else(|| permit.patient().clone()))
}

impl Order {
    pub fn is_open(&self) -> bool {
        self.checks.is_some()
    }

    /// "Accepted: potassium, due 9 March 2026 (slot 12)."
    pub fn line(&self) -> String {
        headline(self.state, &self.wanted, self.outcome.as_deref())
    }

    pub fn answer(&self) -> Answer {
        let understood = Some(format!("an order for {}", self.wanted.what.label));
        let mut answer = Answer { understood, ..Answer::new(AnswerStatus::Answered, self.line()) };
        let Some(checks) = &self.checks else { return answer };
        let step = |step: &Step| format!("- {} ({:?}): {}", step.name, step.finding, step.text.replace('\n', "\n  "));
        let next = match checks.worst() {
            Finding::Passed => "Nothing is sent until it is confirmed: say \"confirm\" or \"cancel\".",
            Finding::Warning => "Nothing is sent until it is confirmed: say \"confirm because ...\" or \"cancel\".",
            Finding::Blocked => "It cannot be confirmed.",
        };
        answer.text = format!(
            "{}\nIt goes with the words \"{}\"\n{}\n{next}",
            answer.text,
            self.wanted.words,
            checks.steps.iter().map(step).join("\n")
        );
        Answer { alerts: checks.alerts.clone(), citations: checks.citations.clone(), ..answer }
    }
}

fn headline(state: State, wanted: &Wanted, outcome: Option<&str>) -> String {
    let due = wanted.due.map(|due| format!(", due {}", due.day().spelled())).unwrap_or_default();
    let urgent = if wanted.is_urgent { ", urgent" } else { "" };
    let outcome = outcome.map(|outcome| format!(" ({outcome})")).unwrap_or_default();
    let lead = if wanted.kind == Kind::Change { "" } else { "an order for " };
    format!("{state:?}: {lead}{}{due}{urgent}{outcome}.", wanted.what.label)
}

/// A proposal for each thing that the text orders.
pub fn propose(platform: &Platform, caller: &Caller, patient: PatientId, text: &str) -> Result<Vec<Order>> {
    let permit = platform.store.chart_permit(caller, Action::Order, patient)?;
    sentence::check_length(text)?;
    let (consultation, text) = (Consultation::open(platform, &permit, None, None)?, anamnesis_deid::drop_secrets(text));
    let mut readings = [text.to_string(), format!("Order {text}")].into_iter().map(|text| read(&text, &consultation));
    let wanted = readings.find(|wanted| !wanted.is_empty());
    let wanted = wanted
        .ok_or_else(|| Error::invalid("that is no order: write, for one, \"order a potassium for next week\""))?;
    propose_each(platform, caller, patient, wanted)
}

pub(crate) fn propose_each(
    platform: &Platform,
    caller: &Caller,
    patient: PatientId,
    wanted: Vec<Wanted>,
) -> Result<Vec<Order>> {
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let permit = platform.store.chart_permit(caller, Action::Order, patient)?;
    let consultation = Consultation::open(platform, &permit, None, None)?;
    let stored = |wanted: Wanted| Stored {
        id: RecordId::random().to_string(),
        warned: Checks::run(&consultation, &wanted).digest(),
        wanted,
        state: State::Proposed,
        changed: Timestamp::now(),
        proposed_by: caller.subject.clone(),
        decided_by: None,
        despite: None,
        outcome: None,
    };
    let orders = wanted.into_iter().map(stored).collect_vec();
    platform
        .store
        .write(&permit, |transaction| orders.iter().try_for_each(|order| order.save(transaction, &permit)))?;
    release(&consultation, orders)
}

/// Oldest first.
pub fn list(platform: &Platform, caller: &Caller, patient: PatientId) -> Result<Vec<Order>> {
    let permit = platform.store.chart_permit(caller, Action::Order, patient)?;
    let consultation = Consultation::open(platform, &permit, None, None)?;
    let mut orders: Vec<Stored> =
        platform.store.read(&permit, |transaction| history::with_merged(transaction, &permit))?;
    // Another's order may be for something that this reader may not know of.
    orders.retain(|order| !consultation.chart.incomplete || order.proposed_by == caller.subject);
    orders.sort_by_key(|order| order.changed);
    release(&consultation, orders)
}

fn release(consultation: &Consultation, orders: Vec<Stored>) -> Result<Vec<Order>> {
    let orders = orders.into_iter().map(|order| order.shown(consultation)).collect_vec();
    let cited = orders.iter().flat_map(|order| &order.checks).flat_map(|checks| &checks.citations);
    let records = cited.map(|citation| citation.memory.record).collect();
    consultation.platform.store.release(consultation.permit, &"orders", orders, records)
}

/// The order as it now stands, and why it was not confirmed or cancelled if it was not.
pub fn decide(
    platform: &Platform,
    caller: &Caller,
    patient: PatientId,
    id: &str,
    decision: &Decision,
) -> Result<(Order, Option<Error>)> {
    let permit = platform.store.chart_permit(caller, Action::Order, patient)?;
    let consultation = Consultation::open(platform, &permit, None, None)?;
    // The change of state commits before the driver runs, so two confirmations at once send one Task.
    let decided = platform.store.write(&permit, |transaction| {
        let owner = owner(transaction, &permit, id)?;
        let found: Option<Stored> = transaction.get(Owner::Patient(&owner), id)?;
        let seen = found.filter(|order| !consultation.chart.incomplete || order.proposed_by == caller.subject);
        let (mut order, driver) = (seen.ok_or_else(|| Error::not_found("no such order"))?, transaction.setting()?);
        let refusal = apply(&consultation, &mut order, decision, &driver).err();
        order.save(transaction, &permit)?;
        Ok((order, driver, refusal.map(|why| Error::new(Code::Conflict, why))))
    });
    let (mut order, driver, refusal) = decided.map_err(|error| on_record(platform, &permit, error))?;
    if refusal.is_none() && order.state == State::Sending {
        (order.state, order.outcome) = driver.send(&order.id, &task::task(&order, &consultation.chart));
        platform.store.write(&permit, |transaction| order.save(transaction, &permit))?;
        remember_outcome(&consultation, &order)?;
    }
    Ok((release(&consultation, vec![order])?.remove(0), refusal))
}

fn apply(
    consultation: &Consultation,
    order: &mut Stored,
    decision: &Decision,
    driver: &Driver,
) -> Result<(), &'static str> {
    if !order.is_open() {
        return Err("This order has been decided already.");
    }
    order.state = match decision {
        Decision::Cancel => State::Cancelled,
        Decision::Confirm(despite) => {
            let checks = Checks::run(consultation, &order.wanted);
            let is_new = std::mem::replace(&mut order.warned, checks.digest()) != checks.digest();
            let despite = despite.as_deref().filter(|reason| !reason.trim().is_empty());
            match checks.worst() {
                Finding::Blocked => return Err("Not sent: a check blocks it."),
                Finding::Warning if is_new => {
                    return Err("Not sent: its warnings have changed. Read them, and confirm again.");
                }
                Finding::Warning if despite.is_none() => {
                    return Err("Not sent: give the reason for going ahead despite the warning.");
                }
                _ if *driver == Driver::None => {
                    return Err("Not sent: this tenant has no driver. `anamnesis order driver` sets one.");
                }
                _ => order.despite = despite.map(|reason| anamnesis_deid::drop_secrets(reason).into()),
            }
            State::Sending
        }
    };
    (order.decided_by, order.changed) = (Some(consultation.permit.caller().subject.clone()), Timestamp::now());
    Ok(())
}

/// It is a request, for a drug too: only the feed of the system that took it can say that the drug is ordered.
fn remember_outcome(consultation: &Consultation, order: &Stored) -> Result<()> {
    let status = match order.state {
        State::Sent | State::Accepted => Status::Active,
        State::Completed => Status::Completed,
        State::Rejected => Status::Cancelled,
        _ => return Ok(()),
    };
    let (text, now): (_, ClinicalTime) =
        (headline(order.state, &order.wanted, order.outcome.as_deref()), consultation.context.now);
    let fact = Fact {
        status,
        time: Some(order.wanted.due.filter(|_| status == Status::Active).unwrap_or(now)),
        documented: Some(now),
        links: vec![Link::new(Role::Requester, None, order.decided_by.clone())],
        origin: Origin::Chat { quote: text.clone() },
        ..Fact::new(FactKind::Request, order.wanted.what.clone())
    };
    let (platform, permit) = (consultation.platform, consultation.permit);
    let labels = changes::inherited_labels(consultation, &order.wanted.words, &[]);
    let record =
        told::file(platform, permit, vec![Record { labels, ..told::record(permit, &text, vec![fact], now) }])?[0];
    let (memory, reason) = (MemoryId { record, index: 0 }, "the outcome of an order".into());
    history::log(platform, permit, vec![Logged { operation: Operation::Create, reason, memory, earlier: None }])
}
