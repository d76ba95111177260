//! Working memory: the last turns of one user with one patient, and the topics of those before.
//!
//! Each turn is an item of its own that names the records it rests on, so forgetting a record takes just those turns.

use anamnesis_core::{Error, PatientId, RecordId, Result};
use anamnesis_memory::{Chart, Platform};
use anamnesis_store::{Action, Caller, ChartPermit, Item, Owner, Transaction};
use itertools::Itertools;
use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::follow_up::Focus;

const MOST_TURNS: usize = 20;
/// Of the turns before those, so many keep their topic.
const MOST_TOPICS: usize = 40;

#[derive(Serialize, Deserialize)]
pub(super) struct Conversation {
    pub id: String,
    user: String,
    started: Timestamp,
    continued: Timestamp,
    /// How many turns there have ever been.
    length: usize,
}

impl Item for Conversation {
    const KIND: &'static str = "conversation";
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Turn {
    pub time: Timestamp,
    pub message: String,
    pub reply: String,
    /// What it was about, in a line.
    pub topic: Option<String>,
    pub focus: Option<Focus>,
    /// The records that it cited or wrote.
    pub records: Vec<RecordId>,
    pub written: Vec<anamnesis_core::MemoryId>,
    /// The orders that it left to be confirmed.
    pub proposed: Vec<String>,
    /// An answer rests on more than it cites, so it is shown again only to a reader from whom no more is concealed.
    pub hidden: usize,
}

impl Item for Turn {
    const KIND: &'static str = "turn";
}

/// A merge moves only records, so a conversation that began before one has its first turns with the other patient.
fn with_earlier<T: Item>(
    transaction: &mut Transaction<'_>,
    permit: &ChartPermit,
    mut names: Vec<String>,
) -> Result<FxHashMap<String, T>> {
    let mut found = transaction.get_many(Owner::Patient(permit.patient()), names.clone())?;
    if found.len() < names.len() {
        for member in transaction.members_of(permit.patient())?.iter().skip(1) {
            names.retain(|name| !found.contains_key(name));
            found.extend(transaction.get_many(Owner::Patient(member), names.clone())?);
        }
    }
    Ok(found)
}

/// Turns in order, with `None` for each that was forgotten, or that the reader could not be told now.
pub(super) struct Recent(Vec<Option<Turn>>);

impl Recent {
    pub fn last(&self) -> Option<&Turn> {
        self.0.last()?.as_ref()
    }

    /// Small talk in between does not change what "that" means.
    pub fn focus(&self) -> Option<&Focus> {
        self.0.iter().rev().map_while(Option::as_ref).find_map(|turn| turn.focus.as_ref())
    }
}

impl Conversation {
    /// A new one, if no id is given. Another user's conversation, or another patient's, does not exist.
    pub fn open(transaction: &mut Transaction<'_>, permit: &ChartPermit, id: Option<&str>) -> Result<Self> {
        let (user, now) = (permit.caller().subject.clone(), Timestamp::now());
        let Some(id) = id else {
            return Ok(Self { id: RecordId::random().to_string(), user, started: now, continued: now, length: 0 });
        };
        let found = with_earlier::<Self>(transaction, permit, vec![id.into()])?.remove(id);
        let own = found.filter(|conversation| conversation.user == user);
        own.ok_or_else(|| Error::not_found("you have no such conversation about this patient"))
    }

    fn name(&self, turn: usize) -> String {
        format!("{}/{turn}", self.id)
    }

    pub fn recent(&self, transaction: &mut Transaction<'_>, permit: &ChartPermit, chart: &Chart) -> Result<Recent> {
        self.last_turns(transaction, permit, chart, MOST_TURNS).map(Recent)
    }

