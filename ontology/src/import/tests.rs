use std::io::Write;
use std::path::PathBuf;

use anamnesis_core::{Code, Coding, Concept, FactKind, Result, system};
use serde_json::json;
use tempfile::TempDir;

use super::{ImportReport, import};
use crate::terms::Terms;

struct Site(TempDir);

impl Site {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn imports(&self) -> PathBuf {
        self.0.path().join("imports")
    }

    /// Imports a folder that holds just these files.
    fn import(&self, files: &[(&str, &[u8])]) -> Result<ImportReport> {
        let folder = TempDir::new_in(&self.0).unwrap();
        files.iter().for_each(|(name, contents)| std::fs::write(folder.path().join(name), contents).unwrap());
        import(&[folder.path()], &self.imports())
    }

    fn terms(&self) -> Terms {
        Terms::open(Some(&self.imports())).unwrap()
    }
}

fn icd_of(terms: &Terms, system: &str, code: &str) -> Option<String> {
    let mut concept = Concept { label: String::new(), codings: vec![Coding::sent(system, code, None)] };
    terms.code(&mut concept, FactKind::Problem);
    concept.codes(system::ICD10CM).next().map(Into::into)
}

fn linked(terms: &Terms, phrase: &str) -> Vec<String> {
    terms.link(phrase).into_iter().map(|coding| coding.code).collect()
}

/// Bars stand for tabs.
fn rf2(columns: &str, rows: &[&str]) -> Vec<u8> {
    format!("id|effectiveTime|active|moduleId|{columns}\r\n{}\r\n", rows.join("\r\n")).replace('|', "\t").into_bytes()
}

const CONCEPTS: &str = "definitionStatusId";

fn snomed_files() -> Vec<(&'static str, Vec<u8>)> {
    let concepts = ["9001|20200101|1|1|1", "9002|20200101|1|1|1", "9003|20210101|0|1|1", "9003|20200101|1|1|1"];
    let descriptions = [
        "1|20200101|1|1|9001|en|900000000000003001|Thistlewood wheeze (disorder)|1",
        "2|20200101|1|1|9002|en|900000000000003001|Marrowgate cough (disorder)|1",
        "3|20200101|1|1|9002|en|900000000000013009|Thistledown hack|1",
        "4|20200101|0|1|9002|en|900000000000013009|Brackenfold rasp|1",
        "5|20200101|1|1|9003|en|900000000000003001|Old marrowgate cough (disorder)|1",
    ];
    let parents = [
        "1|20200101|1|1|9001|195967001|0|116680003|900000000000011006|1",
        "2|20200101|1|1|9002|9001|0|116680003|900000000000011006|1",
        "3|20200101|0|1|9002|233604007|0|116680003|900000000000011006|1",
    ];
    let maps = [
        "a|20200101|1|1|6011000124106|9002|1|1|IFA 248152002|advice|N76.0|1|1",
        "b|20200101|1|1|6011000124106|9002|1|2|OTHERWISE TRUE|advice|S93.409?|1|1",
    ];
    let map_columns =
        "refsetId|referencedComponentId|mapGroup|mapPriority|mapRule|mapAdvice|mapTarget|correlationId|mapCategoryId";
    vec![
        ("a.txt", rf2(CONCEPTS, &concepts)),
        ("b.txt", rf2("conceptId|languageCode|typeId|term|caseSignificanceId", &descriptions)),
        ("c.txt", rf2("sourceId|destinationId|relationshipGroup|typeId|characteristicTypeId|modifierId", &parents)),
        ("d.txt", rf2(map_columns, &maps)),
        (
            "e.txt",
            rf2("refsetId|referencedComponentId|targetComponentId", &["c|20210101|1|1|900000000000526001|9003|9002"]),
        ),
        ("f.txt", [b"# An extract\n\n".to_vec(), rf2(CONCEPTS, &["9001|20200101|1|1|1"])].concat()),
        ("readme.txt", b"About this release".into()),
    ]
}

