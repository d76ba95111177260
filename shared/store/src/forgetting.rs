//! Forgetting part of a chart for good.
//!
//! A record keeps its row, so that a replay is known as one, but loses its source text and the chosen memories. It also
//! gets a new id: a memory's id is its place in its record, and must never come to mean another memory.

use std::collections::{BTreeMap, BTreeSet};

use anamnesis_core::{Digest, Fact, Filed, Found, Origin, Original, Passage, PatientId, RecordId, Result};
use diesel::prelude::*;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::audit::Note;
use crate::database::CHUNK;
use crate::encoding::{decode, encode, pack};
use crate::ledger::{Deed, Hex};
use crate::records::{FILED, ORIGINAL};
use crate::schema::{ForgottenRow, RecordRow, audit, forgotten, items, records};
use crate::{Action, ChartPermit, Item, Patient, Safeguards, Store, Transaction};

/// Items of such kinds are made from the whole chart.
const DERIVED: &str = "derived.";

#[derive(Default)]
pub struct Forgetting {
    /// By each record's [`anamnesis_core::Reference::key`], the wordings of the facts and the passages that go.
    pub records: BTreeMap<String, BTreeSet<String>>,
    /// Sentences and passages that are also left out of any note that copies them later.
    pub barred: BTreeSet<String>,
}

/// What tells a fact from the others of its record, through corrections. The facts of one sentence go together.
pub fn wording_of(fact: &Fact) -> String {
    let sent = fact.concept.codings.iter().find(|coding| coding.found == Found::Sent);
    let name = sent.map_or(&fact.concept.label, |coding| &coding.code);
    fact.origin.quote().map_or_else(|| format!("{:?}\0{name}", fact.kind), Into::into)
}

/// Whether the fact was read from this passage, whose words are `text`.
pub fn is_read_from(fact: &Fact, passage: &Passage, text: &str) -> bool {
    let span = passage.start..passage.start + text.chars().count() as u32;
    let plain = |text: &str| text.split_whitespace().join(" ");
    matches!(fact.origin, Origin::Note { start, .. } if span.contains(&start))
        || fact.origin.quote().is_some_and(|quote| plain(text).contains(&plain(quote)))
}

/// The ledger's account of it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Forgotten {
    patient: PatientId,
    /// Each record's lookup, or the chart's, with the marks of what goes.
    records: Vec<(Hex, Vec<Hex>)>,
    traces: Traces,
}

/// Where the forgotten was repeated.
#[derive(Default, Serialize, Deserialize)]
struct Traces {
    items: Vec<(PatientId, String, Hex)>,
    answers: Vec<(PatientId, i64)>,
}

fn chart_key(patient: &[u8]) -> String {
    format!("chart\0{}", hex::encode(patient))
}

impl Store {
    /// Items and stored answers go too if they cite one of the records, or if `repeats` says so. The chart's vectors all
    /// go, but for those of the texts in `keep` from the model that it names. Returns the number of items and answers.
    pub fn forget(
        &self,
        permit: &ChartPermit,
        what: &Forgetting,
        repeats: &dyn Fn(&Value) -> bool,
        (model, keep): (&str, &[Digest]),
    ) -> Result<usize> {
        let patient = permit.patient();
        self.destroy(permit, Some(patient.id), |transaction| {
            transaction.check_no_hold(patient)?;
            let vectors = transaction.vectors(patient, model, keep)?;
            let marked = |(key, wordings): (&String, &BTreeSet<String>)| {
                let lookup = transaction.tenant.lookup(key).to_vec();
                let marks = wordings.iter().map(|wording| Hex(transaction.mark(&lookup, wording))).collect();
                (Hex(lookup), marks)
            };
            let of_chart = (!what.barred.is_empty()).then(|| marked((&chart_key(patient.id.as_bytes()), &what.barred)));
            let records: Vec<_> = what.records.iter().map(marked).chain(of_chart).collect();
            let traces = transaction.forget(patient.id, &records, repeats)?;
            let kept: Vec<_> = keep.iter().zip(vectors).filter_map(|(text, vector)| Some((*text, vector?))).collect();
            transaction.add_vectors(patient, model, &kept)?;
            transaction.put_on_record()?;
            let count = traces.items.len() + traces.answers.len();
            transaction.enter_in_ledger(&Deed::Memories(Forgotten { patient: patient.id, records, traces }))?;
            Ok(count)
        })
    }
}

