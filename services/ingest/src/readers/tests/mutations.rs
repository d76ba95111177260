//! Damaged inputs never panic, and whatever they give can be read again.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;

const INSERTS: &[&str] =
    &["é", "\r", "\n", "|", "^", "~", "\\", "\"", ",", "{", "}", "<", "-", "0", "99999999999", "\0", " ", ":"];

fn mutate(bytes: &mut Vec<u8>, random: &mut StdRng) {
    let start = random.random_range(0..=bytes.len());
    let end = (start + random.random_range(0..12)).min(bytes.len());
    let from = random.random_range(0..=bytes.len());
    let replacement = match random.random_range(0..3) {
        0 => INSERTS.choose(random).unwrap().as_bytes().to_vec(),
        1 => bytes[from..(from + 20).min(bytes.len())].to_vec(),
        _ => Vec::new(),
    };
    bytes.splice(start..end, replacement);
}

#[test]
fn damaged_inputs_never_panic() {
    let samples = [
        ("b.json", fhir::sample()),
        ("m.hl7", hl7::sample()),
        ("d.xml", cda::sample()),
        ("t.csv", tables::sample()),
        ("n.rtf", notes::RTF.into()),
        ("n.pdf", notes::pdf("/X Do", notes::WRITING, "")),
    ];
    let mut random = StdRng::seed_from_u64(11);
    for (name, sample) in samples {
        let mut records = 0;
        for _ in 0..300 {
            let mut bytes = sample.clone().into_bytes();
            (0..random.random_range(1..4)).for_each(|_| mutate(&mut bytes, &mut random));
            for record in try_read(name, &bytes, &notes::options()).unwrap_or_default().records {
                assert!(reread(&record.original).is_ok(), "{}: {:?}", record.source, String::from_utf8_lossy(&bytes));
                records += 1;
            }
        }
        assert!(records > 0, "every mutation of {name} was refused, so its reader was hardly tried");
    }
}
