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
    if let Some(alive) = records.iter().filter_map(|(_, filed)| filed.last_alive()).max_by_key(ClinicalTime::instant) {
        let earlier = visits.iter_mut().flatten().filter(|(_, filed)| is_before(filed.version.updated, Some(alive)));
        for visit in earlier.flat_map(|(_, filed)| &mut filed.facts) {
            visit.details.retain(|detail| detail.kind != DetailKind::Disposition || !is_death(&detail.value));
        }
    }
    let visits = visits.into_iter().map(visit).collect_vec();
    keep_apart(records.iter_mut().chain(displaced), &visits);
    records.extend(visits.into_iter().flatten().map(|visit| visit.stored));
}

/// One of the visits that share a number.
struct Visit {
    stored: Stored,
    /// It is the admission that grew out of the outpatient or emergency care before it.
    has_grown: bool,
}

impl Visit {
    fn fact(&self) -> Option<&Fact> {
        self.stored.1.facts.first()
    }
}

/// A number leads to the last of its visits. What belongs to an earlier one has that one's labels, and its own lists of
/// diagnoses.
fn keep_apart<'a>(records: impl Iterator<Item = &'a mut Stored>, visits: &[Vec<Visit>]) {
    let mut numbered = FxHashMap::default();
    for visits in visits {
        if let [_, .., Visit { stored: (_, last), .. }] = &visits[..] {
            numbered.extend(last.aliases.iter().map(|name| (name.key(&last.feed), visits)));
        }
    }
    for (_, filed) in records.take_while(|_| !numbered.is_empty()) {
        let links = filed.facts.iter().flat_map(|fact| fact.links(Role::Encounter)).map(|link| &link.target);
        let names = links.chain(filed.passages.iter().map(|passage| &passage.thread)).flatten();
        let Some(visits) = names.into_iter().find_map(|name| numbered.get(&name.key(&filed.feed))) else { continue };
        let told = filed.effect.visit_start.or(filed.version.updated);
        let times = filed.facts.iter().map(|fact| fact.time).chain(filed.passages.iter().map(|passage| passage.time));
        let earliest = times.chain([told]).flatten().min_by_key(ClinicalTime::instant);
        let mut back = 0;
        for (visit, next) in visits.iter().tuple_windows() {
            let (end, next_start) = (visit.fact().and_then(|one| one.end), next.fact().and_then(|one| one.time));
            if earliest.is_none() || is_before(earliest, next_start) || is_before(earliest, end) {
                filed.restrict(visit.stored.1.restrictions());
            }
            back += usize::from(!next.has_grown && is_before(told, next_start));
        }
        if back > 0 && lives::is_message(filed, "Condition") {
            for list in filed.effect.names.iter_mut().chain(filed.effect.targets.iter_mut().map(|(_, name)| name)) {
                *list = Reference::Id(format!("{}~{back}", list.key(&filed.feed)));
            }
        }
    }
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
        let labels = retired.last().map(|(_, last)| last.restrictions()).unwrap_or_default();
        if is_new_number {
            retired.iter_mut().for_each(|(_, message)| message.source.clone_from(&source));
            survivor.splice(..0, retired);
        }
        if let Some((_, last)) = survivor.last_mut() {
            last.aliases.extend(names);
            last.restrict(labels);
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
fn visit(life: Vec<Stored>) -> Vec<Visit> {
    let names = names(&life);
    let (mut visits, mut has_begun) = (Vec::<Visit>::new(), false);
    for (id, mut message) in life {
        let earlier = earlier_visit(&visits, &message);
        let position = earlier.unwrap_or(visits.len().saturating_sub(1));
        let (mut is_another, mut has_grown) = (visits.is_empty(), false);
        if let Some(known) = visits.get_mut(position) {
            message.keep_restrictions(&known.stored.1);
            has_grown = known.has_grown;
            let Filed { facts, effect, version, .. } = &mut message;
            let (at, last_written) = (effect.occurred.or(version.updated), known.stored.1.version.updated);
            if let ([old], [new]) = (&mut known.stored.1.facts[..], &mut facts[..]) {
                let is_plan = new.status == Status::Planned;
                let starts = is_plan || effect.event == Some(Event::Begin);
                // Many clinics never discharge, and register each visit under one account.
                let is_registered_again = (old.status, new.status) == (Status::Unknown, Status::Unknown)
                    && !is_admitted_from(old, new, effect)
                    && !is_before(last_written, old.time)
                    && is_before(old.time.map(|time| time.day()), new.time.map(|time| time.day()));
                if earlier.is_some() {
                    update(old, new, effect, at);
                } else if starts && (is_before(old.end, new.time) || is_registered_again) && is_real(old) {
                    (is_another, has_grown) = (true, is_admitted_from(old, new, effect));
                } else if has_begun && (is_plan || effect.event == Some(Event::UndoPlan)) {
                    *new = old.clone();
                } else if !has_grown && is_admitted_from(old, new, effect) {
                    new.time = new.time.or(at);
                    let left = if is_before(old.time, new.time) { new.time } else { at };
                    (old.status, old.end, is_another, has_grown) = (Status::Completed, old.end.or(left), true, true);
                    old.links.iter_mut().rfind(|link| link.role == Role::Place).into_iter().for_each(|stay| {
                        stay.end = stay.end.or(left);
                    });
                } else {
                    update(old, new, effect, at);
                }
            }
        }
        if let Some(now) = message.facts.first().filter(|_| earlier.is_none()) {
            let begins = message.effect.event == Some(Event::Begin);
            has_begun = is_real(now) && (has_begun || now.status != Status::Unknown || begins);
        }
        let visit = Visit { stored: (id, message), has_grown };
        if is_another { visits.push(visit) } else { visits[position] = visit }
    }
    // An admission that was turned back into an emergency visit is that visit still.
    if let [.., before, last] = &mut visits[..]
        && let ([old], [new]) = (&before.stored.1.facts[..], &mut last.stored.1.facts[..])
        && last.has_grown
        && is_real(new)
        && old.concept == new.concept
    {
        (new.time, last.has_grown) = (old.time.or(new.time), before.has_grown);
        visits.remove(visits.len() - 2);
    }
    let last = visits.last().map(|last| last.stored.1.restrictions()).unwrap_or_default();
    for (back, Visit { stored: (_, filed), .. }) in visits.iter_mut().rev().enumerate() {
        filed.restrict(last.clone());
        let id = amended_id(&filed.source);
        // Other records that name the number mean the last of them.
        (filed.source.0, filed.aliases) =
            if back == 0 { (id.into(), names.clone()) } else { (format!("{id}~{back}"), Vec::new()) };
    }
    visits
}

/// The visit before the last that has the message's start.
fn earlier_visit(visits: &[Visit], message: &Filed) -> Option<usize> {
    let new = message.facts.first()?;
    let start = |visit: &Fact| visit.time.map(|time| time.instant());
    let at = visits.iter().rposition(|old| start(new).is_some() && old.fact().and_then(start) == start(new))?;
    // An admission may be dated from the arrival before it, or be turned back.
    let is_of_admission = visits.get(at + 1)?.has_grown
        && (visits[at].fact()?.concept != new.concept || !is_real(new) || message.effect.event == Some(Event::Convert));
    (!is_of_admission).then_some(at)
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

/// A bare number is the standard's code. With a text of its own it may be the site's.
fn is_death(disposition: &Concept) -> bool {
    markers::phrases("disposition of death").iter().any(|phrase| phrase.eq_ignore_ascii_case(disposition.label.trim()))
        || markers::in_text("died", &disposition.label)
}

/// A patient who left a visit dead has died, whether or not registration has said so.
pub(super) fn note_death(person: &mut Memory<Person>, facts: &[Memory<Fact>]) {
    let is_fatal = |visit: &&Memory<Fact>| {
        visit.kind == FactKind::Encounter && is_real(visit) && visit.details(DetailKind::Disposition).any(is_death)
    };
    if let Some(visit) = facts.iter().rev().filter(|_| person.death.is_none()).find(is_fatal) {
        (person.body.deceased, person.body.death) = (true, visit.end);
        person.sources.extend(visit.sources.iter().cloned());
    }
}
