//! Whether two patient records that share an id or a record number can be one person.

use anamnesis_core::{ClinicalTime, Name, Person};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Nothing,
    /// A relative's name would do as well.
    SomeWord,
    GivenName,
    Whole,
}

/// A name may change and a birth date may be corrected, but not both at once.
pub(crate) fn may_be_same(one: &Person, other: &Person) -> bool {
    let pairs = one.names.iter().flat_map(|name| other.names.iter().map(move |its| (name, its)));
    let names = pairs.filter_map(|(name, its)| likeness(name, its)).max();
    match one.birth.zip(other.birth).map(|(birth, its)| overlap(birth, its)) {
        Some(true) => names != Some(Likeness::Nothing),
        Some(false) => names == Some(Likeness::Whole),
        None => names.is_none_or(|names| names >= Likeness::GivenName),
    }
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
        } else if first == its_first {
            Likeness::GivenName
        } else if words.iter().any(|word| word.len() > 1 && its_words.contains(word)) {
            Likeness::SomeWord
        } else {
            Likeness::Nothing
        },
    )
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
