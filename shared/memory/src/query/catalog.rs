//! A chart's facts grouped by concept, so that a name is matched once for each distinct label and not once a record.

use std::borrow::Cow;

use anamnesis_core::{
    Assertion, Citation, ClinicalTime, Component, Concept, DetailKind, Fact, FactKind, Role, Status, Subject, Value,
};
use anamnesis_ontology::Ontology;
use anamnesis_ontology::drugs::sig;
use anamnesis_ontology::measures::{Measure, specimens};
use rustc_hash::{FxHashMap, FxHashSet};

use super::topics::{self, Topics};
use super::window::Moment;
use super::{Dated, Topic, doses, markers, words};
use crate::Chart;

pub struct Catalog {
    /// In order of time, the undated first.
    pub(super) items: Vec<Item>,
    pub(super) groups: Vec<Group>,
    /// For each fact, the items that it gave: the whole, or else its first part.
    pub(super) item_of: Vec<Option<u32>>,
    /// From a test to its organisms, and from an organism to its susceptibilities; and back.
    pub(super) children: FxHashMap<u32, Vec<u32>>,
    pub(super) parents: FxHashMap<u32, u32>,
    /// The admissions that chart doses only in some stays inside them, with those stays.
    pub(super) dosed_parts: FxHashMap<u32, Vec<u32>>,
    /// The keys of the site's own names for specimens, routes and admission sources.
    pub(super) specimens: FxHashSet<String>,
    pub(super) routes: FxHashSet<String>,
    pub(super) admit_sources: FxHashSet<String>,
    /// The groups that each key names, and that each word occurs in.
    pub(super) by_key: FxHashMap<String, Vec<u32>>,
    pub(super) by_word: FxHashMap<String, Vec<u32>>,
}

/// A fact, or a part of one that can be asked about on its own.
pub(super) struct Item {
    pub fact: u32,
    pub part: Part,
    pub group: u32,
    pub time: Option<ClinicalTime>,
    pub moment: Option<Moment>,
    pub dated: Dated,
    /// Its own encounter, and the outermost one that holds that.
    pub encounter: Option<u32>,
    pub visit: Option<u32>,
    /// Whether it says that the thing happened or holds: it is not denied, suspected, planned or withheld.
    pub affirms: bool,
    pub is_prose: bool,
    pub pair: Option<Box<Pair>>,
    /// For a drug of a mixture: its own dose. For another: the amount that its directions or its count of tablets come to.
    pub share: Option<Box<Value>>,
}

/// A blood pressure that came as two results.
pub(super) struct Pair {
    pub components: [Component; 2],
    pub diastolic: u32,
    pub citations: Vec<Citation>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Whole,
    Component(u32),
    /// A systolic result, joined with the diastolic of the same time.
    Pair,
    /// The organism that is a culture's value.
    Isolate,
    /// One drug of a mixture, counted from its first.
    Ingredient(u32),
    /// The stay at the place in this link.
    Place(u32),
}

pub(super) struct Group {
    pub topics: Topics,
    pub concept: Concept,
    /// The key of its label, less a tag such as "(disorder)", and after a specimen that makes it another test.
    pub key: String,
    pub measure: Option<&'static Measure>,
    pub items: Vec<u32>,
}

impl Catalog {
    pub(super) fn build(chart: &Chart, ontology: &Ontology) -> Self {
        let (parents, children) = result_tree(chart);
        let topics = classify(chart, ontology, &parents);
        let mut builder =
            Builder { chart, ontology, items: Vec::new(), groups: Vec::new(), known: FxHashMap::default() };
        let with_icu_stay: FxHashSet<usize> =
            (0..topics.len()).filter(|&at| topics[at].has(Topic::IcuStay)).map(|at| outermost(chart, at)).collect();
        for (at, &topics) in topics.iter().enumerate().filter(|(_, topics)| **topics != Topics::default()) {
            builder.add_fact(at, topics, with_icu_stay.contains(&at));
        }
        builder.add_isolates();
        builder.pair_pressures();
        let Builder { mut items, mut groups, .. } = builder;
        items.sort_by_key(|item| item.moment.map(Moment::instant));
        let mut item_of = vec![None; chart.facts.len()];
        for (at, item) in (0..).zip(&items) {
            groups[item.group as usize].items.push(at);
            if item.part == Part::Whole || item.part == Part::Ingredient(0) {
                item_of[item.fact as usize] = Some(at);
            }
        }
        let (by_key, by_word) = index_labels(&groups);
        let facts = || chart.facts.iter();
        let tested = facts().enumerate().filter(|(at, _)| topics[*at].has(Topic::Microbiology));
        Self {
            specimens: keys(tested.filter_map(|(at, _)| specimen_of(chart, at))),
            routes: keys(facts().filter_map(|fact| Some(fact.dosage.as_ref()?.route.as_ref()?.label.as_str()))),
            admit_sources: keys(
                facts().flat_map(|fact| fact.details(DetailKind::AdmitSource)).map(|from| &*from.label),
            ),
            dosed_parts: doses::dosed_parts(chart, &items),
            items,
            groups,
            item_of,
            children,
            parents,
            by_key,
            by_word,
        }
    }
}