const TABULAR: &str = "<?xml version=\"1.0\"?><ICD10CM.tabular><chapter><section><diag><name>U99</name>\
    <desc>Fenwick fever</desc><diag><name>U99.9</name><desc>Fenwick fever, unspecified</desc>\
    <inclusionTerm><note>Saltmarsh ague</note></inclusionTerm></diag></diag></section></chapter></ICD10CM.tabular>";
const INDEX: &str = "<ICD10CM.index><letter><mainTerm><title>Glimmerpox<nemod>(mild)</nemod></title>\
    <term level=\"1\"><title>spotted</title><code>U99.9</code></term></mainTerm></letter></ICD10CM.index>";
const GEM: &str = "0010  A000    00000\n0011  A001    10000\n0011  A009    10000\n0019  A009    10000\n0019  B349    10000\n0020  NoDx    11000\n";
const NAMES: &str = "900001|ENG||||||1||||RXNORM|IN|1|zorbatide||N||\n900002|ENG||||||2||||RXNORM|BN|2|Zorbex||N||\n";
const RELATIONS: &str = "900001||CUI|RB|900002||CUI|tradename_of|1||RXNORM||||||\n";
const LOINC: &str = "\u{feff}\"LOINC_NUM\",\"STATUS\",\"LONG_COMMON_NAME\"\r\n\"99991-1\",\"DEPRECATED\",\"Zorbatide [Mass/volume] in Serum\"\r\n";

fn fhir_bundle() -> Vec<u8> {
    let local = "https://clinic.example/problems";
    let resources = [
        json!({"resourceType": "CodeSystem", "url": local, "concept": [
            {"code": "p1", "display": "Sugar trouble", "property": [{"code": "inactive", "valueBoolean": true}]}]}),
        json!({"resourceType": "ValueSet", "compose": {"include": [
            {"system": system::SNOMED, "concept": [{"code": "195967001", "display": "Whistlechest"}]}]}}),
        json!({"resourceType": "ConceptMap", "group": [{"source": local, "target": system::SNOMED, "element": [
            {"code": "p1", "target": [{"code": "44054006", "equivalence": "equivalent"}]},
            {"code": "p2", "target": [{"code": "44054006", "equivalence": "narrower"}]}]}]}),
    ];
    json!({"resourceType": "Bundle", "entry": resources.map(|resource| json!({"resource": resource}))})
        .to_string()
        .into()
}

/// One test, since each import compiles the starter pack again.
#[test]
fn every_format_is_read_and_imports_add_up() {
    let site = Site::new();
    let snomed = snomed_files();
    let report = site.import(&snomed.iter().map(|(name, file)| (*name, file.as_slice())).collect::<Vec<_>>()).unwrap();
    assert_eq!((report.files.len(), report.skipped.len(), report.codes[system::SNOMED], report.parents), (6, 1, 3, 2));

    let mut gzipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzipped.write_all(TABULAR.as_bytes()).unwrap();
    let (tabular, bundle) = (gzipped.finish().unwrap(), fhir_bundle());
    let texts = [("1", INDEX), ("2", GEM), ("3", NAMES), ("4", RELATIONS), ("5", LOINC)]
        .map(|(name, text)| (name, text.as_bytes()));
    site.import(&[texts.as_slice(), &[("6", &tabular), ("7", &bundle)]].concat()).unwrap();
    let terms = site.terms();

    assert_eq!(linked(&terms, "thistledown hack"), ["9002", "S93.409"]);
    assert!(linked(&terms, "brackenfold rasp").is_empty());
    let old_cough = Coding::sent(system::SNOMED, "9003", None);
    let concept = Concept { label: String::new(), codings: vec![old_cough.clone()] };
    assert!(terms.is_retired(&old_cough));
    assert!(terms.covers(&terms.lookup("asthma").unwrap(), &concept));
    assert!(!terms.covers(&terms.lookup("pneumonia").unwrap(), &concept));

    for phrase in ["Fenwick fever", "saltmarsh ague", "spotted glimmerpox"] {
        assert_eq!(linked(&terms, phrase), ["U99.9"], "{phrase}");
    }
    assert!(!terms.is_retired(&Coding::sent(system::ICD10CM, "I10", None)), "an extract retires nothing");
    let from_icd9 = ["001.0", "001.1", "001.9", "002.0"].map(|code| icd_of(&terms, system::ICD9CM, code));
    assert_eq!(from_icd9, [Some("A00.0".into()), Some("A00".into()), None, None]);

    assert_eq!(icd_of(&terms, "https://clinic.example/problems", "p1").as_deref(), Some("E11.9"));
    assert_eq!(icd_of(&terms, "https://clinic.example/problems", "p2"), None);
    assert_eq!(linked(&terms, "whistlechest")[0], "195967001");

    assert_eq!(
        terms.search("zorbatide", 5).into_iter().map(|found| found.code).collect::<Vec<_>>(),
        ["900001", "99991-1"]
    );
    assert!(terms.is_retired(&Coding::sent(system::LOINC, "99991-1", None)));
    let drugs = crate::drugs::Drugs::open(Some(&site.imports())).unwrap();
    assert!(drugs.lookup("Zorbex").is_some());

    drop(terms);
    std::fs::write(site.imports().join("terms.pack"), "of another version").unwrap();
    assert_eq!(linked(&site.terms(), "saltmarsh ague"), ["U99.9"]);
}

