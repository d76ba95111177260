use super::*;

fn measures() -> Measures {
    Measures::open(None).unwrap()
}

fn name_of(label: &str) -> &'static str {
    measures().identify(&Concept::named(label)).map_or("", Measure::name)
}

#[test]
fn every_measure_is_found_by_its_name_and_has_a_known_unit() {
    for measure in &CATALOG.measures {
        assert_eq!(measures().lookup(measure.name()), Some(measure));
        assert!(measure.unit().is_none_or(units::is_unit), "{}", measure.name());
        assert!(table::list(measure.codes).all(|code| CATALOG.coded(code) == Some(measure)), "{}", measure.name());
    }
}

#[test]
fn every_loinc_code_has_the_right_check_digit() {
    for code in CATALOG.measures.iter().flat_map(|measure| table::list(measure.codes)) {
        let digits = code.chars().rev().filter_map(|c| c.to_digit(10)).enumerate();
        let sum: u32 = digits.map(|(at, digit)| if at % 2 == 1 { digit * 2 % 10 + digit / 5 } else { digit }).sum();
        assert_eq!(sum % 10, 0, "{code}");
    }
}

#[test]
fn neighbours_stay_apart() {
    for (label, expected) in [
        ("Creatinine [Mass/volume] in Serum or Plasma", "creatinine"),
        ("Creatinine, Urine", "urine creatinine"),
        ("Creatinine (urine)", "urine creatinine"),
        ("Creatinine [Mass/volume] in Body fluid", ""),
        ("Creatinine [Mass/time] in Urine", ""),
        ("Hemoglobin A1c/Hemoglobin.total in Blood", "hemoglobin A1c"),
        ("Haemoglobin", "hemoglobin"),
        ("Cholesterol in LDL [Mass/volume] in Serum or Plasma by Direct assay", "LDL cholesterol"),
        ("Cholesterol in HDL [Mass/volume] in Serum or Plasma", "HDL cholesterol"),
        ("Body mass index (BMI) [Ratio]", "BMI"),
        ("Body mass index (BMI) [Percentile] Per age and sex", "BMI percentile"),
        ("Weight (lbs)", "weight"),
        ("Weight-for-length Per age and sex", "weight-for-length percentile"),
        ("K", "potassium"),
        ("serum potassium level", "potassium"),
        ("pressure", ""),
        ("blood", ""),
    ] {
        assert_eq!(name_of(label), expected, "{label}");
    }
}

#[test]
fn a_code_decides_before_the_label() {
    let creatinine = |code, display| Concept {
        label: "Creatinine".into(),
        codings: vec![Coding::sent(system::LOINC, code, display)],
    };
    assert_eq!(measures().identify(&creatinine("2161-8", None)).unwrap().name(), "urine creatinine");
    assert!(measures().identify(&creatinine("12190-5", Some("Creatinine [Mass/volume] in Body fluid"))).is_none());
    let folder = tempfile::tempdir().unwrap();
    save_import(folder.path(), vec![("12190-5".into(), "Creatinine [Mass/volume] in Body fluid".into())]).unwrap();
    assert!(Measures::open(Some(folder.path())).unwrap().identify(&creatinine("12190-5", None)).is_none());
}

#[test]
fn panels_and_families_cover_their_parts() {
    let covers = |phrase, label| measures().covers(measures().lookup(phrase).unwrap(), &Concept::named(label));
    assert!(covers("troponin", "Troponin T") && covers("lipids", "LDL") && covers("glucose", "Fasting glucose"));
    assert!(!covers("cholesterol", "LDL") && !covers("fasting glucose", "Glucose"));
}

#[test]
fn units_convert_or_refuse() {
    for (number, from, to, measure, expected) in [
        (98.6, "[degF]", "°C", "", Some(37.0)),
        (150.0, "[lb_av]", "kg", "", Some(68.04)),
        (88.4, "µmol/L", "mg/dL", "creatinine", Some(1.0)),
        (88.4, "umol/L", "mg/dL", "", None),
        (5.0, "mEq/L", "mmol/L", "calcium", Some(2.5)),
        (53.0, "mmol/mol", "%", "a1c", Some(7.0)),
        (53.0, "mmol/mol", "%", "", None),
        (7.5, "x10^9/L", "K/uL", "", Some(7.5)),
        (72.0, "{beats}/min", "bpm", "", Some(72.0)),
        (50.0, "mL/min/{1.73_m2}", "ml/min/1.73 m²", "", Some(50.0)),
        (120.0, "mm[Hg]", "mm Hg", "", Some(120.0)),
        (1.0, "mg", "mL", "", None),
        (1.0, "", "mg", "", None),
        (31.0, "", "10*3/uL", "platelets", Some(31.0)),
        (31000.0, "", "10*3/uL", "platelets", Some(31.0)),
        (177.0, "", "mg/dL", "creatinine", Some(2.0)),
        (25.0, "", "mg/dL", "creatinine", None),
        (22.0, "", "mg/dL", "glucose", None),
        (80.0, "", "kg", "weight", None),
    ] {
        let converted = measures().convert(&Quantity::new(number, from), to, measures().lookup(measure));
        assert_eq!(converted.map(|number| (number * 100.0).round() / 100.0), expected, "{from} to {to}");
    }
}

#[test]
fn short_names_in_prose_need_a_number() {
    let text = "Pt may lead the way. Takes 5 mg 2 times. Na 140 K 4.1, A1c is high.";
    let found = measures().mentions(text).into_iter().map(|mention| mention.measure.name()).collect_vec();
    assert_eq!(found, ["sodium", "potassium", "hemoglobin A1c"]);
}

#[test]
fn every_bare_number_has_a_unit_that_converts() {
    for [unit, _, _, names] in table::rows(include_str!("../../data/measures/bare.tsv")) {
        for name in table::list(names) {
            let measure = measures().lookup(name).filter(|measure| measure.name() == name).expect(name);
            assert!(units::convert(1.0, unit, measure.unit, Some(measure)).is_some(), "{name}");
        }
    }
}

#[test]
fn the_specimen_decides_unless_the_test_names_its_own() {
    for (label, sampled, expected) in [
        ("Sodium", "Urine, clean catch", "urine sodium"),
        ("White blood cells", "Urinalysis with microscopy", "urine white cells"),
        ("pH", "UR", "urine pH"),
        ("Blood", "Urinalysis", "urine blood"),
        ("Beta hCG", "Urine", "pregnancy test"),
        ("Glucose", "Cerebrospinal fluid", "CSF glucose"),
        ("Neutrophils", "Body fluid, pleural", ""),
        ("Serum creatinine", "24 hour urine", "creatinine"),
        ("eGFR", "Urine", "eGFR"),
        ("Weight", "Urine", "weight"),
        ("Sodium", "Fluid and electrolytes", "sodium"),
        ("Sodium", "Venous blood", "sodium"),
        ("Sodium", "Green top tube", "sodium"),
    ] {
        let mut test = Concept::named(label);
        test.codings.extend(specimens::named(sampled).and_then(|specimen| specimens::mark(&test, specimen)));
        assert_eq!(measures().identify(&test).map_or("", Measure::name), expected, "{label} in {sampled}");
    }
}
