//! Counts the listed pairs of drugs on which the rules alert. The file has a header, and the columns drug1 and drug2.
//!
//! cargo run -p anamnesis-ontology --example check_interactions -- PAIRS_TSV

use std::collections::BTreeMap;
use std::error::Error;

use anamnesis_core::Concept;
use anamnesis_ontology::Ontology;
use anamnesis_ontology::safety::Level;
use itertools::Itertools;

#[derive(serde::Deserialize)]
struct Pair {
    drug1: String,
    drug2: String,
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: check_interactions PAIRS_TSV")?;
    let ontology = Ontology::open(None)?;
    let book = ontology.rulebook();
    let mut outcomes: BTreeMap<&str, Vec<Pair>> = BTreeMap::new();
    for pair in csv::ReaderBuilder::new().delimiter(b'\t').from_path(path)?.deserialize() {
        let pair: Pair = pair?;
        let [one, other] = [&pair.drug1, &pair.drug2].map(|name| ontology.drugs.identify(&Concept::named(name)));
        let mut advice =
            book.interaction(&one, &other).into_iter().chain(book.duplication(&one, &other).map(|found| found.1));
        let outcome = if one.is_empty() || other.is_empty() {
            "unknown"
        } else if one == other || advice.any(|advice| advice.level == Level::Alert) {
            "alert"
        } else {
            "quiet"
        };
        outcomes.entry(outcome).or_default().push(pair);
    }
    for (outcome, pairs) in &outcomes {
        let counts = pairs.iter().flat_map(|pair| [&pair.drug1, &pair.drug2]).counts();
        let commonest = counts.iter().sorted_by_key(|(name, count)| (usize::MAX - **count, **name)).take(16);
        println!(
            "{outcome}: {} ({})",
            pairs.len(),
            commonest.map(|(name, count)| format!("{name} {count}")).join(", ")
        );
    }
    let count = |outcome| outcomes.get(outcome).map_or(0, Vec::len) as f64;
    println!("alerts on {:.1}% of known pairs", 100.0 * count("alert") / (count("alert") + count("quiet")));
    Ok(())
}
