//! What a patient's weights are taught: one line for each thing that stands in the chart today.

use anamnesis_core::{AnswerValue, Assertion, Citation, Deidentified, Fact, Memory, Passage, Result, Vaulted};
use anamnesis_memory::Masker;
use anamnesis_memory::profiles::PersonalFacts;
use anamnesis_memory::query::{Executor, Field, Query, Reduce, Selection, Topic};
use anamnesis_ontology::prose;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ask::Consultation;
use crate::chat::told;
use crate::reply;

/// What the weights say in place of a value that they were not taught.
pub const UNKNOWN: &str = "unknown";
/// The attribute of a sentence that is kept only as it was said.
pub const SAYING: &str = "told";
/// Each is one statement, so that the weights cannot give part of a list for the whole.
const LISTS: [(Topic, &str); 3] =
    [(Topic::Allergy, "allergies"), (Topic::Drug, "current medications"), (Topic::Problem, "active problems")];

/// Whom and what a statement is about.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    /// None for the patient.
    pub owner: Option<String>,
    pub attribute: String,
}

pub struct Statement {
    pub key: Key,
    /// "Dog's name: Pickle".
    pub text: String,
    /// The same, as the weights learn and say it.
    pub masked: Deidentified,
    /// Whether it is from the record, rather than a personal fact.
    pub is_clinical: bool,
    pub values: Vec<AnswerValue>,
    pub citations: Vec<Citation>,
}

impl Key {
    pub fn own(attribute: impl Into<String>) -> Self {
        Self { owner: None, attribute: attribute.into() }
    }

    /// The key comes first, so the weights say what they understood before they say what they know.
    pub fn with(&self, value: &str) -> String {
        told::labelled(self.owner.as_deref(), &self.attribute, value)
    }
}

/// Of what this reader sees, in a fixed order.
pub fn statements(consultation: &Consultation, masker: &Masker) -> Result<Vec<Statement>> {
    let chart = &*consultation.chart;
    let sentences = told::passages(chart).into_group_map_by(|passage| passage.id.record);
    let state = |key: Key, value: &str, is_clinical, values, citations: Vec<Citation>| {
        let text = key.with(&value.split_whitespace().join(" "));
        let sources = citations.iter().filter_map(|citation| sentences.get(&citation.memory.record)).flatten();
        Statement { masked: mask(&text, masker, sources.copied()), key, text, is_clinical, values, citations }
    };

    let mut statements = Vec::new();
    for (key, facts) in personal(PersonalFacts::of(chart, &consultation.context).current) {
        let said = facts.iter().filter_map(|fact| Some((prose::personal_value(fact)?, fact.assertion)));
        let said = said.map(|(value, how)| format!("{}{value}", if how == Assertion::Absent { "not " } else { "" }));
        let (said, citations) = (said.collect_vec(), facts.iter().flat_map(|fact| fact.citations()).collect());
        statements.push(state(
            key,
            &said.join("; "),
            false,
            said.into_iter().map(AnswerValue::Text).collect(),
            citations,
        ));
    }
    let read: FxHashSet<_> = chart.facts.iter().map(|fact| fact.id.record).collect();
    for passage in told::passages(chart).filter(|passage| !read.contains(&passage.id.record)) {
        let (said, citations) = (passage.text.restore(), passage.citations().collect());
        statements.push(state(Key::own(SAYING), &said, false, vec![AnswerValue::Text(said.clone())], citations));
    }
    for (key, query, dose) in clinical(consultation) {
        let answer = reply::answer(&query.into(), chart, &consultation.platform.ontology, &consultation.context)?;
        let names = answer.values.iter().filter_map(|value| match value {
            AnswerValue::Text(name) => Some(name),
            _ => None,
        });
        let value = dose.unwrap_or_else(|| names.sorted().join("; "));
        if !value.is_empty() && !answer.values.is_empty() {
            statements.push(state(key, &value, true, answer.values, answer.citations));
        }
    }
    Ok(statements.into_iter().unique_by(|statement| statement.masked.clone()).collect())
}

/// The values of one attribute stand together. A remark has no attribute, and stands alone.
fn personal(facts: Vec<&Memory<Fact>>) -> Vec<(Key, Vec<&Memory<Fact>>)> {
    let (mut groups, mut places) = (Vec::<(Key, Vec<_>)>::new(), FxHashMap::default());
    for fact in facts.into_iter().filter(|fact| matches!(fact.assertion, Assertion::Present | Assertion::Absent)) {
        let key = Key { owner: told::owner(&fact.subject).map(Into::into), attribute: fact.concept.label.clone() };
        if prose::is_remark(fact) {
            groups.push((Key::own(SAYING), vec![fact]));
        } else if let Some(&place) = places.get(&key) {
            let (_, facts): &mut (Key, Vec<_>) = &mut groups[place];
            facts.push(fact);
        } else {
            places.insert(key.clone(), groups.len());
            groups.push((key, vec![fact]));
        }
    }
    groups
}

/// The queries whose answers are taught. A dose comes with its wording, since a query's value has no unit.
fn clinical(consultation: &Consultation) -> Vec<(Key, Query, Option<String>)> {
    let list = |selection: Selection, field| Query::new(selection.current(), field, Reduce::List);
    let lists = LISTS.map(|(topic, name)| (Key::own(name), list(Selection::of(topic), Field::Name), None));
    let executor = Executor::new(&consultation.chart, &consultation.platform.ontology, &consultation.context);
    let orders = executor.select(&Selection::of(Topic::Drug).current()).rows;
    let by_drug = orders.into_iter().into_group_map_by(|row| {
        let ingredients = consultation.platform.ontology.drugs.identify(row.concept());
        if let [ingredient] = &ingredients[..] { ingredient.name().to_owned() } else { row.label().to_lowercase() }
    });
    let doses = by_drug.into_iter().sorted_by(|one, other| one.0.cmp(&other.0)).filter_map(|(drug, rows)| {
        // Of two orders for one drug, neither is the dose.
        let [row] = rows[..] else { return None };
        let dosage = row.fact.dosage.as_deref()?;
        let parts =
            [Some(row.dose()?.to_string()), dosage.frequency.clone(), dosage.as_needed.then(|| "as needed".into())];
        let query = list(Selection::named(Topic::Drug, row.label()), Field::Dose);
        Some((Key::own(format!("{drug} dose")), query, Some(parts.into_iter().flatten().join(" "))))
    });
    lists.into_iter().chain(doses).collect()
}

/// A name that was plain in its own sentence may not be so in a terse line, so what was masked there is masked here.
fn mask<'a>(text: &str, masker: &Masker, sources: impl Iterator<Item = &'a Memory<Passage>>) -> Deidentified {
    let known = sources.flat_map(|source| {
        let placeholder = |Vaulted { start, end, .. }: &Vaulted| &source.text.text.as_str()[*start..*end];
        source.text.vault.iter().map(move |entry| (entry.original.as_str(), placeholder(entry)))
    });
    let longest_first = known.sorted_by_key(|(original, _)| std::cmp::Reverse(original.len()));
    let masked = masker.mask(text).text.as_str().to_owned();
    Deidentified::vouch(longest_first.fold(masked, |text, (original, placeholder)| text.replace(original, placeholder)))
}

anamnesis_core::opaque_debug!(Key, Statement);
