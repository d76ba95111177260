//! Whether two patient records that share an id or a record number can be one person.

use anamnesis_core::{ClinicalTime, Name, Person};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Nothing,
    GivenName,
    Whole,
}

/// A family name may change and a birth date may be corrected, but not both at once. Twins share a birth date and a
/// family name, and a father and son a whole name, so neither is enough.
pub(crate) fn may_be_same(one: &Person, other: &Person) -> bool {
    let pairs = one.names.iter().flat_map(|name| other.names.iter().map(move |its| (name, its)));
    let names = pairs.filter_map(|(name, its)| likeness(name, its)).max();
    match one.birth.zip(other.birth) {
        Some((birth, its)) if !overlap(birth, its) => names == Some(Likeness::Whole) && is_slip(birth, its),
        None if names.is_none() => !numbers_differ(one, other),
        _ => names.is_none_or(|names| names >= Likeness::GivenName),
    }
}

/// Whether some authority knows them by different record numbers.
pub(crate) fn numbers_differ(one: &Person, other: &Person) -> bool {
    let numbers = |person: &Person, system: &Option<String>| -> Vec<String> {
        let own = person.identifiers.iter().filter(|id| id.is_record_number && id.system == *system);
        own.map(|id| id.value.clone()).collect()
    };
    one.identifiers.iter().any(|id| {
        let (own, its) = (numbers(one, &id.system), numbers(other, &id.system));
        !own.is_empty() && !its.is_empty() && !own.iter().any(|number| its.contains(number))
    })
}

/// Less than a generation apart, or wrong in the year alone.
fn is_slip(one: ClinicalTime, other: ClinicalTime) -> bool {
    let (one, other) = (one.start, other.start);
    one.year().abs_diff(other.year()) < 14 || (one.month(), one.day()) == (other.month(), other.day())
}

fn overlap(one: ClinicalTime, other: ClinicalTime) -> bool {
    let (one, other) = (one.day(), other.day());
    one.start < other.end() && other.start < one.end()
}

/// `None` if either is blank.
fn likeness(one: &Name, other: &Name) -> Option<Likeness> {
    let (words, its_words) = (one.words(), other.words());
    let (first, its_first) = (words.first()?, its_words.first()?);
    let within = |part: &[String], whole: &[String]| part.iter().all(|word| whole.contains(word));
    Some(
        if within(&words, &its_words)
            || within(&its_words, &words)
            || (first == its_first && words.last() == its_words.last())
        {
            Likeness::Whole
        } else if first == its_first || (words.last() == its_words.last() && may_be_respelt(first, its_first)) {
            Likeness::GivenName
        } else {
            Likeness::Nothing
        },
    )
}

/// An initial, a short form, another spelling, or what a newborn is called until it has a name.
fn may_be_respelt(one: &str, other: &str) -> bool {
    let is_unnamed =
        |name: &str| ["baby", "boy", "girl", "newborn", "infant"].iter().any(|word| name.starts_with(word));
    one.chars().zip(other.chars()).take(3).all(|(own, its)| own == its) || is_unnamed(one) || is_unnamed(other)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn person(name: &str, birth: &str) -> Person {
        let names = vec![Name { family: name.into(), given: Vec::new() }];
        Person { names, birth: birth.parse().ok(), ..Person::default() }
    }

    #[test]
    fn one_thing_may_change_but_not_both() {
        let known = person("Inés Varga", "1961-04-02");
        for (name, birth, is_same) in [
            ("VARGA, INES", "1961-04-02", true),
            ("Ines M Varga", "1961-02-04", true),
            ("Ines Okafor", "1961-04-02", true),
            ("Ines Okafor", "", true),
            ("", "1961", true),
            ("Inez Varga", "1961-04-02", true),
            ("Baby Girl Varga", "1961-04-02", true),
            ("Marta Varga", "1961-04-02", false),
            ("Ines Varga", "1990-01-15", false),
            ("Ines Okafor", "1988-09-30", false),
            ("Tomas Varga", "1990-01-15", false),
            ("Tomas Varga", "", false),
            ("Tomas Okafor", "1961-04-02", false),
            ("", "1990-01-15", false),
        ] {
            assert_eq!(may_be_same(&known, &person(name, birth)), is_same, "{name} {birth}");
        }
    }
}