fn keys<'a>(labels: impl Iterator<Item = &'a str>) -> FxHashSet<String> {
    labels.collect::<FxHashSet<_>>().into_iter().map(words::key).collect()
}

pub(super) fn specimen_of(chart: &Chart, at: usize) -> Option<&str> {
    let linked = chart.linked(at, Role::Specimen).map(|specimen| chart.facts[specimen].concept.label.as_str()).next();
    linked.or_else(|| chart.facts[at].links(Role::Specimen).find_map(|link| link.name.as_deref()))
}

fn outermost(chart: &Chart, encounter: usize) -> usize {
    // The bound ends a circle of references.
    let chain = std::iter::successors(Some(encounter), |&at| chart.linked(at, Role::PartOf).next());
    chain.take(8).last().unwrap_or(encounter)
}

fn result_tree(chart: &Chart) -> (FxHashMap<u32, u32>, FxHashMap<u32, Vec<u32>>) {
    let is_result = |at: &usize| chart.facts[*at].kind == FactKind::Result;
    let (mut parents, mut children) = (FxHashMap::default(), FxHashMap::<u32, Vec<u32>>::default());
    for at in (0..chart.facts.len()).filter(is_result) {
        let down = chart.linked(at, Role::Member).filter(is_result).map(|child| (at, child));
        let up = chart.linked(at, Role::DerivedFrom).filter(is_result).map(|parent| (parent, at));
        for (parent, child) in down.chain(up) {
            if parent != child && !parents.contains_key(&(child as u32)) {
                parents.insert(child as u32, parent as u32);
                children.entry(parent as u32).or_default().push(child as u32);
            }
        }
    }
    (parents, children)
}

fn classify(chart: &Chart, ontology: &Ontology, parents: &FxHashMap<u32, u32>) -> Vec<Topics> {
    let category = |at: usize| chart.facts[at].details(DetailKind::Category).next();
    // Where fluids are charted under a category, the same fluids on the drug chart would count twice.
    let charts_fluids = (0..chart.facts.len()).any(|at| topics::is_fluid(&chart.facts[at]) && category(at).is_some());
    let mut of_results = FxHashMap::default();
    let mut all = Vec::with_capacity(chart.facts.len());
    for (at, fact) in chart.facts.iter().enumerate() {
        let of_kind = topics::of_kind(fact);
        all.push(if of_kind.has(Topic::Result) && topics::is_susceptibility(fact, ontology) {
            Topics::of(&[Topic::Susceptibility])
        } else if of_kind.has(Topic::Result) {
            let named = of_results.entry((&fact.concept, category(at)));
            *named.or_insert_with(|| topics::of_result(&fact.concept, category(at), ontology))
        } else if of_kind.has(Topic::Visit) {
            topics::of_encounter(chart, at)
        } else if topics::is_fluid(fact)
            && category(at).is_some_and(|category| markers::in_text("intake only", &category.label))
        {
            Topics::of(&[Topic::Intake])
        } else {
            let is_given = of_kind.has(Topic::Administration);
            of_kind.with(Topic::Intake, is_given && topics::is_fluid(fact) && category(at).is_some() == charts_fluids)
        });
    }
    let named = all.clone();
    let parent = |at: usize| parents.get(&(at as u32)).map(|&parent| parent as usize);
    let placed = |at: usize, above: Topics| topics::below(above, &chart.facts[at]).unwrap_or(named[at]);
    for (&child, &above) in parents {
        let (child, above) = (child as usize, above as usize);
        all[child] = placed(child, parent(above).map_or(named[above], |top| placed(above, named[top])));
    }
    all
}

type Labels = FxHashMap<String, Vec<u32>>;

fn index_labels(groups: &[Group]) -> (Labels, Labels) {
    let (mut by_key, mut by_word) = (Labels::default(), Labels::default());
    for (at, group) in (0..).zip(groups) {
        let keys: FxHashSet<String> = group.concept.names().map(words::key).chain([group.key.clone()]).collect();
        for word in group.key.split(' ').collect::<FxHashSet<_>>() {
            by_word.entry(word.into()).or_default().push(at);
        }
        for key in keys {
            by_key.entry(key).or_default().push(at);
        }
    }
    (by_key, by_word)
}

