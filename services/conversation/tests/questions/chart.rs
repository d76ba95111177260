//! An invented patient, seen at noon on 15 January 2026 during her third admission.

use anamnesis_core::{
    Assertion, ClinicalTime, Component, Concept, Detail, DetailKind, Dosage, Fact, FactKind, Filed, Identifier, Link,
    Name, Origin, Person, Quantity, Reference, Role, Sex, SourceId, Status, Subject, Value,
};
use anamnesis_memory::Chart;
use anamnesis_ontology::Ontology;

pub const NOW: &str = "2026-01-15T12:00:00";

pub fn time(text: &str) -> ClinicalTime {
    text.parse().unwrap()
}

/// A fact under construction, with the id by which others link to it.
pub struct Entry(Option<&'static str>, pub Fact);

pub fn entry(kind: FactKind, label: &str, at: &str) -> Entry {
    Entry(None, Fact { time: (!at.is_empty()).then(|| time(at)), ..Fact::new(kind, Concept::named(label)) })
}

pub fn result(label: &str, at: &str, number: f64, unit: &str) -> Entry {
    entry(FactKind::Result, label, at).set(|fact| fact.value = Some(quantity(number, unit)))
}

pub fn order(label: &str, at: &str, status: Status, number: f64, unit: &str, route: &str) -> Entry {
    dosed(FactKind::DrugOrder, label, at, number, unit, route).status(status)
}

pub fn dosed(kind: FactKind, label: &str, at: &str, number: f64, unit: &str, route: &str) -> Entry {
    let dosage = Dosage { dose: Some(quantity(number, unit)), route: Some(Concept::named(route)), ..Dosage::default() };
    entry(kind, label, at).set(|fact| fact.dosage = Some(Box::new(dosage)))
}

fn quantity(number: f64, unit: &str) -> Value {
    Value::Quantity(Quantity::new(number, unit))
}

impl Entry {
    pub fn set(mut self, change: impl FnOnce(&mut Fact)) -> Self {
        change(&mut self.1);
        self
    }

    pub fn id(self, id: &'static str) -> Self {
        Self(Some(id), self.1)
    }

    pub fn status(self, status: Status) -> Self {
        self.set(|fact| fact.status = status)
    }

    pub fn until(self, end: &str) -> Self {
        self.set(|fact| fact.end = Some(time(end)))
    }

    pub fn with(self, kind: DetailKind, label: &str) -> Self {
        self.set(|fact| fact.details.push(Detail { kind, value: Concept::named(label) }))
    }

    pub fn link(self, role: Role, id: &str) -> Self {
        self.set(|fact| fact.links.push(Link::new(role, Some(Reference::Id(format!("Record/{id}"))), None)))
    }

    pub fn naming(self, role: Role, name: &str) -> Self {
        self.set(|fact| fact.links.push(Link::new(role, None, Some(name.into()))))
    }

    pub fn in_note(self, written: &str, quote: &str) -> Self {
        self.set(|fact| {
            (fact.documented, fact.origin) =
                (Some(time(written)), Origin::Note { start: 0, end: 1, quote: quote.into() })
        })
    }

    pub fn asserted(self, assertion: Assertion) -> Self {
        self.set(|fact| fact.assertion = assertion)
    }

    pub fn during(self, encounter: &str) -> Self {
        self.link(Role::Encounter, encounter)
    }

    fn ward(self, name: &str, start: &str, end: &str) -> Self {
        let (start, end) = (Some(time(start)), (!end.is_empty()).then(|| time(end)));
        self.set(|fact| fact.links.push(Link { start, end, ..Link::new(Role::Place, None, Some(name.into())) }))
    }

    fn every(self, frequency: &str) -> Self {
        self.set(|fact| fact.dosage.as_mut().unwrap().frequency = Some(frequency.into()))
    }
}

pub fn records(entries: impl IntoIterator<Item = Entry>, ontology: &Ontology) -> Vec<Filed> {
    let person = Person {
        names: vec![Name { given: vec!["Odalys".into()], family: "Fenwick".into() }],
        identifiers: vec![Identifier { system: None, value: "5550123".into(), is_record_number: true }],
        birth: Some(time("1958-03-14")),
        sex: Some(Sex::Female),
        marital_status: Some("W".into()),
        ..Person::default()
    };
    let facts = entries.into_iter().enumerate().map(|(at, Entry(id, mut fact))| {
        // As at ingest, what was read from a note keeps the codes that it was given.
        if fact.origin.quote().is_none() || fact.concept.codings.is_empty() {
            ontology.terms.code(&mut fact.concept, fact.kind);
        }
        Filed {
            source: SourceId::new("Record", &id.map_or(at.to_string(), Into::into)),
            facts: vec![fact],
            ..Filed::default()
        }
    });
    let patient = Filed { source: SourceId::new("Patient", "1"), person: Some(Box::new(person)), ..Filed::default() };
    std::iter::once(patient).chain(facts).collect()
}

pub fn whole(ontology: &Ontology) -> Chart {
    Chart::of(records([visits(), results(), fluids(), cultures(), drugs(), history()].into_iter().flatten(), ontology))
}

fn visits() -> Vec<Entry> {
    use DetailKind::{AdmitSource, Class, Disposition, Priority, Reason};
    let visit = |id, class, start| {
        entry(FactKind::Encounter, "Encounter", start).id(id).with(Class, class).status(Status::Completed)
    };
    vec![
        visit("clinic1", "AMB", "2023-05-02T10:00").until("2023-05-02T10:30"),
        visit("stay1", "IMP", "2024-03-10T08:00")
            .until("2024-03-16T14:00")
            .with(Priority, "urgent")
            .with(AdmitSource, "Emergency Room")
            .with(Disposition, "Home")
            .with(Reason, "Myocardial infarction")
            .ward("Cardiology", "2024-03-10T08:00", "2024-03-11T10:00")
            .ward("Coronary Care Unit", "2024-03-11T10:00", "2024-03-13T10:00")
            .ward("Medicine", "2024-03-13T10:00", "2024-03-16T14:00"),
        visit("ed1", "EMER", "2024-03-10T05:00").until("2024-03-10T08:00").link(Role::PartOf, "stay1"),
        visit("icu1", "ACUTE", "2024-03-11T10:00").until("2024-03-13T10:00").link(Role::PartOf, "stay1"),
        visit("stay2", "IMP", "2025-06-01T09:00")
            .until("2025-06-04T09:00")
            .with(Priority, "elective")
            .with(AdmitSource, "Physician Referral")
            .with(Disposition, "Skilled nursing facility")
            .ward("Orthopedics", "2025-06-01T09:00", "2025-06-04T09:00"),
        visit("ed2", "EMER", "2025-10-05T20:00").until("2025-10-05T23:00"),
        visit("clinic2", "AMB", "2025-11-20T09:00").until("2025-11-20T09:30").naming(Role::Performer, "Dr. Ibarra"),
        visit("stay3", "IMP", "2026-01-12T12:00")
            .status(Status::Active)
            .with(Priority, "emergency")
            .with(AdmitSource, "Emergency Room")
            .with(Reason, "Sepsis")
            .ward("Medicine", "2026-01-12T12:00", "2026-01-13T12:00")
            .ward("Medical Intensive Care Unit (MICU)", "2026-01-13T12:00", ""),
        visit("icu2", "ACUTE", "2026-01-13T12:00").status(Status::Active).link(Role::PartOf, "stay3"),
    ]
}

fn results() -> Vec<Entry> {
    let series = |label, unit, points: &[(&str, f64)]| {
        points.iter().map(|(at, number)| result(label, at, *number, unit)).collect::<Vec<_>>()
    };
    let pressure = |at, systolic, diastolic| {
        let part = |label, number| Component {
            concept: Concept::named(label),
            value: Some(quantity(number, "mm[Hg]")),
            normal: None,
        };
        let parts = vec![part("Diastolic blood pressure", diastolic), part("Systolic blood pressure", systolic)];
        entry(FactKind::Result, "Blood pressure", at).set(|fact| fact.components = parts)
    };
    let all = [
        series(
            "Creatinine",
            "mg/dL",
            &[
                ("2023-05-02T10:10", 0.9),
                ("2024-03-10T09:00", 1.1),
                ("2024-03-12T06:00", 1.6),
                ("2024-03-16T06:00", 1.2),
                ("2025-06-02T06:00", 1.0),
                ("2026-01-12T13:00", 2.4),
                ("2026-01-14T06:00", 2.0),
                ("2026-01-15T06:00", 1.8),
            ],
        ),
        series(
            "Potassium",
            "mmol/L",
            &[
                ("2024-03-10T09:00", 4.0),
                ("2026-01-12T13:00", 5.9),
                ("2026-01-14T06:00", 5.0),
                ("2026-01-14T18:00", 4.6),
                ("2026-01-15T06:00", 4.4),
            ],
        ),
        series("Sodium", "mmol/L", &[("2024-03-10T09:00", 140.0), ("2026-01-15T06:00", 131.0)]),
        series(
            "Hemoglobin A1c",
            "%",
            &[
                ("2023-05-02T10:10", 9.1),
                ("2024-03-10T09:00", 8.4),
                ("2025-06-02T06:00", 7.6),
                ("2025-11-20T09:10", 7.2),
            ],
        ),
        series("Hemoglobin", "g/dL", &[("2025-06-02T06:00", 10.2), ("2026-01-12T13:00", 12.6)]),
        series("Glucose", "mg/dL", &[("2026-01-13T14:00", 210.0), ("2026-01-15T06:00", 150.0)]),
        series("Glucose", "mmol/L", &[("2026-01-14T06:00", 15.0)]),
        series(
            "Body weight",
            "kg",
            &[
                ("2023-05-02T10:05", 84.0),
                ("2025-06-01T10:00", 80.0),
                ("2026-01-12T12:30", 78.0),
                ("2026-01-15T05:00", 81.0),
            ],
        ),
        series("Body height", "cm", &[("2023-05-02T10:05", 180.0)]),
        series(
            "Heart rate",
            "/min",
            &[
                ("2024-03-11T12:00", 70.0),
                ("2026-01-13T13:00", 124.0),
                ("2026-01-14T08:00", 104.0),
                ("2026-01-14T20:00", 96.0),
                ("2026-01-15T08:00", 88.0),
            ],
        ),
        series(
            "Body temperature",
            "Cel",
            &[("2026-01-13T13:00", 39.2), ("2026-01-14T20:00", 37.4), ("2026-01-15T08:00", 36.9)],
        ),
        series("Oxygen saturation", "%", &[("2026-01-13T13:00", 88.0), ("2026-01-15T08:00", 96.0)]),
        vec![
            pressure("2025-11-20T09:05", 150.0, 92.0),
            pressure("2026-01-13T13:00", 84.0, 50.0),
            pressure("2026-01-15T08:00", 114.0, 68.0),
        ],
    ];
    all.into_iter().flatten().collect()
}

fn fluids() -> Vec<Entry> {
    let output = |label, at, volume| result(label, at, volume, "mL").with(DetailKind::Category, "Output");
    let intake = |label, at, volume| {
        dosed(FactKind::DrugGiven, label, at, volume, "mL", "IV").with(DetailKind::Category, "Fluids").during("icu2")
    };
    vec![
        output("Void", "2024-03-12T09:00", 300.0).during("icu1"),
        output("Foley", "2026-01-13T18:00", 100.0).during("icu2"),
        output("Foley", "2026-01-14T06:00", 200.0).during("icu2"),
        output("Chest Tube #1", "2026-01-14T09:00", 50.0).during("icu2"),
        output("Foley", "2026-01-14T18:00", 400.0).during("icu2"),
        output("Foley", "2026-01-15T06:00", 500.0).during("icu2"),
        intake("NaCl 0.9%", "2026-01-13T12:30", 1000.0),
        intake("NaCl 0.9%", "2026-01-14T10:00", 500.0),
        intake("Dextrose 5%", "2026-01-14T16:00", 250.0),
    ]
}

fn cultures() -> Vec<Entry> {
    let text = |entry: Entry, text: &str| entry.set(|fact| fact.value = Some(Value::Text(text.into())));
    let rated = |drug, rating| {
        entry(FactKind::Result, drug, "2026-01-14T15:00")
            .link(Role::DerivedFrom, "coli")
            .set(|fact| fact.value = Some(Value::Concept(Concept::named(rating))))
    };
    vec![
        entry(FactKind::Specimen, "Urine", "2026-01-12T13:10").id("urine"),
        entry(FactKind::Specimen, "Blood culture", "2026-01-12T13:20").id("blood"),
        entry(FactKind::Specimen, "Sputum", "2024-03-12T11:00").id("sputum"),
        entry(FactKind::Result, "Urine culture", "2026-01-12T13:10")
            .id("grown")
            .link(Role::Specimen, "urine")
            .during("stay3"),
        entry(FactKind::Result, "Escherichia coli", "2026-01-12T13:10").id("coli").link(Role::DerivedFrom, "grown"),
        rated("Ampicillin", "Resistant"),
        rated("Ceftriaxone", "Susceptible"),
        text(
            entry(FactKind::Result, "Blood culture, routine", "2026-01-12T13:20")
                .link(Role::Specimen, "blood")
                .during("stay3"),
            "No growth.",
        ),
        text(
            entry(FactKind::Result, "Gram stain", "2024-03-12T11:00").link(Role::Specimen, "sputum").during("stay1"),
            "No microorganisms seen.",
        ),
    ]
}

fn drugs() -> Vec<Entry> {
    use DetailKind::{Reason, StatusReason};
    use Status::{Active, Completed, Stopped};
    let given = |label, at, number, unit| dosed(FactKind::DrugGiven, label, at, number, unit, "IV").during("stay3");
    vec![
        order("metformin 500 MG Oral Tablet", "2023-05-02", Active, 500.0, "mg", "PO")
            .every("BID")
            .with(Reason, "Type 2 diabetes mellitus")
            .naming(Role::Requester, "Dr. Ibarra"),
        order("lisinopril 10 MG Oral Tablet", "2023-05-02", Stopped, 10.0, "mg", "PO")
            .until("2024-09-01")
            .with(StatusReason, "Dry cough"),
        order("Heparin", "2024-03-10T09:00", Completed, 5000.0, "units", "SC")
            .until("2024-03-11T09:00")
            .during("stay1"),
        order("Aspirin", "2024-03-10T09:00", Completed, 325.0, "mg", "PO").until("2024-03-16T09:00").during("stay1"),
        order("Furosemide", "2024-03-11T18:00", Completed, 40.0, "mg", "IV").until("2024-03-11T19:00").during("stay1"),
        order("Furosemide", "2024-03-14T08:00", Completed, 20.0, "mg", "PO").until("2024-03-16T09:00").during("stay1"),
        order("atorvastatin 80 MG Oral Tablet", "2024-03-16T10:00", Active, 80.0, "mg", "PO")
            .every("daily")
            .during("stay1"),
        order("Oxycodone", "2025-06-01T15:00", Stopped, 5.0, "mg", "PO").until("2025-06-04T08:00").during("stay2"),
        order("apixaban 5 MG Oral Tablet", "2025-10-05T22:00", Active, 5.0, "mg", "PO")
            .every("BID")
            .with(Reason, "Atrial fibrillation")
            .during("ed2"),
        order("Vancomycin", "2026-01-12T14:00", Stopped, 1000.0, "mg", "IV").until("2026-01-14T16:00").during("stay3"),
        order("Ceftriaxone", "2026-01-14T16:00", Active, 2.0, "g", "IV").every("daily").during("stay3"),
        given("Vancomycin", "2026-01-12T15:00", 1000.0, "mg"),
        given("Vancomycin", "2026-01-13T15:00", 1000.0, "mg"),
        given("Vancomycin", "2026-01-14T15:00", 750.0, "mg"),
        given("Ceftriaxone", "2026-01-14T18:00", 2.0, "g"),
    ]
}

fn history() -> Vec<Entry> {
    use FactKind::{Allergy, Device, Problem, Procedure, Report, Request, Vaccine};
    use Status::{Active, Completed, Resolved};
    vec![
        entry(Problem, "Type 2 diabetes mellitus", "2010").status(Active),
        entry(Problem, "Essential hypertension", "2015-07-20").status(Active),
        entry(Problem, "Full-time employment (finding)", "2016-01-01").status(Active),
        entry(Problem, "Pneumonia", "2019-02-01").until("2019-03-01").status(Resolved),
        entry(Problem, "Myocardial infarction", "2024-03-10T08:00")
            .until("2024-03-16")
            .status(Resolved)
            .during("stay1"),
        entry(Problem, "Atrial fibrillation", "2025-10-05").status(Active).during("ed2"),
        entry(Problem, "Sepsis", "2026-01-12T12:00").status(Active).during("stay3"),
        entry(Problem, "Asthma", "2020-01-01").asserted(Assertion::Absent),
        entry(Problem, "Pulmonary embolism", "2026-01-13").asserted(Assertion::Possible),
        entry(Problem, "Breast cancer", "").set(|fact| fact.subject = Subject::Relative("mother".into())),
        entry(Allergy, "Penicillin", "2001")
            .status(Active)
            .with(DetailKind::Reaction, "Hives")
            .with(DetailKind::Severity, "moderate"),
        entry(Allergy, "Peanut", "1990").status(Active).with(DetailKind::Reaction, "Anaphylaxis"),
        entry(Procedure, "Colonoscopy", "2018-04-09").status(Completed),
        entry(Procedure, "Colonoscopy", "2023-09-12").status(Completed).naming(Role::Performer, "Dr. Vasquez"),
        entry(Procedure, "Coronary artery bypass grafting", "2024-03-11T07:00")
            .until("2024-03-11T10:00")
            .status(Completed)
            .during("stay1"),
        entry(Procedure, "Total replacement of left knee joint", "2025-06-01T11:00").status(Completed).during("stay2"),
        entry(Report, "Computed tomography of chest", "2024-03-10T06:00"),
        entry(Report, "Computed tomography of chest", "2026-01-13T09:00"),
        entry(Vaccine, "Influenza, seasonal, injectable", "2024-10-01").status(Completed),
        entry(Vaccine, "Influenza, seasonal, injectable", "2025-11-20").status(Completed),
        entry(Vaccine, "Tdap", "2019-05-05").status(Completed),
        entry(Request, "Referral to cardiology", "2025-11-20").status(Active).naming(Role::Requester, "Dr. Ibarra"),
        entry(Device, "Cardiac pacemaker", "2025-12-01").status(Active),
    ]
}
