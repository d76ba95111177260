//! An ADT message changes only what it states, so a visit is all of its messages, applied in the order of their writing.

use anamnesis_core::{
    ClinicalTime, Concept, DetailKind, Effect, Event, Fact, FactKind, Filed, Link, Memory, Part, Person, Reach,
    Reference, Role, Status,
};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::amendments::amended_id;
use super::lives::{self, Stored};
use crate::query::markers;

pub(super) fn is_visit(filed: &Filed) -> bool {
    lives::is_message(filed, "Encounter")
}

pub(super) fn fold(records: &mut Vec<Stored>, displaced: &mut Vec<Stored>) {
    let is_visit = |(_, filed): &mut Stored| is_visit(filed);
    let mut visits = lives::of(records.extract_if(.., is_visit).chain(displaced.extract_if(.., is_visit)));
    absorb(&mut visits);
    records.extend(visits.into_iter().flat_map(visit));
}

fn names(life: &[Stored]) -> Vec<Reference> {
    let of_message = |(_, filed): &Stored| {
        let id = Reference::Id(amended_id(&filed.source).into());
        filed.aliases.iter().chain(&filed.effect.names).cloned().chain([id]).collect_vec()
    };
    life.iter().flat_map(of_message).unique().collect()
}

fn absorbed(filed: &Filed) -> impl Iterator<Item = &Reference> {
    filed.effect.targets.iter().filter(|(reach, _)| *reach == Reach::Absorbs).map(|(_, name)| name)
}

/// A visit that is merged into another leaves it only its names and labels. One that gets a new number goes on under it.
fn absorb(visits: &mut [Vec<Stored>]) {
    let mut merges = Vec::new();
    for (survivor, life) in visits.iter().enumerate() {
        for (_, filed) in life {
            merges.extend(absorbed(filed).map(|name| (lives::sequence(filed), survivor, name.key(&filed.feed))));
        }
    }
    if merges.is_empty() {
        return;
    }
    let mut positions = FxHashMap::default();
    for (at, life) in visits.iter().enumerate() {
        positions.extend(names(life).iter().map(|name| (name.key(&life[0].1.feed), at)));
    }
    for (when, survivor, name) in merges.into_iter().sorted() {
        let Some(&retired) = positions.get(&name) else { continue };
        let Ok([retired, survivor]) = visits.get_disjoint_mut([retired, survivor]) else { continue };
        let Some((_, first)) = survivor.first() else { continue };
        let (is_new_number, source) = (lives::sequence(first) >= when, first.source.clone());
        let mut retired = std::mem::take(retired);
        let names = names(&retired);
        lives::share_labels(&mut retired);
        let labels = retired.last().map(|(_, last)| last.labels.clone()).unwrap_or_default();
        if is_new_number {
            retired.iter_mut().for_each(|(_, message)| message.source.clone_from(&source));
            survivor.splice(..0, retired);
        }
        if let Some((_, last)) = survivor.last_mut() {
            last.aliases.extend(names);
            lives::cover(last, &labels);
        }
    }
}

fn has_class(visit: &Fact, marker: &str) -> bool {
    visit.details(DetailKind::Class).any(|class| markers::is(marker, class))
}

fn is_real(visit: &Fact) -> bool {
    !matches!(visit.status, Status::Planned | Status::Cancelled)
}

fn is_before(one: Option<ClinicalTime>, other: Option<ClinicalTime>) -> bool {
    one.zip(other).is_some_and(|(one, other)| one.instant() < other.instant())
}

/// The visit as it stands, after those that came before it under the same number.
fn visit(mut life: Vec<Stored>) -> Vec<Stored> {
    lives::share_labels(&mut life);
    let names = names(&life);
    let mut visits = Vec::<Stored>::new();
    // The visit before the last one is the outpatient or emergency care that it grew out of.
    let (mut has_begun, mut has_grown) = (false, false);
    for (id, mut message) in life {
        let Filed { facts, effect, version, .. } = &mut message;
        let at = effect.occurred.or(version.updated);
        match (visits.last_mut().map(|(_, last)| &mut last.facts[..]), &mut facts[..]) {
            (Some([old]), [new]) => {
                let is_plan = new.status == Status::Planned;
                let starts = is_plan || effect.event == Some(Event::Begin);
                if starts && is_before(old.end, new.time) && is_real(old) {
                    has_grown = is_admitted_from(old, new, effect);
                } else if has_begun && (is_plan || effect.event == Some(Event::UndoPlan)) {
                    *new = old.clone();
                    visits.pop();
                } else if !has_grown && is_admitted_from(old, new, effect) {
                    new.time = new.time.or(at);
                    let left = if is_before(old.time, new.time) { new.time } else { at };
                    (old.status, old.end, has_grown) = (Status::Completed, old.end.or(left), true);
                    old.links.iter_mut().rfind(|link| link.role == Role::Place).into_iter().for_each(|stay| {
                        stay.end = stay.end.or(left);
                    });
                } else {
                    update(old, new, effect, at);
                    visits.pop();
                }
            }
            _ => drop(visits.pop()),
        }
        if let Some(now) = facts.first() {
            has_begun =
                is_real(now) && (has_begun || now.status != Status::Unknown || effect.event == Some(Event::Begin));
        }
        visits.push((id, message));
    }
    // An admission that was turned back into an emergency visit is that visit still.
    if let [.., (_, before), (_, last)] = &visits[..]
        && let ([before], [last]) = (&before.facts[..], &last.facts[..])
        && has_grown
        && is_real(last)
        && before.concept == last.concept
    {
        let began = before.time;
        visits.remove(visits.len() - 2);
        visits.last_mut().into_iter().for_each(|(_, last)| last.facts[0].time = began.or(last.facts[0].time));
    }
    for (back, (_, filed)) in visits.iter_mut().rev().enumerate() {
        let id = amended_id(&filed.source);
        // Other records that name the number mean the last of them.
        (filed.source.0, filed.aliases) =
            if back == 0 { (id.into(), names.clone()) } else { (format!("{id}~{back}"), Vec::new()) };
    }
    visits
}

