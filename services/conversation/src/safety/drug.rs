//! A drug as the rules see it, whether it is in the chart or only proposed.

use anamnesis_core::{Fact, Quantity, Value};
use anamnesis_ontology::Ontology;
use anamnesis_ontology::drugs::{self, Ingredient, Route, sig};

use super::Proposed;
use super::directions::{route_after, usual_route};
use super::finding::{Entry, Party};

pub(super) struct Drug<'a> {
    pub name: String,
    pub entry: Option<Entry<'a>>,
    /// For a class, all of its members.
    pub ingredients: Vec<Ingredient>,
    pub is_class: bool,
    pub route: Option<Route>,
    /// Whether it reaches the blood.
    pub is_systemic: bool,
    /// What one dose holds of each ingredient, where that is known.
    pub amounts: Vec<Amount>,
    pub times_per_day: Option<f64>,
    /// The further steps of a proposed regimen.
    pub later: Vec<Drug<'a>>,
    /// As a step, it is taken on the same days as the one before.
    pub is_added: bool,
}

pub(super) struct Amount {
    pub ingredient: Ingredient,
    pub milligrams: f64,
    /// False where it is only the strength of one tablet, of which more may be taken.
    pub is_stated: bool,
}

impl<'a> Drug<'a> {
    pub fn charted(entry: Entry<'a>, ontology: &Ontology) -> Self {
        let fact: &Fact = &entry;
        let dosage = fact.dosage.as_deref().cloned().unwrap_or_default();
        let mut ingredients = ontology.drugs.identify(&fact.concept);
        let is_class = ingredients.is_empty();
        if is_class {
            let classes = ontology.drugs.classes_named(&fact.concept);
            ingredients = classes.iter().flat_map(|class| class.members()).cloned().collect();
        }
        let stated_route =
            dosage.route.iter().flat_map(|route| route.names()).find_map(|name| ontology.drugs.route(name));
        let instructions = || dosage.frequency.iter().chain(&dosage.text);
        let times_per_day = dosage.times_per_day.or_else(|| instructions().find_map(|text| drugs::times_per_day(text)));
        let dose = match &dosage.dose {
            Some(Value::Quantity(dose)) => Some(dose.clone()),
            Some(Value::Range(range)) => range.high.clone().or(range.low.clone()),
            _ => dosage.text.as_deref().and_then(written_dose),
        };
        let label = &fact.concept.label;
        // "For ear infection" tells what is treated, and "for inhalation" how.
        let (product, purpose) = label.split_once(" for ").unwrap_or((label, ""));
        let route = stated_route
            .or_else(|| Route::implied_by(product).or_else(|| route_after(purpose)))
            .or_else(|| Route::usual_for(label, dose.as_ref()))
            .or_else(|| usual_route(ingredients.first()?.name(), label, dose.as_ref(), times_per_day));
        let amounts = if is_class { Vec::new() } else { amounts(label, dose.as_ref(), &ingredients, ontology) };
        Self {
            name: label.clone(),
            entry: Some(entry),
            is_systemic: ontology.rulebook().is_systemic(&ingredients, route),
            ingredients,
            is_class,
            route,
            amounts,
            times_per_day,
            later: Vec::new(),
            is_added: false,
        }
    }

    pub fn proposed(proposed: &Proposed, ontology: &Ontology) -> Self {
        let (ingredients, is_class) = (proposed.set.members().to_vec(), proposed.set.is_class());
        let step = |step: &Proposed| Proposed { route: step.route.or(proposed.route), ..step.clone() };
        let later: Vec<_> = proposed.later.iter().map(|later| Self::proposed(&step(later), ontology)).collect();
        Self {
            name: proposed.set.name().into(),
            entry: None,
            is_systemic: ontology.rulebook().is_systemic(&ingredients, proposed.route)
                || later.iter().any(|step| step.is_systemic),
            amounts: if is_class { Vec::new() } else { amounts("", proposed.dose.as_ref(), &ingredients, ontology) },
            ingredients,
            is_class,
            route: proposed.route,
            times_per_day: proposed.times_per_day,
            later,
            is_added: proposed.is_added,
        }
    }

    pub fn amount_of(&self, ingredient: &Ingredient) -> Option<&Amount> {
        self.amounts.iter().find(|amount| amount.ingredient == *ingredient)
    }

    /// In milligrams, with the steps that are taken on the same days.
    pub fn daily(&self, ingredient: &Ingredient) -> Option<f64> {
        let added = self.later.iter().take_while(|step| step.is_added).filter_map(|step| step.daily(ingredient));
        Some(self.amount_of(ingredient)?.milligrams * self.times_per_day? + added.sum::<f64>())
    }

    /// The name, with a warning where a rule may hold for only some of a class.
    pub fn described(&self) -> String {
        if self.is_class { format!("{} (one or more of the class)", self.name) } else { self.name.clone() }
    }

    pub fn is_hidden(&self) -> bool {
        self.entry.as_ref().is_some_and(Entry::is_hidden)
    }

    pub fn party(&self) -> Party<'_, 'a> {
        Party { name: &self.name, entry: self.entry.as_ref() }
    }

    pub fn shared_with(&self, other: &Self) -> Option<&Ingredient> {
        self.ingredients.iter().find(|ingredient| other.ingredients.contains(ingredient))
    }
}

/// "500 mg" or "2 tablets", from an instruction.
fn written_dose(text: &str) -> Option<Quantity> {
    let count = sig::counts(text).into_iter().next().map(|[_, most]| most);
    count.or_else(|| drugs::doses(text).into_iter().next().map(|(_, dose)| dose))
}

/// A dose by weight is of a lone ingredient. A count of tablets, or no dose at all, goes by the strengths in the label.
fn amounts(label: &str, dose: Option<&Quantity>, ingredients: &[Ingredient], ontology: &Ontology) -> Vec<Amount> {
    let milligrams = |quantity: &Quantity| ontology.measures.convert(quantity, "mg", None);
    if let (Some(milligrams), [only]) = (dose.and_then(milligrams), ingredients) {
        return vec![Amount { ingredient: only.clone(), milligrams, is_stated: true }];
    }
    if dose.is_some_and(|dose| !sig::is_piece(&dose.unit)) {
        return Vec::new();
    }
    let strengths = drugs::doses(label);
    let named = ontology.drugs.names_in(label).into_iter().filter_map(|mention| {
        let [ingredient] = mention.set.members() else { return None };
        let (_, strength) = strengths.iter().find(|(place, _)| place.start == mention.range.end + 1)?;
        let milligrams = milligrams(strength)? * dose.map_or(1.0, |dose| dose.number);
        Some(Amount { ingredient: ingredient.clone(), milligrams, is_stated: dose.is_some() })
    });
    named.collect()
}
