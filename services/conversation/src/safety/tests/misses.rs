//! Risks that a route, a brand or a wording could hide, each with its near misses.

use super::*;

#[test]
fn an_absorbed_drug_is_checked_whatever_its_route() {
    let embolism = || problem("History of pulmonary embolism");
    assert_traps(vec![
        (vec![order("nitroglycerin 2 % Topical Ointment")], "Can I start sildenafil?", &[Interaction]),
        (vec![order("sildenafil")], "Can I start nitroglycerin ointment?", &[Interaction]),
        (vec![embolism()], "Can I start NuvaRing vaginal ring?", &[Contraindication]),
        (vec![embolism(), order("NuvaRing Vaginal System")], "Any drug interactions?", &[Contraindication]),
        (vec![embolism()], "Can I start estradiol gel?", &[Contraindication]),
        (vec![problem("Coronary artery disease")], "Can I give sumatriptan nasal spray?", &[Contraindication]),
        (vec![problem("Malignant hyperthermia")], "Can I give inhaled sevoflurane?", &[Contraindication]),
        (vec![order("warfarin")], "Can I give ketorolac nasal spray?", &[Interaction]),
        (vec![order("warfarin")], "Can I give ketorolac eye drops?", &[]),
        (vec![order("warfarin")], "Can I give ibuprofen gel capsules?", &[Interaction]),
        (vec![order("warfarin")], "Can I give ibuprofen gel?", &[]),
        (vec![order("tizanidine")], "Can I start ciprofloxacin for her ear infection?", &[Interaction]),
        (vec![order("tizanidine")], "Can I start ciprofloxacin ear drops?", &[]),
    ]);
}

#[test]
fn live_vaccines_are_told_from_others_for_the_same_disease() {
    let chart = chart(vec![order("adalimumab")]);
    let alerts = |vaccine| kinds(&ask(&chart, &format!("Can I give {vaccine}?")).alerts);
    for live in ["FluMist", "FluMist nasal spray", "the nasal flu vaccine", "Zostavax", "Vivotif", "oral polio vaccine"]
    {
        assert_eq!(alerts(live), [Interaction], "{live}");
    }
    for live in ["the flu vaccine intranasally", "the flu vaccine as a nasal spray", "typhoid vaccine orally", "Ixchiq"]
    {
        assert_eq!(alerts(live), [Interaction], "{live}");
    }
    for other in [
        "a non-live flu vaccine",
        "a non-live zoster vaccine",
        "Fluzone",
        "a flu shot",
        "Shingrix",
        "Typhim",
        "polio vaccine",
        "Jynneos",
    ] {
        assert_eq!(alerts(other), [], "{other}");
    }
    let drugs = &ONTOLOGY.drugs;
    assert!(drugs.covers_vaccine(&drugs.vaccine("flu").unwrap(), &Concept::named("FluMist")));
    assert!(drugs.covers_vaccine(&drugs.vaccine("shingles").unwrap(), &Concept::named("zoster vaccine, live")));
}

#[test]
fn a_product_tells_its_route_where_the_order_does_not() {
    assert_traps(vec![
        (vec![], "Can I start Ozempic 1 mg daily?", &[Dose]),
        (vec![], "Can I start semaglutide 0.5mg daily?", &[Dose]),
        (vec![dosed(order("Ozempic"), "1 mg daily")], "Any drug interactions?", &[Dose]),
        (vec![dosed(order("Ozempic"), "1 mg weekly")], "Can I increase semaglutide to 10 mg?", &[Dose]),
        (vec![], "Can I start Ozempic 1 mg weekly?", &[]),
        (vec![], "Can I start Rybelsus 14 mg daily?", &[]),
        (vec![], "Can I start semaglutide 7 mg daily?", &[]),
        (vec![], "Can I start methotrexate 15 mg subcutaneously daily?", &[Dose]),
    ]);
    assert!(ask(&chart(vec![]), "Can I start semaglutide 7 mg daily?").text.contains("the adult oral limit"));
}

#[test]
fn a_loading_dose_is_no_daily_dose() {
    assert_traps(vec![
        (vec![], "Can I give clopidogrel 600 mg once?", &[]),
        (vec![], "Can I start clopidogrel 75 mg daily?", &[]),
        (vec![], "Can I start clopidogrel 300 mg daily?", &[Dose]),
        (vec![], "Can I start clarithromycin 500 mg tid?", &[]),
    ]);
}

