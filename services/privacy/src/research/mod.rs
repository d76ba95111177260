//! Exports for research. Only the fields listed here leave, so a field that a fact gains later cannot leak.

mod veil;

use std::io::Write;

use anamnesis_core::{Code, Component, Concept, Fact, FactKind, Quantity, Result, Subject, Value as Measured, system};
use anamnesis_deid::Policy;
use anamnesis_memory::{Chart, Deidentification, Platform};
use anamnesis_store::audit::{Disclosure, Note};
use anamnesis_store::{Action, Caller, ChartPermit};
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

pub use veil::{Veil, deidentifier};

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = ResearchMethod)]
pub enum Method {
    /// Years only, and nothing that shows an age over 89.
    SafeHarbor,
    /// Each patient's dates move by an offset of their own. The result is still patient data.
    Shifted,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = ResearchExport)]
pub struct Request {
    pub method: Method,
    pub recipient: String,
    pub purpose: String,
    /// Add the notes. They are masked by program, and should be checked before they leave.
    #[serde(default)]
    pub notes: bool,
}

#[derive(Default, Serialize)]
pub struct Exported {
    pub patients: usize,
    /// Those who opted out, or whose whole chart is restricted.
    pub left_out: usize,
}

/// NDJSON, a line for each patient, under a pseudonym that no other export has.
pub fn export(platform: &Platform, caller: &Caller, request: &Request, out: &mut dyn Write) -> Result<Exported> {
    let (store, mut exported) = (&platform.store, Exported::default());
    let permit = store.permit(caller, Action::ExportResearch)?;
    let description = format!("coded facts{}, with shifted dates", if request.notes { " and notes" } else { "" });
    let disclosure = Disclosure { recipient: request.recipient.clone(), description, purpose: request.purpose.clone() };
    crate::accounting::check(&disclosure)?;
    let (mut patients, Deidentification(Policy { always_mask, .. })) =
        store.write(&permit, |transaction| Ok((transaction.patient_ids()?, transaction.setting()?)))?;
    let deidentifier = deidentifier(always_mask)?;
    // The same order in two exports would link their pseudonyms.
    patients.shuffle(&mut rand::rng());
    for patient in patients {
        let permit = match store.chart_permit(caller, Action::ExportResearch, patient) {
            Err(error) if matches!(error.code, Code::Forbidden | Code::NotFound) => None,
            permit => Some(permit?).filter(|permit| permit.patient().id == patient),
        };
        let is_open = |permit: &ChartPermit| store.read(permit, |transaction| transaction.shows(permit, &[]));
        let (Some(permit), Some(true)) = (&permit, permit.as_ref().map(is_open).transpose()?) else {
            exported.left_out += 1;
            continue;
        };
        let chart = platform.chart_in_passing(permit)?;
        let line =
            patient_line(&chart, request, &mut Veil::new(&deidentifier, request.method, permit.patient(), &chart));
        let note = match request.method {
            Method::SafeHarbor => Note::about(permit.patient()).concerning("safe harbor"),
            Method::Shifted => Note::disclosure(permit.patient(), &disclosure)?,
        };
        store.write(permit, |transaction| {
            transaction.note(note);
            Ok(())
        })?;
        crate::write_line(out, &line)?;
        exported.patients += 1;
    }
    Ok(exported)
}

fn patient_line(chart: &Chart, request: &Request, veil: &mut Veil<'_>) -> Value {
    // What is told in chat about pets, family and work identifies people, and serves no study.
    let facts =
        chart.facts.iter().filter(|fact| fact.kind != FactKind::Personal && !matches!(fact.subject, Subject::Other(_)));
    let facts: Vec<_> = facts.map(|fact| fact_line(fact, veil)).collect();
    let notes = chart.passages.iter().filter(|passage| request.notes && !passage.is_message);
    let notes: Vec<_> =
        notes.map(|note| json!({"time": veil.time(note.time), "text": veil.text(&note.text.restore())})).collect();
    let person = &chart.person;
    without_gaps(json!({
        "patient": format!("{:032x}", rand::random::<u128>()),
        "sex": person.sex,
        "birth": veil.time(person.birth).filter(|_| !veil.is_over_89),
        "age": veil.is_over_89.then_some("90+"),
        "deceased": person.deceased,
        "death": veil.time(person.death),
        "facts": facts,
        "notes": notes,
    }))
}

fn fact_line(fact: &Fact, veil: &mut Veil<'_>) -> Value {
    let part = |part: &Component| {
        let measured = part.value.as_ref().map(|own| value(own, &part.concept, veil));
        json!({"concept": concept(&part.concept, veil), "value": measured})
    };
    let components: Vec<_> = fact.components.iter().map(part).collect();
    let dosage = fact.dosage.as_deref();
    json!({
        "kind": fact.kind,
        "concept": concept(&fact.concept, veil),
        "status": fact.status,
        "assertion": fact.assertion,
        "of_relative": fact.subject != Subject::Patient,
        "from_text": fact.origin.quote().is_some(),
        "side": fact.side,
        "time": veil.time(fact.time),
        "end": veil.time(fact.end),
        "value": fact.value.as_ref().map(|own| value(own, &fact.concept, veil)),
        "components": components,
        "dose": dosage.and_then(|dosage| dosage.dose.as_ref()).map(|dose| value(dose, &Concept::default(), veil)),
        "times_per_day": dosage.and_then(|dosage| dosage.times_per_day),
    })
}

fn concept(concept: &Concept, veil: &mut Veil<'_>) -> Value {
    let public = concept.codings.iter().filter(|coding| system::PUBLIC.contains(&coding.system.as_str()));
    let codes: Vec<_> = public.map(|coding| json!({"system": coding.system, "code": coding.code})).collect();
    json!({"label": veil.text(&concept.label), "codes": codes})
}

fn value(value: &Measured, of: &Concept, veil: &mut Veil<'_>) -> Value {
    match value {
        Measured::Quantity(quantity) if is_great_age(quantity, of) => json!("90+"),
        // A number without a unit may be a postal code or an account, which only its label shows.
        Measured::Quantity(quantity) if !quantity.unit.is_empty() || veil.spares(&of.label, &value.to_string()) => {
            json!({"number": quantity.number, "comparator": quantity.comparator, "unit": veil.text(&quantity.unit)})
        }
        Measured::Concept(coded) => concept(coded, veil),
        Measured::Boolean(yes) => json!(yes),
        Measured::Time(time) => json!(veil.time(Some(*time))),
        _ => json!(veil.labelled_text(&of.label, &value.to_string())),
    }
}

fn is_great_age(quantity: &Quantity, of: &Concept) -> bool {
    let is_age = of.label.split(|c: char| !c.is_alphabetic()).any(|word| word.eq_ignore_ascii_case("age"));
    let is_in_years = ["a", "y", "yr", "yrs", "year", "years"].contains(&quantity.unit.to_lowercase().as_str());
    quantity.number >= 90.0 && (is_in_years || is_age && quantity.unit.is_empty())
}

fn without_gaps(value: Value) -> Value {
    match value {
        Value::Array(values) => values.into_iter().map(without_gaps).collect(),
        Value::Object(fields) => {
            let given = fields.into_iter().filter(|(_, value)| !value.is_null() && *value != json!([]));
            given.map(|(name, value)| (name, without_gaps(value))).collect()
        }
        other => other,
    }
}
