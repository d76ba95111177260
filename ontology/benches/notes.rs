//! How fast notes become facts, on one core. Give it text files to read those in place of the invented notes.

use std::hint::black_box;
use std::time::Instant;

use anamnesis_ontology::{Ontology, prose};

const ROUNDS: usize = 5;

const CLINIC_NOTE: &str = "CHIEF COMPLAINT
Breathless on the stairs for 2 weeks.

HISTORY OF PRESENT ILLNESS
She is a retired bus driver with heart failure, type 2 diabetes and gout, referred by Dr. Halvorsen. She had pneumonia \
two months ago and feels that she has never quite got back to herself. She sleeps on three pillows and her shoes are \
tight by the evening. She denies chest pain, fever or hemoptysis but reports palpitations. Ramipril was stopped last \
month because of a dry cough. Her daughter does the shopping and sets out her tablets each Sunday.

Past surgical history: left hip replacement in 2016, appendectomy.
Family history: father with myocardial infarction at 58.
Allergies: penicillin (hives), latex
Medications:
- furosemide 40 mg PO daily
- metformin 500 mg twice daily
- allopurinol 100 mg daily

EXAMINATION
BP 148/86, HR 96, weight 81.5 kg. She is comfortable at rest and speaks in whole sentences. Bilateral edema. No murmur.

RESULTS
Creatinine rose from 1.1 to 1.4 mg/dL. Potassium 4.6 mmol/L.

ASSESSMENT AND PLAN
1. Likely an exacerbation of heart failure. Atrial fibrillation is not ruled out. Increase furosemide to 80 mg daily.
2. Order an echocardiogram. We went through how to weigh herself each morning and what to write down.
Return to the ED if you develop chest pain or syncope.

";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let ontology = Ontology::open(None)?;
    let written = Some("2024-05-15".parse()?);
    let paths: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let files = paths.iter().map(std::fs::read_to_string).collect::<Result<Vec<_>, _>>()?;
    let corpora = if files.is_empty() {
        vec![
            ("clinic notes", vec![CLINIC_NOTE.to_owned(); 500]),
            ("one note with no line break", vec![CLINIC_NOTE.replace('\n', " ").repeat(500)]),
            ("one endless list", vec!["no fever, aspirin 81 mg daily, left hip pain in 2016, ".repeat(5000)]),
        ]
    } else {
        vec![("files", files)]
    };

    let started = Instant::now();
    black_box(prose::read(&ontology, CLINIC_NOTE, written));
    println!("first note, with the loading of tables: {:.0} ms", started.elapsed().as_secs_f64() * 1e3);
    for (name, notes) in corpora {
        let read = speed(&notes, |note| prose::read(&ontology, note, written).len());
        let split = speed(&notes, |note| prose::paragraphs(note).len());
        println!("{name}: facts at {read:.0} KB/s, passages at {split:.0} KB/s");
    }
    Ok(())
}

/// KB a second, in the best round.
fn speed(notes: &[String], work: impl Fn(&str) -> usize) -> f64 {
    let bytes: usize = notes.iter().map(String::len).sum();
    let round = |_| {
        let started = Instant::now();
        black_box(notes.iter().map(|note| work(note)).sum::<usize>());
        bytes as f64 / 1e3 / started.elapsed().as_secs_f64()
    };
    (0..ROUNDS).map(round).fold(0.0, f64::max)
}
