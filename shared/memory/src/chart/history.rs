//! An HL7 order is changed, held and released under one number, and each message takes the place of the last. Here each
//! stretch at one dose becomes a fact of its own, as if it had been ordered anew, so that the past keeps its own dose and status.
//!
//! Other formats give a change of dose a new order, so their later versions are corrections.

use anamnesis_core::{
    ClinicalTime, Concept, Detail, DetailKind, Event, Fact, FactKind, Filed, RecordId, Reference, Result, Standing,
    Status,
};
use anamnesis_store::{Patient, Transaction};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lives::{self, Stored};
use super::{allergies, amendments, visits};

const EARLIER: &str = "earlier stretch of an order";

/// Whether it ended only in that its order was changed or held.
pub(crate) fn is_earlier_stretch(order: &Fact) -> bool {
    order.details(DetailKind::Category).any(|category| category.label == EARLIER)
}

fn order_in(filed: &Filed) -> Option<&Fact> {
    filed.facts.iter().exactly_one().ok().filter(|fact| fact.kind == FactKind::DrugOrder && filed.is_message())
}

fn order_key(filed: &Filed) -> String {
    Reference::Id(amendments::amended_id(&filed.source).into()).key(&filed.feed)
}

fn builds_on_its_past(filed: &Filed) -> bool {
    order_in(filed).is_some()
        || visits::is_visit(filed)
        || allergies::is_allergy(filed)
        || filed.effect.event == Some(Event::Addendum)
        || filed.version.standing == Standing::Corrected
}

/// The earlier versions of the orders, visits, allergies, addenda and corrections among these records.
pub(crate) fn displaced(
    transaction: &mut Transaction<'_>,
    patient: &Patient,
    records: &[Stored],
) -> Result<Vec<Stored>> {
    let changed = records.iter().filter(|(_, filed)| builds_on_its_past(filed));
    let keys = changed.map(|(_, filed)| Reference::from(&filed.source).key(&filed.feed)).collect_vec();
    let versions = transaction.versions(&keys)?.concat();
    let current: FxHashSet<_> = records.iter().filter(|_| !keys.is_empty()).map(|(id, _)| *id).collect();
    let earlier =
        versions.iter().filter(|one| one.patient == patient.id && !one.is_current && !current.contains(&one.id));
    earlier.map(|version| Ok((version.id, transaction.filed(patient, version)?))).collect()
}

pub(super) fn unfold(records: &mut Vec<Stored>, displaced: &mut Vec<Stored>) {
    let displaced = displaced.extract_if(.., |(_, filed)| lives::is_message(filed, "MedicationRequest"));
    let current = records.iter().filter(|(_, filed)| order_in(filed).is_some()).cloned();
    let mut messages: FxHashMap<_, Vec<Stored>> = FxHashMap::default();
    for message in displaced.chain(current) {
        messages.entry(order_key(&message.1)).or_default().push(message);
    }
    amendments::join(records);
    let mut past = Vec::new();
    for (id, filed) in records.iter_mut() {
        date_status(filed);
        let own = order_in(filed).and_then(|_| messages.remove(&order_key(filed)));
        if let Some(mut own) = own.filter(|own| own.len() > 1 && filed.facts[0].status != Status::Cancelled) {
            own.sort_by_key(|(_, message)| lives::sequence(message));
            past.extend(divide(*id, filed, &own));
        }
    }
    records.extend(past);
}

/// An order that was stopped or held on no given day was so by the time of its version.
fn date_status(filed: &mut Filed) {
    let heard = filed.version.updated.unwrap_or(filed.recorded.into());
    for order in filed.facts.iter_mut().filter(|fact| fact.kind == FactKind::DrugOrder && fact.origin.quote().is_none())
    {
        // An end that was still to come is that of the prescription, and does not date the hold.
        order.end.take_if(|end| order.status == Status::OnHold && end.instant() > heard.instant());
        if order.status != Status::Active && order.end.is_none() && order.time.is_some() {
            order.documented = order.documented.or(filed.version.updated);
        }
    }
}

/// A time at one dose, by the messages that named its drug, opened it and closed it.
struct Stretch<'a> {
    naming: &'a Stored,
    opening: RecordId,
    from: Option<ClinicalTime>,
    closing: Option<(RecordId, ClinicalTime)>,
}

/// When a message took effect: the first of its times that lies after the change before it.
fn took_effect(message: &Filed, order: &Fact, since: Option<ClinicalTime>) -> Option<ClinicalTime> {
    let own = match order.status {
        Status::Active => [order.dosage.as_ref().and_then(|dosage| dosage.start), order.time],
        Status::Stopped => [order.end, None],
        _ => [order.documented, None],
    };
    let times = own.into_iter().chain([message.version.updated]).flatten();
    times.into_iter().find(|time| since.is_none_or(|since| time.instant() > since.instant()))
}

