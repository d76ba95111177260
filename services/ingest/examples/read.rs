//! Prints what the readers make of files, without storing anything: `read [--count] PATH...`

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;

use anamnesis_ingest::readers::{self, Input, Options, Read};

fn main() -> anamnesis_core::Result<()> {
    let is_counting = std::env::args().any(|argument| argument == "--count");
    let mut counts = BTreeMap::<String, usize>::new();
    for path in std::env::args().skip(1).filter(|argument| argument != "--count") {
        let bytes = Box::new(BufReader::new(File::open(&path)?));
        let input = Input { name: &path, media_type: None, bytes, options: &Options::default() };
        let outcome = readers::read(input, &mut |batch| {
            for read in batch {
                match read {
                    Read::Record(record) if is_counting => *counts.entry(record.source.kind().into()).or_default() += 1,
                    Read::Record(record) => {
                        let again = readers::reread(&record.original).map(|again| serde_json::json!(again.content));
                        if again != Ok(serde_json::json!(record.content)) {
                            eprintln!("{path}: {} reads differently from its original", record.source);
                        }
                        println!(
                            "{}",
                            serde_json::json!([record.source, record.version, record.labels, record.content])
                        );
                    }
                    Read::Skipped { kind } => *counts.entry(format!("skipped {kind}")).or_default() += 1,
                    Read::Rejected { source, reason, .. } => eprintln!("rejected {source}: {reason}"),
                    Read::Unread { source, reason } => eprintln!("unread {source}: {reason}"),
                }
            }
            Ok(())
        });
        outcome.unwrap_or_else(|error| eprintln!("refused {error}"));
    }
    if is_counting {
        println!("{counts:?}");
    }
    Ok(())
}