fn is_admitted_from(old: &Fact, new: &Fact, effect: &Effect) -> bool {
    let is_converted = effect.event == Some(Event::Convert) && !has_class(old, "class of admission");
    is_real(old)
        && is_real(new)
        && has_class(new, "class of admission")
        && (has_class(old, "class of emergency") || is_converted && old.details(DetailKind::Class).next().is_some())
}

/// Makes `new` the whole visit. A message that was filed without its event is taken at its status.
fn update(old: &Fact, new: &mut Fact, effect: &Effect, at: Option<ClinicalTime>) {
    let reopens = effect.clears(Part::End) && new.status != Status::Completed
        || effect.event == Some(Event::UndoDischarge)
        || effect.event.is_none() && new.status == Status::Active;
    let is_update = matches!(effect.event, Some(Event::Update | Event::UndoTransfer));
    let is_over = new.status == Status::Completed || old.status == Status::Completed && !reopens;
    new.status = match (old.status, new.status) {
        (_, Status::Planned | Status::Cancelled) => new.status,
        (Status::Cancelled, _) | (Status::Planned, Status::Unknown) if is_update => old.status,
        _ if is_over => Status::Completed,
        (Status::Active | Status::Completed, Status::Unknown) => Status::Active,
        (_, status) => status,
    };
    if new.time.is_none() {
        (new.time, new.documented) = (old.time, old.documented);
    }
    new.end = new.end.or(old.end.filter(|_| is_over));
    if new.details(DetailKind::Class).next().is_none() {
        new.concept = old.concept.clone();
    }
    let is_unsaid = |kind| new.details(kind).next().is_none() && !effect.clears(Part::Detail(kind));
    let kept = old.details.iter().filter(|detail| is_unsaid(detail.kind)).cloned().collect_vec();
    new.details.extend(kept);
    let is_undone = old.status == Status::Completed && !is_over;
    new.details.retain(|detail| detail.kind != DetailKind::Disposition || !is_undone);
    let is_unsaid = |role| role != Role::Place && new.links(role).next().is_none() && !effect.clears(Part::Link(role));
    let kept = old.links.iter().filter(|link| is_unsaid(link.role)).cloned().collect_vec();
    let stays = stays(old, new, effect, at);
    new.links.retain(|link| link.role != Role::Place);
    new.links.extend(stays.into_iter().chain(kept));
}

/// Each ward in turn. The first has the visit's own start.
fn stays(old: &Fact, new: &Fact, effect: &Effect, at: Option<ClinicalTime>) -> Vec<Link> {
    let place = new.links(Role::Place).next();
    let mut stays = old.links(Role::Place).filter(|_| is_real(old) || place.is_none()).cloned().collect_vec();
    let is_elsewhere =
        |stays: &[Link]| place.is_none_or(|place| stays.last().is_none_or(|last| last.name != place.name));
    if effect.event == Some(Event::UndoTransfer) && is_elsewhere(&stays) && (stays.len() > 1 || place.is_some()) {
        stays.pop();
    }
    // Nobody moves after a discharge.
    let has_left = new.end.is_some() && !is_before(at, new.end);
    if let Some(place) = place.filter(|_| is_elsewhere(&stays) && (stays.is_empty() || !has_left || old.end.is_none()))
    {
        let moved = if has_left { new.end } else { at };
        let start = moved.filter(|_| !stays.is_empty());
        stays.last_mut().into_iter().for_each(|last| last.end = moved);
        stays.push(Link { start, ..place.clone() });
    }
    stays.last_mut().into_iter().for_each(|last| last.end = new.end);
    stays
}

/// A patient who left a visit dead has died, whether or not registration has said so.
pub(super) fn note_death(person: &mut Memory<Person>, facts: &[Memory<Fact>]) {
    let is_fatal = |visit: &&Memory<Fact>| {
        // A bare number is the standard's code. With a text of its own it may be the site's.
        let died = |how: &Concept| {
            markers::phrases("disposition of death").iter().any(|phrase| phrase.eq_ignore_ascii_case(how.label.trim()))
                || markers::in_text("died", &how.label)
        };
        visit.kind == FactKind::Encounter && is_real(visit) && visit.details(DetailKind::Disposition).any(died)
    };
    if let Some(visit) = facts.iter().rev().filter(|_| person.death.is_none()).find(is_fatal) {
        (person.body.deceased, person.body.death) = (true, visit.end);
        person.sources.extend(visit.sources.iter().cloned());
    }
}
