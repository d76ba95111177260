use std::sync::LazyLock;

use anamnesis_core::AlertKind::{self, *};
use anamnesis_core::{
    AnswerStatus, Assertion, Concept, Dosage, Fact, Filed, Label, Origin, Person, Quantity, Sex, SourceId, Status,
    Subject, Value,
};

use super::*;

mod misses;

static ONTOLOGY: LazyLock<Ontology> = LazyLock::new(|| Ontology::open(None).unwrap());

fn now() -> Context {
    Context::at("2026-01-15T12:00:00Z".parse().unwrap())
}

fn fact(kind: FactKind, label: &str) -> Fact {
    at("2025-12-01", Fact { status: Status::Active, ..Fact::new(kind, Concept::named(label)) })
}

fn at(time: &str, fact: Fact) -> Fact {
    Fact { time: time.parse().ok(), ..fact }
}

fn order(label: &str) -> Fact {
    fact(FactKind::DrugOrder, label)
}

fn dosed(fact: Fact, text: &str) -> Fact {
    Fact { dosage: Some(Box::new(Dosage { text: Some(text.into()), ..Dosage::default() })), ..fact }
}

fn allergy(label: &str) -> Fact {
    fact(FactKind::Allergy, label)
}

fn problem(label: &str) -> Fact {
    fact(FactKind::Problem, label)
}

fn result(label: &str, number: f64, unit: &str) -> Fact {
    Fact {
        value: Some(Value::Quantity(Quantity::new(number, unit))),
        status: Status::Completed,
        ..fact(FactKind::Result, label)
    }
}

fn told(label: &str, status: Status) -> Fact {
    let origin = Origin::Chat { quote: "So she says.".into() };
    Fact {
        status,
        origin,
        documented: "2026-01-10".parse().ok(),
        ..at("2026-01-10", fact(FactKind::DrugReported, label))
    }
}

fn chart_of(birth: &str, shown: Vec<Fact>, hidden: Vec<Fact>) -> Chart {
    let person = Person { birth: birth.parse().ok(), sex: Some(Sex::Female), ..Person::default() };
    let patient = Filed { source: SourceId::new("Patient", "p"), person: Some(Box::new(person)), ..Filed::default() };
    let labelled = shown
        .into_iter()
        .map(|fact| (fact, vec![]))
        .chain(hidden.into_iter().map(|fact| (fact, vec![Label("R".into())])));
    let records = labelled.enumerate().map(|(at, (fact, labels))| Filed {
        source: SourceId::new("Record", &at.to_string()),
        labels,
        facts: vec![fact],
        ..Filed::default()
    });
    Chart::of(records.chain([patient]))
}

fn chart(facts: Vec<Fact>) -> Chart {
    chart_of("1985-06-01", facts, Vec::new())
}

fn ask(chart: &Chart, question: &str) -> Answer {
    let answer = can_start(chart, &ONTOLOGY, &proposal(question, &ONTOLOGY).expect(question), &now());
    assert!(!answer.text.to_lowercase().contains("safe") && answer.values.is_empty(), "{}", answer.text);
    answer
}

fn kinds(alerts: &[Alert]) -> Vec<AlertKind> {
    alerts.iter().map(|alert| alert.kind).dedup().collect()
}

fn assert_traps(traps: Vec<(Vec<Fact>, &str, &[AlertKind])>) {
    let wrong = traps.into_iter().enumerate().filter_map(|(at, (facts, question, expected))| {
        let answer = ask(&chart(facts), question);
        (kinds(&answer.alerts) != expected).then(|| format!("trap {at}, {question}\n{}", answer.text))
    });
    assert_eq!(wrong.inspect(|trap| println!("{trap}")).count(), 0);
}

fn cited_alerts(chart: &Chart, last: usize) -> Vec<AlertKind> {
    let citations = chart.facts.iter().rev().take(last).flat_map(|fact| fact.citations()).collect_vec();
    kinds(&alerts_for(&citations, chart, &ONTOLOGY, &now()))
}

