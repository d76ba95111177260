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
    for other in ["Fluzone", "a flu shot", "Shingrix", "Typhim", "polio vaccine", "Jynneos"] {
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
