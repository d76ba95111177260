use anamnesis_core::{Coding, Concept, FactKind, Found, system};
use itertools::Itertools;
use rand::prelude::*;

use super::tables::{self, items, rows};
use super::{MentionKind, Relation, Terms, words};

const LOCAL_ICD9: &str = "https://hospital.example/codes/diagnosis-icd9";
const LOCAL_ICD10: &str = "https://hospital.example/codes/diagnosis-icd10";

fn terms() -> Terms {
    Terms::open(None).unwrap()
}

fn sent(label: &str, system: &str, code: &str) -> Concept {
    Concept { label: label.into(), codings: vec![Coding::sent(system, code, None)] }
}

fn code_in(codings: &[Coding], system: &str) -> Option<(String, Found)> {
    codings.iter().find(|coding| coding.system == system).map(|coding| (coding.code.clone(), coding.found))
}

fn coded(mut concept: Concept, kind: FactKind, system: &str) -> Option<(String, Found)> {
    terms().code(&mut concept, kind);
    code_in(&concept.codings, system)
}

fn covers(phrase: &str, concept: &Concept) -> bool {
    let terms = terms();
    terms.covers(&terms.lookup(phrase).unwrap_or_else(|| panic!("{phrase} is not known")), concept)
}

fn mentioned(text: &str) -> Vec<&str> {
    terms().mentions(text).into_iter().map(|mention| &text[mention.range]).collect()
}

#[test]
fn wordings_of_one_thing_share_a_meaning() {
    for (one, other) in [
        ("Renal calculi", "stone in the kidney"),
        ("Hepatomegaly", "enlarged liver"),
        ("Pre-eclampsia", "preeclampsia"),
        ("Iron-deficiency anaemia", "iron deficiency anemia, unspecified"),
        ("Ménière's disease", "menieres disorder"),
        ("Gastro-oesophageal reflux", "gastroesophageal reflux"),
    ] {
        assert_eq!(words::meaning(one), words::meaning(other), "{one}");
    }
    for (one, other) in [
        ("ulcer with bleeding without perforation", "ulcer with perforation without bleeding"),
        ("radial injury", "radiation injury"),
        ("family history of cancer", "history of familial cancer"),
    ] {
        assert_ne!(words::meaning(one), words::meaning(other), "{one}");
    }
}

#[test]
fn links_names_abbreviations_and_close_phrases() {
    let terms = terms();
    for (phrase, icd, found) in [
        ("Asthma", "J45.909", Found::Matched),
        ("Rhinitis - allergic", "J30.9", Found::Matched),
        ("Atrial fibrillation (AF)", "I48.91", Found::Matched),
        ("T2DM", "E11.9", Found::Mapped),
        ("mild basal atelectasis", "J98.11", Found::Inferred),
        ("diverticulitus", "K57.92", Found::Inferred),
        ("thickening of the trachea", "J39", Found::Inferred),
    ] {
        let (code, how) = code_in(&terms.link(phrase), system::ICD10CM).unwrap_or_else(|| panic!("{phrase}"));
        assert!(code.starts_with(icd), "{phrase}: {code}");
        assert_eq!(how == Found::Inferred, found == Found::Inferred, "{phrase}");
    }
    assert_eq!(code_in(&terms.link("heart attack"), system::SNOMED), Some(("22298006".into(), Found::Matched)));
}

#[test]
fn links_nothing_when_unsure() {
    let terms = terms();
    for phrase in
        ["", "x", "down", "the weather today", "maxillary sinus", "hydralazine", "lisinopril 10 mg", "indigent"]
    {
        assert!(terms.link(phrase).is_empty(), "{phrase}");
    }
    assert!(terms.link(&"asthma ".repeat(1000)).is_empty());
}

#[test]
fn a_vague_word_alone_codes_nothing() {
    let terms = terms();
    for phrase in ["scapholunate effusion", "identity theft crisis", "hypothenar atrophy"] {
        assert_eq!(code_in(&terms.link(phrase), system::ICD10CM), None, "{phrase}");
    }
}

