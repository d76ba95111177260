//! The tables of `evaluation/data`, parsed.

use std::sync::LazyLock;

use anamnesis_ontology::drugs::table::rows;
use serde::Serialize;

pub type Text = &'static str;

#[derive(PartialEq, Serialize)]
pub struct Measure {
    pub label: Text,
    pub loinc: Text,
    pub unit: Text,
    #[serde(skip)]
    pub usual: Option<(f64, f64)>,
    #[serde(skip)]
    pub drawn: (f64, f64),
    #[serde(skip)]
    pub decimals: i32,
    #[serde(skip)]
    pub taken: Taken,
    #[serde(skip)]
    pub names: Vec<Text>,
}

#[derive(PartialEq)]
pub enum Taken {
    EveryVisit,
    Routinely,
    ForAProblem,
}

#[derive(PartialEq, Serialize)]
pub struct Disease {
    pub label: Text,
    pub snomed: Text,
    pub icd10: Text,
    #[serde(skip)]
    pub percent: u32,
    #[serde(skip)]
    pub drugs: Vec<Text>,
    #[serde(skip)]
    pub tests: Vec<Text>,
    #[serde(skip)]
    pub names: Vec<Text>,
}

pub struct Symptom {
    pub icd10: Text,
    pub names: Vec<Text>,
}

#[derive(PartialEq, Serialize)]
pub struct Medicine {
    pub name: Text,
    pub class: Text,
    pub frequency: Text,
    #[serde(skip)]
    pub doses: Vec<f64>,
    #[serde(skip)]
    pub interacts_with: Vec<Text>,
    #[serde(skip)]
    pub overdose: Option<Text>,
}

#[derive(Serialize)]
pub struct Allergen {
    pub name: Text,
    #[serde(skip)]
    pub reactions: Vec<Text>,
    #[serde(skip)]
    pub alerts_for: Vec<Text>,
}

pub(crate) struct Wordings {
    pub told: Vec<Text>,
    pub asked: Vec<Text>,
}

pub(crate) struct Story {
    pub kind: Text,
    pub is_told_at_any_visit: bool,
    /// For each split.
    pub wordings: [Wordings; 3],
    pub answer: Text,
    /// Each subject, with its details.
    pub subjects: Vec<(Text, Vec<Text>)>,
}

pub static MEASURES: LazyLock<Vec<Measure>> = LazyLock::new(|| {
    let measure = |[label, loinc, unit, usual, drawn, decimals, taken, names]: [Text; 8]| Measure {
        label,
        loinc,
        unit,
        usual: span(usual),
        drawn: span(drawn).expect("every measure has a span to draw from"),
        decimals: number(decimals),
        taken: match taken {
            "every visit" => Taken::EveryVisit,
            "routine" => Taken::Routinely,
            _ => Taken::ForAProblem,
        },
        names: entries(names),
    };
    rows(include_str!("../../data/measures.tsv")).map(measure).collect()
});

pub static DISEASES: LazyLock<Vec<Disease>> = LazyLock::new(|| {
    let disease = |[label, snomed, icd10, percent, drugs, tests, names]: [Text; 7]| Disease {
        label,
        snomed,
        icd10,
        percent: number(percent),
        drugs: entries(drugs),
        tests: entries(tests),
        names: entries(names),
    };
    rows(include_str!("../../data/problems.tsv")).map(disease).collect()
});

pub static SYMPTOMS: LazyLock<Vec<Symptom>> = LazyLock::new(|| {
    rows(include_str!("../../data/symptoms.tsv"))
        .map(|[icd10, names]| Symptom { icd10, names: entries(names) })
        .collect()
});

pub static MEDICINES: LazyLock<Vec<Medicine>> = LazyLock::new(|| {
    let medicine = |[name, class, doses, frequency, interacts_with, overdose]: [Text; 6]| Medicine {
        name,
        class,
        frequency,
        doses: entries(doses).into_iter().map(number).collect(),
        interacts_with: entries(interacts_with),
        overdose: Some(overdose).filter(|overdose| !overdose.is_empty()),
    };
    rows(include_str!("../../data/drugs.tsv")).map(medicine).collect()
});

pub static ALLERGENS: LazyLock<Vec<Allergen>> = LazyLock::new(|| {
    rows(include_str!("../../data/allergies.tsv"))
        .map(|[name, reactions, drugs]| Allergen { name, reactions: entries(reactions), alerts_for: entries(drugs) })
        .collect()
});

/// In the order of the splits.
const WORDINGS: [Text; 3] = [
    include_str!("../../data/wordings/train.tsv"),
    include_str!("../../data/wordings/development.tsv"),
    include_str!("../../data/wordings/test.tsv"),
];

pub(crate) static STORIES: LazyLock<Vec<Story>> = LazyLock::new(|| {
    let story = |[kind, told, answer]: [Text; 3]| Story {
        kind,
        is_told_at_any_visit: told == "visit",
        wordings: WORDINGS.map(|table| {
            let row = rows(table).find(|[of, _, _]| *of == kind).expect("each split words every kind");
            Wordings { told: entries(row[1]), asked: entries(row[2]) }
        }),
        answer,
        subjects: rows(include_str!("../../data/details.tsv"))
            .filter(|[of, _, _]| *of == kind)
            .map(|[_, subject, details]| (subject, entries(details)))
            .collect(),
    };
    rows(include_str!("../../data/stories.tsv")).map(story).collect()
});

pub(crate) static PEOPLE: Lists = Lists::new(|| lists(include_str!("../../data/people.tsv")));
pub(crate) static SENTENCES: Lists = Lists::new(|| lists(include_str!("../../data/notes.tsv")));

/// A table whose rows are a name and a list.
pub(crate) struct Lists(pub LazyLock<Vec<(Text, Vec<Text>)>>);

impl Lists {
    pub const fn new(parse: fn() -> Vec<(Text, Vec<Text>)>) -> Self {
        Self(LazyLock::new(parse))
    }

    pub fn get(&self, name: &str) -> &[Text] {
        &self.0.iter().find(|(of, _)| *of == name).unwrap_or_else(|| panic!("no table has the list {name}")).1
    }
}

pub(crate) fn lists(table: Text) -> Vec<(Text, Vec<Text>)> {
    rows(table).map(|[name, list]| (name, entries(list))).collect()
}

pub(crate) fn story(kind: &str) -> &'static Story {
    STORIES.iter().find(|story| story.kind == kind).expect("stories.tsv has every kind that is told")
}

pub(crate) fn medicine(name: &str) -> &'static Medicine {
    MEDICINES.iter().find(|medicine| medicine.name == name).expect("drugs.tsv has every drug of problems.tsv")
}

fn entries(cell: Text) -> Vec<Text> {
    cell.split(" | ").filter(|entry| !entry.is_empty()).collect()
}

fn number<T: std::str::FromStr>(cell: Text) -> T {
    cell.parse().unwrap_or_else(|_| panic!("a table has {cell} for a number"))
}

fn span(cell: Text) -> Option<(f64, f64)> {
    cell.split_once('-').map(|(low, high)| (number(low), number(high)))
}
