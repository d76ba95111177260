//! A plan in words, so that the reader sees what was answered.

use anamnesis_core::{Comparator, Side};
use anamnesis_memory::query::{
    Clock, Contrast, Criterion, Demographic, End, Field, Pick, Plan, Query, Reach, Reduce, Relation, Score, Selection,
    Sequence, State, Stretch, Threshold, Times, Topic, Window,
};
use itertools::Itertools;

use crate::planner::habits;

const OFF: &str = "not taken at present";

pub fn in_words(plan: &Plan) -> String {
    match plan {
        Plan::Query(only) => query(only),
        Plan::Each(queries) => queries.iter().map(query).join("; "),
        Plan::Compare(comparison) => {
            let (left, right) = (query(&comparison.left), query(&comparison.right));
            match comparison.contrast {
                Contrast::Minus => format!("{left}, less {right}"),
                Contrast::Change => format!("the later less the earlier of: {left}; {right}"),
                Contrast::Greater => format!("whether {left} is greater than {right}"),
                Contrast::Less => format!("whether {left} is less than {right}"),
                Contrast::Equal => format!("whether {left} equals {right}"),
            }
        }
        Plan::Demographic(asked) => asked.iter().map(|asked| demographic(*asked)).join(", "),
        Plan::Score(asked) => score(*asked).into(),
        Plan::Threshold(asked) => format!("whether {} is {}", score(asked.score), bound(*asked)),
        Plan::Summary => "summary".into(),
    }
}

pub(super) fn query(query: &Query) -> String {
    let subject = selection(&query.select);
    let of_field = match query.field {
        Field::Name | Field::Value => subject.clone(),
        Field::Elapsed => format!("time since {subject}"),
        Field::Age => format!("age at {subject}"),
        Field::StopReason => format!("why {subject} was stopped"),
        Field::Reason => format!("reason for {subject}"),
        Field::Organism => format!("growth in {subject}"),
        Field::Reaction => format!("reaction in {subject}"),
        Field::Performer => format!("clinician for {subject}"),
        Field::Requester => format!("requester of {subject}"),
        Field::Time if query.select.topic.is_drug() && query.select.clock == Clock::End => format!("end of {subject}"),
        Field::Time if query.select.topic == Topic::Problem && query.select.clock != Clock::End => format!(
            "onset of {}",
            selection(&Selection {
                pick: query.select.pick.iter().copied().filter(|pick| *pick != End::First.into()).collect(),
                ..query.select.clone()
            })
        ),
        other => format!("{} of {subject}", field(other)),
    };
    let reduced = match (query.reduce, &query.test) {
        (Reduce::Exists, Some(test)) if is_of_each(query) => {
            format!("whether each of {subject} is {}", criterion(test))
        }
        (Reduce::Exists, Some(test)) => format!("whether {subject} is {}", criterion(test)),
        (Reduce::Exists, None) if query.field == Field::Organism => format!("any organism in {subject}"),
        (Reduce::Exists, None) => format!("any {subject}"),
        (Reduce::List | Reduce::Span, _) => of_field,
        (Reduce::Count, _) if query.select.names.is_empty() && query.select.topic != Topic::Output => {
            format!("number of {subject}")
        }
        (Reduce::Count, _) => format!("count of {subject}"),
        (Reduce::Distinct, _) => format!("number of different {of_field}"),
        (Reduce::Sum | Reduce::Mean | Reduce::Median | Reduce::Least | Reduce::Most, _) => {
            format!("{} {of_field}", statistic(query.reduce))
        }
        (Reduce::Change, _) => format!("change in {of_field}"),
        (Reduce::Trend, _) => format!("trend of {of_field}"),
    };
    let period = query.per.map(|period| format!("{period:?}").to_lowercase());
    let per = period.as_ref().map(|period| format!("per {period}"));
    let (reduced, per) = match (query.overall, period) {
        (Some(Reduce::Count), Some(period)) => (format!("number of {period}s with {subject}"), None),
        (Some(overall), Some(period)) => (format!("{} {reduced} in a {period}", statistic(overall)), None),
        _ => (reduced, per),
    };
    [Some(reduced), per, query.unit.as_ref().map(|unit| format!("in {unit}"))].into_iter().flatten().join(", ")
}

