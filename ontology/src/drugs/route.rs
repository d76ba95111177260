//! How a drug is given.

use std::ops::Range;
use std::sync::LazyLock;

use anamnesis_core::Quantity;

use super::phrases::Phrases;
use super::table::{list, rows};

const ROUTES: &str = include_str!("../../data/drugs/routes.tsv");

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Route {
    name: &'static str,
    /// The route that this is a kind of, or nothing.
    parent: &'static str,
    is_local: bool,
}

struct Routes {
    names: Phrases<Route>,
    /// The words of a label or an instruction that tell the route: "ophthalmic", "cream".
    cues: Phrases<Route>,
    products: Phrases<Route>,
}

static KNOWN: LazyLock<Routes> = LazyLock::new(|| {
    let [mut names, mut cues, mut products] = std::array::from_fn(|_| Phrases::default());
    for [name, parent, reach, aliases, forms, usual] in rows(ROUTES) {
        let route = Route { name, parent, is_local: reach == "local" };
        for alias in list(aliases).chain([name]) {
            names.entry(alias).or_insert(route);
        }
        for cue in list(forms).chain([name]) {
            cues.entry(cue).or_insert(route);
        }
        for product in list(usual) {
            products.entry(product).or_insert(route);
        }
    }
    Routes { names, cues, products }
});

impl Route {
    pub(super) fn named(phrase: &str) -> Option<Self> {
        let phrase = super::phrases::key(phrase);
        let bare = ["route qualifier value", "route", "use"].iter().find_map(|tail| phrase.strip_suffix(tail));
        KNOWN.names.get(bare.unwrap_or(&phrase)).copied()
    }

    /// The first route that a label such as "timolol 5 MG/ML Ophthalmic Solution" implies.
    pub fn implied_by(label: &str) -> Option<Self> {
        KNOWN.cues.scan(label).first().map(|(_, route)| **route)
    }

    /// Each route in a text, in order. The short names of local routes ("top", "os") are too often other words.
    pub fn told_in(text: &str) -> Vec<(Range<usize>, Self)> {
        let mut told = KNOWN.cues.scan(text);
        for (place, route) in KNOWN.names.scan(text) {
            if !route.is_local && told.iter().all(|(cue, _)| cue.end <= place.start || place.end <= cue.start) {
                told.push((place, route));
            }
        }
        told.sort_by_key(|(place, _)| place.start);
        told.into_iter().map(|(place, route)| (place, *route)).collect()
    }

    /// The route of a brand, a device or a strength that is made for one route, where nothing else tells it.
    pub fn usual_for(product: &str, dose: Option<&Quantity>) -> Option<Self> {
        let dosed = dose.map_or(product.into(), |dose| format!("{product} {dose}"));
        KNOWN.products.scan(&dosed).first().map(|(_, route)| **route)
    }

    pub fn name(self) -> &'static str {
        self.name
    }

    /// Whether it is `other`, or a kind of it: a drip is intravenous.
    pub fn within(self, other: Self) -> bool {
        self == other || self.parent == other.name
    }

    /// Whether little of a drug given this way reaches the blood.
    pub fn is_local(self) -> bool {
        self.is_local
    }
}
