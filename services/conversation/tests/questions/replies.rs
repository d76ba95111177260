//! What the text of an answer says, and how notes, cuts and follow-ups bear on it.

use anamnesis_conversation::{planner, reply};
use anamnesis_core::{Assertion, Comparator, DetailKind, FactKind, Label, Quantity, Role, Status, Value};
use anamnesis_memory::Chart;
use anamnesis_memory::query::{Context, Plan, Units, current_drugs};
use serde_json::json;

use crate::chart::{Entry, entry, order, records, result, time};
use crate::{CHART, ONTOLOGY, ask_in, context, shown};

pub fn chart(entries: impl IntoIterator<Item = Entry>) -> Chart {
    Chart::of(records(entries, &ONTOLOGY))
}

#[track_caller]
pub fn expect(chart: &Chart, question: &str, values: &str, says: &[&str]) -> String {
    let answer = ask_in(chart, question, &context());
    assert_eq!(shown(&answer), values, "{question}: {}", answer.text);
    for words in says {
        assert!(answer.text.contains(words), "{question}: no {words:?} in {}", answer.text);
    }
    answer.text
}

#[test]
fn a_result_comes_with_its_unit_range_date_and_the_value_before() {
    expect(
        &CHART,
        "last creatinine",
        "1.8",
        &["1.8 mg/dL", "high", "range", "15 January 2026", "Before that: 2 mg/dL"],
    );
    expect(&CHART, "glucose this admission", "210; 15; 150", &["15 mmol/L", "which is 270.2"]);
    expect(&CHART, "last blood pressure", "114; 68", &["114/68"]);
}

#[test]
fn none_measured_differs_from_none_high() {
    expect(&CHART, "fever in the last 24 hours?", "no", &["14 January 2026 12:00", "none of the 2 measured"]);
    expect(&CHART, "fever in 2024?", "-", &["None measured"]);
}

#[test]
fn a_comparator_is_kept_and_decides_only_what_it_can() {
    let below = Quantity { comparator: Some(Comparator::Below), ..Quantity::new(0.04, "ng/mL") };
    let chart = chart([
        entry(FactKind::Result, "Troponin I", "2025-02-01").set(|fact| fact.value = Some(Value::Quantity(below)))
    ]);
    expect(&chart, "last troponin", "<0.04", &[]);
    expect(&chart, "was troponin ever above 0.1", "no", &[]);
    expect(&chart, "was troponin ever above 0.01", "-", &[]);
}

#[test]
fn a_pressure_that_came_as_two_results_is_one_reading() {
    let pair = |at, upper, lower| {
        [
            result("Diastolic blood pressure", at, lower, "mm[Hg]"),
            result("Systolic blood pressure", at, upper, "mm[Hg]"),
        ]
    };
    let chart =
        chart([pair("2025-01-01T08:00", 160.0, 95.0), pair("2025-02-01T08:00", 128.0, 76.0)].into_iter().flatten());
    expect(&chart, "last bp", "128; 76", &["128/76"]);
    expect(&chart, "highest bp", "160; 95", &["160/95"]);
    expect(&chart, "lowest bp", "128; 76", &[]);
    expect(&chart, "how many blood pressure readings", "2", &[]);
    expect(&chart, "has the bp ever been above 170/90", "yes", &[]);
}

#[test]
fn allergies_have_three_states() {
    expect(&chart([]), "allergies?", "-", &["Nothing is recorded"]);
    let denial = |label| chart([entry(FactKind::Allergy, label, "2020").asserted(Assertion::Absent)]);
    expect(&denial("No known allergy"), "allergies?", "none", &["No known allergy"]);
    expect(&denial("No known allergy"), "any allergies?", "no", &[]);
    expect(&denial("No known drug allergy"), "allergic to penicillin?", "no", &[]);
    expect(&denial("No known drug allergy"), "allergic to peanuts?", "-", &[]);
    expect(&denial("No known food allergy"), "any allergies?", "-", &["No known food allergy"]);
    expect(&CHART, "allergic to sulfa?", "-", &["Penicillin"]);
    expect(&denial("Latex"), "any allergies?", "-", &[]);
    expect(&denial("Latex"), "is she allergic to latex?", "no", &[]);
}

