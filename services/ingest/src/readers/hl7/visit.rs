//! ADT: visits and merges.

use anamnesis_core::{
    Concept, Content, DetailKind, Event, Fact, FactKind, Part, Reach, Reference, Role, Standing, Status,
};

use super::field::Segment;
use super::{Chart, find, person};
use crate::readers::draft::{Draft, Patient, add_details, add_names, alias, source_id};
use crate::readers::{look_up, systems};

/// The events after which MRG-1 is the same person as PID-3.
const MERGES: &[&str] = &["A18", "A30", "A34", "A36", "A39", "A40", "A47"];

/// Events that move or delete records in ways that need a person's decision.
const NOT_APPLIED: &[&str] = &["A23", "A24", "A29", "A37", "A43", "A44", "A45"];

/// The events after which the visit or account in MRG is that of PV1-19 or PID-18.
const VISIT_MERGES: &[&str] = &["A35", "A41", "A42", "A49", "A50"];

const VISIT_EVENTS: &[(&str, (Status, Event))] = &[
    ("A01", (Status::Active, Event::Begin)),
    ("A02 A21 A22", (Status::Active, Event::Update)),
    ("A03", (Status::Completed, Event::Status)),
    ("A04", (Status::Unknown, Event::Begin)),
    ("A05 A14", (Status::Planned, Event::Status)),
    ("A06", (Status::Active, Event::Convert)),
    ("A07", (Status::Unknown, Event::Convert)),
    ("A08 A09 A10 A15 A16 A17 A25 A26 A35 A41 A42 A49 A50", (Status::Unknown, Event::Update)),
    ("A11", (Status::Cancelled, Event::Status)),
    ("A12", (Status::Active, Event::UndoTransfer)),
    ("A13", (Status::Active, Event::UndoDischarge)),
    ("A27 A38", (Status::Cancelled, Event::UndoPlan)),
];

const FIELDS: &[(usize, Part)] = &[
    (4, Part::Detail(DetailKind::Priority)),
    (7, Part::Link(Role::Performer)),
    (8, Part::Link(Role::Requester)),
    (10, Part::Detail(DetailKind::Service)),
    (14, Part::Detail(DetailKind::AdmitSource)),
    (36, Part::Detail(DetailKind::Disposition)),
    (45, Part::End),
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
    } else if let Some((status, event)) = look_up(VISIT_EVENTS, event) {
        encounter(chart, status, event, segments);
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

/// The number that a merge of visits retires. An account stands for its visit only where that has no number of its own.
fn retired_visit(chart: &Chart, mrg: Segment) -> Option<String> {
    let account = mrg.field(3).component(1).text().filter(|_| chart.pv1.field(19).is_empty());
    mrg.field(5).component(1).text().or(account).filter(|_| chart.visit.is_some())
}

fn encounter(chart: &mut Chart, status: Status, event: Event, segments: &[Segment]) {
    let (evn, pv1, pv2, mrg) = (chart.evn, chart.pv1, find(segments, "PV2"), find(segments, "MRG"));
    let is_merge = VISIT_MERGES.contains(&chart.event());
    // A change of class may bring a new number too.
    let retired = retired_visit(chart, mrg).filter(|_| is_merge || event == Event::Convert);
    let has_visit = pv1.is_present() && pv1.field(2).code() != "N";
    if is_merge && !(has_visit && retired.is_some()) {
        let cause = "it changes no visit, for want of a PV1 and of the retired visit's number in MRG-5 or MRG-3";
        return chart.msh.field(9).report_unread(cause);
    }
    if !has_visit {
        return;
    }
    let happened = || evn.field(6).or(evn.field(2)).time().or(chart.written);
    let occurred = |events: &[&str]| events.contains(&chart.event()).then(happened).flatten();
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
    let number = chart.visit.clone().or(time.map(|time| time.to_string())).unwrap_or_default();
    chart.know(&mut draft, &[&number]);
    draft.effect.names.push(chart.name("Encounter", &[&number]));
    (draft.effect.event, draft.effect.occurred) = (Some(event), happened());
    draft.effect.cleared = pv1.cleared(FIELDS).chain(pv2.cleared(&[(3, Part::Detail(DetailKind::Reason))])).collect();
    if let Some(retired) = &retired {
        let id = Reference::from(&source_id("Encounter", &[&chart.patient.source.0, retired]));
        draft.reach(Reach::Absorbs, [id, chart.name("Encounter", &[retired])]);
    }
    if time.is_none() {
        draft.amend(false);
    }
    let own = retired.map(|_| mrg).into_iter().chain([pv2]).collect::<Vec<_>>();
    chart.keep(draft, &own);
}
