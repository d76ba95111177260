//! The forms in which a publisher's name may be written, and which of them are safe to look for in prose.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashSet;

use super::pack::InProse;
use super::release::{Class, Rank};
use super::words;

static ASIDES: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s*(\([^()]*\)|\[[^\[\]]*\])"));
static UNSPECIFIED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^unspecified\s+|,?\s+(unspecified( site| type| organism)?|site not specified|nos|nec|not elsewhere classified)$",
    )
});
static ALTERNATIVE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)([\w-]+) (?:and/or|or) ([\w-]+)"));
static OPERATIONS: LazyLock<FxHashSet<String>> = LazyLock::new(|| words::with_role("operation"));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a fixed pattern")
}

/// The name without its asides, and without saying that it is unspecified.
pub fn plain(name: &str) -> String {
    UNSPECIFIED.replace_all(&ASIDES.replace_all(name, ""), "").trim().to_owned()
}

/// ICD-10-CM puts in brackets the words that may be present or absent, and SNOMED CT joins alternatives by "AND/OR".
pub fn forms(name: &str, rank: Rank) -> Vec<(Rank, String)> {
    let plain = plain(name);
    let mut forms = vec![(rank, plain.clone()), (rank, name.to_owned())];
    let asides = ASIDES.find_iter(name).collect_vec();
    if asides.len() > 1 {
        for aside in asides {
            let kept = aside.as_str().replace(['(', ')', '[', ']'], " ");
            forms.push((Rank::Related, self::plain(&[&name[..aside.start()], &kept, &name[aside.end()..]].concat())));
        }
    }
    if ALTERNATIVE.is_match(&plain) {
        forms.extend(["$1", "$2"].map(|side| (Rank::Related, ALTERNATIVE.replace_all(&plain, side).into_owned())));
    }
    forms.dedup();
    forms
}

/// "Ankle fracture", for "Fracture of ankle".
pub fn inverted(name: &str) -> Option<String> {
    let (head, tail) = name.split_once(" of ").or_else(|| name.split_once(" in ")).or_else(|| name.split_once(", "))?;
    let is_short = |part: &str| words::tokens(part).count() <= 3 && !part.contains([',', '(']);
    let (modifiers, noun) = head.rsplit_once(' ').unwrap_or(("", head));
    (is_short(head) && is_short(tail)).then(|| format!("{modifiers} {tail} {noun}"))
}

/// Whether the name may be no more than a part of the body, as "maxillary sinus" is in a list under a cancer's code.
pub fn ends_in_site(name: &str) -> bool {
    let last = words::tokens(name).last().map(|token| words::meaning(&name[token])).unwrap_or_default();
    !name.contains(" of ") && !name.contains(" in ") && !last.is_empty() && last.iter().all(|word| words::is_site(word))
}

pub fn is_abbreviation(name: &str) -> bool {
    name.len() <= 7 && !name.contains(' ') && name.chars().filter(char::is_ascii_uppercase).count() >= 2
}

/// `is_problem` says whether the entry is an illness or a symptom, rather than a circumstance or a normal finding.
pub fn in_prose(name: &str, rank: Rank, class: Class, is_problem: bool, english: &BTreeSet<String>) -> InProse {
    let spelling = words::spelling(name);
    let everyday = spelling.split(' ').all(|word| english.contains(word));
    let length = spelling.split(' ').count();
    let safe = match rank {
        Rank::Listed if is_abbreviation(name) && (everyday || spelling.len() < 3) => return InProse::InCapitals,
        Rank::Listed => true,
        _ if is_abbreviation(name) || spelling.len() < 5 || (everyday && length == 1) => false,
        Rank::Related if everyday || length == 1 => false,
        Rank::Synonym | Rank::Related if ends_in_site(name) => false,
        _ if class == Class::Procedure => words::meaning(name).iter().any(|word| OPERATIONS.contains(word)),
        _ => is_problem && class != Class::Situation,
    };
    if safe { InProse::Always } else { InProse::Never }
}
