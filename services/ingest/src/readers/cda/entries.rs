//! The clinical statements of a section's entries.

use anamnesis_core::{
    Assertion, ClinicalTime, Coding, Concept, DetailKind, Dosage, Fact, FactKind, Role, Status, Value, system,
};

use super::element::Element;
use crate::readers::course::{self, Prescribed};
use crate::readers::draft::{add_details, add_names, add_specimen};
use crate::readers::{look_up, measure, relatives, schedule, systems};

/// What an entry is, by the number of its template.
const TEMPLATES: &[(&str, FactKind)] = &[
    ("2 27 38 67 69 74 78 85 109 111 114 124 127 200", FactKind::Result),
    ("4 46", FactKind::Problem),
    ("7 24", FactKind::Allergy),
    ("12 13 14", FactKind::Procedure),
    ("39", FactKind::Request),
    ("50", FactKind::Device),
];

/// What an observation without a known template is, by the LOINC code of its section.
const SECTIONS: &[(&str, FactKind)] = &[
    ("10157-6 11348-0 11450-4", FactKind::Problem),
    ("29762-2 30954-2 8716-3", FactKind::Result),
    ("47519-4", FactKind::Procedure),
    ("48765-2", FactKind::Allergy),
];

const CATEGORIES: &[(&str, &str)] =
    &[("29762-2", "social-history"), ("30954-2", "laboratory"), ("8716-3", "vital-signs")];

/// The sections whose drugs were given there and then: medications administered, and anaesthesia.
const GIVEN_SECTIONS: &[&str] = &["18610-6", "29549-3", "59774-0"];
const PLAN_SECTION: &str = "18776-5";
const VACCINE_SECTION: &str = "11369-6";

/// `statusCode`, and the SNOMED values of a status observation.
const STATUSES: &[(&str, Status)] = &[
    ("aborted", Status::Stopped),
    ("active 55561003 90734009 255227004", Status::Active),
    ("cancelled", Status::Cancelled),
    ("completed", Status::Completed),
    ("held suspended 421139008", Status::OnHold),
    ("new", Status::Planned),
    ("73425007 277022003 392521001 413322009", Status::Resolved),
];
const STATUS_OBSERVATION: &str = "33999-4";
const RULED_OUT: &str = "415684004";

/// A negated allergy that names no substance, by the SNOMED code of its type.
const NO_ALLERGY: &[(&str, (&str, &str))] = &[
    ("59037007 416098002 419511003", ("409137002", "No known drug allergy")),
    ("235719002 414285001 418471000", ("429625007", "No known food allergy")),
];

pub struct Section<'a> {
    pub code: &'a str,
    /// When the document was written.
    pub written: Option<ClinicalTime>,
}

/// Whether it only gathers the statements inside it.
pub fn is_container(statement: Element) -> bool {
    let is_known = statement.templates().any(|number| look_up(TEMPLATES, number).is_some());
    matches!(statement.name(), "organizer" | "encounter") || statement.name() == "act" && !is_known
}