#[test]
fn a_record_about_a_thing_does_not_say_that_the_patient_had_it() {
    let chart = chart([
        entry(FactKind::Vaccine, "Influenza vaccine", "2025"),
        entry(FactKind::Request, "Colonoscopy", "2025").status(Status::Planned),
        entry(FactKind::Allergy, "Codeine", "2025"),
        entry(FactKind::Result, "HIV", "2025").set(|fact| fact.value = Some(Value::Text("Negative".into()))),
        entry(FactKind::Problem, "Family history of stroke", "2025"),
        entry(FactKind::CarePlan, "Diabetes self management plan", "2025"),
    ]);
    for thing in ["influenza", "the flu", "a colonoscopy", "codeine", "HIV", "a stroke", "diabetes"] {
        expect(&chart, &format!("Has she had {thing}?"), "-", &[]);
    }
    expect(&chart, "did she get the flu", "-", &[]);
    expect(&chart, "any family history of stroke?", "yes", &[]);
}

#[test]
fn preferred_units_change_the_text_and_not_the_values() {
    let answer = ask_in(&CHART, "last creatinine", &Context { units: Some(Units::Si), ..context() });
    assert!(shown(&answer) == "1.8" && answer.text.contains("159.12 umol/L"), "{}", answer.text);
}

#[test]
fn orders_decide_what_is_current() {
    let told = |label, status, written| entry(FactKind::DrugReported, label, "").status(status).in_note(written, label);
    let chart = chart([
        order("warfarin 5 MG Oral Tablet", "2020-01-01", Status::Stopped, 5.0, "mg", "PO"),
        told("Coumadin", Status::Active, "2025-01-01"),
        order("metformin 500 MG Oral Tablet", "2020-01-01", Status::Active, 500.0, "mg", "PO"),
        told("metformin", Status::Stopped, "2025-01-01"),
        told("sertraline", Status::Active, "2024-01-01"),
        told("Zoloft", Status::Stopped, "2025-01-01"),
        told("omeprazole", Status::Active, "2025-01-01"),
        told("naproxen", Status::Unknown, "2025-01-01"),
    ]);
    let current = current_drugs(&chart, &ONTOLOGY, context().now);
    assert_eq!(
        current.iter().map(|drug| &*drug.concept.label).collect::<Vec<_>>(),
        ["metformin 500 MG Oral Tablet", "omeprazole"]
    );
    expect(&chart, "meds", "metformin 500 MG Oral Tablet; omeprazole", &["ordered 1 January 2020", "from a note"]);
    expect(&chart, "is she on sertraline", "no", &[]);
    expect(&chart, "is she on metformin", "yes", &[]);
    expect(&chart, "is she on warfarin", "no", &[]);
}

#[test]
fn a_drug_that_has_no_name_yet_forbids_a_no() {
    let chart = chart([
        order("", "2025-01-01", Status::Active, 1.0, "mg", "PO"),
        order("warfarin", "2020-01-01", Status::Stopped, 5.0, "mg", "PO"),
    ]);
    expect(&chart, "is she on warfarin", "-", &["has not arrived"]);
    expect(&chart, "meds", "none", &["has not arrived"]);
}

#[test]
fn the_dose_of_a_mixture_is_not_that_of_its_diluent() {
    let drip = order("Midazolam + Sodium Chloride", "2025-01-01", Status::Completed, 100.0, "mg", "IV");
    let chart = chart([drip.naming(Role::Drug, "Midazolam").naming(Role::Drug, "Sodium Chloride")]);
    expect(&chart, "last dose of midazolam prescribed", "100", &[]);
    expect(&chart, "last dose of sodium chloride prescribed", "-", &["No dose"]);
    expect(&chart, "how many prescriptions in 2025", "1", &[]);
}

