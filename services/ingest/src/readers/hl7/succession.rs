//! One order may give results at several times, so each time is a record of its own. A later standing finds what it
//! succeeds by these names, which hold no patient: after a merge it comes under another record number.

use anamnesis_core::{ClinicalTime, Reach, Standing};

use crate::readers::draft::{Draft, alias};

const STANDINGS: [Standing; 3] = [Standing::Preliminary, Standing::Final, Standing::Corrected];

pub struct Occasion {
    pub observed: Option<ClinicalTime>,
    pub collected: Option<ClinicalTime>,
    /// Its message has the same test at another time, so only its exact time can single it out.
    pub is_one_of_series: bool,
}

/// The same however many digits a time is sent with.
pub fn moment(time: Option<ClinicalTime>) -> String {
    time.map(|time| time.instant().to_string()).unwrap_or_default()
}

/// `key` is what the record is known by, without its patient and time.
pub fn name(draft: &mut Draft, key: &str, occasion: &Occasion) {
    let (kind, own) = (draft.source.kind().to_owned(), draft.version.standing);
    let name = |standing: Standing, scope: &str| alias(&kind, &[key, &format!("{standing:?}"), scope]);
    let exact = moment(occasion.observed);
    // A correction may be of the time itself.
    let day = occasion.collected.or(occasion.observed).map(|time| time.day().to_string()).unwrap_or_default();
    draft.aliases.extend([name(own, &exact), name(own, "any")]);
    if !occasion.is_one_of_series {
        draft.aliases.push(name(own, &day));
    }
    let scopes = if exact.is_empty() { vec!["any"] } else { vec![exact.as_str(), day.as_str(), ""] };
    for earlier in STANDINGS.into_iter().filter(|standing| *standing < own) {
        draft.replace(scopes.iter().map(|scope| name(earlier, scope)));
    }
    if own == Standing::Corrected && !occasion.is_one_of_series {
        draft.reach(Reach::CorrectsSole, STANDINGS.map(|standing| name(standing, "any")));
    }
}
