//! Passwords, PINs, keys and tokens. No reader needs them back, so they are dropped.

use std::borrow::Cow;
use std::ops::Range;

use crate::cues::Cue;
use crate::pattern::{Pattern, has_digit, has_unit, is_cue, subject};
use crate::span::{merge, rewrite};
use crate::{Kind, Span, is_english_word};

pub(crate) const DROPPED: &str = "[SECRET]";

/// Credentials that their shape gives away.
static SHAPED: Pattern = Pattern::new(
    r"(?-i)-----BEGIN[A-Z\ ]*PRIVATE\ KEY-----[A-Za-z0-9+/=\s]*(?:-----END[A-Z\ ]*-----)?
    | \beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*
    | \b(?:[spr]k[-_]|gh[pousr]_|github_pat_|glpat-|hf_|xox[abprs]-|AIza)[\w-]{16}[\w-]*
    | \b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
);

static IN_REQUEST: Pattern = Pattern::new(r"\b(?:bearer|authorization:\ *basic)\ +(?P<it>[\w.~+/-]{16}[\w.~+/-]*=*)");

static IN_URL: Pattern = Pattern::new(r"://[\w.%-]+:(?P<it>[!-.0-?A-~]+)@");

static PIN: Pattern = Pattern::new(
    r#"\b(?: pin | otp | cvv | passcode
           | (?:access|alarm|door|garage|gate|lock\ ?box|login|one[\ -]time|security|unlock|verification|2fa)\ code )
    (?:\ (?:number|code|no\.?))? (?:\ (?:for|to|on|of)(?:\ [a-z']+){1,4}?)?
    (?P<said> (?:\s*(?:[:=\#"'-]|\b(?:is|was|now|to|changed|reset|set)\b))+ )? \s*
    (?P<it>\d(?:[\ -]?\d){2,11})\b"#,
);

static PASSWORD: Pattern = Pattern::new(
    r#"(?:\b|_) (?: pass\ ?(?:word|phrase|code) | passwd | (?P<weak>pwd?|pass|token|secret)
                  | (?:api|access|secret|private|recovery)[\ _-]?(?:key|token) | client[\ _-]secret )
    (?: (?:\ (?:for|to|on|at|of)(?:\ [\w'.@-]+){1,4}?)?
        (?P<said>
            (?: ,?\ (?:is|was|it<quote>s|will\ be|(?:has\ been\ )?(?:changed|reset|set)\ to) | <quote>s )
            (?:\ (?:now|still|just))? [:,]? \s+
          | ["']?\ *(?:[:=]|-\ )\s* )
      | \ (?:to\ )? )
    (?P<it>(?u:"[^"\n]+"|“[^”\n]+”|'[^'\n]+'|\S+))"#,
);

/// The further words of a passphrase, up to the end of its clause.
static MORE_WORDS: Pattern = Pattern::new(r"^(?:\ \w+){1,6}");

pub fn has_secret(text: &str) -> bool {
    !find(text).is_empty()
}

/// Replaces each secret with `[SECRET]`.
pub fn drop_secrets(text: &str) -> Cow<'_, str> {
    match find(text).as_slice() {
        [] => text.into(),
        spans => rewrite(text, spans, |_, dropped| dropped.push_str(DROPPED)).into(),
    }
}

pub(crate) fn find(text: &str) -> Vec<Span> {
    let shaped = [&SHAPED, &IN_REQUEST, &IN_URL].into_iter().flat_map(|pattern| pattern.find(text));

    let found =
        shaped.chain(pins(text)).chain(passwords(text)).filter(|bytes| !text[bytes.start..].starts_with(DROPPED));
    merge(found.map(|bytes| Span::new(bytes, Kind::Secret)).collect())
}

fn pins(text: &str) -> impl Iterator<Item = Range<usize>> {
    PIN.regex().captures_iter(text).filter_map(|found| {
        let pin = subject(&found);
        // Dropping is for good, and "hip pin 2015" is surgery.
        let could_be_date = text[pin.clone()].contains('-') || matches!(text[pin.clone()].parse(), Ok(1900..2100));
        let is_surgical = found.name("said").is_none() && could_be_date;
        (!is_surgical && !has_unit(text, pin.end)).then_some(pin)
    })
}

fn passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut from = 0;
    let matches = std::iter::from_fn(move || {
        let found = PASSWORD.regex().captures_at(text, from)?;
        // The value may itself be the next label, as in "password, password: x".
        let value = subject(&found);
        from = if value.len() < 16 { value.start } else { value.end };
        Some(found)
    });
    matches.filter_map(|found| {
        let start = subject(&found).start;
        let value = text[subject(&found)].trim_end_matches(['.', ',', ';']);
        let end = start + value.len();
        let word = value.trim_end_matches(['?', '!', ')', ':']);
        let is_word = word.chars().all(|letter| letter.is_alphabetic() || "-'’".contains(letter));
        let is_announced = found.name("said").is_some();
        if found.name("weak").is_some() {
            // "PW: 11.5mm" is a heart's posterior wall, and a secret is mostly just that.
            let shortest = if value.starts_with(char::is_numeric) { 12 } else { 6 };
            let is_code = value.len() >= shortest && has_digit(value) && value.contains(char::is_alphabetic);
            return (is_code && is_announced).then_some(start..end);
        }
        if !is_word {
            return (is_announced || value.len() >= 4).then_some(start..end);
        }
        let more = MORE_WORDS.regex().find(&text[end..]).map_or("", |more| more.as_str());
        let more = more.split(' ').skip(1).take_while(|word| !is_cue(word, Cue::Function));
        let more: usize = more.map(|word| word.len() + 1).sum();
        let is_participle = word.ends_with("ed") && word.len() > 4 && is_english_word(word);
        let describes =
            word.is_empty() || is_participle || is_cue(word, Cue::Function) || is_cue(word, Cue::PasswordState);
        // "correct" describes a password; "correct horse battery staple" is one.
        (is_announced && (!describes || (more > 16 && !is_cue(word, Cue::Function)))).then_some(start..end + more)
    })
}
