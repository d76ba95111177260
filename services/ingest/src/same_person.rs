//! Whether two patient records that share an id or a record number can be one person.

use anamnesis_core::{ClinicalTime, Identifier, Name, Person, Sex};
use itertools::Itertools;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Nothing,
    GivenName,
    Whole,
}

/// A name may change and a birth date or a sex may be corrected, but no two at once. Twins share a birth date and a
/// family name, and a father and son a whole name, so neither is enough.
pub(crate) fn may_be_same(one: &Person, other: &Person) -> bool {
    let pairs = one.names.iter().flat_map(|name| other.names.iter().map(move |its| (name, its)));
    let names = pairs.filter_map(|(name, its)| likeness(name, its)).max();
    let sexes_differ = matches!(one.sex.zip(other.sex), Some((Sex::Female, Sex::Male) | (Sex::Male, Sex::Female)));
    match one.birth.zip(other.birth) {
        Some((birth, its)) if !overlap(birth, its) => {
            names == Some(Likeness::Whole) && is_slip(birth, its) && !sexes_differ
        }
        _ if sexes_differ && names.is_some() => names == Some(Likeness::Whole),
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

/// Whether the numbers that they share are no proof: they are stand-ins such as `0000`, or an authority gives each another first.
/// `None` if they share none.
pub(crate) fn is_weak_tie(one: &Person, other: &Person) -> Option<bool> {
    let [own, its] =
        [one, other].map(|person| person.identifiers.iter().filter(|id| id.is_record_number).collect_vec());
    let shared = own.iter().filter(|id| its.contains(id)).collect_vec();
    let leads_elsewhere = |among: &[&Identifier], others: &[&Identifier], system| {
        among.iter().find(|id| id.system == system).is_some_and(|first| !others.contains(first))
    };
    let mut systems = own.iter().map(|id| id.system.clone()).filter(Option::is_some);
    let differ =
        systems.any(|system| leads_elsewhere(&own, &its, system.clone()) && leads_elsewhere(&its, &own, system));
    let are_stand_ins = own.len() > shared.len() && shared.iter().all(|id| is_stand_in(&id.value));
    (!shared.is_empty()).then_some(differ || are_stand_ins)
}

fn is_stand_in(number: &str) -> bool {
    let plain = number.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
    let is_one_sign = plain.chars().all_equal() && (plain.len() > 3 || plain.chars().all(|c| c == '0'));
    is_one_sign || ["na", "none", "null", "pending", "temp", "unk", "unknown"].contains(&plain.as_str())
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
    let (given, its_given) = (words.split_last()?.1, its_words.split_last()?.1);
    let are_newborn = [given, its_given].iter().all(|given| given.iter().any(|word| is_unnamed(word)));
    Some(
        if within(&words, &its_words)
            || within(&its_words, &words)
            || words.concat() == its_words.concat()
            || (first == its_first && words.last() == its_words.last() && !are_newborn)
        {
            Likeness::Whole
        } else if are_newborn {
            // Only a letter or a number tells twins apart.
            let (given, its_given) = (&newborn_words(given), &newborn_words(its_given));
            if within(given, its_given) || within(its_given, given) { Likeness::GivenName } else { Likeness::Nothing }
        } else if first == its_first || (words.last() == its_words.last() && may_be_respelt(first, its_first)) {
            Likeness::GivenName
        } else {
            Likeness::Nothing
        },
    )
}

/// "Baby Boy A", "BABYBOY A", "BoyA" and "BB A" all give "boy" and "a".
fn newborn_words(given: &[String]) -> Vec<String> {
    let spell = |word: &String| match word.split_at_checked(2) {
        Some(("bb", letter)) => format!("boy {letter}"),
        Some(("bg", letter)) => format!("girl {letter}"),
        _ => ["boy", "girl", "twin"].iter().fold(word.clone(), |word, part| word.replace(part, &format!(" {part} "))),
    };
    let text = given.iter().map(spell).join(" ");
    let text = ["baby", "infant", "newborn"].iter().fold(text, |text, filler| text.replace(filler, " "));
    text.split_whitespace().map(Into::into).collect()
}

/// An initial, a short form, another spelling, or what a newborn is called until it has a name.
fn may_be_respelt(one: &str, other: &str) -> bool {
    one.chars().zip(other.chars()).take(3).all(|(own, its)| own == its) || is_unnamed(one) || is_unnamed(other)
}

/// "Baby Boy A", "BoyB", "Marias Girl", "Twin 2"; not Boyd.
fn is_unnamed(name: &str) -> bool {
    let is_lettered = |word: &&str| name.strip_prefix(word).is_some_and(|rest| rest.len() < 2 && rest != "d");
    ["baby", "girl", "newborn", "infant", "triplet"].iter().any(|word| name.starts_with(word))
        || ["bb", "bg", "boy", "twin"].iter().any(is_lettered)
        || ["boy", "girl"].iter().any(|word| name.ends_with(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn person(name: &str, birth: &str) -> Person {
        let names = vec![Name { family: name.into(), given: Vec::new() }];
        Person { names, birth: birth.parse().ok(), ..Person::default() }
    }

    #[test]
    fn twins_are_told_apart_by_their_letters_or_their_sex() {
        let child = |(name, sex)| Person { sex: Some(sex), ..person(name, "2026-03-01") };
        let (boy, girl) = (Sex::Male, Sex::Female);
        for (one, other, is_same) in [
            (("Baby Boy A Reyes", boy), ("Baby Boy B Reyes", boy), false),
            (("Twin 1 Reyes", boy), ("Twin 2 Reyes", boy), false),
            (("GirlA Reyes", girl), ("GirlB Reyes", girl), false),
            (("BABYBOY A REYES", boy), ("Baby Boy B Reyes", boy), false),
            (("BABYBOY REYES", boy), ("Baby Boy Reyes", boy), true),
            (("BBA REYES", boy), ("Baby Boy A Reyes", boy), true),
            (("Baby Boy Reyes", boy), ("Baby Boy A Reyes", boy), true),
            (("Baby Boy A Reyes", boy), ("Baby Boy A Duarte", boy), true),
            (("Baby Boy A Reyes", boy), ("Mateo Reyes", boy), true),
            (("Gabriel Reyes", boy), ("Gabriela Reyes", girl), false),
            (("Noa Reyes", boy), ("Noa Duarte", girl), false),
            (("Noa Reyes", boy), ("Noa Reyes", girl), true),
        ] {
            assert_eq!(may_be_same(&child(one), &child(other)), is_same, "{} {}", one.0, other.0);
        }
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