/// Of one record, "each" would say nothing.
fn is_of_each(query: &Query) -> bool {
    query.every && query.select.pick.last().is_none_or(|pick| pick.take > 1 || pick.each)
}

fn statistic(reduce: Reduce) -> &'static str {
    match reduce {
        Reduce::Mean => "mean",
        Reduce::Median => "median",
        Reduce::Least => "lowest",
        Reduce::Most => "highest",
        _ => "total",
    }
}

pub(super) fn bound(Threshold { is, number, .. }: Threshold) -> String {
    criterion(&Criterion::Bound { is, number, diastolic: None, unit: None })
}

pub(super) fn selection(select: &Selection) -> String {
    let is_one = select.pick.last().is_some_and(|pick| pick.take == 1 && !pick.each)
        || select.topic.is_visit() && select.state.is_some();
    let state = select.state.map(|state| match (state, select.topic) {
        (State::Current, Topic::Problem) => "active",
        (State::Current, Topic::Allergy) => "",
        (State::Current, _) => "current",
        (State::Ended, topic) if topic.is_drug() => "stopped or completed",
        (State::Ended, _) => "ended",
        (State::Off, _) => "",
    });
    let side = select.side.map(|side| match side {
        Side::Left => "left",
        Side::Right => "right",
        Side::Both => "bilateral",
    });
    let head = select
        .pick
        .iter()
        .rev()
        .map(pick)
        .chain(state.into_iter().filter(|state| !state.is_empty()).chain(side).map(Into::into))
        .chain([noun(select, is_one)]);
    let with = |lead: &str, text: &Option<String>| text.as_ref().map(|text| format!("{lead} {text}"));
    let qualifiers = [
        (select.state == Some(State::Off)).then(|| OFF.into()),
        select.value.as_ref().map(criterion),
        with("by route", &select.route),
        with("of", &select.specimen),
        with("for", &select.organism),
        with("from", &select.admitted_from),
        with("for", &select.reason),
        with("in the", &select.relative),
    ];
    std::iter::once(head.chain(qualifiers.into_iter().flatten()).join(" ")).chain(circumstances(select)).join(", ")
}

/// For "none of them is ...".
pub(super) fn condition(select: &Selection) -> String {
    select.value.iter().map(criterion).chain(circumstances(select)).join(", ")
}

/// What a yes or a no is limited to, beyond what its evidence shows.
pub(super) fn scope(query: &Query) -> Option<String> {
    let select = &query.select;
    let state = match select.state {
        Some(State::Current) if select.topic.is_drug() => Some("at present".into()),
        Some(State::Off) => Some(OFF.into()),
        _ => None,
    };
    let always = if is_of_each(query) { "each " } else { "" };
    let picked = (!select.pick.is_empty()).then(|| format!("the {}", select.pick.iter().rev().map(pick).join(" ")));
    let parts = picked
        .into_iter()
        .chain(query.test.iter().map(|test| format!("{always}{}", criterion(test))))
        .chain(select.value.iter().map(criterion))
        .chain(state)
        .chain(circumstances(select));
    Some(parts.collect_vec().join(", ")).filter(|scope| !scope.is_empty())
}

fn circumstances(select: &Selection) -> impl Iterator<Item = String> {
    let circumstances = [
        (!select.without.is_empty() && habits::in_a_word(select).is_none())
            .then(|| format!("other than {}", select.without.join(" or "))),
        window(select.window),
        select
            .during
            .as_ref()
            .map(|visit| format!("{} {} {}", stretch(select.stretch), article(visit), selection(visit))),
        select.relation.as_deref().map(relation),
        select.except.as_ref().map(|except| format!("other than {}", selection(except))),
        select.times.map(times),
    ];
    circumstances.into_iter().flatten()
}

fn stretch(stretch: Option<Stretch>) -> String {
    match stretch {
        None => "during".into(),
        Some(Stretch::Day(day)) => format!("on day {day} of"),
        Some(Stretch::FirstHours(hours)) => format!("in the first {hours} hours of"),
        Some(Stretch::LastHours(hours)) => format!("in the last {hours} hours of"),
    }
}

fn article(select: &Selection) -> &'static str {
    if select.pick.is_empty() && select.state.is_none() { "any" } else { "the" }
}

