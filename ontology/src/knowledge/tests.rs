use std::io::Write;
use std::sync::LazyLock;

use anamnesis_core::Concept;

use super::*;
use crate::safety::Level;

static ONTOLOGY: LazyLock<Ontology> = LazyLock::new(|| Ontology::open(None).unwrap());

const GUIDE: &str = "# Gout\n\nA painful arthritis, often seen with hypertension.\n\n## Treatment\n\nRest the joint and give colchicine.\n\n\
                     ## Symptoms\n\nA hot, swollen toe.\n";

struct Site(tempfile::TempDir);

impl Site {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn import(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<Imported> {
        let file = self.0.path().join(name);
        std::fs::write(&file, bytes).unwrap();
        Ok(import(&[file], self.0.path())?.remove(0))
    }

    fn ask(&self, question: &str) -> Option<Answer> {
        Knowledge::open(self.0.path()).answer(question, &ONTOLOGY).unwrap()
    }
}

#[test]
fn the_right_section_is_quoted_and_cited_with_its_version() {
    let site = Site::new();
    assert!(site.ask("What is gout?").is_none());
    let first = site.import("guide.md", GUIDE).unwrap();
    let answer = site.ask("How is gout treated?").unwrap();
    assert!(answer.text.contains("colchicine") && answer.text.contains("not from this chart"));
    assert_eq!(answer.citations[0].source.0, format!("Knowledge/guide@{}", first.version));
    assert!(site.ask("What are the signs of gout?").unwrap().text.contains("swollen toe"));
    assert!(site.ask("What is gout?").unwrap().text.contains("painful arthritis"));

    let second = site.import("guide.md", GUIDE.replace("colchicine", "naproxen")).unwrap();
    assert_ne!(first.version, second.version);
    assert!(site.ask("How is gout treated?").unwrap().text.contains("naproxen"));
    assert!(site.0.path().join(format!("knowledge/earlier/guide@{}.passages", first.version)).exists());
}

#[test]
fn nothing_is_answered_from_a_passing_mention_or_half_a_question() {
    let site = Site::new();
    site.import("guide.md", GUIDE).unwrap();
    site.import("lung.md", "# Pulmonary hypertension\n\nHigh pressure in the lungs.").unwrap();
    for question in ["What is hypertension?", "How is asthma treated?", "How is gout treated in pregnancy?", ""] {
        assert!(site.ask(question).is_none(), "{question}");
    }
}

#[test]
fn a_gzipped_label_is_found_by_brand_or_ingredient() {
    let site = Site::new();
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipped.write_all(br#"{"drug": "ELIQUIS", "section": "Adverse reactions", "text": "Bruising is common."}"#).unwrap();
    site.import("labels.jsonl.gz", zipped.finish().unwrap()).unwrap();
    assert!(site.ask("Side effects of apixaban?").unwrap().text.contains("Bruising"));
}

#[test]
fn a_site_rule_stands_over_the_starter() {
    let site = Site::new();
    let table = "\u{feff}Our rules\r\n\r\nWith;Drugs;Owner;Level;Reason;Source\r\nspironolactone;\"ACE inhibitor, ARB\";Pharmacy;note;we monitor it;Our committee\r\n";
    assert_eq!(site.import("ours.csv", table).unwrap().count, 1);
    let ontology = Ontology::open(Some(site.0.path())).unwrap();
    let [one, other] = ["losartan", "Aldactone"].map(|name| ontology.drugs.identify(&Concept::named(name)));
    let advice = ontology.rulebook().interaction(&one, &other).unwrap();
    assert_eq!((advice.level, advice.source.as_str()), (Level::Note, "Our committee"));
}

#[test]
fn bad_files_are_named_with_their_cause() {
    for (name, bytes, cause) in [
        ("a.jsonl", &b"{\"text\": \"ok\"}\n{oops"[..], "a.jsonl: line 2: not a JSON object"),
        ("a.jsonl", b"{\"words\": \"x\"}", "no field of text"),
        ("a.tsv", b"drug\twith\tlevel\treason\tsource\n", "the header must be"),
        ("a.txt", b"caf\xe9", "UTF-8"),
        ("a.txt", b" \n", "no text"),
        ("a.pdf", b"%PDF", "expected a file"),
    ] {
        let error = Site::new().import(name, bytes).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
}

#[test]
fn general_questions_are_told_from_questions_about_the_patient() {
    for question in ["What causes gout?", "What is asthma?", "side effects of metformin", "How is lupus treated?"] {
        assert!(is_general(question, &ONTOLOGY), "{question}");
    }
    for question in ["What causes her gout?", "What is the creatinine?", "When was asthma diagnosed?", "allergies?"] {
        assert!(!is_general(question, &ONTOLOGY), "{question}");
    }
}
