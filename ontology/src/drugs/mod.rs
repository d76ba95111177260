//! Drugs and vaccines: which ingredients a name, brand, class or code stands for. No name is ever matched fuzzily.

mod dosing;
mod formulary;
mod imported;
pub mod phrases;
mod route;
mod set;
pub mod sig;
pub mod table;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use anamnesis_core::{Coding, Concept, Found, Result, system};
use rustc_hash::FxHashSet;

pub use dosing::{doses, frequencies, times_per_day};
use formulary::{Formulary, Name};
use imported::Imported;
pub use imported::{ImportedDrug, save_import};
pub use route::Route;
pub use set::{DrugSet, Ingredient};

/// A drug, class or vaccine named in prose.
#[derive(Clone)]
pub struct Mention {
    /// In bytes, with any salt: "metoprolol succinate".
    pub range: Range<usize>,
    pub set: DrugSet,
}

pub struct Drugs {
    imported: Imported,
    formulary: OnceLock<Formulary>,
    vocabulary: OnceLock<FxHashSet<String>>,
}

impl Drugs {
    pub fn open(imports: Option<&Path>) -> Result<Self> {
        Ok(Self { imported: Imported::read(imports)?, formulary: OnceLock::new(), vocabulary: OnceLock::new() })
    }

    fn formulary(&self) -> &Formulary {
        self.formulary.get_or_init(|| Formulary::load(&self.imported.names))
    }

    /// The ingredient, brand, class or vaccine that the whole phrase names.
    pub fn lookup(&self, phrase: &str) -> Option<DrugSet> {
        let phrase = phrase.trim_matches(|c: char| !c.is_alphanumeric());
        match self.formulary().scan(phrase).as_slice() {
            [(range, name)] if range.len() == phrase.len() => name.set(),
            _ => None,
        }
    }

    /// The vaccine that a phrase names when it is known to speak of one: "flu", "tetanus booster".
    pub fn vaccine(&self, phrase: &str) -> Option<DrugSet> {
        self.lookup(phrase).filter(DrugSet::is_vaccine).or_else(|| self.lookup(&format!("{phrase} vaccine")))
    }

    /// The active ingredients of a drug, sorted; none if it is unknown, or only a class.
    pub fn identify(&self, drug: &Concept) -> Vec<Ingredient> {
        let formulary = self.formulary();
        let by_code = drug.codings.iter().filter(|coding| coding.found == Found::Sent).filter_map(|coding| {
            let code = coding.code.as_str();
            match coding.system.as_str() {
                system::RXNORM => match table::bisect(&self.imported.codes, code) {
                    Some(names) => Some(table::list(names).flat_map(|name| formulary.resolve(name)).collect()),
                    None => formulary.rxnorm(code),
                },
                system::CVX => formulary.cvx(code),
                _ => None,
            }
        });
        let by_name = drug.names().map(|label| formulary.ingredients_in(label));
        // A label that disagrees with its code adds to it: a missed ingredient is a missed alert.
        let (by_code, by_name) = (first_filled(by_code), first_filled(by_name));
        sorted(by_code.into_iter().chain(by_name))
    }

    /// As [`Self::identify`], for a record of a vaccination, whose label may name only the disease.
    pub fn identify_vaccine(&self, vaccine: &Concept) -> Vec<Ingredient> {
        let by_disease = vaccine.names().flat_map(|label| self.formulary().vaccines_in(label));
        sorted(self.identify(vaccine).into_iter().filter(Ingredient::is_vaccine).chain(by_disease))
    }

    /// The classes that a label names in place of a drug, as in "allergy to sulfa drugs".
    pub fn classes_named(&self, drug: &Concept) -> Vec<DrugSet> {
        let names = drug.names().flat_map(|label| self.formulary().scan(label));
        names.filter(|(_, name)| name.drug.is_none()).filter_map(|(_, name)| name.class.clone()).collect()
    }

    /// Whether a drug is a member of the class, or holds every ingredient of the named drug.
    pub fn covers(&self, set: &DrugSet, drug: &Concept) -> bool {
        let ingredients = self.identify(drug);
        if ingredients.is_empty() {
            return self.classes_named(drug).iter().any(|class| class.members().iter().all(|one| set.contains(one)));
        }
        set.matches(&ingredients)
    }

    pub fn covers_vaccine(&self, set: &DrugSet, vaccine: &Concept) -> bool {
        set.matches(&self.identify_vaccine(vaccine))
    }

    /// A name that is also an everyday word or a lab test ("iron", "potassium") counts only before a dose.
    pub fn mentions(&self, text: &str) -> Vec<Mention> {
        let is_meant =
            |range: &Range<usize>, name: &Name| !name.everyday || dosing::starts_with_dose(&text[range.end..]);
        let found = self.formulary().scan(text).into_iter().filter(|(range, name)| is_meant(range, name));
        found.filter_map(|(range, name)| Some(Mention { range, set: name.set()? })).collect()
    }

    /// As [`Self::mentions`], in words that are known to name drugs.
    pub fn names_in(&self, text: &str) -> Vec<Mention> {
        self.formulary()
            .scan(text)
            .into_iter()
            .filter_map(|(range, name)| Some(Mention { range, set: name.set()? }))
            .collect()
    }

    /// Adds the RxNorm code of each ingredient to a drug that came with no RxNorm code.
    pub fn code(&self, drug: &mut Concept) {
        if drug.codes(system::RXNORM).next().is_some() {
            return;
        }
        for ingredient in self.identify(drug) {
            if let Some(code) = self.formulary().rxcui(&ingredient) {
                let coding = Coding::sent(system::RXNORM, code, Some(ingredient.name()));
                drug.codings.push(Coding { found: Found::Matched, ..coding });
            }
        }
    }

    /// The route that the whole phrase names.
    pub fn route(&self, phrase: &str) -> Option<Route> {
        Route::named(phrase)
    }

    /// Whether a word is part of any name known here, and so is not to be corrected or taken for a person's name.
    pub fn is_word(&self, word: &str) -> bool {
        self.vocabulary.get_or_init(|| self.formulary().vocabulary()).contains(&word.to_lowercase())
    }
}

fn first_filled(mut lists: impl Iterator<Item = Vec<Ingredient>>) -> Vec<Ingredient> {
    lists.find(|list| !list.is_empty()).unwrap_or_default()
}

fn sorted(ingredients: impl IntoIterator<Item = Ingredient>) -> Vec<Ingredient> {
    let mut sorted: Vec<_> = ingredients.into_iter().collect();
    sorted.sort_unstable();
    sorted.dedup();
    sorted
}
