//! An order's written directions: how much is taken at a time, and whether that goes on. Where they are not plain, nothing is read.

use std::sync::LazyLock;

use anamnesis_core::{Quantity, Range, Value};
use itertools::Itertools;

use super::dosing::{doses, frequencies};
use super::phrases::{Phrases, key};
use super::table::{list, rows};

const NUMBERS: [&str; 10] = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
/// A larger number without a unit is no count of tablets.
const MOST_PIECES: f64 = 10.0;

static CUES: LazyLock<Phrases<&str>> = LazyLock::new(|| {
    let mut known = Phrases::default();
    for [kind, words] in rows(include_str!("../../data/drugs/sigs.tsv")) {
        list(words).for_each(|word| _ = known.entry(word).or_insert(kind));
    }
    known
});

fn cue(text: &str, kind: &str) -> Option<usize> {
    cues(text, kind).next().map(|place| place.start)
}

/// Where the phrases of one kind in `sigs.tsv` stand.
pub fn cues(text: &str, kind: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
    CUES.scan(text).into_iter().filter(move |(_, found)| **found == kind).map(|(place, _)| place)
}

/// In lower case, with numbers parted from letters: "2tabs" is two words.
fn words(text: &str) -> Vec<String> {
    let class = |c: &char| (c.is_alphabetic(), c.is_ascii_digit() || "./½".contains(*c));
    let runs = text.chars().chunk_by(class);
    let runs = runs.into_iter().map(|(_, run)| run.collect::<String>().trim().trim_end_matches('.').to_lowercase());
    runs.filter(|word| !word.is_empty()).collect()
}

fn number(word: &str) -> Option<f64> {
    match word {
        "half" | "1/2" | "½" => Some(0.5),
        _ if word.starts_with(char::is_alphabetic) => {
            NUMBERS.iter().position(|own| *own == word).map(|at| at as f64 + 1.0)
        }
        _ => word.parse().ok(),
    }
}

/// The number or range that the words end with, and the words before it.
fn span_ending(words: &[String]) -> Option<(f64, f64, &[String])> {
    let (last, before) = words.split_last()?;
    let most = number(last)?;
    Some(match before {
        [before @ .., least, joint] if matches!(joint.as_str(), "-" | "or" | "to") && number(least).is_some() => {
            (number(least)?, most, before)
        }
        _ => (most, most, before),
    })
}

/// Whether the drug may go on or come round again, whatever length is given: "as needed", "hold for 5 days".
pub fn is_open_ended(sig: &str) -> bool {
    cue(sig, "no single course").is_some() || sig.split("then").any(|step| doses(step).len() > 1)
}

/// Whether one dose gives way to another.
pub fn has_steps(sig: &str) -> bool {
    cue(sig, "another dose").is_some()
}

/// Whether a dose in this unit counts tablets or capsules.
pub fn is_piece(unit: &str) -> bool {
    unit.is_empty() || unit == "1" || cue(unit, "piece").is_some()
}

/// Each count of tablets or capsules, as its least and its most: "1-2 tabs", "half a tablet".
pub fn counts(sig: &str) -> Vec<[Quantity; 2]> {
    let words = words(sig);
    let count = |at: usize| {
        let before = if words[..at].last()? == "a" { &words[..at - 1] } else { &words[..at] };
        let (least, most, before) = span_ending(before)?;
        let is_mixed = most < 1.0 && before.last().is_some_and(|word| number(word).is_some() || word == "a");
        // "1 1/2" and "one and a half" are more than a half; "one-half" is no range.
        (!is_mixed && least <= most).then(|| [least, most].map(|count| Quantity::new(count, &*words[at])))
    };
    (0..words.len()).filter(|at| CUES.get(&words[*at]) == Some(&"piece")).filter_map(count).collect()
}

/// The one amount in a text, unless it is half of a range, a ratio or a daily total.
fn only_amount(text: &str) -> Option<(usize, Quantity)> {
    let (place, amount) = doses(text).into_iter().exactly_one().ok()?;
    let before = words(&text[..place.start]);
    let is_second = matches!(&before[..], [.., first, joint] if number(first).is_some() && ["-", "or", "to"].contains(&joint.as_str()));
    let is_joined = text[..place.start].ends_with('/') || text[place.end..].starts_with('/');
    (!is_second && !is_joined).then_some((place.start, amount))
}