/// `outer` are the containers around it, the nearest last.
pub fn fact(statement: Element, outer: &[Element], section: &Section) -> Option<Fact> {
    if statement.attribute("nullFlavor").is_some() && !statement.is_negated() {
        return None;
    }
    let by_template = statement.templates().find_map(|number| look_up(TEMPLATES, number));
    let is_planned = !matches!(statement.attribute("moodCode"), Some("EVN") | None);
    let kind = match statement.name() {
        _ if statement.attribute("moodCode") == Some("GOL") => return None,
        "substanceAdministration" => FactKind::DrugOrder,
        "encounter" => FactKind::Encounter,
        "observation" | "procedure" if is_planned => FactKind::Request,
        "procedure" => FactKind::Procedure,
        "organizer" if section.code == "30954-2" => FactKind::Report,
        "observation" if statement.code("code") == STATUS_OBSERVATION || statement.has_template("143") => return None,
        "observation" => by_template.or(look_up(SECTIONS, section.code))?,
        _ => by_template?,
    };
    let parent = outer.last().copied();
    let mut fact = Fact {
        kind: if is_planned && kind == FactKind::Procedure { FactKind::Request } else { kind },
        status: look_up(STATUSES, statement.code("statusCode")).unwrap_or_default(),
        time: statement.start(),
        end: statement.end(),
        documented: statement.time("author/time"),
        ..Fact::default()
    };
    match kind {
        FactKind::Problem => problem(statement, parent, &mut fact)?,
        FactKind::Allergy => allergy(statement, parent, &mut fact)?,
        FactKind::DrugOrder => drug(statement, section, &mut fact)?,
        FactKind::Result => result(statement, parent, section, &mut fact)?,
        _ => event(statement, is_planned, &mut fact)?,
    }
    if let Some(relative) = outer.iter().chain([&statement]).rev().find_map(|s| s.first("subject/relatedSubject")) {
        fact.subject = relatives::subject(&relative.concept("code").unwrap_or(Concept::named("family")));
    } else if section.code == "10157-6" {
        fact.subject = relatives::subject(&Concept::named("family"));
    }
    let comments = statement.all("entryRelationship/act").into_iter().filter(|act| act.code("code") == "48767-8");
    add_details(&mut fact, DetailKind::Comment, comments.filter_map(|act| act.text("text")).map(Concept::named));
    add_details(&mut fact, DetailKind::Site, statement.concept("targetSiteCode"));
    add_details(&mut fact, DetailKind::Site, statement.concept("targetSiteCode/qualifier/value"));
    let reason_kind = if statement.is_negated() { DetailKind::StatusReason } else { DetailKind::Reason };
    let reasons = related(statement, "RSON").filter_map(|reason| reason.concept("value").or(reason.concept("code")));
    add_details(&mut fact, reason_kind, reasons);
    let performers = statement.names("performer/assignedEntity/assignedPerson/name");
    add_names(&mut fact, Role::Performer, performers.iter().map(ToString::to_string));
    fact.documented = fact.documented.or(section.written.filter(|_| fact.time.is_none()));
    Some(fact)
}

fn related<'a>(statement: Element<'a>, relation: &str) -> impl Iterator<Item = Element<'a>> {
    let relations = statement.all("entryRelationship").into_iter();
    let relations = relations.filter(move |link| link.attribute("typeCode") == Some(relation) && !link.is_negated());
    relations.flat_map(|link| link.all("observation")).filter(|observation| !observation.is_negated())
}

/// The value of the observation inside it that has one of these codes.
fn inner_value<'a>(statement: Element<'a>, codes: &[&str]) -> Option<Element<'a>> {
    let mut inner = statement.all("entryRelationship/observation").into_iter();
    inner.find(|observation| codes.contains(&observation.code("code")))?.first("value")
}

fn stated_status(statement: Element) -> Option<Status> {
    let value = inner_value(statement, &[STATUS_OBSERVATION])?;
    look_up(STATUSES, value.attribute("code")?).or_else(|| look_up(STATUSES, value.attribute("displayName")?))
}

/// An observation is "completed" once it is made. Whether the problem or allergy lasts is said around it.
fn concern(observation: Element, parent: Option<Element>, fact: &mut Fact) {
    let concern = parent.filter(|parent| parent.name() == "act");
    let of_concern = concern.map(|concern| match concern.code("statusCode") {
        "active" => Status::Active,
        "aborted" | "completed" | "suspended" if fact.kind == FactKind::Problem || concern.end().is_some() => {
            Status::Resolved
        }
        _ => Status::Unknown,
    });
    let has_ended = fact.end.is_some().then_some(Status::Resolved);
    fact.status = stated_status(observation).or(has_ended).or(of_concern).unwrap_or_default();
    fact.documented = fact.documented.or_else(|| concern?.start().filter(|_| fact.time.is_none()));
    if observation.is_negated() {
        fact.assertion = Assertion::Absent;
    }
    add_details(fact, DetailKind::Severity, inner_value(observation, &["SEV"]).and_then(Element::as_concept));
}

fn none_known(fact: &mut Fact, (code, label): (&str, &str)) {
    fact.concept = Concept { label: label.into(), codings: vec![Coding::sent(system::SNOMED, code, Some(label))] };
    // The negation is now in the concept, as FHIR sends it, and is settled with every other format's.
    (fact.assertion, fact.status) = (Assertion::Present, Status::Active);
}

/// A concept without a code, in a negated statement, is the narrative's way of saying "none".
fn particular(concept: Option<Concept>, statement: Element) -> Option<Concept> {
    let says_none = |label: &str| ["no ", "none", "nk"].iter().any(|word| label.to_lowercase().starts_with(word));
    concept.filter(|concept| !(statement.is_negated() && concept.codings.is_empty() && says_none(&concept.label)))
}

