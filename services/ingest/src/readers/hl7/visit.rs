//! ADT: visits and merges.

use anamnesis_core::{Concept, Content, DetailKind, Fact, FactKind, Role, Standing, Status};

use super::field::Segment;
use super::{Chart, find, person};
use crate::readers::draft::{Draft, Patient, add_details, add_names, alias, source_id};
use crate::readers::{look_up, systems};

/// The events after which MRG-1 is the same person as PID-3.
const MERGES: &[&str] = &["A18", "A30", "A34", "A36", "A39", "A40", "A47"];

/// Events that move or delete records in ways that need a person's decision.
const NOT_APPLIED: &[&str] = &["A23", "A24", "A29", "A37", "A43", "A44", "A45"];

const VISIT_EVENTS: &[(&str, Status)] = &[
    ("A01 A02 A06 A12 A13 A21 A22", Status::Active),
    ("A03", Status::Completed),
    ("A04 A07 A08 A09 A10 A15 A16 A17 A25 A26", Status::Unknown),
    ("A05 A14", Status::Planned),
    ("A11 A27 A38", Status::Cancelled),
];

const ADMISSION_TYPES: &[(&str, &str)] = &[
    ("A", "accident"),
    ("C", "elective"),
    ("E", "emergency"),
    ("L", "labor and delivery"),
    ("N", "newborn"),
    ("R", "routine"),
    ("U", "urgent"),
];

/// `authority` is that of the patient's own record number.
pub fn read<'a>(chart: &mut Chart<'a>, segments: &[Segment<'a>], authority: Option<&str>) {
    let event = chart.event();
    if chart.kind() != "ADT" {
        return;
    }
    if MERGES.contains(&event) {
        merge(chart, find(segments, "MRG"), authority);
    } else if NOT_APPLIED.contains(&event) {
        chart.msh.field(9).report_unread(format!("event {event} is not applied; move or erase the records by hand"));
    } else if let Some(status) = look_up(VISIT_EVENTS, event) {
        encounter(chart, status, find(segments, "PV2"));
    }
}

fn merge(chart: &mut Chart, mrg: Segment, authority: Option<&str>) {
    let Some(retired) = Patient::known_by(&person::identifiers(&[mrg.field(1).or(mrg.field(4))], authority)) else {
        return chart.reject("MRG-1: a merge must name the identifier that it retires");
    };
    let source = source_id("PatientLink", &[&retired.source.0, &chart.patient.source.0]);
    let content = Content::Merge { retired: retired.references, survivor: chart.patient.references.clone() };
    // Asking again after an unmerge is a new request, which only its control id tells from a replay.
    let aliases = vec![alias("PatientLink", &[&source.0, chart.msh.field(10).raw()])];
    chart.keep(Draft { aliases, ..Draft::new(source, chart.version(Standing::Final), content) }, &[mrg]);
}

fn encounter(chart: &mut Chart, status: Status, pv2: Segment) {
    let (evn, pv1) = (chart.evn, chart.pv1);
    if !pv1.is_present() || pv1.field(2).code() == "N" {
        return;
    }
    let occurred = |events: &[&str]| {
        events.contains(&chart.event()).then(|| evn.field(6).or(evn.field(2)).time().or(chart.written)).flatten()
    };
    let time = pv1.field(44).time().or_else(|| occurred(&["A01", "A04"]));
    let end = pv1.field(45).time().or_else(|| occurred(&["A03"])).filter(|_| chart.event() != "A13");
    let unnumbered = time.map(|time| source_id("Encounter", &[&chart.patient.source.0, &time.to_string()]));
    let Some(source) = chart.encounter.clone().or(unnumbered) else { return };

    let class = systems::encounter_class(pv1.field(2).code()).or_else(|| pv1.field(2).concept());
    let status = if end.is_some() && status <= Status::Active { Status::Completed } else { status };
    let concept = class.clone().unwrap_or(Concept::named("Encounter"));
    let mut fact = Fact { status, time, end, ..Fact::new(FactKind::Encounter, concept) };
    let priority = look_up(ADMISSION_TYPES, pv1.field(4).raw()).map(Concept::named).or_else(|| pv1.field(4).concept());
    add_details(&mut fact, DetailKind::Class, class);
    add_details(&mut fact, DetailKind::Priority, priority);
    add_details(&mut fact, DetailKind::Service, pv1.field(10).concept());
    add_details(&mut fact, DetailKind::AdmitSource, pv1.field(14).concept());
    add_details(&mut fact, DetailKind::Disposition, pv1.field(36).concept());
    add_details(&mut fact, DetailKind::Reason, pv2.field(3).concept());
    add_names(&mut fact, Role::Place, pv1.field(3).component(1).subcomponent(1).text());
    add_names(&mut fact, Role::Performer, pv1.field(7).staff());
    add_names(&mut fact, Role::Requester, pv1.field(8).staff());
    let mut draft = chart.draft(source, Standing::Final, Some(fact), None);
    if time.is_none() {
        draft.amend(false);
    }
    chart.keep(draft, &[pv2]);
}