fn spanning([least, most]: [Quantity; 2]) -> Value {
    if least == most { Value::Quantity(most) } else { Value::Range(Range { low: Some(least), high: Some(most) }) }
}

/// What is taken at a time, where the directions give one dose: an amount, or else a count.
pub fn dose(sig: &str) -> Option<Value> {
    let taken = &sig[..cue(sig, "limit").unwrap_or(sig.len())];
    // Without a frequency, "25 mg tablet" only describes the product.
    let is_bare = doses(sig).first().is_some_and(|(place, _)| place.len() == sig.trim().len());
    if frequencies(sig).is_empty() && !is_bare || has_steps(sig) || doses(taken).len() > 1 {
        return None;
    }
    let count = counts(taken).into_iter().at_most_one().ok()?;
    let has_pieces = cue(taken, "piece").is_some();
    match (only_amount(taken), count) {
        (Some((_, amount)), None) if !has_pieces => Some(Value::Quantity(amount)),
        (Some((at, amount)), Some([least, most]))
            if least == most && (most.number == 1.0 || key(&taken[at..]).split(' ').take(4).contains(&"total")) =>
        {
            Some(Value::Quantity(amount))
        }
        (_, count) => count.map(spanning),
    }
}

/// A count of tablets as an amount, for a product of one ingredient whose name gives its strength.
pub fn amount_of(count: &Value, product: &str) -> Option<Value> {
    let counts = match count {
        Value::Quantity(count) => [count, count],
        Value::Range(Range { low: Some(least), high: Some(most) }) => [least, most],
        _ => return None,
    };
    let Quantity { number, unit, .. } = counts[1];
    let (_, strength) = is_piece(unit).then(|| only_amount(product))??;
    // A bare 5 beside "5 mg tablet" is more likely the milligrams.
    let is_count = || *number <= MOST_PIECES && (*number == 1.0 || *number != strength.number);
    (cue(unit, "piece").is_some() || cue(product, "piece").is_some() && is_count()).then(|| {
        spanning(
            counts.map(|count| Quantity::new((count.number * strength.number * 1e6).round() / 1e6, &*strength.unit)),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_dose_is_read() {
        for (sig, product, expected) in [
            ("75 mg daily", "Drug 25 mg", "75 mg"),
            ("Take 2 tablets (1,000 mg total) twice a day", "Drug", "1000 mg"),
            ("Take one tablet (10 mg) nightly", "Drug", "10 mg"),
            ("3 tablets once weekly", "Drug 2.5 mg tablet", "7.5 mg"),
            ("2 tabs of 200 mg daily", "Drug 200 mg", "400 mg"),
            ("half a tablet nightly", "Drug 80 mg", "40 mg"),
            ("1-2 tabs q6h prn, max 3000 mg a day", "Drug 325 mg", "325-650 mg"),
            ("2 tablets daily", "Drug 5-325 mg", "2 tablets"),
            ("one and a half tablets daily", "Drug 10 mg", ""),
            ("5 mg on Mondays, 2.5 mg daily otherwise", "Drug 5 mg", ""),
            ("2000 mg daily in divided doses", "Drug", ""),
            ("5-10 mg q4h", "Drug", ""),
            ("25mg Tablet", "Drug", ""),
        ] {
            let read = dose(sig).map(|dose| amount_of(&dose, product).unwrap_or(dose).to_string());
            assert_eq!(read.unwrap_or_default(), expected, "{sig}");
        }
        let bare = |count, product| {
            amount_of(&Value::Quantity(Quantity::new(count, "")), product).map(|dose| dose.to_string())
        };
        assert_eq!(bare(2.0, "Drug 500 MG Oral Tablet").as_deref(), Some("1000 mg"));
        assert_eq!(
            [bare(5.0, "Drug 5 mg tablet"), bare(500.0, "Drug 250 mg tablet"), bare(2.0, "Drug 5 mg/mL")],
            [None, None, None]
        );
    }
}
