//! Answers from charts that tell only a part: habits, wards that chart no doses, orders that lack a field.

use anamnesis_core::{Assertion, Concept, DetailKind, FactKind, Role, Status, Value};

use crate::chart::{Entry, dosed, entry, order, time};
use crate::replies::{chart, expect};

fn smoking(at: &str, status: &str) -> Entry {
    entry(FactKind::Result, "Tobacco smoking status", at)
        .set(|fact| fact.value = Some(Value::Concept(Concept::named(status))))
}

fn problem(label: &str, at: &str) -> Entry {
    entry(FactKind::Problem, label, at).status(Status::Active)
}

fn admission() -> Entry {
    entry(FactKind::Encounter, "Stay", "2025-03-01T08:00")
        .id("stay")
        .until("2025-03-09T12:00")
        .with(DetailKind::Class, "IMP")
}

fn prescribed(label: &str, written: &str, start: Option<&str>, number: f64, route: &str) -> Entry {
    let ordered = order(label, written, Status::Completed, number, "mg", route).during("stay");
    ordered.set(|fact| fact.dosage.as_mut().unwrap().start = start.map(time))
}

#[test]
fn the_last_smoking_status_decides_now_and_any_decides_ever() {
    for (status, now, ever, former) in [
        ("Current every day smoker", "yes", "yes", "no"),
        ("Former smoker", "no", "yes", "yes"),
        ("Never smoker", "no", "no", "no"),
        ("Non-smoker", "no", "-", "-"),
        ("Unknown if ever smoked", "-", "-", "-"),
    ] {
        let chart = chart([smoking("2025-01-01", status)]);
        expect(&chart, "does she smoke?", now, &[]);
        expect(&chart, "has she ever smoked?", ever, &[]);
        expect(&chart, "is she an ex-smoker?", former, &[]);
        expect(&chart, "smoking history", status, &[]);
    }
    let relapse = problem("Nicotine dependence, cigarettes", "2025-06-01");
    let chart = chart([smoking("2020-01-01", "Heavy tobacco smoker"), smoking("2025-01-01", "Never smoker"), relapse]);
    expect(&chart, "is she a smoker", "no", &["Recorded since: Nicotine dependence"]);
    expect(&chart, "has she ever smoked", "yes", &["Heavy tobacco smoker"]);
}

#[test]
fn without_a_status_the_problems_tell_of_habits() {
    let past = chart([problem("Personal history of nicotine dependence", "2020"), problem("Passive smoker", "2021")]);
    expect(&past, "does she smoke", "-", &["Not recorded: current smoking.", "In the past: Personal history"]);
    expect(&past, "has she ever smoked", "yes", &[]);
    expect(&chart([problem("Tobacco use disorder", "2020")]), "does she smoke", "yes", &[]);
    let denied = |label| problem(label, "2025-01-01").asserted(Assertion::Absent);
    let denials = chart([denied("Tobacco use"), denied("Alcohol abuse")]);
    expect(&denials, "does she smoke", "no", &[]);
    expect(&denials, "has she ever smoked", "-", &[]);
    expect(&denials, "does she drink", "-", &["Alcohol abuse"]);
    let social = chart([smoking("2025-01-01", "Ex-smoker"), problem("Lives alone", "2024"), problem("Gout", "2024")]);
    expect(&social, "social history", "Ex-smoker; Lives alone", &[]);
}

#[test]
fn an_acute_stay_on_a_general_ward_is_no_intensive_care() {
    let part = |place, day: u8| {
        let stay = entry(FactKind::Encounter, "Stay", &format!("2025-03-0{day}T08:00"));
        let stay = stay.until(&format!("2025-03-0{day}T20:00")).with(DetailKind::Class, "ACUTE");
        stay.link(Role::PartOf, "stay").naming(Role::Place, place)
    };
    let places = ["Medical/Surgical ICU", "Stepdown ward", "Unit 9", "General Medicine", "Ward 4B", "Med/Surg"];
    let chart =
        chart([admission()].into_iter().chain(places.into_iter().zip(2..).map(|(place, day)| part(place, day))));
    expect(&chart, "how many icu stays", "3", &[]);
}

#[test]
fn doses_from_intensive_care_say_nothing_of_the_ward() {
    let icu = entry(FactKind::Encounter, "Stay", "2025-03-02T08:00").id("icu").until("2025-03-04T08:00");
    let given = |label, at| dosed(FactKind::DrugGiven, label, at, 5.0, "mg", "IV").during("icu");
    let chart = chart([
        admission(),
        icu.with(DetailKind::Class, "ACUTE").link(Role::PartOf, "stay"),
        given("Morphine", "2025-03-03T10:00").set(|fact| fact.dosage.as_mut().unwrap().route = None),
        prescribed("Enoxaparin", "2025-03-03T09:00", Some("2025-03-03T12:00"), 40.0, "SC"),
        prescribed("Morphine", "2025-03-07T09:00", Some("2025-03-07T10:00"), 10.0, "PO"),
        prescribed("Senna", "2025-03-08T09:00", Some("2025-03-08T10:00"), 8.6, "PO"),
    ]);
    expect(
        &chart,
        "what drug was last given",
        "Senna",
        &["ordered", "does not say whether this order was carried out"],
    );
    expect(&chart, "what drug was last given in the icu", "Morphine", &[]);
    expect(&chart, "what drug was first given", "Morphine", &[]);
    expect(&chart, "total morphine given", "5", &["Ordered outside it, and perhaps given", "7 March"]);
    expect(&chart, "what was first given via the sc route", "Enoxaparin", &["ordered"]);
}