#[test]
fn a_tumor_is_no_cancer_unless_called_one() {
    let terms = terms();
    let icd = |phrase: &str| code_in(&terms.link(phrase), system::ICD10CM).unwrap_or_else(|| panic!("{phrase}")).0;
    for site in ["conus medullaris", "uvula", "omentum"] {
        assert!(icd(&format!("tumor of the {site}")).starts_with("D49"), "{site}");
        assert!(icd(&format!("adenocarcinoma of the {site}")).starts_with('C'), "{site}");
    }
}

#[test]
fn never_takes_one_drug_for_another() {
    let terms = terms();
    assert_eq!(code_in(&terms.link("warfarin overdose"), system::ICD10CM).unwrap().0, "T45.511");
    assert!(terms.link("warfarim overdose").iter().all(|coding| !coding.code.starts_with("T45")));
}

#[test]
fn codes_are_added_beside_those_sent() {
    let mut concept = sent("Sugar", system::SNOMED, "44054006");
    terms().code(&mut concept, FactKind::Problem);
    assert_eq!(code_in(&concept.codings, system::SNOMED), Some(("44054006".into(), Found::Sent)));
    assert_eq!(code_in(&concept.codings, system::ICD10CM), Some(("E11.9".into(), Found::Mapped)));
    let once = concept.clone();
    terms().code(&mut concept, FactKind::Problem);
    assert_eq!(concept, once);
}

#[test]
fn reads_icd_codes_without_dots_under_local_systems() {
    let icd = |system, code| coded(sent("", system, code), FactKind::Problem, system::ICD10CM).map(|coding| coding.0);
    assert_eq!(icd(LOCAL_ICD10, "E1122").as_deref(), Some("E11.22"));
    assert_eq!(icd("I10", "s72001a").as_deref(), Some("S72.001A"));
    assert_eq!(icd(LOCAL_ICD9, "42731").as_deref(), Some("I48.91"));
    // An accident in ICD-9-CM, though it looks like a metabolic disorder of ICD-10-CM.
    assert_eq!(icd(LOCAL_ICD9, "E8889"), None);
    assert_eq!(icd("https://hospital.example/codes/procedure-icd9", "4019"), None);
    assert_eq!(icd("https://hospital.example/codes/own", "E1122"), None);
}

#[test]
fn a_label_about_a_condition_is_not_coded_as_the_condition() {
    for label in
        ["Family history of asthma", "Screening for asthma", "At risk of asthma", "No asthma", "Suspected asthma"]
    {
        let icd = coded(Concept::named(label), FactKind::Problem, system::ICD10CM);
        assert!(icd.is_none_or(|(code, _)| !code.starts_with('J')), "{label}");
        assert!(!covers("asthma", &Concept::named(label)), "{label}");
    }
}

#[test]
fn procedures_get_snomed_codes_and_other_facts_none() {
    assert_eq!(coded(Concept::named("CABG"), FactKind::Procedure, system::SNOMED).unwrap().0, "232717009");
    assert_eq!(coded(Concept::named("Asthma"), FactKind::Procedure, system::SNOMED), None);
    assert_eq!(coded(Concept::named("Asthma"), FactKind::Result, system::ICD10CM), None);
}

#[test]
fn a_name_covers_what_lies_below_it() {
    for (phrase, concept) in [
        ("diabetes", sent("", system::ICD10CM, "E11.22")),
        ("diabetes", sent("", system::SNOMED, "44054006")),
        ("diabetes", sent("", LOCAL_ICD9, "25000")),
        ("diabetes", Concept::named("T2DM")),
        ("HTN", sent("", LOCAL_ICD10, "I129")),
        ("heart attack", Concept::named("History of myocardial infarction (situation)")),
        ("heart disease", Concept::named("Atrial fibrillation")),
        ("cancer", Concept::named("Hodgkin lymphoma")),
        ("renal disease", Concept::named("CKD stage 3")),
        ("hypokalemia", sent("", LOCAL_ICD10, "E876")),
        ("ankle sprain", sent("", system::ICD10CM, "S93.401A")),
        ("pregnancy", Concept::named("Normal pregnancy")),
        ("opioid use disorder", Concept::named("opioid use disorder")),
        ("appendectomy", Concept::named("Laparoscopic appendectomy")),
        ("bleeding", sent("Intracerebral hemorrhage", LOCAL_ICD9, "431")),
        ("abscess", sent("Peritoneal abscess", LOCAL_ICD10, "K651")),
        ("delirium", sent("Delirium due to conditions classified elsewhere", LOCAL_ICD9, "2930")),
        ("coma", sent("Acute and subacute hepatic failure with coma", LOCAL_ICD10, "K7201")),
        ("GI bleed", Concept::named("Chronic gastric ulcer with hemorrhage, without mention of obstruction")),
        (
            "stroke",
            sent("Personal history of TIA, and cerebral infarction without residual deficits", LOCAL_ICD10, "Z8673"),
        ),
        ("encephalopathy", Concept::named("Metabolic encephalopathy")),
        ("MRSA", sent("", LOCAL_ICD10, "A4102")),
        ("hysterectomy", Concept::named("Abdominal hysterectomy for fibroids")),
        ("nephrectomy", Concept::named("Removal of stent and left nephrectomy")),
        ("MRSA", Concept::named("Methicillin resistant pneumonia due to Staphylococcus aureus")),
        ("overdose", Concept::named("Poisoning by heroin, accidental (unintentional)")),
    ] {
        assert!(covers(phrase, &concept), "{phrase} should cover {}", serde_json::to_string(&concept).unwrap());
    }
}

