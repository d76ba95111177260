use super::*;

fn drugs() -> &'static Drugs {
    static DRUGS: OnceLock<Drugs> = OnceLock::new();
    DRUGS.get_or_init(|| Drugs::open(None).unwrap())
}

fn names(ingredients: &[Ingredient]) -> String {
    ingredients.iter().map(Ingredient::name).collect::<Vec<_>>().join(", ")
}

fn coded(system: &str, code: &str) -> Concept {
    Concept { label: String::new(), codings: vec![Coding::sent(system, code, None)] }
}

#[test]
fn labels_give_their_ingredients() {
    for (label, expected) in [
        ("24 HR metoprolol succinate 100 MG Extended Release Oral Tablet", "metoprolol"),
        ("Losartan Potassium 50 MG", "losartan"),
        ("Potassium Chloride", "potassium chloride"),
        ("Percocet 5/325", "acetaminophen, oxycodone"),
        ("Sulfameth/Trimethoprim DS", "sulfamethoxazole, trimethoprim"),
        ("divalproex sodium", "valproate"),
        ("Lisinopril10mg", "lisinopril"),
        ("caffeine-free Tylenol", "acetaminophen"),
        ("lisinoprl", ""),
        ("statin", ""),
    ] {
        assert_eq!(names(&drugs().identify(&Concept::named(label))), expected, "{label}");
    }
    assert_eq!(names(&drugs().identify(&coded(system::RXNORM, "11289"))), "warfarin");
    assert_eq!(names(&drugs().identify(&coded(system::RXNORM, "349201"))), "valsartan");
}

#[test]
fn classes_brands_and_combinations_cover_the_right_drugs() {
    for (phrase, label, expected) in [
        ("statins", "Lipitor 40 mg", true),
        ("statin", "nystatin", false),
        ("blood thinner", "Eliquis", true),
        ("ACE inhibitor", "hydrochlorothiazide 12.5 MG / lisinopril 20 MG", true),
        ("antibiotics", "Zosyn", true),
        ("insulin", "Lantus", true),
        ("insulin glargine", "insulin lispro", false),
        ("Percocet", "acetaminophen 325 MG", false),
        ("tylenol", "Percocet", true),
        ("antihypertensive", "beta blocker", true),
        ("metoprolol", "beta blocker", false),
        ("hydralazine", "hydroxyzine", false),
    ] {
        let set = drugs().lookup(phrase).expect(phrase);
        assert_eq!(drugs().covers(&set, &Concept::named(label)), expected, "{phrase}: {label}");
    }
    for phrase in ["", "statin dose", "pain", "warfrin", "insulin resistance"] {
        assert!(drugs().lookup(phrase).is_none(), "{phrase}");
    }
}

#[test]
fn prose_mentions_skip_everyday_words() {
    let text = "Él said Yasmin has iron deficiency and insulin resistance. Potassium 4.1 mEq/L. \
                Takes Eliquis, metoprolol tartrate and potassium 20 mEq daily.";
    let found: Vec<_> = drugs().mentions(text).into_iter().map(|mention| &text[mention.range]).collect();
    assert_eq!(found, ["Eliquis", "metoprolol tartrate", "potassium"]);
}

#[test]
fn vaccines_are_known_by_disease_brand_and_code() {
    let covers = |phrase, vaccine: &Concept| drugs().covers_vaccine(&drugs().vaccine(phrase).unwrap(), vaccine);
    assert!(covers("flu shot", &Concept::named("Influenza, seasonal, injectable")));
    assert!(!covers("flu", &Concept::named("Haemophilus influenzae type b")));
    assert!(covers("tetanus", &coded(system::CVX, "115")));
    assert!(covers("MMR", &coded(system::CVX, "03")));
    assert!(!covers("Tdap", &Concept::named("Td (adult)")));
}

#[test]
fn routes_doses_and_frequencies_are_read() {
    let route = |phrase| drugs().route(phrase).unwrap();
    assert_eq!(route("P.O."), route("by mouth"));
    assert_eq!(route("Oral route"), route("PO"));
    assert!(route("IV drip").within(route("intravenous")) && !route("IV").within(route("IV drip")));
    assert!(Route::implied_by("timolol 5 MG/ML Ophthalmic Solution").unwrap().is_local());
    assert_eq!(times_per_day("1 tab q4-6h prn"), Some(6.0));
    assert_eq!(times_per_day("twice daily"), Some(2.0));
    for sig in
        ["1 g q8", "1 g IV Q8 prn", "1 g q8-12", "1 g q 8 w/ food", "1 g q8 to 12 prn.", "1 g every 8 to 12 hours"]
    {
        assert_eq!(times_per_day(sig), Some(3.0), "{sig}");
    }
    assert_eq!(times_per_day("300 mg q4 weekly"), Some(1.0 / 28.0));
    let longer = ["q8 weeks", "q4-6 wks", "q6 to 8 weeks", "q4–6 weeks", "q4 - 6 weeks", "q4/52", "q6 mths", "q4 wkly"];
    for other in longer.into_iter().chain(["5 mg q4 min", "start it in Q4", "stopped Q4 2025"]) {
        assert_eq!(times_per_day(other), None, "{other}");
    }
    let amounts: Vec<_> =
        doses("1,000 mg or 0,5g, not 5 mg/mL, 3 mg/kg or B12").into_iter().map(|dose| dose.1.number).collect();
    assert_eq!(amounts, [1000.0, 0.5]);
}

#[test]
fn an_import_adds_names_and_codes() {
    let folder = tempfile::tempdir().unwrap();
    let row = |rxcui: &str, name: &str, is_name| ImportedDrug {
        rxcui: rxcui.into(),
        name: name.into(),
        ingredients: vec!["Zorblatinib".into()],
        is_name,
    };
    let rows =
        vec![row("9000003", "Zorbo 5 MG", false), row("9000002", "Zorbo", true), row("9000001", "Zorblatinib", true)];
    save_import(folder.path(), rows).unwrap();
    let drugs = Drugs::open(Some(folder.path())).unwrap();
    assert_eq!(names(&drugs.identify(&coded(system::RXNORM, "9000003"))), "zorblatinib");
    let mut brand = Concept::named("Zorbo tablets");
    drugs.code(&mut brand);
    assert_eq!(brand.codes(system::RXNORM).collect::<Vec<_>>(), ["9000001"]);
}
