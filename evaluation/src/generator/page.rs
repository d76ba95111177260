//! Filling in wordings, and keeping track of where the identifiers and problems land.

use std::ops::Range;

use super::{Mention, Person};

/// Slots that identify someone.
const IDENTIFIERS: [&str; 13] = [
    "address", "birth", "date", "doctor", "email", "family", "given", "hospital", "kin", "mrn", "name", "phone", "town",
];

/// Names and values.
pub(crate) type Slots<'a> = &'a [(&'a str, &'a str)];

#[derive(Clone, Default)]
pub(super) struct Page {
    pub text: String,
    pub identifiers: Vec<Range<usize>>,
    pub mentions: Vec<Mention>,
}

impl Page {
    /// Adds a sentence to the paragraph, and returns it with the place of its `{problem}`.
    pub fn say(&mut self, person: &Person, wording: &str, slots: Slots) -> (String, Range<usize>) {
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push(' ');
        }
        let (start, mut problem) = (self.text.len(), 0..0);
        let wording = wording.replace("\\n", "\n");
        let mut parts = wording.split(['{', '}']);
        while let Some(literal) = parts.next() {
            self.text.push_str(literal);
            let Some(written) = parts.next() else { break };
            let (slot, at) = (written.to_lowercase(), self.text.len());
            let given = slots.iter().find(|(name, _)| *name == slot);
            self.text.push_str(&given.map_or_else(|| person.slot(&slot), |(_, value)| value.replace('*', "")));
            if slot != written {
                self.text[at..=at].make_ascii_uppercase();
            }
            if IDENTIFIERS.contains(&slot.as_str()) {
                self.identifiers.push(at..self.text.len());
            } else if slot == "problem" {
                problem = at..self.text.len();
            }
        }
        (self.text[start..].to_owned(), problem)
    }

    pub fn end_paragraph(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push_str("\n\n");
        }
    }

    /// Pastes in a paragraph that was written before.
    pub fn paste(&mut self, other: &Self) {
        let moved = |range: &Range<usize>| range.start + self.text.len()..range.end + self.text.len();
        self.identifiers.extend(other.identifiers.iter().map(moved));
        self.mentions.extend(other.mentions.iter().map(|one| Mention { range: moved(&one.range), ..one.clone() }));
        self.text.push_str(&other.text);
        self.end_paragraph();
    }
}

impl Person {
    /// A wording with its slots filled. A slot with a capital gets one.
    pub(crate) fn fill(&self, wording: &str, slots: Slots) -> String {
        Page::default().say(self, wording, slots).0
    }

    fn slot(&self, name: &str) -> String {
        let by_sex = |female: &str, male: &str| if self.is_female { female } else { male }.to_owned();
        match name {
            "she" => by_sex("she", "he"),
            "her" => by_sex("her", "his"),
            "him" => by_sex("her", "him"),
            "name" => format!("{} {}", self.given, self.family),
            "given" => self.given.into(),
            "family" => self.family.into(),
            "mrn" => self.record_number.clone(),
            "birth" => self.birth.strftime("%m/%d/%Y").to_string(),
            "phone" => self.phone.clone(),
            "email" => format!("{}{}@example.org", self.given.to_lowercase(), self.birth.year()),
            "address" => self.address.clone(),
            "town" => self.town.into(),
            "doctor" => self.doctor.into(),
            _ => panic!("a wording has the unknown slot {name}"),
        }
    }
}