#[test]
fn a_name_does_not_cover_its_neighbours() {
    for (phrase, label) in [
        ("diabetes", "Prediabetes"),
        ("diabetes", "Diabetes insipidus"),
        ("diabetes", "Family history of diabetes mellitus"),
        ("hypertension", "Pulmonary hypertension"),
        ("hypertension", "Elevated blood pressure reading without diagnosis of hypertension"),
        ("type 2 diabetes", "Type 1 diabetes mellitus with chronic kidney disease stage 2"),
        ("stroke", "Heat stroke"),
        ("cancer", "Benign neoplasm of colon"),
        ("lacunar stroke", "Cerebral infarction"),
        ("viral sinusitis", "Acute bacterial sinusitis"),
        ("stroke", "History of transient ischemic attack"),
        ("pneumothorax", "Pulmonary collapse"),
        ("encephalopathy", "Compression of brain"),
        ("myopathy", "Ischemic cardiomyopathy"),
        ("neuropathy", "Other disorders of neurohypophysis"),
        ("coagulopathy", "Thrombocytopenia"),
        ("bleeding", "Diverticulosis without bleeding"),
        ("bleeding", "Bleeding disorder"),
        ("MRSA", "Methicillin resistant Staphylococcus epidermidis infection"),
        ("overdose", "Lead poisoning"),
        ("hysterectomy", "Excision of polyp of uterus"),
        ("nephrectomy", "Removal of kidney stone"),
        ("nephrectomy", "Excision of Right Kidney, Percutaneous Approach, Diagnostic"),
        ("mastectomy", "Excision of lesion of breast"),
        ("colectomy", "Colon polypectomy"),
        ("overdose", "Carbon monoxide poisoning"),
        ("coma", "Hepatic failure without coma"),
        ("hypoxia", "Acute respiratory failure, unspecified whether with hypoxia or hypercapnia"),
    ] {
        assert!(!covers(phrase, &Concept::named(label)), "{phrase} should not cover {label}");
    }
}

#[test]
fn lookup_guesses_nothing() {
    let terms = terms();
    for phrase in [
        "",
        "diabetes yesterday",
        "diabetis",
        "for chest pain",
        "last",
        "weight",
        "admitted",
        "patient",
        "all",
        "mg",
        "pad",
    ] {
        assert!(terms.lookup(phrase).is_none(), "{phrase}");
    }
    assert!(terms.lookup("colonoscopy").unwrap().is_procedure());
    assert_eq!(terms.lookup("HTN").unwrap().name(), "hypertension");
}

#[test]
fn circumstances_are_not_disorders() {
    let terms = terms();
    assert!(terms.is_disorder(&sent("", system::SNOMED, "44054006")));
    assert!(terms.is_disorder(&Concept::named("Something that no table knows")));
    assert!(!terms.is_disorder(&sent("Full-time employment", system::SNOMED, "160903007")));
    assert!(!terms.is_disorder(&sent("", LOCAL_ICD10, "Z87891")));
}

