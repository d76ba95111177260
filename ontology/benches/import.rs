//! Generates a release the size of full SNOMED CT in RF2, imports it, and prints the time and memory that took.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use anamnesis_core::Result;
use anamnesis_ontology::import::import;
use anamnesis_ontology::terms::Terms;
use itertools::Itertools;
use rand::prelude::*;

const CONCEPTS: u64 = 520_000;
const DESCRIPTIONS_EACH: u64 = 3;
const RELATIONSHIPS_EACH: u64 = 6;
const MAPPED: u64 = 250_000;
const VOCABULARY: usize = 90_000;
const FIRST_ID: u64 = 9_000_000_000;
const TAGS: [&str; 8] =
    ["disorder", "disorder", "finding", "procedure", "procedure", "body structure", "organism", "substance"];

fn table(folder: &Path, name: &str, columns: &str) -> Result<BufWriter<File>> {
    let mut file = BufWriter::new(File::create(folder.join(format!("sct2_{name}_Snapshot.txt")))?);
    writeln!(file, "id\teffectiveTime\tactive\tmoduleId\t{}", columns.replace(' ', "\t"))?;
    Ok(file)
}

/// Returns the last concept's name.
fn generate(folder: &Path) -> Result<String> {
    let mut random = StdRng::seed_from_u64(1);
    let word = |_| (0..random.random_range(4..12)).map(|_| random.random_range('a'..='z')).collect::<String>();
    let words = (0..VOCABULARY).map(word).collect_vec();
    let mut concepts = table(folder, "Concept", "definitionStatusId")?;
    let mut descriptions = table(folder, "Description", "conceptId languageCode typeId term caseSignificanceId")?;
    let mut relationships = table(
        folder,
        "Relationship",
        "sourceId destinationId relationshipGroup typeId characteristicTypeId modifierId",
    )?;
    let mut maps =
        table(folder, "Map", "refsetId referencedComponentId mapGroup mapPriority mapRule mapAdvice mapTarget")?;
    let mut name = String::new();
    for number in 0..CONCEPTS {
        let (id, active) = (FIRST_ID + number, u8::from(number % 10 > 2));
        let row = "20250101\t1\t900000000000207008";
        writeln!(concepts, "{id}\t20250101\t{active}\t900000000000207008\t900000000000074008")?;
        for nth in 0..DESCRIPTIONS_EACH {
            // A few words are in many names, as in a real release.
            let length = random.random_range(2..8);
            name = (0..length).map(|_| &words[(random.random::<f64>().powi(4) * VOCABULARY as f64) as usize]).join(" ");
            let tag = TAGS[(CONCEPTS - 1 - number) as usize % TAGS.len()];
            let (kind, term) = if nth == 0 { (3001, format!("{name} ({tag})")) } else { (13009, name.clone()) };
            writeln!(descriptions, "{id}{nth}\t{row}\t{id}\ten\t9{kind:017}\t{term}\t900000000000448009")?;
        }
        for nth in 0..RELATIONSHIPS_EACH {
            let (target, kind) =
                (FIRST_ID + random.random_range(0..=number / 2), if nth < 2 { 116680003 } else { 363698007 });
            writeln!(
                relationships,
                "{id}{nth}\t{row}\t{id}\t{target}\t0\t{kind}\t900000000000011006\t900000000000451002"
            )?;
        }
        if number < MAPPED {
            writeln!(maps, "{number:036}\t{row}\t6011000124106\t{id}\t1\t1\tTRUE\tALWAYS\tK{}.9", 50 + number % 3)?;
        }
    }
    [concepts, descriptions, relationships, maps].iter_mut().try_for_each(Write::flush)?;
    Ok(name)
}

fn timed<T>(what: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    println!("{what}: {:.1?}", start.elapsed());
    result
}

fn main() -> Result<()> {
    let (release, imports) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let name = generate(release.path())?;
    let report = timed("import", || import(&[release.path()], imports.path()))?;
    println!("{:?}, {} further names, {} parents, {} maps", report.codes, report.names, report.parents, report.maps);
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().filter(|line| line.starts_with("VmHWM")).for_each(|line| println!("peak memory {line}"));

    let terms = timed("open", || Terms::open(Some(imports.path())))?;
    assert!(timed("first lookup", || terms.lookup(&name)).is_some());
    timed("first inexact link", || terms.link("mild basal atelectasis"));
    timed("next inexact link", || terms.link("severe allergic eczema of both hands"));
    Ok(())
}
