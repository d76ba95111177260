//! Security labels: those of a whole message, and those of one order, document or diagnosis.

use anamnesis_core::{Label, Restriction};
use itertools::Itertools;

use super::field::Segment;

/// How many restrictions a patient may have. Each record's original repeats them.
pub const RESTRICTIONS: usize = 16;

/// The values of ARV-3 that restrict nothing.
const OPEN: &[&str] = &["L", "M", "N", "NO", "OI", "U"];
/// The values that, said of the patient at registration, close the whole chart.
const WHOLE_CHART: &[&str] = &["ALL", "R", "V"];

pub fn of(segment: &Segment) -> Option<Restriction> {
    let code = match segment.name() {
        "ARV" => restriction(segment).map(|code| if code == "V" { "V" } else { "R" }.into()),
        "DG1" => (segment.field(18).code() == "Y").then(|| "R".into()),
        // MSH-8 may hold a password, which must not become a label.
        "MSH" => [8, 26]
            .map(|at| segment.field(at).code())
            .into_iter()
            .find(|code| matches!(*code, "R" | "V"))
            .map(Into::into),
        "ORC" => segment.field(28).component(1).text(),
        "PD1" => is_protected(segment).then(|| "R".into()),
        "TXA" => segment.field(18).component(1).text(),
        _ => None,
    };
    let label = Label(code?);
    let ground = match segment.name() {
        "ARV" => segment.field(3).code(),
        "MSH" => &label.0,
        name => name,
    };
    Some(Restriction { ground: ground.into(), label })
}

/// The grounds that no longer hold. `is_of_patient` is for a segment before PV1, whose open code says nothing of the visit.
pub fn lifts<'a>(segment: &Segment<'a>, is_of_patient: bool) -> Vec<&'a str> {
    match (segment.name(), segment.field(3).code()) {
        ("ARV", code) if segment.field(2).code() == "D" => vec![code],
        ("ARV", "OI") => vec!["OO"],
        ("ARV", code) if OPEN.contains(&code) && !is_of_patient => WHOLE_CHART.into(),
        ("DG1", _) if segment.field(18).code() == "N" => vec!["DG1"],
        // Its code takes the place of the last.
        (name @ ("ORC" | "TXA"), _) if of(segment).is_some() => vec![name],
        _ => Vec::new(),
    }
}

/// Whether the segment belongs in the original of each of its patient's records.
pub fn is_restriction(segment: &Segment, msh: Segment) -> bool {
    // Immunisation registries before 2.5 used the protection indicator the other way about, for consent to share.
    let is_reversed =
        || msh.field(9).code() == "VXU" && ["2.3", "2.4"].iter().any(|old| msh.field(12).code().starts_with(old));
    segment.name() == "ARV" || is_protected(segment) && !is_reversed()
}

/// Only registration closes a chart by ARV, and one after PV1 is about that visit alone.
pub fn of_patient(context: &[Segment], is_registration: bool) -> Vec<Label> {
    let personal = context.iter().take_while(|segment| segment.name() != "PV1");
    let closes = |segment: &&Segment| {
        is_protected(segment) || is_registration && restriction(segment).is_some_and(|code| WHOLE_CHART.contains(&code))
    };
    personal.filter(closes).filter_map(of).map(|restriction| restriction.label).unique().collect()
}

fn is_protected(segment: &Segment) -> bool {
    segment.name() == "PD1" && segment.field(12).code() == "Y"
}

fn restriction<'a>(segment: &Segment<'a>) -> Option<&'a str> {
    let is_in_force = segment.name() == "ARV" && segment.field(2).code() != "D";
    Some(segment.field(3).code()).filter(|code| is_in_force && !OPEN.contains(code))
}
