//! Masks invented notes of growing size on one core. `cargo bench -p anamnesis-deid`

use std::hint::black_box;
use std::time::Instant;

use anamnesis_core::{Name, Person};
use anamnesis_deid::{Deidentifier, Known};

/// Denser in identifiers than a real note: about one in 100 bytes.
const NOTE: &str = "\
Patient: Quill, Ida M   MRN: 00482913   DOB: 03/07/1961   Phone: (617) 555-0142
HISTORY OF PRESENT ILLNESS
Mrs. Quill is a 63-year-old woman with Parkinson's disease, type 2 diabetes and stage 3 chronic kidney disease, who \
was transferred from Riverside Methodist Hospital on March 14, 2024 with fever and flank pain for 3/7. She denies chest \
pain, cough and shortness of breath. Her daughter Renée says that she has been eating little and missed her insulin \
twice. She lives alone in Toledo, does not smoke, and walks with a frame.
EXAM: BP 128/76, pulse 94, temperature 38.4 C. Murphy's sign is negative. Strength is 5/5. A Foley catheter is in place.
RESULTS: WBC 14200/uL, creatinine 1.9 mg/dL (1.3 last year), HbA1c 8.4%. The urine culture grew Escherichia coli.
PLAN: Ceftriaxone 1 g daily for pyelonephritis. Hold metformin and lisinopril until the creatinine settles. Continue \
carbidopa-levodopa 25/100 three times a day. Discussed with Dr. Okafor, who will see her in the nephrology clinic in two \
weeks. She should return if the fever, vomiting or confusion gets worse.
";

fn main() {
    let name = Name { given: vec!["Ida".into()], family: "Quill".into() };
    let known = Known::new(&[&Person { names: vec![name], ..Person::default() }], &["Dr. Ngozi Okafor"]);
    let deidentifier = Deidentifier::default();
    let seconds = |text: &str| {
        let started = Instant::now();
        black_box(deidentifier.mask(black_box(text), &known, &[7; 32]));
        started.elapsed().as_secs_f64()
    };
    let best = |text: &str, runs: usize| (0..runs).map(|_| seconds(text)).fold(f64::INFINITY, f64::min);

    println!("first call        {:8.1} ms", seconds(NOTE) * 1e3);
    println!("a concept's label {:8.1} µs", best("Lisinopril 10 MG Oral Tablet", 1000) * 1e6);
    for (bytes, runs) in [(10_000, 100), (100_000, 30), (1_000_000, 10), (10_000_000, 3)] {
        let note = NOTE.repeat(bytes / NOTE.len());
        println!("{:>8} kB note  {:8.1} MB/s", bytes / 1000, note.len() as f64 / 1e6 / best(&note, runs));
    }
}
