//! The CMS General Equivalence Mappings of diagnoses between ICD-9-CM and ICD-10-CM, as text or CSV.

use anamnesis_core::{Error, Result, system};
use itertools::Itertools;

use super::source::Source;
use crate::terms::icd;
use crate::terms::release::{Key, Release};

/// Source, target and five flags.
fn row(line: &str) -> Option<(&str, &str, &[u8; 5])> {
    let cells = line.split([' ', '\t', ',', ';', '|', '"']).filter(|cell| !cell.is_empty());
    let (from, to, flags) = cells.take(3).collect_tuple()?;
    let flags: &[u8; 5] = flags.as_bytes().try_into().ok()?;
    flags.iter().all(u8::is_ascii_digit).then_some((from, to, flags))
}

/// Codes that begin with E or V fit both systems, so the first row that fits only one way round decides.
fn direction(text: &str) -> Option<(&'static str, &'static str)> {
    let ways = [(system::ICD9CM, system::ICD10CM), (system::ICD10CM, system::ICD9CM)];
    text.lines().filter_map(row).find_map(|(from, to, _)| {
        let fits = |way: &(&str, &str)| icd::dotted(way.0, from).and(icd::dotted(way.1, to)).is_some();
        ways.into_iter().filter(fits).exactly_one().ok()
    })
}

pub fn recognises(opening: &str) -> bool {
    opening.lines().filter(|line| !line.trim().is_empty()).take(2).any(|line| row(line).is_some())
        && direction(opening).is_some()
}

pub fn read(source: &Source, release: &mut Release) -> Result<()> {
    let (from_system, to_system) =
        direction(&source.text()?).ok_or_else(|| Error::invalid("no row maps a diagnosis"))?;
    let mut is_first = true;
    source.each_line(|line| {
        let may_be_header = std::mem::take(&mut is_first);
        let Some((from, to, &[_, no_map, _, _, choice])) = row(line) else {
            return if may_be_header { Ok(()) } else { Err(Error::invalid("expected two codes and five flag digits")) };
        };
        // A combination's later lists add to the first, which is the diagnosis itself.
        if no_map == b'0' && choice <= b'1' {
            let key = |system, code| {
                let code =
                    icd::dotted(system, code).ok_or_else(|| Error::invalid(format!("not a code of {system}")))?;
                Ok::<_, Error>(Key::new(system, &code))
            };
            let (from, to) = (key(from_system, from)?, key(to_system, to)?);
            // A seventh character has no entry of its own to hold a map.
            if from.code.len() < 8 {
                release.map(from, to);
            }
        }
        Ok(())
    })
}