#[test]
fn mentions_take_the_longest_name() {
    let text =
        "Café: Crohn’s disease, type II diabetes and pain in the left knee; s/p CABG. Denies chest pain, fevers.";
    let names = ["Crohn’s disease", "type II diabetes", "pain in the left knee", "CABG", "chest pain", "fevers"];
    assert_eq!(mentioned(text), names);
    assert_eq!(terms().mentions(text)[3].kind, MentionKind::Procedure);
}

#[test]
fn everyday_words_are_not_mentions() {
    for text in [
        "All is well with Tia and Ms Down; she has cut down, and feels fit in the cold.",
        "PE: normal. Sats 98% on RA. Hearing aid in place. Fall risk is low.",
        "Non-diabetic. Had the flu shot at the cancer center. Weight fell to 70 kg.",
    ] {
        assert_eq!(mentioned(text), [""; 0], "{text}");
    }
    assert_eq!(mentioned("History of PE and htn. MS was ruled out. Has a cold."), ["PE", "htn", "MS", "cold"]);
}

#[test]
fn searches_and_translates() {
    let terms = terms();
    assert_eq!(terms.search("e1122", 5)[0].code, "E11.22");
    assert_eq!(terms.search("otitis", 7).len(), 7);
    let forward = &terms.translate("snomed", "44054006")[0];
    assert_eq!((forward.target.code.as_str(), forward.relation), ("E11.9", Relation::MapsTo));
    assert!(terms.translate(system::ICD10CM, "E11.9").iter().any(|back| back.target.code == "44054006"));
    assert!(terms.translate(system::SNOMED, "0").is_empty());
}

#[test]
fn knows_retired_codes_and_words() {
    let terms = terms();
    assert!(terms.is_retired(&Coding::sent(LOCAL_ICD10, "M545", None)));
    assert!(!terms.is_retired(&Coding::sent(system::ICD10CM, "M54.50", None)));
    assert!(!terms.is_retired(&Coding::sent(system::SNOMED, "1", None)));
    assert!(terms.is_word("Pyelonephritis") && terms.is_word("tables") && !terms.is_word("diabetis"));
}

#[test]
fn any_text_is_taken_without_panic() {
    let parts = [
        "pain", "of", "the", "é", "心", "’s", "non", "-", " - ", "(", ")", " ", " ", "\n", "İ", "MS", "E11.", "ß", "²",
    ];
    let (terms, mut random) = (terms(), StdRng::seed_from_u64(1));
    for _ in 0..300 {
        let text = (0..random.random_range(0..9)).map(|_| parts.choose(&mut random).unwrap()).join("");
        let mentions = terms.mentions(&text);
        assert!(mentions.iter().all(|mention| text.get(mention.range.clone()).is_some()));
        assert!(mentions.iter().tuple_windows().all(|(a, b)| a.range.end <= b.range.start));
        let concept = sent(&text, LOCAL_ICD10, &text);
        terms.link(&text);
        terms.translate(&text, &text);
        terms.is_disorder(&concept);
        terms.lookup(&text).map(|set| terms.covers(&set, &concept));
    }
}

/// Fails when a table has changed and `compile_terms` has not been run since.
#[test]
fn the_starter_pack_holds_the_tables() {
    let terms = terms();
    let pack = terms.pack();
    let is_named = |name: &str, id| {
        let hits = terms.named(name);
        hits.iter().any(|hit| hit.id == id) || pack.entry(id).class == super::release::Class::Other
    };
    for [code, _, icd, names] in rows(include_str!("../../data/terms/snomed.tsv")) {
        let id = pack.find(system::SNOMED, code).unwrap();
        assert_eq!(pack.entry(id).maps.first().map_or("", |&map| pack.entry(map).code), icd, "{code}");
        assert!(items(names).all(|name| is_named(name, id)), "{code}");
    }
    for [code, names] in rows(include_str!("../../data/terms/icd10cm.tsv")) {
        assert!(items(names).all(|name| is_named(name, pack.find(system::ICD10CM, code).unwrap())), "{code}");
    }
    let filed = rows(tables::SITES).flat_map(|row: [&str; 8]| row.into_iter().skip(1));
    let ranges = rows(tables::GROUPS).flat_map(|[_, ranges]| ranges.split([' ', '-', '!']));
    for code in filed.chain(ranges).filter(|code| !code.is_empty() && *code != super::sets::ANYWHERE) {
        assert!(terms.resolve(system::ICD10CM, code).is_some(), "{code}");
    }
}