#[test]
fn proposals_are_read_in_many_wordings() {
    let read = |question| {
        let proposal = proposal(question, &ONTOLOGY)?;
        Some(
            proposal
                .drugs
                .iter()
                .map(ToString::to_string)
                .chain(proposal.unknown.iter().map(|name| format!("{name}?")))
                .join("; "),
        )
    };
    let cases = include_str!("proposals.tsv");
    let wrong = anamnesis_ontology::drugs::table::rows(cases).filter_map(|[question, expected]| {
        let found =
            read(question).map_or("none".into(), |found| if found.is_empty() { "review".into() } else { found });
        (found != expected).then(|| format!("{question}: {found}"))
    });
    assert_eq!(wrong.collect_vec(), [""; 0]);
}

#[test]
fn allergies_cover_brands_classes_and_relatives_of_the_drug() {
    assert_traps(vec![
        (vec![allergy("PCN")], "Can I give Zosyn?", &[Allergy]),
        (vec![allergy("Augmentin")], "Can I give cefazolin?", &[Allergy]),
        (vec![allergy("Sulfa drugs")], "ok to start Bactrim?", &[Allergy]),
        (vec![allergy("Sulfa drugs")], "ok to start morphine sulfate?", &[]),
        (vec![allergy("aspirin")], "Can she take Advil?", &[Allergy]),
        (vec![allergy("codeine")], "Can I give Norco?", &[Allergy]),
        (vec![allergy("neomycin")], "Can I use neomycin ointment?", &[Allergy]),
        (vec![allergy("Penicillin")], "Can I start an antibiotic?", &[Allergy]),
        (vec![allergy("Penicillin")], "Can I start doxycycline?", &[]),
        (vec![problem("Allergy status to penicillin")], "Can I start ampicillin?", &[Allergy]),
        (vec![Fact { assertion: Assertion::Possible, ..allergy("Penicillin") }], "Can I start ampicillin?", &[Allergy]),
        (vec![Fact { assertion: Assertion::Absent, ..allergy("Penicillin") }], "Can I start ampicillin?", &[]),
        (
            vec![Fact { subject: Subject::Relative("mother".into()), ..allergy("Penicillin") }],
            "Can I start ampicillin?",
            &[],
        ),
        (vec![], "Can I give ampicillin despite her penicillin allergy?", &[Allergy]),
        (vec![], "She has no penicillin allergy. Can I give ampicillin?", &[]),
    ]);
}

#[test]
fn only_drugs_that_are_taken_and_absorbed_interact() {
    let given = |time| at(time, Fact { status: Status::Completed, ..fact(FactKind::DrugGiven, "sildenafil") });
    let stopped = || Fact { status: Status::Stopped, ..order("Coumadin") };
    assert_traps(vec![
        (vec![order("Coumadin 2 MG")], "Can I add Flagyl?", &[Interaction]),
        (vec![stopped()], "Can I add Flagyl?", &[]),
        (vec![stopped(), told("warfarin", Status::Active)], "Can I add Flagyl?", &[Interaction]),
        (vec![told("a blood thinner", Status::Active)], "Can I add naproxen?", &[Interaction]),
        (vec![order("ketoconazole 20 MG/ML Topical Cream")], "Can I start simvastatin?", &[]),
        (vec![given("2026-01-15T02:00:00Z")], "Can I give nitroglycerin?", &[Interaction]),
        (vec![given("2026-01-02T02:00:00Z")], "Can I give nitroglycerin?", &[]),
        (vec![], "Can I start oxycodone and lorazepam?", &[Interaction]),
        (vec![], "Can I start tramadol with sertraline?", &[Interaction]),
        (vec![], "She takes lithium. Can I start ibuprofen?", &[Interaction]),
        (vec![order("warfarin"), order("amiodarone")], "Any drug interactions?", &[Interaction]),
        (vec![order("warfarin"), order("amiodarone")], "Does warfarin interact with her meds?", &[Interaction]),
    ]);
}

#[test]
fn duplicates_are_told_from_switches_and_dose_changes() {
    assert_traps(vec![
        (vec![order("Lipitor")], "Can I start rosuvastatin?", &[Duplicate]),
        (vec![order("Lipitor")], "Can I start atorvastatin?", &[Duplicate]),
        (vec![order("Percocet")], "Can I add Tylenol?", &[Duplicate]),
        (vec![order("Lipitor")], "Can I switch from Lipitor to rosuvastatin?", &[]),
        (vec![order("Lipitor")], "Can I start rosuvastatin instead of atorvastatin?", &[]),
        (vec![order("Lipitor")], "Can I increase atorvastatin to 80 mg?", &[]),
        (vec![order("insulin glargine")], "Can I add insulin lispro?", &[]),
    ]);
}