/// A label without the tag that SNOMED CT puts after it.
pub(super) fn untagged(label: &str) -> &str {
    let tagged = label.trim_end().strip_suffix(')').and_then(|label| label.rsplit_once(" ("));
    let is_tag = |tag: &str| markers::phrases("semantic tag").contains(&words::key(tag).as_str());
    tagged.filter(|(_, tag)| is_tag(tag)).map_or(label.trim(), |(plain, _)| plain)
}

struct Builder<'a> {
    chart: &'a Chart,
    ontology: &'a Ontology,
    items: Vec<Item>,
    groups: Vec<Group>,
    known: FxHashMap<(Topics, Cow<'a, Concept>), u32>,
}

impl<'a> Builder<'a> {
    fn add_fact(&mut self, at: usize, topics: Topics, has_icu_stay: bool) {
        let fact: &'a Fact = &self.chart.facts[at];
        let named = |name: &str| Cow::Owned(Concept::named(name));
        let naming = self.naming(at);
        let ingredients = || naming.links(Role::Drug).filter_map(|link| link.name.as_deref());
        if fact.kind.is_drug() && ingredients().count() > 1 {
            for (index, name) in (0..).zip(ingredients()) {
                self.add(at, Part::Ingredient(index), topics, named(name));
            }
        } else if let Some(service) =
            fact.details(DetailKind::Service).next().filter(|_| fact.kind == FactKind::Request)
        {
            self.add(at, Part::Whole, topics, named(&format!("{} ({})", fact.concept.label, service.label)));
        } else if let Some(inherited) = family_history_in(fact) {
            self.add(at, Part::Whole, Topics::of(&[Topic::FamilyHistory]), named(inherited));
        } else {
            self.add(
                at,
                Part::Whole,
                topics::with_those_of_label(topics, &fact.concept),
                Cow::Borrowed(&naming.concept),
            );
        }
        for (index, component) in (0..).zip(&fact.components) {
            self.add(at, Part::Component(index), topics, Cow::Borrowed(&component.concept));
        }
        let stays = (0..).zip(&fact.links).filter(|(_, link)| link.role == Role::Place && topics.has(Topic::Admission));
        for (index, name) in stays.filter_map(|(index, link)| Some((index, link.name.as_deref()?))) {
            let is_icu = !has_icu_stay && markers::in_text("intensive care", name);
            self.add(at, Part::Place(index), Topics::of(&[Topic::Unit]).with(Topic::IcuStay, is_icu), named(name));
        }
    }

    /// An organism that a susceptibility names can be asked for, though it is only the value of a result.
    fn add_isolates(&mut self) {
        let facts = &self.chart.facts;
        let tested = facts.iter().flat_map(|fact| fact.links(Role::DerivedFrom)).filter(|link| link.target.is_none());
        let tested: FxHashSet<&str> = tested.filter_map(|link| link.name.as_deref()).collect();
        for (at, fact) in
            facts.iter().enumerate().filter(|(_, fact)| !tested.is_empty() && fact.subject == Subject::Patient)
        {
            if let Some(Value::Concept(Concept { label: name, .. }) | Value::Text(name)) = &fact.value
                && tested.contains(name.as_str())
            {
                self.add(at, Part::Isolate, Topics::of(&[Topic::Organism]), Cow::Owned(Concept::named(name)));
            }
        }
    }

    fn pair_pressures(&mut self) {
        let measuring = |name| {
            let (measure, groups) = (self.ontology.measures.lookup(name), &self.groups);
            let is_it = move |item: &&Item| {
                item.part == Part::Whole && measure.is_some() && groups[item.group as usize].measure == measure
            };
            self.items.iter().filter(is_it).filter_map(|item| Some((item.time?, item.fact)))
        };
        let mut diastolic: FxHashMap<_, _> = measuring("diastolic blood pressure").collect();
        let pairs: Vec<_> = measuring("systolic blood pressure")
            .filter_map(|(time, upper)| Some((upper, diastolic.remove(&time)?)))
            .collect();
        for (upper, lower) in pairs {
            let halves = [upper, lower].map(|at| &self.chart.facts[at as usize]);
            let components = halves.map(|half| Component {
                concept: half.concept.clone(),
                value: half.value.clone(),
                normal: half.normal.clone(),
            });
            let pair = Pair { components, diastolic: lower, citations: halves[1].citations().collect() };
            self.add(
                upper as usize,
                Part::Pair,
                Topics::of(&[Topic::Result, Topic::Vital]),
                Cow::Owned(Concept::named("Blood pressure")),
            );
            self.items.last_mut().into_iter().zip([pair]).for_each(|(item, pair)| item.pair = Some(Box::new(pair)));
        }
    }