#[test]
fn a_withdrawn_order_adds_nothing_and_one_without_a_start_may_be_later() {
    let withdrawn = entry(FactKind::DrugOrder, "Sertraline", "2025-03-05T09:00").status(Status::Stopped).during("stay");
    let chart = chart([
        admission(),
        prescribed("Sertraline", "2025-03-02T09:00", Some("2025-03-02T10:00"), 50.0, "PO"),
        withdrawn,
        prescribed("Bisoprolol", "2025-03-08T09:00", Some("2025-03-08T10:00"), 2.5, "PO"),
        prescribed("Bisoprolol", "2025-03-08T09:00", None, 5.0, "PO"),
    ]);
    expect(&chart, "total dose of sertraline prescribed", "50", &["stopped with no dose or start"]);
    expect(&chart, "last dose of sertraline prescribed", "50", &[]);
    expect(&chart, "last dose of bisoprolol prescribed", "2.5", &["perhaps later", "5 mg"]);
}

#[test]
fn a_diluent_has_the_volume_of_its_bag_and_never_that_of_a_vial() {
    for (text, volume) in
        [("80 mg / 250 mL premix", "250"), ("100mL bag", "100"), ("80mg/4mL vial", "-"), ("40 mg / 100 mL bag", "-")]
    {
        let mixture = prescribed("Mixture", "2025-03-02T09:00", None, 80.0, "IV")
            .naming(Role::Drug, "Gentamicin")
            .naming(Role::Drug, "Dextrose 5%")
            .set(|fact| fact.dosage.as_mut().unwrap().text = Some(text.into()));
        let chart = chart([admission(), mixture]);
        expect(&chart, "last dose of dextrose 5% prescribed", volume, &[]);
        expect(&chart, "last dose of gentamicin prescribed", "80", &[]);
    }
}

#[test]
fn a_dose_that_is_the_size_of_its_bag_is_not_believed() {
    for (number, unit, text, drug, diluent) in [
        (200.0, "mg", "200ml Bag", "-", "200"),
        (100.0, "mg", "100 mg / 100 mL Premix", "100", "100"),
        (2.0, "mL", "2g Vial", "2", "-"),
        (250.0, "mL", "250 mL Bag", "250", "250"),
    ] {
        let mixture = order("Mixture", "2025-03-02T09:00", Status::Completed, number, unit, "IV")
            .naming(Role::Drug, "Gentamicin")
            .naming(Role::Drug, "Dextrose 5%")
            .set(|fact| fact.dosage.as_mut().unwrap().text = Some(text.into()));
        let chart = chart([mixture]);
        let words: &[&str] = if text == "2g Vial" { &["2 g"] } else { &[] };
        expect(&chart, "last dose of gentamicin prescribed", drug, words);
        expect(&chart, "last dose of dextrose 5% prescribed", diluent, &[]);
    }
}

#[test]
fn a_stay_that_goes_on_has_lasted_until_now() {
    let stay =
        entry(FactKind::Encounter, "Stay", "2026-01-13T12:00").until("2026-01-20T12:00").with(DetailKind::Class, "IMP");
    expect(&chart([stay]), "how long has she been in the hospital", "2", &[]);
}

#[test]
fn what_is_not_taken_leaves_out_a_change_of_dose_and_shows_the_patients_word() {
    let chart = chart([
        order("amlodipine 5 MG Oral Tablet", "2024-01-01", Status::Stopped, 5.0, "mg", "PO"),
        order("amlodipine 10 MG Oral Tablet", "2025-01-01", Status::Active, 10.0, "mg", "PO"),
        order("Digoxin", "2024-01-01", Status::Stopped, 0.125, "mg", "PO"),
        entry(FactKind::DrugReported, "amlodipine", "")
            .status(Status::Stopped)
            .in_note("2025-12-01", "She stopped amlodipine."),
    ]);
    expect(&chart, "which drugs is she not taking", "Digoxin", &["Ordered, but reported as not taken: amlodipine 10"]);
}

#[test]
fn a_label_that_denies_a_word_does_not_answer_to_it() {
    let done = |label, from, to| entry(FactKind::Procedure, label, from).until(to).status(Status::Completed);
    let chart = chart([
        done("Invasive Ventilation", "2025-03-01T08:00", "2025-03-01T12:00"),
        done("Non-invasive Ventilation", "2025-03-02T08:00", "2025-03-02T11:00"),
        done("Neck scan without contrast", "2025-03-03T08:00", "2025-03-03T09:00"),
        done("Pelvis scan with and without contrast", "2025-03-04T08:00", "2025-03-04T09:00"),
    ]);
    expect(&chart, "For how many hours was she on invasive ventilation?", "4", &[]);
    expect(&chart, "For how many hours was she on non-invasive ventilation?", "3", &[]);
    expect(&chart, "has she had a neck scan with contrast", "?", &[]);
    expect(&chart, "has she had a pelvis scan with contrast", "yes", &[]);
}