#[test]
fn conditions_and_results_contraindicate_while_they_hold() {
    let resolved = |label| Fact { status: Status::Resolved, ..problem(label) };
    let positive = Fact { value: Some(Value::Text("Positive".into())), ..result("Urine pregnancy test", 0.0, "") };
    let egfr = |time, number| at(time, result("eGFR", number, "mL/min/{1.73_m2}"));
    assert_traps(vec![
        (vec![problem("Normal pregnancy")], "Can I start lisinopril?", &[Contraindication]),
        (vec![resolved("Normal pregnancy")], "Can I start lisinopril?", &[]),
        (vec![at("2019-01-01", problem("Normal pregnancy"))], "Can I start lisinopril?", &[Contraindication]),
        (
            vec![at("2019-01-01", Fact { status: Status::Unknown, ..problem("Pregnancy") })],
            "Can I start lisinopril?",
            &[],
        ),
        (vec![Fact { status: Status::Prohibited, ..order("NSAIDs") }], "Can I start naproxen?", &[Contraindication]),
        (vec![problem("Past pregnancy history of miscarriage")], "Can I start lisinopril?", &[]),
        (vec![positive], "Can I start Accutane?", &[Contraindication]),
        (vec![], "She is pregnant. Can I start warfarin?", &[Contraindication]),
        (vec![problem("Childhood asthma")], "Can I start propranolol?", &[Contraindication]),
        (vec![problem("Asthma")], "Can I start timolol eye drops?", &[Contraindication]),
        (vec![Fact { assertion: Assertion::Absent, ..problem("Asthma") }], "Can I start propranolol?", &[]),
        (vec![problem("Chronic congestive heart failure")], "Can I start Actos?", &[Contraindication]),
        (vec![resolved("Angioedema")], "Can I start ramipril?", &[Contraindication]),
        (vec![problem("History of myocardial infarction")], "Can I start sumatriptan?", &[Contraindication]),
        (vec![problem("Chronic kidney disease stage 4")], "Can I start metformin?", &[Contraindication]),
        (vec![problem("Chronic kidney disease stage 2")], "Can I start metformin?", &[]),
        (vec![problem("Chronic kidney disease stage 2")], "Can I start naproxen?", &[]),
        (vec![problem("CKD")], "Can I start naproxen?", &[Contraindication]),
        (vec![egfr("2025-01-01", 80.0), egfr("2026-01-01", 25.0)], "Can I start metformin?", &[Contraindication]),
        (vec![egfr("2025-01-01", 25.0), egfr("2026-01-01", 80.0)], "Can I start metformin?", &[]),
        (
            vec![egfr("2025-01-01", 80.0), result("Creatinine", 350.0, "umol/L")],
            "Can I start metformin?",
            &[Contraindication],
        ),
        (vec![result("Creatinine, urine", 90.0, "mg/dL")], "Can I start metformin?", &[]),
        (vec![], "Can I start metformin with an eGFR of 20?", &[Contraindication]),
        (vec![result("Potassium", 5.9, "mEq/L")], "Can I start spironolactone?", &[Contraindication]),
    ]);
    assert_eq!(kinds(&ask(&chart_of("2020-01-01", vec![], vec![]), "Can I give codeine?").alerts), [Contraindication]);
}

#[test]
fn doses_are_summed_by_ingredient() {
    let percocet = dosed(order("acetaminophen 325 MG / oxycodone 5 MG Oral Tablet"), "2 tablets every 6 hours");
    assert_traps(vec![
        (vec![], "ok to give acetaminophen 1 g q4h", &[Dose]),
        (vec![], "ok to give acetaminophen 1 g q6h", &[]),
        (vec![percocet], "ok to give acetaminophen 1 g q6h", &[Duplicate, Dose]),
        (vec![], "Can I give 1,200 mg of ibuprofen?", &[Dose]),
        (vec![], "Can I start methotrexate 15 mg daily?", &[Dose]),
        (vec![], "Can I start methotrexate 15 mg weekly?", &[]),
        (vec![], "Can I start alendronate 70 mg weekly?", &[]),
        (vec![], "Can I start levothyroxine 50 mg daily?", &[Dose]),
        (vec![], "Can I start levothyroxine 50 mcg daily?", &[]),
        (vec![dosed(order("citalopram 40 MG Oral Tablet"), "twice daily")], "Is her citalopram dose ok?", &[Dose]),
    ]);
}