impl Transaction<'_> {
    pub(crate) fn forget_again(&mut self, forgotten: &Forgotten) -> Result<()> {
        self.forget(forgotten.patient, &forgotten.records, &|_| false)?;
        self.remove_traces(&forgotten.traces)
    }

    fn forget(
        &mut self,
        patient: PatientId,
        records: &[(Hex, Vec<Hex>)],
        repeats: &dyn Fn(&Value) -> bool,
    ) -> Result<Traces> {
        let (tenant, mut old_ids) = (self.permit.tenant.id.as_bytes(), BTreeSet::new());
        for (Hex(lookup), marks) in records {
            // The empty mark stands for the source text.
            for mark in marks.iter().map(|Hex(mark)| mark.clone()).chain([Vec::new()]) {
                let row = ForgottenRow { tenant: tenant.into(), lookup: lookup.clone(), mark };
                sql!(self.connection, |c| diesel::insert_into(forgotten::table)
                    .values(&row)
                    .on_conflict_do_nothing()
                    .execute(c))?;
            }
            let versions = records::table.filter(records::lookup.eq(lookup)).filter(records::tenant.eq(tenant));
            for row in sql!(self.connection, |c| versions.load::<RecordRow>(c))? {
                old_ids.insert(RecordId::from_bytes(&row.id)?);
                self.scrub(&row, &[lookup], RecordId::random())?;
            }
        }
        let Some(patient) = self.surviving(patient)? else { return Ok(Traces::default()) };
        self.members_of(&patient)?.iter().try_for_each(|member| self.drop_blobs_of(member.id))?;
        let traces = self.find_traces(&patient, &old_ids, repeats)?;
        self.remove_traces(&traces)?;
        Ok(traces)
    }

    /// For rows that have just been written: a later version, or a replay into a restored copy, brings nothing back.
    pub(crate) fn keep_forgotten(&mut self, rows: &[RecordRow]) -> Result<()> {
        let own =
            forgotten::table.filter(forgotten::tenant.eq(self.permit.tenant.id.as_bytes())).select(forgotten::lookup);
        if rows.is_empty() || sql!(self.connection, |c| own.first::<Vec<u8>>(c).optional())?.is_none() {
            return Ok(());
        }
        for rows in rows.chunks(CHUNK / 3) {
            let of_chart = |patient: &[u8]| self.tenant.lookup(chart_key(patient)).to_vec();
            let lookups = rows
                .iter()
                .map(|row| [row.lookup.clone(), of_chart(&row.patient), of_chart(&row.origin)])
                .collect_vec();
            let among = own.filter(forgotten::lookup.eq_any(lookups.iter().flatten().unique())).distinct();
            let found: Vec<Vec<u8>> = sql!(self.connection, |c| among.load(c))?;
            for (row, lookups) in rows.iter().zip(&lookups) {
                let marked = lookups.iter().filter(|lookup| found.contains(lookup)).unique().collect_vec();
                if !marked.is_empty() {
                    self.scrub(row, &marked, RecordId::from_bytes(&row.id)?)?;
                }
            }
        }
        Ok(())
    }

    fn mark(&self, lookup: &[u8], wording: &str) -> Vec<u8> {
        self.tenant.lookup([lookup, wording.as_bytes()].concat()).to_vec()
    }

    /// Writes a version again under `id`, without its source text and the memories that are marked under `lookups`.
    fn scrub(&mut self, row: &RecordRow, lookups: &[&Vec<u8>], id: RecordId) -> Result<()> {
        let Some(patient) = self.patient(PatientId::from_bytes(&row.patient)?)? else { return Ok(()) };
        let marked =
            forgotten::table.filter(forgotten::tenant.eq(&row.tenant)).filter(forgotten::lookup.eq_any(lookups));
        let marks = BTreeSet::from_iter(sql!(self.connection, |c| marked.select(forgotten::mark).load::<Vec<u8>>(c))?);
        let is_own = lookups.contains(&&row.lookup);
        let goes = |wording: &str| {
            (is_own && !row.is_current) || lookups.iter().any(|lookup| marks.contains(&self.mark(lookup, wording)))
        };
        let mut filed: Filed = decode(&patient.open(FILED, &row.id, row.filed.clone())?)?;
        // Whoever tells the product something again means it to be kept.
        if !is_own && filed.passages.iter().all(|passage| passage.is_message) {
            return Ok(());
        }
        let (gone, passages) =
            (filed.facts.extract_if(.., |fact| goes(&wording_of(fact))).collect_vec(), filed.passages.len());
        filed.passages.retain(|passage| {
            let text = passage.text.restore();
            !goes(&text) && !gone.iter().any(|fact| is_read_from(fact, passage, &text))
        });
        if !is_own && gone.is_empty() && passages == filed.passages.len() {
            return Ok(());
        }
        let scrubbed = (
            records::id.eq(id.as_bytes()),
            records::filed.eq(patient.seal(FILED, id.as_bytes(), &encode(&filed))),
            records::original.eq(patient.seal(ORIGINAL, id.as_bytes(), &pack(&Original::default())?)),
        );
        let stored = records::table.find((&row.patient, row.is_person, &row.id));
        sql!(self.connection, |c| diesel::update(stored).set(scrubbed).execute(c))?;
        self.chart_changed(&patient, Some(RecordId::from_bytes(&row.id)?));
        self.drop_vectors(&patient)
    }

    fn find_traces(
        &mut self,
        chart: &Patient,
        records: &BTreeSet<RecordId>,
        repeats: &dyn Fn(&Value) -> bool,
    ) -> Result<Traces> {
        let (mut traces, ids) = (Traces::default(), records.iter().map(RecordId::to_string).collect::<Vec<_>>());
        let is_trace = |value: &Value| {
            let text = value.to_string();
            ids.iter().any(|id| text.contains(id)) || repeats(value)
        };
        for member in self.members_of(chart)? {
            for item in self.items_of(&member)? {
                if item.kind != Safeguards::KIND && (item.kind.starts_with(DERIVED) || is_trace(&item.value)) {
                    traces.items.push((member.id, item.kind, Hex(item.lookup)));
                }
            }
        }
        for entry in self.entries_about(chart.id)? {
            let event = &entry.event;
            // These account for access, and are no part of the chart.
            let is_owed = event.is_disclosure || matches!(event.action, Action::BreakGlass | Action::Safeguard);
            if let (false, Some(patient), Some((asked, shown))) = (is_owed, event.patient, self.exchange(&entry)?)
                && (event.records.iter().any(|id| records.contains(id)) || is_trace(&asked) || is_trace(&shown))
            {
                traces.answers.push((patient, event.sequence));
            }
        }
        Ok(traces)
    }

    fn remove_traces(&mut self, traces: &Traces) -> Result<()> {
        for (owner, kind, Hex(lookup)) in &traces.items {
            sql!(self.connection, |c| diesel::delete(items::table.find((owner.as_bytes(), kind, lookup))).execute(c))?;
        }
        for (patient, sequence) in &traces.answers {
            let row =
                audit::table.find((self.tenant.id.as_bytes(), sequence)).filter(audit::patient.eq(patient.as_bytes()));
            sql!(self.connection, |c| diesel::update(row).set(audit::detail.eq(None::<&[u8]>)).execute(c))?;
        }
        let patients: BTreeSet<_> = traces.answers.iter().map(|(patient, _)| *patient).collect();
        patients.into_iter().for_each(|patient| self.note(Note::erased(patient).concerning("stored answers")));
        Ok(())
    }
}