fn noun(select: &Selection, is_one: bool) -> String {
    if let Some(habit) = habits::in_a_word(select) {
        return habit.into();
    }
    // The singular, the plural, and how a name is put to it.
    let (one, many, named) = match select.topic {
        Topic::Result => ("result", "results", "{}"),
        Topic::Lab => ("lab result", "lab results", "{}"),
        Topic::Vital => ("vital sign", "vital signs", "{}"),
        Topic::Output => ("output", "output", "{} output"),
        Topic::Intake => ("intake", "intake", "{} intake"),
        Topic::Microbiology => ("microbiology test", "microbiology tests", "{}"),
        Topic::Organism => ("organism", "organisms", "growth of {}"),
        Topic::Susceptibility => ("susceptibility", "susceptibilities", "susceptibility to {}"),
        Topic::Problem => ("diagnosis", "problems", "{}"),
        Topic::Social => ("social history", "social history", "social history of {}"),
        Topic::FamilyHistory => ("family history", "family history", "family history of {}"),
        Topic::Allergy => ("allergy", "allergies", "allergy to {}"),
        Topic::Drug => ("medication", "medications", "{}"),
        Topic::Prescription => ("drug ordered", "drugs ordered", "{} ordered"),
        Topic::Administration => ("drug given", "drugs given", "{} given"),
        Topic::Dispense => ("drug dispensed", "drugs dispensed", "{} dispensed"),
        Topic::ReportedDrug => ("reported drug", "reported drugs", "{} reported"),
        Topic::Vaccine => ("vaccination", "vaccinations", "vaccination with {}"),
        Topic::Procedure => ("procedure", "procedures", "{}"),
        Topic::Report => ("report", "reports", "report of {}"),
        Topic::Visit => ("visit", "visits", "{} visit"),
        Topic::Admission if select.clock == Clock::End => ("hospital discharge", "hospital discharges", "{}"),
        Topic::Admission => ("hospital admission", "hospital admissions", "{}"),
        Topic::EmergencyVisit => ("emergency visit", "emergency visits", "{}"),
        Topic::IcuStay if select.clock == Clock::End => ("ICU discharge", "ICU discharges", "{}"),
        Topic::IcuStay => ("ICU stay", "ICU stays", "{}"),
        Topic::OutpatientVisit => ("outpatient visit", "outpatient visits", "{} visit"),
        Topic::Unit => ("care unit", "care units", "stay on {}"),
        Topic::CarePlan => ("care plan", "care plans", "care plan for {}"),
        Topic::Request => ("referral or request", "referrals and requests", "request for {}"),
        Topic::Device => ("device", "devices", "{}"),
    };
    if select.names.is_empty() {
        if is_one { one } else { many }.into()
    } else {
        let (names, kind) = (select.names.join(" or "), named.replace("{}", ""));
        // "Flu vaccine" and "PO intake" name their kind themselves.
        let says_kind =
            select.names.iter().all(|name| kind.get(..6).is_some_and(|kind| name.to_lowercase().contains(kind.trim())));
        if says_kind { names } else { named.replace("{}", &names) }
    }
}

fn pick(pick: &Pick) -> String {
    let from = format!("{:?}", pick.from).to_lowercase();
    let place = pick.skip.saturating_add(1);
    let suffix = match (place % 10, place % 100) {
        (_, 11..=13) => "th",
        (1, _) => "st",
        (2, _) => "nd",
        (3, _) => "rd",
        _ => "th",
    };
    let placed = match (pick.skip, pick.from) {
        (0, _) => from,
        (_, End::First) => format!("{place}{suffix}"),
        _ => format!("{place}{suffix} {from}"),
    };
    if pick.take == 1 { placed } else { format!("{placed} {}", pick.take) }
}

fn window(window: Window) -> Option<String> {
    Some(match (window.from.map(|from| from.spelled()), window.to.map(|to| to.spelled())) {
        (None, None) => return None,
        (Some(from), Some(to)) if from == to => {
            format!("{} {from}", if window.from?.precision < anamnesis_core::Precision::Day { "in" } else { "on" })
        }
        (Some(from), Some(to)) => format!("from {from} to {to}"),
        (Some(from), None) => format!("from {from} on"),
        (None, Some(to)) => format!("up to the end of {to}"),
    })
}

