//! Every known name, loaded from the tables. Written rows win over compiled ones, and those over a site's import.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::dosing::{space_strengths, starts_with_dose};
use super::phrases::{Phrases, key, words};
use super::table::{bisect, list, rows};
use super::{DrugSet, Ingredient, Route};

const NAMES: &str = include_str!("../../data/drugs/names.tsv");
const CLASSES: &str = include_str!("../../data/drugs/classes.tsv");
const VACCINES: &str = include_str!("../../data/drugs/vaccines.tsv");
const WORDS: &str = include_str!("../../data/drugs/words.tsv");
const FDA_NAMES: &str = include_str!("../../data/drugs/fda-names.tsv");
const FDA_CLASSES: &str = include_str!("../../data/drugs/fda-classes.tsv");
const PRODUCTS: &str = include_str!("../../data/drugs/rxnorm-products.tsv");

/// What one phrase means. "Insulin" is both a drug on a label and a class in a question; with neither, the phrase
/// only keeps a drug's name from being read within it, as in "insulin resistance".
#[derive(Default)]
pub(super) struct Name {
    pub drug: Option<DrugSet>,
    pub class: Option<DrugSet>,
    pub everyday: bool,
}

impl Name {
    pub fn set(&self) -> Option<DrugSet> {
        self.class.as_ref().or(self.drug.as_ref()).cloned()
    }
}

#[derive(Default)]
pub(super) struct Formulary {
    names: Phrases<Name>,
    salts: FxHashSet<&'static str>,
    /// Vaccines by the words that name them on a vaccination record.
    diseases: Phrases<DrugSet>,
    by_cvx: FxHashMap<&'static str, DrugSet>,
    by_rxcui: FxHashMap<String, Ingredient>,
    rxcuis: FxHashMap<Ingredient, String>,
}

/// The words of one kind in `words.tsv`.
pub(super) fn word_list(kind: &str) -> impl Iterator<Item = &'static str> {
    rows(WORDS).filter(move |[of, _]| *of == kind).flat_map(|[_, words]| list(words))
}

impl Formulary {
    pub fn load(imported: &str) -> Self {
        let mut formulary = Self { salts: word_list("salt").collect(), ..Self::default() };
        formulary.load_names();
        formulary.load_vaccines();
        formulary.load_classes();
        // One product is sold as "Nasal".
        for [name, ingredients, everyday] in rows(FDA_NAMES).filter(|[name, _, _]| Route::named(name).is_none()) {
            formulary.add_drug(name, if ingredients.is_empty() { name } else { ingredients }, !everyday.is_empty());
        }
        formulary.load_fda_classes();
        for [name, ingredients, rxcui] in rows(imported) {
            // RxNorm has foods and common words among its names, and nothing tells them apart.
            formulary.add_drug(name, ingredients, true);
            if name.eq_ignore_ascii_case(ingredients)
                && let [ingredient] = formulary.resolve(name).as_slice()
            {
                formulary.add_rxcui(ingredient, rxcui);
            }
        }
        for word in word_list("everyday").chain(word_list("not a drug")) {
            formulary.names.entry(word).or_default().everyday = true;
        }
        formulary
    }

    fn load_names(&mut self) {
        let (combinations, singles): (Vec<_>, Vec<_>) = rows(NAMES).partition(|[drug, _, _]| drug.contains(','));
        for [drug, rxcui, names] in singles.into_iter().chain(combinations) {
            let set = DrugSet::drug(list(drug).flat_map(|name| self.intern(name)).collect::<Vec<_>>());
            if !rxcui.is_empty() {
                self.add_rxcui(&set.members()[0], rxcui);
            }
            for name in list(names).chain([set.name()]) {
                self.names.entry(name).or_default().drug = Some(set.clone());
            }
        }
    }

    fn load_vaccines(&mut self) {
        let suffixes: Vec<_> = word_list("vaccine").collect();
        for [diseases, codes, names, brands] in rows(VACCINES) {
            let set = DrugSet::drug(list(diseases).map(|disease| Ingredient(format!("{disease} vaccine").into())));
            self.by_cvx.extend(list(codes).map(|code| (code, set.clone())));
            let suffixed = list(names).flat_map(|name| suffixes.iter().map(move |suffix| format!("{name} {suffix}")));
            for name in suffixed.chain(list(brands).chain([set.name()]).map(str::to_owned)) {
                self.names.entry(&name).or_default().drug = Some(set.clone());
            }
            for name in list(names).chain(list(brands)) {
                self.diseases.entry(name).or_insert(set.clone());
            }
        }
    }

    fn load_classes(&mut self) {
        let listed: FxHashMap<_, _> = rows(CLASSES).map(|[class, _, members]| (class, members)).collect();
        for [class, names, members] in rows(CLASSES) {
            let (mut pending, mut all): (Vec<_>, Vec<_>) = (list(members).collect(), Vec::new());
            while let Some(member) = pending.pop() {
                match member.strip_prefix('@') {
                    Some(inner) => pending.extend(list(listed[inner])),
                    None => all.extend(self.intern(member)),
                }
            }
            let set = DrugSet::class(class, all);
            list(names).chain([class]).for_each(|name| self.add_class(name, &set));
        }
    }

