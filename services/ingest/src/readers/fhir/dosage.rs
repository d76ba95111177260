//! How much of a drug, by which route and how often.

use anamnesis_core::Dosage;
use itertools::Itertools;

use super::element::Element;
use crate::readers::course::Prescribed;
use crate::readers::schedule;

/// Of a course in several steps, such as a taper, no one dose is the dose: each step is written out instead.
pub fn of(resource: Element) -> Option<Box<Dosage>> {
    // An immunisation holds its dose and route itself.
    let steps = resource.all(if resource.has("vaccineCode") { "" } else { "dosageInstruction dosage" });
    let steps: Vec<_> = steps.into_iter().map(|element| step(element, element.has("vaccineCode"))).collect();
    let mut dosage = steps.first().cloned().unwrap_or_default();
    if steps.len() > 1 {
        dosage.text = Some(steps.iter().filter_map(in_words).unique().join("; ")).filter(|text| !text.is_empty());
        if !steps.iter().map(|step| (&step.dose, &step.frequency)).all_equal() && dosage.text.is_some() {
            dosage = Dosage { dose: None, frequency: None, times_per_day: None, ..dosage };
        }
    }
    dosage.start = dosage.start.or_else(|| resource.time("dispenseRequest.validityPeriod.start"));
    (dosage != Dosage::default()).then(|| Box::new(dosage))
}

pub fn prescribed(resource: Element) -> Prescribed {
    let days = |length: Element| schedule::days(length.number("value")?, length.text("code unit")?);
    let steps = resource.all("dosageInstruction dosage").into_iter();
    let steps = steps.map(|step| days(step.first("timing.repeat.boundsDuration")?));
    Prescribed {
        duration: steps.sum::<Option<f64>>().filter(|days| *days > 0.0),
        supply: resource.first("dispenseRequest.expectedSupplyDuration").and_then(days),
        refills: resource.number("dispenseRequest.numberOfRepeatsAllowed"),
    }
}

fn step(step: Element, is_resource: bool) -> Dosage {
    let amounts = step.first("doseAndRate").unwrap_or(step);
    let counted = step.first("timing.repeat").and_then(|repeat| {
        let times = repeat.number("frequency").unwrap_or(1.0);
        schedule::every(times, repeat.number("period")?, repeat.text("periodUnit")?)
    });
    let (words, times_per_day) = counted.unzip();
    Dosage {
        dose: amounts.choice("dose"),
        rate: amounts.choice("rate"),
        route: step.concept("route"),
        frequency: step.concept("timing.code").map(|code| code.label).or(words),
        times_per_day,
        as_needed: step.boolean("asNeededBoolean").unwrap_or(step.has("asNeededCodeableConcept")),
        text: if is_resource { None } else { step.text("text patientInstruction").map(Into::into) },
        start: step.time("timing.repeat.boundsPeriod.start"),
    }
}

fn in_words(step: &Dosage) -> Option<String> {
    let parts = step.dose.iter().map(ToString::to_string).chain(step.frequency.clone()).join(" ");
    step.text.clone().or(Some(parts)).filter(|text| !text.is_empty())
}