fn problem(observation: Element, parent: Option<Element>, fact: &mut Fact) -> Option<()> {
    concern(observation, parent, fact);
    match particular(observation.concept("value"), observation) {
        Some(concept) => fact.concept = concept,
        None if observation.is_negated() => none_known(fact, ("160245001", "No known problems")),
        None => return None,
    }
    let is_to_rule_out =
        inner_value(observation, &[STATUS_OBSERVATION]).is_some_and(|v| v.attribute("code") == Some(RULED_OUT));
    if is_to_rule_out && fact.assertion == Assertion::Present {
        fact.assertion = Assertion::Possible;
    }
    let age = inner_value(observation, &["445518008"]).and_then(Element::as_quantity);
    add_details(fact, DetailKind::OnsetAge, age.map(|age| Concept::named(age.to_string())));
    Some(())
}

fn allergy(observation: Element, parent: Option<Element>, fact: &mut Fact) -> Option<()> {
    concern(observation, parent, fact);
    let agent = observation.first("participant/participantRole/playingEntity");
    let substance = agent.and_then(|agent| agent.concept("code").or_else(|| agent.text("name").map(Concept::named)));
    match particular(substance, observation) {
        Some(concept) => fact.concept = concept,
        None if observation.is_negated() => {
            none_known(
                fact,
                look_up(NO_ALLERGY, observation.code("value")).unwrap_or(("716186003", "No known allergy")),
            );
        }
        // Some senders put "no known allergies" itself where the type of allergy belongs.
        None => {
            fact.concept = observation.concept("value").filter(|kind| kind.label.to_lowercase().starts_with("no "))?
        }
    }
    for reaction in related(observation, "MFST") {
        add_details(
            fact,
            DetailKind::Reaction,
            reaction.concept("value").or_else(|| reaction.text("text").map(Concept::named)),
        );
        add_details(fact, DetailKind::Severity, inner_value(reaction, &["SEV"]).and_then(Element::as_concept));
    }
    Some(())
}

fn result(observation: Element, parent: Option<Element>, section: &Section, fact: &mut Fact) -> Option<()> {
    fact.value = observation.all("value").into_iter().find_map(Element::as_value);
    fact.concept = match (observation.code("code"), &fact.value) {
        ("ASSERTION", _) if observation.has_template("78") => Concept::named("Tobacco smoking status"),
        ("ASSERTION", Some(Value::Concept(asserted))) => asserted.clone(),
        _ => observation.concept("code")?,
    };
    fact.time = fact.time.or_else(|| parent?.start());
    match fact.status {
        Status::Active => fact.status = Status::Preliminary,
        Status::Stopped | Status::Cancelled => (fact.status, fact.value) = (Status::Cancelled, None),
        _ => {}
    }
    if observation.is_negated() {
        // What is denied is the value, such as "smoker", where that is a finding.
        if let Some(Value::Concept(finding)) = fact.value.take() {
            fact.concept = finding;
        }
        fact.assertion = Assertion::Absent;
    }
    let unit = if let Some(Value::Quantity(quantity)) = &fact.value { quantity.unit.as_str() } else { "" };
    let ranges = observation.all("referenceRange/observationRange").into_iter();
    fact.normal = ranges.filter(|range| matches!(range.code("interpretationCode"), "" | "N")).find_map(|range| {
        range.first("value").and_then(Element::as_range).or_else(|| measure::range(&range.text("text")?, unit))
    });
    let panel = parent.filter(|parent| parent.name() == "organizer");
    let specimen = [Some(observation), panel].into_iter().flatten().find_map(|statement| {
        let sampled = statement.first("specimen/specimenRole/specimenPlayingEntity")?;
        sampled.concept("code").map(|kind| kind.label).or_else(|| sampled.text("name"))
    });
    add_specimen(fact, specimen, panel.and_then(|panel| panel.concept("code")));
    add_details(fact, DetailKind::Interpretation, observation.concept("interpretationCode"));
    add_details(fact, DetailKind::Category, look_up(CATEGORIES, section.code).map(Concept::named));
    Some(())
}