/// What the later message leaves out has not changed.
pub(super) fn is_same_dose(earlier: &Fact, later: &Fact) -> bool {
    let [old, new] = [earlier, later].map(|order| order.dosage.as_deref().cloned().unwrap_or_default());
    let is_written_anew = new.dose.is_none() && new.text.is_some() && new.text != old.text;
    earlier.concept.label.eq_ignore_ascii_case(&later.concept.label)
        && (new.dose.is_none() || new.dose == old.dose)
        && (new.frequency.is_none() || new.frequency == old.frequency)
        && (new.route.is_none() || new.route == old.route)
        && !is_written_anew
}

/// With the time at which the order came to its last status.
fn stretches(messages: &[Stored]) -> (Vec<Stretch<'_>>, Option<ClinicalTime>) {
    let (mut all, mut naming, mut since, mut status) = (Vec::<Stretch>::new(), None, None, Status::Unknown);
    for message @ (id, filed) in messages {
        if filed.version.standing == Standing::Withdrawn {
            (all, naming, since) = (Vec::new(), None, None);
        }
        let Some(order) = order_in(filed) else { continue };
        let is_bare = order.concept.label.is_empty();
        if is_bare && !matches!(status, Status::Active | Status::OnHold) {
            continue;
        }
        naming = if is_bare { naming } else { Some(message) };
        let Some(naming) = naming else { continue };
        let at = took_effect(filed, order, since);
        let open = all.last_mut().filter(|last| last.closing.is_none());
        let goes_on = open.as_ref().is_some_and(|open| {
            let earlier = &open.naming.1.facts[0];
            let has_run_out = earlier.end != naming.1.facts[0].end
                && earlier.end.zip(at).is_some_and(|(end, at)| end.end() < at.start);
            is_same_dose(earlier, &naming.1.facts[0]) && !has_run_out
        });
        if order.status == status && (goes_on || status != Status::Active) {
            open.into_iter().for_each(|open| open.naming = naming);
            continue;
        }
        match (open, at) {
            (Some(open), Some(at)) => open.closing = Some((*id, at)),
            // Changed in the moment it began, it was never in force.
            (Some(_), None) => drop(all.pop()),
            (None, _) => {}
        }
        (status, since) = (order.status, at.or(since));
        if status == Status::Active {
            all.push(Stretch { naming, opening: *id, from: since, closing: None });
        }
    }
    (all, since)
}

fn begin(order: &mut Fact, from: Option<ClinicalTime>) {
    order.time = from.or(order.time);
    if let Some(dosage) = order.dosage.as_mut().filter(|dosage| dosage.start.is_some()) {
        dosage.start = order.time;
    }
}

/// Leaves the order with its last stretch, and returns the others.
fn divide(id: RecordId, present: &mut Filed, messages: &[Stored]) -> Vec<Stored> {
    let (mut past, since) = stretches(messages);
    let order = &mut present.facts[0];
    let is_present = |last: &mut Stretch| match last.closing {
        None => true,
        Some((_, at)) => Some(at) == since && is_same_dose(&last.naming.1.facts[0], order),
    };
    match past.pop_if(is_present) {
        Some(last) => {
            begin(order, last.from);
            order.end = last.closing.map(|(_, at)| at).or(order.end);
        }
        None if !past.is_empty() => begin(order, since),
        None => {}
    }
    let mut taken = FxHashSet::from_iter([id]);
    let ended = |Stretch { naming: (named, filed), opening, from, closing }: Stretch| {
        let ((closing, at), mut filed) = (closing?, Filed { aliases: Vec::new(), ..filed.clone() });
        let order = &mut filed.facts[0];
        begin(order, from);
        order.status = Status::Completed;
        order.end = order.end.filter(|end| end.instant() < at.instant()).or(Some(at));
        order.details.retain(|detail| detail.kind != DetailKind::StatusReason);
        order.details.push(Detail { kind: DetailKind::Category, value: Concept::named(EARLIER) });
        filed.labels = filed.labels.iter().chain(&present.labels).unique().cloned().collect();
        // As the id of its order, so that it is not taken for an amendment that has yet to be joined.
        filed.source.0 = amendments::amended_id(&filed.source).into();
        Some(([*named, opening, closing].into_iter().find(|id| taken.insert(*id))?, filed))
    };
    past.into_iter().filter_map(ended).collect()
}