    fn last_turns(
        &self,
        transaction: &mut Transaction<'_>,
        permit: &ChartPermit,
        chart: &Chart,
        most: usize,
    ) -> Result<Vec<Option<Turn>>> {
        let names = || (self.length.saturating_sub(most)..self.length).map(|turn| self.name(turn));
        let mut turns = with_earlier::<Turn>(transaction, permit, names().collect())?;
        let mut gone: FxHashSet<_> = turns.values().flat_map(|turn| turn.records.iter().copied()).collect();
        let memories = chart.facts.iter().map(|fact| fact.id).chain(chart.passages.iter().map(|passage| passage.id));
        for memory in memories.chain([chart.person.id]) {
            gone.remove(&memory.record);
        }
        let stands = |turn: &Turn| turn.hidden >= chart.concealed() && !turn.records.iter().any(|id| gone.contains(id));
        Ok(names().map(|name| turns.remove(&name).filter(stands)).collect())
    }

    /// Adds a turn, trims an old one to its topic, and drops the oldest topic.
    pub fn push(&mut self, transaction: &mut Transaction<'_>, permit: &ChartPermit, turn: &Turn) -> Result<()> {
        let owner = Owner::Patient(permit.patient());
        transaction.put(owner, &self.name(self.length), turn)?;
        if let Some(name) = self.length.checked_sub(MOST_TURNS).map(|old| self.name(old))
            && let Some(Turn { time, topic, records, hidden, .. }) = transaction.get(owner, &name)?
        {
            transaction.put(owner, &name, &Turn { time, topic, records, hidden, ..Turn::default() })?;
        }
        if let Some(oldest) = self.length.checked_sub(MOST_TURNS + MOST_TOPICS) {
            transaction.remove::<Turn>(owner, &self.name(oldest))?;
        }
        (self.length, self.continued) = (self.length + 1, turn.time);
        transaction.put(owner, &self.id, self)
    }

    fn transcript(self, mut turns: Vec<Option<Turn>>) -> Transcript {
        let recent = turns.split_off(turns.len().saturating_sub(MOST_TURNS));
        let topics = turns.into_iter().filter_map(|turn| turn?.topic).unique().join("; ");
        let earlier = self.length - recent.len();
        let exchange = |Turn { time, message, reply, .. }| Exchange { time, message, reply };
        Transcript {
            id: self.id,
            started: self.started,
            summary: (earlier > 0).then(|| format!("Earlier turns: {earlier}. Topics: {topics}.")),
            withheld: recent.iter().filter(|turn| turn.is_none()).count(),
            turns: recent.into_iter().flatten().map(exchange).collect(),
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Transcript {
    pub id: String,
    #[schema(value_type = String)]
    pub started: Timestamp,
    /// Of the turns that are no longer kept.
    pub summary: Option<String>,
    pub turns: Vec<Exchange>,
    /// How many turns are left out: they rest on a record that has changed, is gone, or that the reader may not see.
    pub withheld: usize,
}

#[derive(Serialize, ToSchema)]
pub struct Exchange {
    #[schema(value_type = String)]
    pub time: Timestamp,
    pub message: String,
    pub reply: String,
}

/// The caller's own conversations about a patient, the one last spoken in last; or only the one named.
pub fn conversations(
    platform: &Platform,
    caller: &Caller,
    patient: PatientId,
    id: Option<&str>,
) -> Result<Vec<Transcript>> {
    let permit = platform.store.chart_permit(caller, Action::Chat, patient)?;
    let (chart, mut records) = (platform.chart(&permit)?, Vec::new());
    let transcripts = platform.store.read(&permit, |transaction| {
        let found: Vec<Conversation> = match id {
            Some(_) => vec![Conversation::open(transaction, &permit, id)?],
            None => super::history::with_merged(transaction, &permit)?,
        };
        let own = found.into_iter().filter(|conversation| conversation.user == caller.subject);
        let own = own.unique_by(|conversation| conversation.id.clone());
        let transcript = |conversation: Conversation| {
            let turns = conversation.last_turns(transaction, &permit, &chart, MOST_TURNS + MOST_TOPICS)?;
            records.extend(turns.iter().flatten().flat_map(|turn| &turn.records));
            Ok(conversation.transcript(turns))
        };
        own.sorted_by_key(|conversation| conversation.continued).map(transcript).collect()
    });
    let transcripts = transcripts.map_err(|error| super::on_record(platform, &permit, error))?;
    platform.store.release(&permit, &"conversations", (), records)?;
    Ok(transcripts)
}
