//! What a drug name stands for.

use std::sync::Arc;

/// An active substance, without its salt. A vaccine has one for each disease: "influenza vaccine".
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ingredient(pub(super) Arc<str>);

impl Ingredient {
    pub fn name(&self) -> &str {
        &self.0
    }

    pub fn is_vaccine(&self) -> bool {
        self.0.ends_with(" vaccine")
    }
}

/// One drug with all of its ingredients, or a class with all of its members.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct DrugSet {
    name: Arc<str>,
    is_class: bool,
    members: Arc<[Ingredient]>,
}

impl DrugSet {
    pub(crate) fn drug(ingredients: impl IntoIterator<Item = Ingredient>) -> Self {
        let members = super::sorted(ingredients);
        let name = match members.as_slice() {
            [only] => only.0.clone(),
            all => all.iter().map(Ingredient::name).collect::<Vec<_>>().join(" / ").into(),
        };
        Self { name, is_class: false, members: members.into() }
    }

    pub(crate) fn class(name: &str, members: impl IntoIterator<Item = Ingredient>) -> Self {
        Self { name: name.into(), is_class: true, members: super::sorted(members).into() }
    }

    /// The class's name, or the generic name: "atorvastatin" for Lipitor. Looking it up gives this set again.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_class(&self) -> bool {
        self.is_class
    }

    pub fn is_vaccine(&self) -> bool {
        self.members.iter().all(Ingredient::is_vaccine)
    }

    /// Sorted.
    pub fn members(&self) -> &[Ingredient] {
        &self.members
    }

    pub fn contains(&self, ingredient: &Ingredient) -> bool {
        self.members.binary_search(ingredient).is_ok()
    }

    /// Whether a drug of these ingredients is in the class, or holds all of this drug.
    pub fn matches(&self, ingredients: &[Ingredient]) -> bool {
        if self.is_class {
            ingredients.iter().any(|ingredient| self.contains(ingredient))
        } else {
            self.members.iter().all(|member| ingredients.contains(member))
        }
    }
}