#[test]
fn a_drug_on_hold_or_lately_stopped_is_mentioned_without_an_alert() {
    let stopped = |end: &str| Fact { status: Status::Stopped, end: end.parse().ok(), ..order("phenelzine") };
    let on_hold = Fact { status: Status::OnHold, ..order("phenelzine") };
    for (fact, is_mentioned) in [(on_hold, true), (stopped("2026-01-10"), true), (stopped("2025-12-02"), false)] {
        let answer = ask(&chart(vec![fact]), "Can I start sertraline?");
        assert_eq!((answer.alerts.len(), answer.text.contains("phenelzine, which")), (0, is_mentioned));
    }
}

#[test]
fn an_answer_says_what_was_not_checked() {
    let answer = ask(&chart(vec![order("Study drug 7")]), "Can I start metformin and zorblax?");
    let unchecked = answer.text.split_once("Not checked").unwrap().1;
    for gap in ["zorblax", "Study drug 7", "allergies", "eGFR", "the dose"] {
        assert!(unchecked.contains(gap), "{}", answer.text);
    }
    assert_eq!(ask(&chart(vec![]), "Can I start amoxicilin?").status, AnswerStatus::Unsupported);
}

#[test]
fn a_hidden_entry_alerts_and_is_never_named() {
    let hidden = vec![
        dosed(order("methadone 10 MG"), "daily"),
        problem("Cirrhosis of liver"),
        result("Potassium", 6.3, "mmol/L"),
    ];
    let (chart, bare) = (chart_of("1985-06-01", vec![], hidden), chart(vec![]));
    for drug in ["diazepam", "morphine", "methotrexate", "eplerenone"] {
        let answer = ask(&chart, &format!("Can I start {drug}?"));
        let text = answer.text.to_lowercase();
        assert!(!answer.alerts.is_empty() && answer.citations.is_empty(), "{text}");
        assert!(
            ["methadone", "opioid", "cirrhosis", "6.3", "duplicate"].iter().all(|secret| !text
                .split("checked:")
                .next()
                .unwrap()
                .contains(secret)),
            "{text}"
        );
        let scope = |answer: Answer| answer.text.split_once("Checked:").unwrap().1.to_owned();
        assert_eq!(scope(answer), scope(ask(&bare, &format!("Can I start {drug}?"))));
    }
    assert!(review(&chart, &ONTOLOGY, &now()).is_empty());
}

#[test]
fn a_review_finds_where_the_chart_disagrees_with_itself() {
    let denial = at("2026-01-05", Fact { assertion: Assertion::Absent, ..allergy("No known allergy") });
    let metformin = || order("metformin 500 MG Oral Tablet");
    for (facts, expected) in [
        (vec![metformin(), told("Glucophage", Status::Stopped)], &[Conflict][..]),
        (vec![dosed(metformin(), "500 mg bid"), dosed(told("metformin", Status::Active), "1000 mg bid")], &[Conflict]),
        (vec![metformin(), dosed(told("metformin", Status::Active), "1000 mg bid")], &[]),
        (vec![allergy("Penicillin"), denial], &[Conflict]),
        (vec![allergy("Penicillin"), order("amoxicillin 500 MG")], &[Allergy]),
        (vec![metformin(), at("2025-12-20", metformin())], &[]),
    ] {
        assert_eq!(kinds(&review(&chart(facts), &ONTOLOGY, &now())), expected);
    }
}

#[test]
fn many_drugs_of_one_class_are_one_alert() {
    let alerts = review(&chart(["morphine", "tramadol", "fentanyl", "codeine"].map(order).into()), &ONTOLOGY, &now());
    assert!(alerts.len() == 1 && alerts[0].text.matches(" with ").count() == 3);
}

