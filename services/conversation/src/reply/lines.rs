//! One record in a line of text.

pub(super) mod entry;

use anamnesis_core::{
    Assertion, ClinicalTime, DetailKind, FactKind, Origin, Precision, Quantity, Role, Status, Subject, Value,
};
use anamnesis_memory::query::{Criterion, Dated, Datum, Executor, Row, Topic};
use anamnesis_ontology::drugs;
use anamnesis_ontology::measures::specimens;
use itertools::Itertools;

const LONGEST_QUOTE: usize = 200;

/// As the source wrote it, less the digits that only a machine would write.
fn measured(quantity: &Quantity) -> String {
    if quantity.number.abs() < 0.01 { quantity.to_string() } else { rounded(quantity, 10_000.0) }
}

pub(crate) fn rounded(quantity: &Quantity, scale: f64) -> String {
    Quantity { number: (quantity.number * scale).round() / scale, ..quantity.clone() }.to_string()
}

/// What was computed, to two decimals, or to four below one.
pub(super) fn amount(quantity: &Quantity) -> String {
    rounded(quantity, if quantity.number.abs() < 1.0 { 10_000.0 } else { 100.0 })
}

pub(super) fn signed(quantity: &Quantity) -> String {
    format!("{}{}", if quantity.number > 0.0 { "+" } else { "" }, amount(quantity))
}

pub(super) fn datum(datum: &Datum) -> String {
    match datum {
        Datum::Number(quantity) => amount(quantity),
        Datum::Text(text) => shortened(text),
        Datum::Time(time) => time.spelled(),
        Datum::Truth(truth) => if *truth { "yes" } else { "no" }.into(),
    }
}

pub(super) fn shortened(text: &str) -> String {
    let text = text.split_whitespace().join(" ");
    text.char_indices().nth(LONGEST_QUOTE).map_or_else(|| text.clone(), |(at, _)| format!("{}…", &text[..at]))
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(super) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    // "eGFR" keeps its small letter.
    let is_spelt_so = text.chars().nth(1).is_some_and(char::is_uppercase);
    letters
        .next()
        .filter(|_| !is_spelt_so)
        .map_or_else(|| text.into(), |first| first.to_uppercase().chain(letters).collect())
}

/// A record in the parts that a line is made of.
pub(super) struct Line<'a> {
    /// `None` where the heading has named it already.
    label: Option<&'a str>,
    whose: Option<&'a str>,
    said: String,
    pub when: String,
    standing: Option<&'static str>,
    pub reason: Option<String>,
    source: Option<String>,
}

impl<'a> Line<'a> {
    pub fn of(executor: Executor<'a>, row: Row<'a>, is_named: bool) -> Self {
        let fact = &row.fact.body;
        let details = |kind| fact.details(kind).map(|detail| detail.label.as_str()).filter(|label| !label.is_empty());
        let label = if row.label().is_empty() { "an entry whose name has not arrived" } else { row.label() };
        let reason = details(DetailKind::StatusReason).join(", ");
        let source = source(row);
        let is_news = !reason.is_empty() && executor.status(row) == fact.status && fact.origin.quote().is_none();
        Self {
            label: (!is_named).then_some(label),
            whose: match &fact.subject {
                Subject::Relative(who) | Subject::Other(who) => Some(who),
                Subject::Patient => None,
            },
            said: match fact.kind {
                FactKind::Result | FactKind::Report => result(executor, row),
                FactKind::Allergy => details(DetailKind::Reaction).chain(details(DetailKind::Severity)).join(", "),
                FactKind::Problem if fact.time.is_none() => details(DetailKind::OnsetAge)
                    .map(|age| format!("onset at {age}"))
                    .chain(details(DetailKind::Comment).map(shortened))
                    .join(", "),
                FactKind::Procedure => details(DetailKind::Site).join(", "),
                kind if kind.is_drug() => dosage(row),
                _ => String::new(),
            },
            when: when(executor, row),
            standing: standing(executor, row),
            reason: is_news.then(|| format!("reason: {reason}")),
            source,
        }
    }