#[test]
fn notes_add_to_records_and_never_override_or_repeat_them() {
    let noted = |kind, label, written| entry(kind, label, "").in_note(written, label);
    let chart = chart([
        result("Creatinine", "2025-01-01", 1.0, "mg/dL"),
        result("creatinine", "", 3.0, "mg/dL").in_note("2025-06-01", "Creatinine 3.0."),
        entry(FactKind::Procedure, "Colonoscopy", "2020-01-01"),
        noted(FactKind::Procedure, "colonoscopy", "2024-01-01"),
        entry(FactKind::Problem, "Pneumonia", "2019").status(Status::Resolved),
        noted(FactKind::Problem, "pneumonia", "2024-01-01"),
        noted(FactKind::Problem, "chest pain", "2024-01-01"),
        noted(FactKind::Problem, "chest pain", "2025-01-01").asserted(Assertion::Absent),
        noted(FactKind::Problem, "hemoptysis", "2025-01-01").asserted(Assertion::Hypothetical),
        noted(FactKind::Problem, "gout", "2025-01-01"),
        noted(FactKind::DrugReported, "lisinopril", "2025-01-01")
            .status(Status::Stopped)
            .with(DetailKind::StatusReason, "a dry cough"),
    ]);
    expect(&chart, "last creatinine", "1", &["A later note says otherwise", "3 mg/dL"]);
    expect(&chart, "how many colonoscopies", "1", &[]);
    expect(&chart, "last colonoscopy", "2020-01-01", &[]);
    expect(&chart, "active problems", "gout", &[]);
    expect(&chart, "does she have pneumonia", "no", &[]);
    expect(&chart, "does she have chest pain", "no", &[]);
    expect(&chart, "has she ever had chest pain", "yes", &[]);
    expect(&chart, "has she had hemoptysis", "-", &["precaution"]);
    expect(&chart, "when was gout diagnosed", "-", &["noted 1 January 2025"]);
    expect(&chart, "why was lisinopril stopped", "a dry cough", &[]);
}

#[test]
fn a_cut_hides_all_that_came_later() {
    let cut = Context { as_of: Some(time("2024-03-12T12:00")), ..Context::at(time("2024-03-12T12:00")) };
    let values = |question| shown(&ask_in(&CHART, question, &cut));
    assert_eq!(values("last creatinine"), "1.6");
    assert_eq!(values("is she on lisinopril"), "yes");
    assert_eq!(values("why was lisinopril stopped"), "-");
    assert_eq!(values("is she in the icu"), "yes");
    assert_eq!(values("when was she last discharged"), "-");
    assert_eq!(values("age"), "65");
    let summary = ask_in(&CHART, "summary", &cut).text;
    assert!(
        ["2025", "2026", "September", "cough", "16 March"].iter().all(|later| !summary.contains(later)),
        "{summary}"
    );
}

#[test]
fn a_diagnosis_that_has_only_its_visit_is_not_known_before_that_ends() {
    let stay = entry(FactKind::Encounter, "Stay", "2024-01-01").id("stay").until("2024-01-20");
    let chart = chart([stay, entry(FactKind::Problem, "Sepsis", "").link(Role::Encounter, "stay")]);
    let as_of = |day| shown(&ask_in(&chart, "ever had sepsis?", &Context { as_of: Some(time(day)), ..context() }));
    assert_eq!([as_of("2024-01-05"), as_of("2024-01-20")], ["-", "yes"]);
    expect(
        &chart,
        "does she have sepsis",
        "yes",
        &["at the visit of 1 January 2024", "does not say whether it is still active"],
    );
}

#[test]
fn a_bare_bound_takes_the_unit_in_which_it_is_plausible() {
    let chart =
        chart([result("Creatinine", "2025-01-01", 1.5, "mg/dL"), result("Creatinine", "2025-02-01", 106.0, "umol/L")]);
    expect(&chart, "Is the last creatinine above 2?", "no", &["above 2 mg/dL"]);
    expect(&chart, "Is the last creatinine above 100?", "yes", &["above 100 umol/L"]);
}

#[test]
fn a_denial_holds_downwards_only_and_a_note_dates_no_history() {
    let noted = |label| entry(FactKind::Problem, label, "").in_note("2025-06-10", label);
    let chart = chart([noted("type 1 diabetes").asserted(Assertion::Absent), noted("stroke")]);
    expect(&chart, "Does she have diabetes?", "-", &["type 1 diabetes"]);
    expect(&chart, "Does she have T1DM?", "no", &[]);
    expect(&chart, "Did she have a stroke in 2025?", "-", &["noted 10 June 2025"]);
}

