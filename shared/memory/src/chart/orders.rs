//! A message about an order changes only what it states: a dispense or a change of dose revives nothing that was stopped.

use anamnesis_core::{ClinicalTime, DetailKind, Effect, Event, Fact, Filed, Part, Role, Status};
use itertools::Itertools;
use jiff::SignedDuration;

use super::history::is_same_dose;
use super::lives::{self, Stored};

/// Completes each message from those before it.
pub(super) fn complete(records: &mut [Stored], displaced: &mut [Stored]) {
    let messages =
        records.iter_mut().chain(displaced).filter(|(_, filed)| lives::is_message(filed, "MedicationRequest"));
    for mut life in lives::of(messages).into_iter().filter(|life| life.len() > 1) {
        lives::share_labels(&mut life);
        let mut standing = None;
        for moment in life.chunk_by_mut(|one, next| written(one) == written(next)) {
            if standing.as_ref().is_some_and(is_open) {
                reorder(moment);
            }
            for (_, message) in moment.iter_mut().map(|message| &mut **message) {
                standing = apply(standing, message);
            }
        }
    }
}

fn written((_, message): &Stored) -> Option<i64> {
    message.version.updated.map(|time| time.instant())
}

/// An open order that is stopped and placed in one moment is placed anew. Its time is made to say so for the later steps.
fn reorder(moment: &mut [&mut Stored]) {
    let [begin, .., stop] = moment else { return };
    let is_stop = stop.1.facts.first().is_some_and(|order| !is_open(order));
    let Some(time) = begin.1.version.updated.as_mut().filter(|_| is_stop && begin.1.effect.event == Some(Event::Begin))
    else {
        return;
    };
    time.start = time.start.saturating_add(SignedDuration::from_millis(1));
    if begin.1.source == stop.1.source && begin.1.recorded < stop.1.recorded {
        // The store took the later arrival for the current version.
        std::mem::swap(*begin, *stop);
    } else {
        moment.rotate_left(1);
    }
}

fn is_open(order: &Fact) -> bool {
    matches!(order.status, Status::Active | Status::OnHold)
}

fn is_bare(order: &Fact) -> bool {
    order.concept.label.is_empty()
}

/// The order as it stands after the message.
fn apply(standing: Option<Fact>, Filed { facts, effect, version, .. }: &mut Filed) -> Option<Fact> {
    let [new] = &mut facts[..] else { return None };
    if let Some(mut old) = standing {
        let is_refill = effect.event == Some(Event::Refill);
        let is_update = effect.event == Some(Event::Update) || is_refill && old.status != Status::Completed;
        let stays_ended =
            !is_open(&old) && is_open(new) && (is_bare(new) || is_update || effect.event == Some(Event::HoldOrRelease));
        if is_bare(new) {
            if !stays_ended {
                take_status(&mut old, new);
                old.documented = new.documented.or(version.updated);
            }
            return Some(old);
        }
        if stays_ended && !is_bare(&old) {
            *new = old;
        } else if stays_ended || is_update && old.status == Status::OnHold {
            fill(&old, new, effect);
            take_status(new, &old);
            (new.time, new.documented) = (old.time.or(new.time), old.documented);
        } else {
            fill(&old, new, effect);
            let is_to_come = |end: &ClinicalTime| version.updated.is_some_and(|now| now.instant() < end.instant());
            // A course that has run goes on only if it is refilled, changed, started again or said to be active.
            let is_restarted = start(new).is_some_and(|start| old.end.is_some_and(|end| end.instant() <= start));
            let is_unchanged = matches!(effect.event, Some(Event::Update | Event::HoldOrRelease))
                && is_same_dose(&old, new)
                && !is_restarted;
            let goes_on = is_open(&old) && is_open(new) && !matches!(effect.event, None | Some(Event::Begin));
            if goes_on && !effect.clears(Part::End) {
                new.end = new.end.or(old.end.filter(|end| is_unchanged || is_to_come(end)));
            }
            return Some(Fact { time: new.time.or(old.time), ..new.clone() });
        }
    }
    Some(new.clone())
}

fn start(order: &Fact) -> Option<i64> {
    Some(order.dosage.as_ref()?.start?.instant())
}

fn take_status(order: &mut Fact, from: &Fact) {
    (order.status, order.end) = (from.status, from.end.or(order.end.filter(|_| is_open(from))));
    order.details.retain(|detail| detail.kind != DetailKind::StatusReason);
    order.details.extend(from.details.iter().filter(|detail| detail.kind == DetailKind::StatusReason).cloned());
}

/// Directions and a dose say the same thing, so neither is kept beside a change of the other.
fn fill(old: &Fact, new: &mut Fact, effect: &Effect) {
    if matches!(effect.event, None | Some(Event::Begin)) || !old.concept.label.eq_ignore_ascii_case(&new.concept.label)
    {
        return;
    }
    if new.details(DetailKind::Reason).next().is_none() {
        new.details.extend(old.details.iter().filter(|detail| detail.kind == DetailKind::Reason).cloned());
    }
    let unsaid = [Role::Requester, Role::Encounter].into_iter().filter(|role| new.links(*role).next().is_none());
    let links = unsaid.flat_map(|role| old.links(role)).cloned().collect_vec();
    new.links.extend(links);
    let Some(was) = old.dosage.as_deref() else { return };
    let now = new.dosage.get_or_insert_default();
    let is_rewritten = now.text.is_some() && now.text != was.text;
    let is_changed =
        now.dose.is_some() && now.dose != was.dose || now.frequency.is_some() && now.frequency != was.frequency;
    if now.route.is_none() && !effect.clears(Part::Route) {
        now.route.clone_from(&was.route);
    }
    if now.dose.is_none() && now.rate.is_none() && !is_rewritten && !effect.clears(Part::Dose) {
        (now.dose, now.rate) = (was.dose.clone(), was.rate.clone());
    }
    if now.frequency.is_none() && !is_rewritten && !effect.clears(Part::Frequency) {
        (now.frequency, now.as_needed) = (was.frequency.clone(), was.as_needed || now.as_needed);
    }
    if now.text.is_none() && !is_changed && !effect.clears(Part::Directions) {
        now.text.clone_from(&was.text);
    }
}