#[test]
fn rarer_conditions_contraindicate_and_their_neighbours_do_not() {
    let traps = [
        ("DPD deficiency", "capecitabine", true),
        ("Dihydropyrimidine dehydrogenase deficiency", "5-FU", true),
        ("Partial DPD deficiency", "fluorouracil cream", true),
        ("G6PD deficiency", "capecitabine", false),
        ("Iron deficiency", "capecitabine", false),
        ("TPMT deficiency", "azathioprine", true),
        ("HLA-B*57:01 positive", "abacavir", true),
        ("HLA-B*57:01 negative", "abacavir", false),
        ("HLA-B27 positive", "abacavir", false),
        ("Pseudocholinesterase deficiency", "succinylcholine", true),
        ("Mechanical mitral valve replacement", "apixaban", true),
        ("Mechanical low back pain", "apixaban", false),
        ("Myasthenia gravis", "azithromycin", true),
        ("Chronic hepatitis B", "rituximab", true),
        ("Hepatitis B immune", "rituximab", false),
        ("Immune to hepatitis B", "rituximab", false),
        ("Chronic hepatitis B, immune tolerant phase", "rituximab", true),
        ("Hepatitis B immune due to past infection", "rituximab", true),
        ("HIV disease", "Varivax", true),
        ("AIDS", "FluMist", true),
        ("HIV disease", "Shingrix", false),
        ("HIV screening", "Varivax", false),
        ("Dependence on renal dialysis", "a Fleet enema", true),
        ("Deep vein thrombosis", "TXA", true),
        ("Pregnancy", "tretinoin", true),
        ("Pregnancy", "tretinoin cream", false),
        ("Hepatitis C", "rituximab", false),
        ("Screening for hepatitis B", "rituximab", false),
        ("Pregnancy with previous cesarean section", "lisinopril", true),
    ];
    let wrong = traps.into_iter().filter(|(label, drug, alerts)| {
        let answer = ask(&chart(vec![problem(label)]), &format!("Can I start {drug}?"));
        kinds(&answer.alerts).contains(&Contraindication) != *alerts
    });
    assert_eq!(wrong.collect_vec(), []);
    assert_traps(vec![
        (vec![], "She is pregnant and has a history of asthma. Can I start warfarin?", &[Contraindication]),
        (vec![], "She is not pregnant. Can I start warfarin?", &[]),
    ]);
}

#[test]
fn a_local_route_counts_only_beside_the_drug() {
    let chart = chart(vec![order("warfarin"), problem("Pregnancy")]);
    let is_alerted = |question: &&str| !ask(&chart, question).alerts.is_empty();
    let systemic = [
        "Can I start isotretinoin since the cream failed?",
        "Can I start isotretinoin - cream is not working?",
        "Can I add isotretinoin to the cream?",
        "Can I switch from clindamycin gel to isotretinoin?",
        "The cream failed, is isotretinoin ok?",
        "Can I start Bactrim? She has an eye infection.",
        "Can I start Bactrim to treat her ear infection?",
        "Can I treat her ear with Bactrim?",
        "Can I start fluconazole, she has a vaginal yeast infection?",
        "Can I start fluconazole 150 mg vaginal candidiasis?",
        "Can I start Bactrim and topical mupirocin?",
        "Can I start diclofenac gel or tablets?",
        "Can I start diclofenac gel for a week, then 50 mg PO bid?",
    ];
    assert_eq!(systemic.into_iter().filter(|question| !is_alerted(question)).collect_vec(), [""; 0]);
    let local = [
        "Can I start diclofenac 1% gel for her knee?",
        "Can I start diclofenac 2 g topically qid?",
        "Is topical diclofenac ok?",
        "Can I give ketorolac drops in the left eye?",
        "Is diclofenac gel ok with her meds?",
        "Can I start acetaminophen and topical diclofenac?",
        "Can I start ciprofloxacin 0.3% ophthalmic solution, 2 drops q4h?",
    ];
    assert_eq!(local.into_iter().filter(is_alerted).collect_vec(), [""; 0]);
    assert_traps(vec![
        (vec![order("Ciprofloxacin for ear infection")], "Can I start tizanidine?", &[Interaction]),
        (vec![order("Ciprofloxacin powder for inhalation")], "Can I start tizanidine?", &[]),
    ]);
}