#[test]
fn a_change_of_dose_is_no_stop_and_a_course_that_has_run_is_not_current() {
    let chart = chart([
        order("metformin 500 MG Oral Tablet", "2020-01-01", Status::Stopped, 500.0, "mg", "PO"),
        order("metformin 1000 MG Oral Tablet", "2022-01-01", Status::Active, 1000.0, "mg", "PO"),
        order("prednisone", "2025-02-10", Status::Active, 40.0, "mg", "PO").until("2025-02-15"),
        entry(FactKind::Request, "Referral", "2025")
            .naming(Role::Requester, "Dr. Oak")
            .naming(Role::Performer, "Dr. Elm"),
        result("eGFR", "2020-01-01", 80.0, "mL/min/1.73m2"),
        result("Creatinine", "2026-01-10", 3.5, "mg/dL"),
    ]);
    expect(&chart, "Has she stopped metformin?", "no", &[]);
    expect(&chart, "meds", "metformin 1000 MG Oral Tablet", &["the course has ended: prednisone"]);
    expect(&chart, "Who was she referred to?", "Dr. Elm", &[]);
    expect(&chart, "eGFR?", "80", &["computed from creatinine 3.5"]);
}

#[test]
fn an_onset_by_age_or_in_words_is_not_the_date_of_the_visit() {
    let told = |label, kind, onset| {
        entry(FactKind::Problem, label, "").status(Status::Active).link(Role::Encounter, "visit").with(kind, onset)
    };
    let chart = chart([
        entry(FactKind::Encounter, "Visit", "2020-01-01").id("visit"),
        told("Gout", DetailKind::OnsetAge, "40 years"),
        told("Epilepsy", DetailKind::Comment, "childhood"),
        entry(FactKind::Problem, "gout", "").asserted(Assertion::Absent).in_note("2025-01-01", "No gout."),
    ]);
    expect(&chart, "When did her gout start?", "40 years", &[]);
    expect(&chart, "When did her epilepsy begin?", "-", &["childhood"]);
    expect(&chart, "Does she have gout?", "yes", &["Against this", "No gout."]);
}

#[test]
fn now_anchors_and_hides_nothing() {
    let then = Context::at(time("2024-12-01"));
    assert_eq!(shown(&ask_in(&CHART, "last creatinine", &then)), "1.8");
    assert_eq!(shown(&ask_in(&CHART, "last creatinine this year", &then)), "1.2");
}

#[test]
fn slashed_dates_follow_the_site_and_are_spelled_out() {
    let answer = ask_in(&CHART, "creatinine on 02/05/2023", &Context { day_first: true, ..context() });
    assert_eq!((shown(&answer), answer.understood.unwrap()), ("0.9".into(), "creatinine, on 2 May 2023".into()));
}

#[test]
fn a_restricted_chart_says_so() {
    let mut filed =
        records([result("Sodium", "2025", 140.0, "mmol/L"), result("Sodium", "2026", 120.0, "mmol/L")], &ONTOLOGY);
    filed[2].labels.push(Label("R".into()));
    assert!(!expect(&Chart::of(filed), "last sodium", "140", &["may be incomplete"]).contains("120"));
}

#[test]
fn scores_name_their_inputs_and_what_is_missing() {
    expect(&CHART, "eGFR?", "30.5", &["CKD-EPI 2021", "creatinine 1.8 mg/dL (15 January 2026", "age 67", "female"]);
    expect(&CHART, "last eGFR", "-", &["Not recorded", "computed from"]);
    expect(&CHART, "CHA2DS2-VASc", "5", &["Not recorded, and so not scored: heart failure"]);
    expect(&chart([result("Body weight", "2025", 70.0, "kg")]), "BMI?", "-", &["Missing: height"]);
}

#[test]
fn the_summary_is_one_screen_and_says_what_it_left_out() {
    let text = expect(
        &CHART,
        "summarise",
        "none",
        &["Penicillin", "Sepsis", "apixaban", "Sodium, 131", "Left out: 2 resolved problems"],
    );
    assert!(!text.contains("employment") && !text.contains("lisinopril") && text.lines().count() < 40, "{text}");
}