fn drug(statement: Element, section: &Section, fact: &mut Fact) -> Option<()> {
    let is_intended = statement.attribute("moodCode").is_some_and(|mood| mood != "EVN");
    fact.kind = match section.code {
        _ if section.code == VACCINE_SECTION || statement.has_template("52") || statement.has_template("120") => {
            FactKind::Vaccine
        }
        code if GIVEN_SECTIONS.contains(&code) => FactKind::DrugGiven,
        _ if is_intended => FactKind::DrugOrder,
        _ => FactKind::DrugReported,
    };
    let material = statement.first("consumable/manufacturedProduct/manufacturedMaterial");
    let material = material.or_else(|| statement.first("consumable/manufacturedProduct/manufacturedLabeledDrug"));
    let concept =
        material.and_then(|material| material.concept("code").or_else(|| material.text("name").map(Concept::named)));
    match particular(concept, statement) {
        Some(concept) => fact.concept = concept,
        None if statement.is_negated() && fact.kind != FactKind::Vaccine => {
            none_known(fact, ("787481004", "No known medications"));
            return Some(());
        }
        None => return None,
    }
    let is_course = matches!(fact.kind, FactKind::DrugOrder | FactKind::DrugReported);
    let runs_on = fact.end.zip(section.written).is_some_and(|(end, written)| end.instant() > written.instant());
    let has_unknown_end = statement.first("effectiveTime/high").is_some() && fact.end.is_none();
    fact.status = match (stated_status(statement), fact.status) {
        _ if statement.is_negated() => {
            if fact.kind == FactKind::DrugOrder {
                Status::Prohibited
            } else {
                Status::NotDone
            }
        }
        _ if section.code == PLAN_SECTION || is_intended && fact.kind == FactKind::Vaccine => Status::Planned,
        (Some(Status::Resolved), _) => Status::Stopped,
        (Some(stated), _) => stated,
        // Many senders mark every entry completed, meaning that it has been written.
        (None, Status::Completed) if is_course && runs_on => Status::Active,
        (None, Status::Completed) if is_course && has_unknown_end => Status::Unknown,
        (None, status) => status,
    };
    let period = statement.first("effectiveTime/period").and_then(Element::as_quantity);
    let (frequency, times_per_day) =
        period.and_then(|period| schedule::every(1.0, period.number, &period.unit)).unzip();
    let sig =
        statement.all("entryRelationship/substanceAdministration").into_iter().find(|sig| sig.has_template("147"));
    let dosage = Dosage {
        dose: statement.first("doseQuantity").and_then(Element::as_value),
        rate: statement.first("rateQuantity").and_then(Element::as_value),
        route: statement.concept("routeCode"),
        frequency,
        times_per_day,
        as_needed: statement.first("precondition").is_some(),
        text: sig.and_then(|sig| sig.text("text")),
        start: None,
    };
    fact.dosage = (dosage != Dosage::default()).then(|| Box::new(dosage));
    // The number counts the first fill too.
    let fills = statement.all("entryRelationship/supply").into_iter().chain([statement]);
    let fills =
        fills.filter_map(|order| measure::number(order.first("repeatNumber")?.attribute("value")?)).reduce(f64::max);
    course::end(fact, Prescribed { refills: fills.map(|fills| (fills - 1.0).max(0.0)), ..Prescribed::default() });
    Some(())
}

/// A procedure, request, encounter, report or device.
fn event(statement: Element, is_planned: bool, fact: &mut Fact) -> Option<()> {
    let path = if fact.kind == FactKind::Device { "participant/participantRole/playingDevice/code" } else { "code" };
    let unnamed = (fact.kind == FactKind::Encounter && fact.time.is_some()).then(|| Concept::named("Encounter"));
    fact.concept = statement.concept(path).or(unnamed)?;
    if statement.is_negated() {
        fact.status = if is_planned { Status::Prohibited } else { Status::NotDone };
    } else if is_planned && fact.status != Status::Cancelled {
        fact.status = Status::Planned;
    }
    if fact.kind == FactKind::Report {
        fact.time = fact.time.or_else(|| statement.all("component/observation").into_iter().find_map(Element::start));
    }
    if fact.kind == FactKind::Encounter {
        let class = fact.concept.codes(systems::ACT_CODE).find_map(systems::encounter_class);
        add_details(fact, DetailKind::Class, class);
        add_details(fact, DetailKind::Disposition, statement.concept("dischargeDispositionCode"));
    }
    let places = statement.all("participant").into_iter().filter(|party| party.attribute("typeCode") == Some("LOC"));
    add_names(fact, Role::Place, places.filter_map(|place| place.text("participantRole/playingEntity/name")));
    Some(())
}