    /// Adds to what it says: "which is 159 umol/L".
    pub fn saying(self, more: Option<String>) -> Self {
        Self { said: [self.said].into_iter().chain(more).join(", "), ..self }
    }

    fn notes(&self) -> impl Iterator<Item = &str> {
        [Some(&*self.when), self.standing, self.reason.as_deref(), self.source.as_deref()].into_iter().flatten()
    }

    fn subject(&self) -> impl Iterator<Item = &str> {
        [self.whose, self.label, Some(&*self.said)].into_iter().flatten().filter(|part| !part.is_empty())
    }

    /// "Creatinine, 1.8 mg/dL, high (15 January 2026)".
    pub fn whole(&self) -> String {
        match self.subject().join(", ").as_str() {
            "" => self.notes().join("; "),
            subject => format!("{subject} ({})", self.notes().join("; ")),
        }
    }

    /// "Dry cough (lisinopril; stopped)".
    pub fn led_by(&self, answer: &str) -> String {
        let about = [self.whose, self.label].into_iter().flatten().chain(self.notes());
        match about.filter(|part| !part.is_empty() && *part != answer).join("; ").as_str() {
            "" => answer.into(),
            about => format!("{answer} ({about})"),
        }
    }
}

pub(super) fn record<'a>(executor: Executor<'a>, row: Row<'a>) -> String {
    Line::of(executor, row, false).whole()
}

fn result(executor: Executor, row: Row) -> String {
    let organisms = executor.organisms(row);
    let found = if organisms.is_empty() {
        row.shown_value().map(|value| match row.value() {
            Some(Value::Quantity(quantity)) => measured(quantity),
            _ => shortened(value.trim_end_matches(['.', ' '])),
        })
    } else {
        Some(organisms.join(" and "))
    };
    let stated = || executor.specimen(row).filter(|_| !row.is(Topic::Lab)).map(str::to_lowercase);
    let specimen =
        specimens::of(row.concept()).map(Into::into).or_else(stated).map(|specimen| format!("from {specimen}"));
    let is_susceptibility = row.is(Topic::Susceptibility);
    let is_news =
        |rating: &&str| is_susceptibility && found.as_ref().is_none_or(|found| !found.eq_ignore_ascii_case(rating));
    let rating = row.rating().filter(is_news).map(Into::into);
    let tested = executor.tested_organism(row).filter(|_| is_susceptibility).map(|organism| format!("for {organism}"));
    let flag = [(Criterion::Critical, "critical"), (Criterion::High, "high"), (Criterion::Low, "low")];
    let flag = flag
        .into_iter()
        .find(|(flag, _)| executor.meets(row, flag, None) == Some(true))
        .map(|(_, word)| word.to_owned());
    let kind = if row.normal().is_some() { "range" } else { "usual range" };
    let range = executor.range_beside(row).map(|range| format!("{kind} {range}"));
    [found, rating, tested, specimen, flag, range].into_iter().flatten().join(", ")
}

fn dosage(row: Row) -> String {
    let Some(dosage) = &row.fact.dosage else { return String::new() };
    let dose = row.dose().map(|dose| {
        let aside = match dosage.dose.as_ref().filter(|count| *count != dose) {
            _ if row.is_in_mixture() => " (in a mixture)".into(),
            Some(count) => format!(" ({count} at a time)"),
            None => String::new(),
        };
        format!("{}{aside}", if let Value::Quantity(dose) = dose { measured(dose) } else { dose.to_string() })
    });
    let parts = [
        dose,
        dosage.route.as_ref().map(|route| route.label.clone()),
        dosage.frequency.clone(),
        dosage.as_needed.then(|| "as needed".into()),
    ];
    let coded = parts.into_iter().flatten().join(" ");
    // A bare "1" or "1 tablet" beside written instructions says less than they do.
    let Some(text) = dosage.text.as_deref().filter(|_| dosage.frequency.is_none() && dosage.route.is_none()) else {
        return coded;
    };
    let is_worked_out =
        |dose: &&Value| dosage.dose.as_ref() != Some(*dose) && !row.is_in_mixture() && drugs::doses(text).is_empty();
    let amount = row.dose().filter(is_worked_out).filter(|dose| !drugs::doses(&dose.to_string()).is_empty());
    shortened(text) + &amount.map(|amount| format!(", {amount} a dose")).unwrap_or_default()
}