#[test]
fn a_faulty_file_is_named_and_changes_nothing() {
    let (short_row, good) =
        (rf2(CONCEPTS, &["9001|20200101|1|1|1", "9002|20200101"]), rf2(CONCEPTS, &["1|20200101|1|1|1"]));
    let cases: [(&str, &[u8], &str); 8] = [
        ("concepts.txt", &short_row, "concepts.txt: line 3: expected 3 fields, found 2"),
        ("sct2_Concept_Delta.txt", &good, "import the release's Snapshot"),
        (
            "tabular.xml",
            b"<ICD10CM.tabular>\n<diag><name>A00</name></diag></ICD10CM.tabular>",
            "line 2: <diag> has no <desc>",
        ),
        ("cut.xml", b"<ICD10CM.tabular><diag>", "cut.xml: "),
        ("gem.txt", b"0010 A000 00000\n0011 A001\n", "gem.txt: line 2: expected two codes"),
        ("RXNCONSO.RRF", NAMES.as_bytes(), "needs both RXNCONSO.RRF and RXNREL.RRF"),
        ("loinc.csv", b"LOINC_NUM,LONG_COMMON_NAME\n2160-0,Creatinine\nFeb-60,Creatinine\n", "loinc.csv: line 3"),
        (
            "system.json",
            br#"{"resourceType": "CodeSystem", "concept": [{"code": "a"}]}"#,
            "`CodeSystem.url` is missing",
        ),
    ];
    for (name, contents, expected) in cases {
        let site = Site::new();
        let error = site.import(&[("0-good.txt", GEM.as_bytes()), (name, contents)]).unwrap_err();
        assert!(error.message.contains(expected), "{error}");
        assert!(!site.imports().exists());
    }
}

#[test]
fn what_is_no_terminology_is_refused() {
    let site = Site::new();
    let path = site.0.path().join("release.zip");
    assert!(import(&[&path], &site.imports()).unwrap_err().message.contains("release.zip"));
    for (contents, expected) in
        [("PK\x03\x04", "unpack it"), ("", "not a terminology file"), ("a,b\n1,2", "expected SNOMED")]
    {
        std::fs::write(&path, contents).unwrap();
        let error = import(&[&path], &site.imports()).unwrap_err();
        assert_eq!(error.code, Code::UnsupportedFormat);
        assert!(error.message.contains(expected), "{error}");
    }
    assert!(site.import(&[("notes.txt", b"hello")]).unwrap_err().message.contains("no codes were found"));
}