    fn load_fda_classes(&mut self) {
        for [class, members] in rows(FDA_CLASSES) {
            if self.names.get(class).is_none() {
                let set = DrugSet::class(class, list(members).flat_map(|name| self.resolve(name)));
                self.add_class(class, &set);
                // Some of these classes are also everyday words: "enzyme", "antidote".
                for name in [class, &format!("{class}s")] {
                    self.names.entry(name).or_default().everyday = !class.contains(' ');
                }
            }
        }
    }

    fn add_class(&mut self, name: &str, set: &DrugSet) {
        for name in [name, &format!("{name}s")] {
            self.names.entry(name).or_default().class.get_or_insert_with(|| set.clone());
        }
    }

    fn add_drug(&mut self, name: &str, ingredients: &str, everyday: bool) {
        if self.names.get(name).is_none() {
            let drug = Some(DrugSet::drug(list(ingredients).flat_map(|name| self.resolve(name))));
            self.names.entry(name).or_insert(Name { drug, class: None, everyday });
        }
    }

    fn add_rxcui(&mut self, ingredient: &Ingredient, rxcui: &str) {
        self.by_rxcui.insert(rxcui.into(), ingredient.clone());
        self.rxcuis.entry(ingredient.clone()).or_insert_with(|| rxcui.into());
    }

    /// As [`Self::resolve`], and makes the name known.
    fn intern(&mut self, name: &str) -> Vec<Ingredient> {
        let drug = &mut self.names.entry(name).or_default().drug;
        drug.get_or_insert_with(|| DrugSet::drug([Ingredient(name.into())])).members().to_vec()
    }

    /// The ingredients that a table means by an ingredient's name, which may be another name for a known one.
    pub fn resolve(&self, name: &str) -> Vec<Ingredient> {
        match self.names.get(name).and_then(|known| known.drug.as_ref()) {
            Some(drug) => drug.members().to_vec(),
            None => vec![Ingredient(key(name).into())],
        }
    }

    /// The names in a text, each with its salt, so that "losartan potassium" holds no potassium.
    pub fn scan(&self, text: &str) -> Vec<(Range<usize>, &Name)> {
        let mut found: Vec<(Range<usize>, &Name)> = Vec::new();
        let mut names = self.names.scan(text).into_iter().peekable();
        while let Some((mut range, name)) = names.next() {
            if found.last().is_some_and(|(before, _)| range.start < before.end) {
                continue;
            }
            let start = range.end;
            for word in words(&text[start..]).take(if name.drug.is_some() { 3 } else { 0 }) {
                let word = start + word.start..start + word.end;
                let begins_a_drug =
                    names.peek().is_some_and(|(next, _)| next.start == word.start && next.end > word.end);
                let is_salt = self.salts.contains(text[word.clone()].to_ascii_lowercase().as_str());
                if &text[range.end..word.start] != " " || !is_salt || begins_a_drug {
                    break;
                }
                range.end = word.end;
            }
            found.push((range, name));
        }
        found
    }

    /// The ingredients in a drug's label. An everyday word counts at the start; an ingredient such as iron also where
    /// it is listed with others or stands alone, but not in "phenobarbital for alcohol withdrawal".
    pub fn ingredients_in(&self, label: &str) -> Vec<Ingredient> {
        let label = space_strengths(label);
        let names = self.scan(&label);
        let has_plain_drug = names.iter().any(|(_, name)| name.drug.is_some() && !name.everyday);
        let drugs = names.into_iter().filter_map(|(range, name)| {
            let (drug, before, after) = (name.drug.as_ref()?, &label[..range.start], &label[range.end..]);
            let is_generic = key(&label[range.clone()]).starts_with(drug.name());
            let is_listed = !has_plain_drug || before.trim_end().ends_with(['/', '-', '+']) || starts_with_dose(after);
            let is_absent = words(after).next().is_some_and(|word| after[word].eq_ignore_ascii_case("free"));
            ((!name.everyday || range.start == 0 || (is_generic && is_listed)) && !is_absent).then_some(drug.members())
        });
        drugs.flatten().cloned().collect()
    }

    pub fn vaccines_in(&self, label: &str) -> Vec<Ingredient> {
        self.diseases.scan(label).into_iter().flat_map(|(_, set)| set.members()).cloned().collect()
    }

    pub fn rxnorm(&self, code: &str) -> Option<Vec<Ingredient>> {
        let ingredient = self.by_rxcui.get(code).map(|ingredient| vec![ingredient.clone()]);
        ingredient.or_else(|| Some(self.ingredients_in(bisect(PRODUCTS, code)?)))
    }

    pub fn cvx(&self, code: &str) -> Option<Vec<Ingredient>> {
        Some(self.by_cvx.get(code.trim_start_matches('0'))?.members().to_vec())
    }

    pub fn rxcui(&self, ingredient: &Ingredient) -> Option<&str> {
        self.rxcuis.get(ingredient).map(String::as_str)
    }

    pub fn vocabulary(&self) -> FxHashSet<String> {
        let mut vocabulary = self.names.vocabulary();
        vocabulary.extend(self.salts.iter().map(|salt| (*salt).to_owned()));
        vocabulary
    }
}
