//! "Creatinine" from urine is not the test of that name. The specimen may be a record of its own, or be known only from
//! the panel, so it is joined to the result here.

use anamnesis_core::{DetailKind, Fact, FactKind, Filed, RecordId, Role, Value};
use anamnesis_ontology::measures::specimens;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::labels::keys;

/// Specimens by the key of a record, and by the words that name them.
#[derive(Default)]
struct Known<'a> {
    records: FxHashMap<String, &'static str>,
    words: FxHashMap<&'a str, Option<&'static str>>,
}

impl<'a> Known<'a> {
    fn named(&mut self, text: &'a str) -> Option<&'static str> {
        *self.words.entry(text).or_insert_with(|| specimens::named(text))
    }

    fn stated(&mut self, fact: &'a Fact, filed: &Filed) -> Option<&'static str> {
        let each = fact.links(Role::Specimen).filter_map(|link| {
            let linked = link.target.as_ref().and_then(|target| self.records.get(&target.key(&filed.feed)).copied());
            linked.or_else(|| self.named(link.name.as_deref()?))
        });
        each.dedup().exactly_one().ok()
    }

    fn of_panel(&mut self, panel: &'a Fact, filed: &Filed) -> Option<&'static str> {
        self.stated(panel, filed).or_else(|| panel.concept.names().find_map(|name| self.named(name)))
    }

    /// By its category, or by a unit such as "/HPF".
    fn implied(&mut self, result: &'a Fact) -> Option<&'static str> {
        let unit = if let Some(Value::Quantity(quantity)) = &result.value { Some(&*quantity.unit) } else { None };
        result.details(DetailKind::Category).map(|kind| &*kind.label).chain(unit).find_map(|text| self.named(text))
    }
}

pub(super) fn join(records: &mut [(RecordId, Filed)]) {
    let mut known = Known::default();
    let facts = || {
        let each = records.iter().enumerate();
        each.flat_map(|(at, (_, filed))| {
            filed.facts.iter().enumerate().map(move |(own, fact)| ((at, own), filed, fact))
        })
    };
    for (_, filed, fact) in facts().filter(|(.., fact)| fact.kind == FactKind::Specimen) {
        if let Some(specimen) = fact.concept.names().find_map(|name| known.named(name)) {
            known.records.extend(keys(filed).into_iter().map(|key| (key, specimen)));
        }
    }
    let mut of_members = FxHashMap::default();
    for (_, filed, panel) in facts().filter(|(.., fact)| fact.links(Role::Member).next().is_some()) {
        if let Some(specimen) = known.of_panel(panel, filed).filter(|specimen| *specimen != specimens::BLOOD) {
            let members = panel.links(Role::Member).filter_map(|link| link.target.as_ref());
            of_members.extend(members.map(|member| (member.key(&filed.feed), specimen)));
        }
    }
    let (mut by_test, mut marks) = (FxHashMap::default(), Vec::new());
    for (at, filed, fact) in facts().filter(|(.., fact)| fact.kind == FactKind::Result && fact.origin.quote().is_none())
    {
        let as_member = || keys(filed).iter().find_map(|key| of_members.get(key).copied());
        // A panel that holds its results within it comes first in their record.
        let holder = filed.facts.first().filter(|_| at.1 > 0);
        let specimen = known.stated(fact, filed).or_else(|| known.of_panel(holder?, filed));
        let specimen = specimen.or_else(|| (!of_members.is_empty()).then(as_member)?).or_else(|| known.implied(fact));
        if let Some(specimen) = specimen.filter(|specimen| *specimen != specimens::BLOOD) {
            let mark =
                by_test.entry((&fact.concept, specimen)).or_insert_with(|| specimens::mark(&fact.concept, specimen));
            marks.extend(mark.clone().map(|mark| (at, mark)));
        }
    }
    for ((record, fact), mark) in marks {
        records[record].1.facts[fact].concept.codings.push(mark);
    }
}