/// A time of day matters for what is measured or given, and for a stay.
fn spelled(time: ClinicalTime, row: Row) -> String {
    let is_daily = matches!(
        row.fact.kind,
        FactKind::Problem | FactKind::Allergy | FactKind::Vaccine | FactKind::CarePlan | FactKind::Device
    );
    let is_midnight = time.precision > Precision::Day
        && time.start == time.start.start_of_day()
        && row.fact.kind == FactKind::Procedure;
    if is_daily || is_midnight || row.dated() == Dated::Documented { time.day() } else { time }.spelled()
}

pub(super) fn when(executor: Executor, row: Row) -> String {
    let Some(time) = row.time() else { return "no date".into() };
    let verb = match (row.dated(), row.fact.kind) {
        (Dated::Documented, _) => "noted ",
        (Dated::ByVisit, _) => "at the visit of ",
        (Dated::Ordered, _) => "ordered ",
        (Dated::Exactly, FactKind::DrugOrder) => "ordered from ",
        (Dated::Exactly, FactKind::DrugGiven) => "given ",
        (Dated::Exactly, FactKind::DrugDispensed) => "dispensed ",
        (Dated::Exactly, FactKind::Problem | FactKind::DrugReported) if executor.status(row) == Status::Active => {
            "since "
        }
        (Dated::Exactly, _) => "",
    };
    let start = spelled(time, row);
    let end = executor.end(row).map(|end| spelled(end, row)).filter(|end| *end != start);
    let link = match (row.dated(), row.fact.status) {
        (Dated::Exactly, _) => " to",
        (_, Status::OnHold) => ", until",
        _ => ", ended",
    };
    format!("{verb}{start}{}", end.map(|end| format!("{link} {end}")).unwrap_or_default())
}

fn standing(executor: Executor, row: Row) -> Option<&'static str> {
    Some(match (row.fact.assertion, executor.status(row)) {
        _ if row.denies_allergies() => return None,
        (Assertion::Absent, _) => "denied or ruled out",
        (Assertion::Possible, _) => "possible, not confirmed",
        (Assertion::Hypothetical, _) => "named only as a precaution",
        _ if executor.context.doubts(row.fact) => "its status then is not known",
        (_, Status::Preliminary) => "preliminary",
        (_, Status::Planned) => "planned",
        (_, Status::OnHold) => "on hold",
        (_, Status::Stopped) => "stopped",
        (_, Status::Resolved) => "resolved",
        (_, Status::Cancelled) => "cancelled",
        (_, Status::NotDone) => "not done",
        (_, Status::Prohibited) => "ordered not to be given or done",
        (_, status) if !row.affirms() && status == row.fact.status => "not given",
        (_, Status::Completed) if row.is_earlier_stretch() => "then changed or held",
        (_, Status::Completed) if row.fact.kind == FactKind::DrugOrder => "completed",
        (_, Status::Active) if row.fact.kind == FactKind::Encounter => "in progress",
        _ => return None,
    })
}

pub(super) fn source(row: Row) -> Option<String> {
    match &row.fact.origin {
        Origin::Note { quote, .. } => Some(format!("from a note: \"{}\"", shortened(quote))),
        Origin::Chat { quote } => Some(format!("told in chat: \"{}\"", shortened(quote))),
        Origin::Structured if row.fact.kind == FactKind::DrugReported => Some("reported, not ordered".into()),
        Origin::Structured if row.fact.kind == FactKind::Encounter && !row.is(Topic::Unit) => {
            let places = row.fact.links(Role::Place).filter_map(|place| place.name.as_deref()).unique();
            places.exactly_one().ok().map(Into::into)
        }
        Origin::Structured => None,
    }
}