#[test]
fn an_injection_has_its_own_limit() {
    assert_traps(vec![
        (vec![], "Can I start methotrexate injection 250 mg weekly?", &[Dose]),
        (vec![], "Can I start Otrexup 100 mg weekly?", &[Dose]),
        (vec![], "Can I start Rasuvo 25 mg weekly?", &[]),
        (vec![], "Can I start semaglutide 10 mg weekly?", &[Dose]),
        (vec![], "Can I start semaglutide 25 mg once a week?", &[Dose]),
        (vec![], "Can I start injectable semaglutide 10 mg?", &[Dose]),
        (vec![], "Can I start Ozempic 2 mg twice a week?", &[Dose]),
        (vec![dosed(order("semaglutide"), "10 mg weekly")], "Any drug interactions?", &[Dose]),
    ]);
}

#[test]
fn what_was_not_checked_is_not_called_checked() {
    let text = ask(&chart(vec![order("warfarin")]), "Can I start ibuprofen gel 5 g tid?").text;
    assert!(!text.contains("Checked:") && text.contains("anything but allergies"), "{text}");
}

#[test]
fn each_step_of_a_regimen_has_its_own_frequency() {
    assert_traps(vec![
        (vec![], "Can I give clopidogrel 300 mg load followed by 75 mg daily?", &[]),
        (vec![], "Can I give prasugrel 60 mg loading dose then 10 mg daily?", &[]),
        (vec![], "Can I give clopidogrel 300 mg now and 75 mg daily?", &[]),
        (vec![], "Can I give clopidogrel 75 mg daily after a 600 mg load?", &[]),
        (vec![], "Can I give 600 mg of clopidogrel, then 75 mg daily?", &[]),
        (vec![], "Can I give clopidogrel 300 mg then 75 daily?", &[]),
        (vec![], "Can I give clopidogrel 900 mg then 75 mg daily?", &[Dose]),
        (vec![], "Can I give prasugrel 60 mg once, then 60 mg daily?", &[Dose]),
        (vec![], "Can I start apixaban 10 mg bid for 7 days, then 5 mg bid?", &[]),
        (vec![], "Can I start metformin 500 mg bid, then increase to 1500 mg?", &[Dose]),
        (vec![], "Can I start metformin 1500 mg qam and 1500 mg qpm?", &[Dose]),
        (vec![], "Can I start apixaban 10 mg bid and then 5 mg bid?", &[]),
        (vec![], "Can I start methotrexate 15 mg weekly, then check labs daily?", &[]),
        (vec![], "Can I start methotrexate 15 mg weekly, then daily?", &[Dose]),
        (vec![], "Can I increase lisinopril from 10 mg to 100 mg daily?", &[Dose]),
        (vec![], "Can I give ibuprofen 400 mg q6h, up to 2400 mg a day?", &[]),
        (vec![], "Can I give ketorolac 30 mg IV, then 20 mg PO q6h?", &[Dose]),
        (vec![], "Can I give atorvastatin 80 mg and 600 mg of clopidogrel?", &[]),
        (vec![dosed(order("clopidogrel"), "75 mg daily")], "Can she take clopidogrel 300 mg once?", &[]),
    ]);
}

#[test]
fn a_dose_is_read_as_prescribers_write_it() {
    assert_traps(vec![
        (vec![], "Can I give Tylenol 500 mg 3 tabs q6h?", &[Dose]),
        (vec![], "Can I give Tylenol 1000 mg (2 tabs) q6h?", &[]),
        (vec![], "Can I give Tylenol 500 mg q6h, 30 tablets?", &[]),
        (vec![], "Can I start methotrexate 10 mg 5 days a week?", &[Dose]),
        (vec![], "Can I start methotrexate 10 mg/day?", &[Dose]),
        (vec![], "Can I give acetaminophen 1000 mg/dose q4h?", &[Dose]),
        (vec![], "Can I give acetaminophen 1000 mg q4 prn?", &[Dose]),
        (vec![], "Can I give acetaminophen 1000 mg q8?", &[]),
        (vec![], "Can I start daily methotrexate 15 mg?", &[Dose]),
        (vec![], "Can I give methotrexate 25 mg IM daily?", &[Dose]),
        (vec![], "Can I start citalopram 40 mg morning and night?", &[Dose]),
        (vec![], "Can I start metformin 2000 mg divided bid?", &[]),
        (vec![], "Can I start metformin 3000 mg a day divided tid?", &[Dose]),
    ]);
}

#[test]
fn a_divided_dose_is_shown_rounded() {
    let text = ask(&chart(vec![]), "Can I give acetaminophen 1000 mg/day divided q8?").text;
    assert!(text.contains("333.333 mg 3 times a day"), "{text}");
}