fn relation(relation: &Relation) -> String {
    let reach = relation.within.map(|reach| match reach {
        Reach::SameTime => "at the same time".into(),
        Reach::SameDay => "on the same day".into(),
        Reach::SameMonth => "in the same month".into(),
        Reach::SameYear => "in the same year".into(),
        Reach::SameVisit => "in the same visit".into(),
        Reach::Hours(hours) => format!("within {hours} hours"),
    });
    let link = match (relation.sequence, relation.within) {
        (Some(Sequence::Before), _) => "before",
        (Some(Sequence::After), _) => "after",
        (Some(Sequence::While), _) if relation.anchor.topic.is_drug() => "while on",
        (Some(Sequence::While), _) => "during",
        (None, Some(Reach::Hours(_))) => "of",
        (None, _) => "as",
    };
    let anchor = format!("{link} {} {}", article(&relation.anchor), selection(&relation.anchor));
    reach.into_iter().chain([anchor]).join(" ")
}

fn times(times: Times) -> String {
    match times.most {
        None => format!("at least {} times", times.least),
        Some(most) if most == times.least => format!("exactly {most} times"),
        Some(most) => format!("{} to {most} times", times.least),
    }
}

fn criterion(criterion: &Criterion) -> String {
    let with_unit = |text: String, unit: &Option<String>| [text].into_iter().chain(unit.clone()).join(" ");
    let word = match criterion {
        Criterion::Bound { is, number, diastolic, unit } => {
            let is = match is {
                Comparator::Below => "below",
                Comparator::AtMost => "at most",
                Comparator::AtLeast => "at least",
                Comparator::Above => "above",
            };
            return with_unit(format!("{is} {}", [number].into_iter().chain(diastolic).join("/")), unit);
        }
        Criterion::Between { low, high, unit } => return with_unit(format!("between {low} and {high}"), unit),
        Criterion::High => "above range",
        Criterion::Low => "below range",
        Criterion::Abnormal => "out of range",
        Criterion::Normal => "in range",
        Criterion::Critical => "flagged critical",
        Criterion::Positive => "positive",
        Criterion::Negative => "negative",
        Criterion::Susceptible => "rated susceptible",
        Criterion::Resistant => "rated resistant",
        Criterion::Smoker => "that of a smoker",
        Criterion::FormerSmoker => "that of a former smoker",
        Criterion::EverSmoker => "that of a smoker or former smoker",
    };
    word.into()
}

pub(super) fn field(field: Field) -> &'static str {
    match field {
        Field::Name => "name",
        Field::Value => "value",
        Field::Time | Field::Elapsed => "time",
        Field::Duration => "length",
        Field::Age => "age",
        Field::Dose => "dose",
        Field::Route => "route",
        Field::Frequency => "frequency",
        Field::Reason => "reason",
        Field::StopReason => "reason for stopping",
        Field::Performer => "clinician",
        Field::Requester => "ordering or referring clinician",
        Field::Place => "place",
        Field::Specimen => "specimen",
        Field::Organism => "organism",
        Field::Priority => "admission type",
        Field::AdmitSource => "source",
        Field::Disposition => "destination",
        Field::Service => "service",
        Field::Reaction => "reaction",
        Field::Severity => "severity",
        Field::Relative => "relative",
    }
}

pub(super) fn demographic(asked: Demographic) -> &'static str {
    match asked {
        Demographic::Name => "name",
        Demographic::Age => "age",
        Demographic::Sex => "sex",
        Demographic::Birth => "date of birth",
        Demographic::Alive | Demographic::Deceased => "vital status",
        Demographic::Death => "date of death",
        Demographic::MaritalStatus => "marital status, as last recorded",
        Demographic::Race => "race",
        Demographic::Ethnicity => "ethnicity",
        Demographic::Language => "language",
        Demographic::RecordNumber => "record number",
    }
}

pub(super) fn score(score: Score) -> &'static str {
    match score {
        Score::Egfr => "eGFR (CKD-EPI 2021)",
        Score::CreatinineClearance => "creatinine clearance (Cockcroft-Gault, actual weight)",
        Score::Bmi => "BMI",
        Score::Cha2ds2Vasc => "CHA2DS2-VASc",
    }
}