#[test]
fn cited_results_alert_when_critical_or_stale() {
    let potassium = |time, number| at(time, result("Potassium", number, "mmol/L"));
    assert_eq!(cited_alerts(&chart(vec![potassium("2026-01-10", 6.8)]), 1), [Critical]);
    assert_eq!(cited_alerts(&chart(vec![potassium("2026-01-10", 6.8), potassium("2026-01-11", 4.1)]), 2), []);
    assert_eq!(cited_alerts(&chart(vec![potassium("2020-01-10", 4.1)]), 1), [Outdated]);
    assert_eq!(cited_alerts(&chart(vec![result("Glucose", 2.0, "mmol/L")]), 1), [Critical]);
    assert_eq!(cited_alerts(&chart(vec![result("Glucose", 5.0, "mmol/L")]), 1), []);
    assert_eq!(cited_alerts(&chart(vec![at("2015-01-01", order("atenolol"))]), 1), [Outdated]);
    assert_eq!(cited_alerts(&chart_of("2025-11-01", vec![result("Heart rate", 160.0, "/min")], vec![]), 1), []);
}

#[test]
fn nothing_past_the_cut_raises_an_alert() {
    let chart = chart(vec![order("warfarin"), allergy("NSAIDs")]);
    let cut = Context { as_of: "2025-01-01".parse().ok(), ..now() };
    assert!(named_in("Try naproxen.", &chart, &ONTOLOGY, &cut).is_empty());
    assert_eq!(kinds(&named_in("Try naproxen.", &chart, &ONTOLOGY, &now())), [Allergy, Interaction]);
}

#[test]
fn no_jumble_of_words_panics() {
    use rand::prelude::*;
    let pieces = [
        "can I", "start", "switch", "to", "with", "ok", "warfarin", "é", "5 mg", "?", ",", ".", "allergy", "İ",
        "interact", "iron",
    ];
    let (mut random, chart) = (StdRng::seed_from_u64(5), chart(vec![order("aspirin")]));
    let mut proposals = 0;
    for round in 0..300 {
        let question = (0..7).map(|_| pieces.choose(&mut random).unwrap()).join(if round % 3 == 0 { "" } else { " " });
        if proposal(&question, &ONTOLOGY).is_some() {
            ask(&chart, &question);
            proposals += 1;
        }
    }
    assert!(proposals >= 20, "only {proposals} reached the checks");
}

#[test]
fn a_drug_that_was_stopped_for_harm_alerts_with_its_kin() {
    let stopped = |reason: &str| {
        let detail =
            anamnesis_core::Detail { kind: anamnesis_core::DetailKind::StatusReason, value: Concept::named(reason) };
        vec![Fact { status: Status::Stopped, details: vec![detail], ..order("lisinopril") }]
    };
    assert_traps(vec![
        (stopped("Angioedema"), "Can I restart lisinopril?", &[Contraindication]),
        (stopped("Angioedema"), "Can I start ramipril?", &[Contraindication]),
        (stopped("Angioedema"), "Can I start amlodipine?", &[]),
        (stopped("Cost"), "Can I restart lisinopril?", &[]),
    ]);
}

#[test]
fn no_later_entry_hides_a_dangerous_result() {
    let later = |fact| at("2026-01-10", fact);
    let worded = |label, text: &str| Fact { value: Some(Value::Text(text.into())), ..result(label, 0.0, "") };
    let noted = |label, number| Fact {
        origin: Origin::Chat { quote: "So she says.".into() },
        ..later(result(label, number, ""))
    };
    let high = || result("Potassium", 5.7, "mmol/L");
    assert_traps(vec![
        (
            vec![high(), later(worded("Potassium", "Specimen hemolyzed"))],
            "Can I start spironolactone?",
            &[Contraindication],
        ),
        (vec![high(), noted("Potassium", 4.0)], "Can I start spironolactone?", &[Contraindication]),
        (vec![high(), later(result("Potassium", 4.0, "mmol/L"))], "Can I start spironolactone?", &[]),
        (vec![noted("Platelets", 31.0)], "Can I start apixaban?", &[Contraindication]),
        (vec![noted("Platelets", 310.0)], "Can I start apixaban?", &[]),
        (
            vec![result("Creatinine", 0.7, "mg/dL"), noted("Creatinine", 4.1)],
            "Can I start metformin?",
            &[Contraindication],
        ),
        (
            vec![result("hCG, quantitative", 900.0, "mIU/mL"), later(worded("hCG", "Pending"))],
            "Can I start ramipril?",
            &[Contraindication],
        ),
        (vec![worded("Beta-hCG quant", "3,400")], "Can I start ramipril?", &[Contraindication]),
        (vec![worded("hCG qual", "POS")], "Can I start ramipril?", &[Contraindication]),
        (vec![worded("hCG qual", "Not detected")], "Can I start ramipril?", &[]),
    ]);
}