#[test]
fn cultures_go_by_their_test_or_else_by_their_specimen() {
    let culture = |label, specimen| {
        let taken = entry(FactKind::Result, label, "2025-03-01").with(DetailKind::Category, "microbiology");
        taken.naming(Role::Specimen, specimen)
    };
    for chart in [chart([culture("Wound culture", "Swab")]), chart([culture("Aerobic culture", "Wound")])] {
        expect(&chart, "how many wound cultures", "1", &[]);
        expect(&chart, "has she had a wound culture", "yes", &[]);
    }
}

#[test]
fn an_adjective_within_a_name_is_not_the_disease_itself() {
    let chart =
        chart([problem("Severe sepsis without septic shock", "2025-01-01"), problem("Septic arthritis", "2025-02-01")]);
    expect(&chart, "has she ever had septic shock", "-", &[]);
    expect(&chart, "when was septic arthritis diagnosed", "2025-02-01", &[]);
    expect(&chart, "was she ever septic", "yes", &["Severe sepsis"]);
}

#[test]
fn a_test_that_found_nothing_is_not_the_thing_it_looked_for() {
    let negative = |label| {
        entry(FactKind::Result, label, "2025-03-01").set(|fact| fact.value = Some(Value::Text("Negative".into())))
    };
    let cultured = |label| negative(label).with(DetailKind::Category, "microbiology");
    let chart = chart([cultured("Legionella Urinary Antigen"), cultured("Nocardia culture"), negative("Ketones")]);
    expect(&chart, "has she ever had legionella", "-", &[]);
    for question in ["has she ever had nocardia", "did she have ketones", "when did she last have ketones"] {
        assert!(
            ["?", "-"].contains(&&*crate::shown(&crate::ask_in(&chart, question, &crate::context()))),
            "{question}"
        );
    }
    for question in ["was she tested for legionella", "has she had a nocardia culture", "were ketones checked"] {
        expect(&chart, question, "yes", &["Negative"]);
    }
}

#[test]
fn procedures_are_found_under_their_billing_titles() {
    for (name, title, other) in [
        (
            "a central line",
            "Insertion of Infusion Device into Superior Vena Cava, Percutaneous Approach",
            "Arterial Line",
        ),
        ("mechanical ventilation", "Respiratory Ventilation, 24-96 Consecutive Hours", "Non-invasive Ventilation"),
        ("a paracentesis", "Drainage of Peritoneal Cavity, Percutaneous Approach", "Peritoneal lavage"),
        ("a cholecystectomy", "Resection of Gallbladder, Open Approach", "Excision of other bile duct"),
        ("an amputation", "Detachment at Left Lower Leg, High, Open Approach", "Repair of retinal detachment"),
        ("a hysterectomy", "Resection of Uterus, Open Approach", "Hysteroscopic resection of fibroid of uterus"),
        (
            "a PCI",
            "Dilation of Coronary Artery, One Artery, Percutaneous Approach",
            "Percutaneous transluminal coronary angiography",
        ),
        ("a cardiac cath", "Coronary angiography", "CT coronary angiography"),
        (
            "a thoracentesis",
            "Drainage of Right Pleural Cavity, Percutaneous Approach, Diagnostic",
            "Drainage of Right Pleural Cavity with Drainage Device, Percutaneous Approach",
        ),
        (
            "mechanical ventilation",
            "Respiratory Ventilation, Less than 24 Consecutive Hours",
            "Assistance with Respiratory Ventilation, 24-96 Consecutive Hours, Continuous Positive Airway Pressure",
        ),
    ] {
        for (label, answer) in [(title, "yes"), (other, "-")] {
            let chart = chart([entry(FactKind::Procedure, label, "2025-03-01").status(Status::Completed)]);
            expect(&chart, &format!("has she ever had {name}"), answer, &[]);
        }
    }
}

#[test]
fn a_catheter_in_the_pulmonary_artery_is_no_arterial_line() {
    for (site, answer) in [("Upper Artery", "yes"), ("Right Pulmonary Artery", "?")] {
        let label = format!("Insertion of Monitoring Device into {site}, Percutaneous Approach");
        let chart = chart([entry(FactKind::Procedure, &label, "2025-03-01").status(Status::Completed)]);
        expect(&chart, "has she ever had an arterial line", answer, &[]);
    }
}

#[test]
fn silence_shows_the_problems_of_a_similar_name() {
    let chart = chart([problem("Portal hypertension", "2025-01-01")]);
    expect(&chart, "has she ever had hypertension", "-", &["not counted: Portal hypertension"]);
}