    /// The fact that has the name. A dose that is charted under a bare code goes by the order that it fulfils.
    fn naming(&self, at: usize) -> &'a Fact {
        let fact = &self.chart.facts[at];
        let is_bare = |concept: &Concept| concept.codings.iter().any(|coding| coding.code == concept.label);
        let is_code = fact.kind == FactKind::DrugGiven
            && is_bare(&fact.concept)
            && !fact.concept.label.contains(char::is_lowercase);
        let order = self.chart.linked(at, Role::Order).next().filter(|_| is_code || fact.concept.label.is_empty());
        order.map_or(fact, |order| &self.chart.facts[order])
    }

    fn written_amount(&self, fact: &Fact, group: u32) -> Option<Value> {
        let dosage = fact.dosage.as_deref().filter(|_| fact.kind.is_drug() && fact.origin.quote().is_none())?;
        let written = dosage.text.as_deref().filter(|_| dosage.dose.is_none()).and_then(sig::dose);
        let product = &self.groups[group as usize].concept;
        let amount = sig::amount_of(dosage.dose.as_ref().or(written.as_ref())?, &product.label);
        amount.filter(|_| self.ontology.drugs.identify(product).len() == 1).or(written)
    }

    fn add(&mut self, at: usize, part: Part, topics: Topics, concept: Cow<'a, Concept>) {
        let (chart, fact) = (self.chart, &self.chart.facts[at]);
        let group = *self.known.entry((topics, concept)).or_insert_with_key(|(_, concept)| {
            let measure = self.ontology.measures.identify(concept).filter(|_| topics.has(Topic::Result));
            let key = words::key(&[specimens::of(concept).unwrap_or_default(), untagged(&concept.label)].join(" "));
            self.groups.push(Group { topics, concept: concept.as_ref().clone(), key, measure, items: Vec::new() });
            self.groups.len() as u32 - 1
        });
        let encounter = if fact.kind == FactKind::Encounter { Some(at) } else { encounter_of(chart, at) };
        let visit = encounter.map(|encounter| outermost(chart, encounter));
        let starts = fact.dosage.as_ref().and_then(|dosage| dosage.start);
        let own = match part {
            Part::Place(link) => fact.links[link as usize].start.or(fact.time),
            _ => starts.or(fact.time),
        };
        let dates = [
            (own, if fact.kind == FactKind::DrugOrder && starts.is_none() { Dated::Ordered } else { Dated::Exactly }),
            (fact.documented, Dated::Documented),
            (visit.and_then(|visit| chart.facts[visit].time), Dated::ByVisit),
        ];
        let (time, dated) = dates.into_iter().find(|(time, _)| time.is_some()).unwrap_or((None, Dated::Exactly));
        let share = match part {
            Part::Ingredient(index) => doses::share_of_mixture(fact, index),
            _ => self.written_amount(fact, group),
        };
        self.items.push(Item {
            fact: at as u32,
            part,
            group,
            time,
            moment: time.map(Moment::from),
            dated,
            encounter: encounter.map(|at| at as u32),
            visit: visit.map(|at| at as u32),
            affirms: affirms(fact),
            is_prose: fact.origin.quote().is_some(),
            pair: None,
            share: share.map(Box::new),
        });
    }
}

/// An organism or a susceptibility belongs to the encounter of its test.
fn encounter_of(chart: &Chart, at: usize) -> Option<usize> {
    let upwards = std::iter::successors(Some(at), |&at| chart.linked(at, Role::DerivedFrom).next());
    upwards.take(3).find_map(|at| chart.linked(at, Role::Encounter).next())
}

/// The condition in a problem such as "Family history of stroke", which is not the patient's own.
fn family_history_in(fact: &Fact) -> Option<&str> {
    if fact.kind != FactKind::Problem || fact.subject != Subject::Patient {
        return None;
    }
    let label = untagged(&fact.concept.label);
    markers::phrases("family history").iter().find_map(|lead| {
        let (start, rest) = label.split_at_checked(lead.len())?;
        (start.eq_ignore_ascii_case(lead) && rest.starts_with([' ', ':'])).then(|| rest.trim_start_matches([' ', ':']))
    })
}

fn affirms(fact: &Fact) -> bool {
    let has_happened = match fact.status {
        Status::Cancelled | Status::NotDone | Status::Prohibited => false,
        Status::Planned => matches!(fact.kind, FactKind::Request | FactKind::CarePlan),
        _ => true,
    };
    let is_withheld = || fact.details(DetailKind::Method).any(|method| markers::is("not given", method));
    let is_denial = || fact.kind == FactKind::Allergy && markers::in_text("no known allergy", &fact.concept.label);
    fact.assertion == Assertion::Present && has_happened && !is_withheld() && !is_denial()
}