#[test]
fn follow_ups_amend_the_last_plan() {
    let talks: [&[(&str, &str)]; 4] = [
        &[
            ("last creatinine", "1.8"),
            ("and the one before that?", "2"),
            ("when was that?", "2026-01-14T06:00"),
            ("and before that", "2026-01-12T13:00"),
        ],
        &[
            ("highest creatinine in 2024", "1.6"),
            ("what about potassium?", "4"),
            ("and this year?", "5.9"),
            ("is that high?", "yes"),
            ("and the lowest", "no"),
        ],
        &[
            ("last chest ct", "2026-01-13T09:00"),
            ("And the one before?", "2024-03-10T06:00"),
            ("and the next one", "2026-01-13T09:00"),
        ],
        &[("is she on lisinopril", "no"), ("why was it stopped?", "Dry cough"), ("when was it started", "2023-05-02")],
    ];
    for talk in talks {
        let mut previous: Option<Plan> = None;
        for (question, wanted) in talk {
            let plan = match &previous {
                Some(previous) => planner::follow_up(question, previous, &CHART, &ONTOLOGY, &context()),
                None => planner::plan(question, &CHART, &ONTOLOGY, &context()).ok(),
            };
            let plan = previous.insert(plan.unwrap_or_else(|| panic!("{question}")));
            assert_eq!(shown(&reply::answer(plan, &CHART, &ONTOLOGY, &context()).unwrap()), *wanted, "{question}");
        }
    }
    let previous = planner::plan("highest creatinine in 2024", &CHART, &ONTOLOGY, &context()).unwrap();
    for own in
        ["last potassium", "meds", "when was she last admitted", "what about metformin", "thanks", "what is her dose"]
    {
        assert!(planner::follow_up(own, &previous, &CHART, &ONTOLOGY, &context()).is_none(), "{own}");
    }
}

#[test]
fn a_plan_with_an_unknown_or_unfitting_part_is_refused() {
    assert!(serde_json::from_value::<Plan>(json!({"query": {"select": {"topic": "lab", "fasting": true}}})).is_err());
    let sum_of_names =
        serde_json::from_value(json!({"query": {"select": {"topic": "drug"}, "reduce": "sum"}})).unwrap();
    assert!(
        reply::answer(&sum_of_names, &CHART, &ONTOLOGY, &context())
            .is_err_and(|error| error.message.starts_with("reduce:"))
    );
}

#[test]
fn no_jumble_of_words_panics() {
    use rand::prelude::*;
    let table = [
        include_str!("results.tsv"),
        include_str!("history.tsv"),
        include_str!("hospital.tsv"),
        "é 99999999999 °µ 0 ≥ 1e999 9/9/9",
    ]
    .concat();
    let words: Vec<&str> = table.split_whitespace().collect();
    let mut random = StdRng::seed_from_u64(7);
    let previous = planner::plan("last creatinine", &CHART, &ONTOLOGY, &context()).unwrap();
    let mut understood = 0;
    for _ in 0..1500 {
        let length = random.random_range(0..6);
        let question = (0..length).map(|_| *words.choose(&mut random).unwrap()).collect::<Vec<_>>().join(" ");
        understood += usize::from(ask_in(&CHART, &question, &context()).plan.is_some());
        planner::follow_up(&question, &previous, &CHART, &ONTOLOGY, &context());
    }
    assert!(understood > 20);
}

#[test]
fn an_acute_illness_in_an_old_note_is_no_active_problem() {
    let noted = |label, written| entry(FactKind::Problem, label, "").in_note(written, &format!("Seen on {written}."));
    let notes = [
        noted("pneumonia", "2022-03-01"),
        noted("asthma", "2022-03-01"),
        noted("cellulitis", "2022-03-01"),
        noted("cellulitis", "2026-01-02"),
    ];
    let answer = ask_in(&chart(notes), "active problems", &context());
    assert_eq!(shown(&answer), "asthma; cellulitis");
    assert!(answer.text.contains("older notes (pneumonia)"), "{}", answer.text);
}

#[test]
fn a_total_that_lacks_a_dose_is_a_lower_bound() {
    let dosed = order("Furosemide", "2025-03-01", Status::Completed, 40.0, "mg", "IV");
    let bare = entry(FactKind::DrugOrder, "Furosemide", "2025-03-02").status(Status::Completed);
    let answer = ask_in(&chart([dosed, bare]), "total furosemide prescribed", &context());
    assert_eq!(shown(&answer), ">=40");
}
