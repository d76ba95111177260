//! What a name stands for in one chart: by the site's own labels, by the ontology, and failing both by its words.

use anamnesis_core::{Concept, DetailKind, Found, system};
use anamnesis_ontology::measures::specimens;
use itertools::Itertools;

use super::catalog::Group;
use super::synonyms::{self, Wording};
use super::{Executor, Row, Topic, markers, words};

/// A label of this many words names one procedure exactly, and nothing is gained by reading it loosely.
const FULL_TITLE_WORDS: usize = 4;

/// The topics under which a label is offered to the planner, the narrowest first.
const NAMED_TOPICS: [Topic; 18] = {
    use Topic::*;
    [
        Output,
        Microbiology,
        Result,
        Organism,
        Susceptibility,
        Problem,
        Drug,
        Intake,
        Vaccine,
        Procedure,
        Report,
        Allergy,
        FamilyHistory,
        Unit,
        CarePlan,
        Request,
        Device,
        Visit,
    ]
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// It is a label in the chart.
    Exact,
    /// The ontology knows it, whether or not the chart holds it.
    Known,
    /// A label in the chart has all of its words.
    Loose,
}

/// One thing that a phrase may name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    Topic(Topic),
    Specimen,
    Route,
    AdmitSource,
}

type Test<'a> = Box<dyn Fn(&Group) -> bool + 'a>;

impl<'a> Executor<'a> {
    /// What the phrase is the whole label of. `key` is as [`words::key`] gives it.
    pub fn labelled(&self, key: &str) -> Vec<Naming> {
        let catalog = self.catalog;
        let lists = [
            (&catalog.specimens, Naming::Specimen),
            (&catalog.routes, Naming::Route),
            (&catalog.admit_sources, Naming::AdmitSource),
        ];
        let listed = lists.into_iter().filter(|(keys, _)| keys.contains(key)).map(|(_, naming)| naming);
        self.topics_of(catalog.by_key.get(key).map_or(&[], Vec::as_slice)).chain(listed).collect()
    }

    /// The topics in which some label has every word of the phrase.
    pub fn partly_labelled(&self, key: &str) -> Vec<Naming> {
        let groups = self.having_words(key);
        let is_one_test = || {
            let results = groups.iter().map(|&at| self.group(at)).filter(|group| group.topics.has(Topic::Result));
            results.map(|group| &group.key).all_equal()
        };
        // Values of different tests must not be taken for one series.
        self.topics_of(&groups).filter(|naming| *naming != Naming::Topic(Topic::Result) || is_one_test()).collect()
    }

    pub fn is_label_word(&self, word: &str) -> bool {
        let catalog = self.catalog;
        let mut keys = catalog.specimens.iter().chain(&catalog.routes).chain(&catalog.admit_sources);
        catalog.by_word.contains_key(word) || keys.any(|key| words::holds(key, word)) || synonyms::knows(word)
    }

    pub fn label_words(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.catalog.by_word.keys().map(String::as_str)
    }

    pub fn has_any(&self, topic: Topic) -> bool {
        self.in_topic(topic).next().is_some()
    }

    /// Whether a drug record waits for the entry that names its drug.
    pub fn has_unnamed_drugs(&self) -> bool {
        self.in_topic(Topic::Drug).any(|at| self.group(at).key.is_empty())
    }

    /// Whether any record of the topic goes by the name.
    pub fn holds(&self, topic: Topic, name: &str) -> bool {
        !self.named(topic, name, false).0.is_empty()
    }

    fn topics_of(&self, groups: &[u32]) -> impl Iterator<Item = Naming> {
        let holds = move |topic: &Topic| groups.iter().any(|&at| self.group(at).topics.has(*topic));
        NAMED_TOPICS.into_iter().filter(holds).map(Naming::Topic)
    }

    fn group(&self, at: u32) -> &'a Group {
        &self.catalog.groups[at as usize]
    }

    pub(super) fn in_topic(&self, topic: Topic) -> impl Iterator<Item = u32> + use<'a> {
        (0..).zip(&self.catalog.groups).filter(move |(_, group)| group.topics.has(topic)).map(|(at, _)| at)
    }

    /// The groups that the name means, and those that `exact` kept out.
    pub(super) fn named(&self, topic: Topic, name: &str, exact: bool) -> (Vec<u32>, Vec<u32>) {
        let key = words::key(name);
        let within = |groups: Vec<u32>| groups.into_iter().filter(|&at| self.group(at).topics.has(topic)).collect_vec();
        let mut labelled = within(self.catalog.by_key.get(&key).cloned().unwrap_or_default());
        let loose = || within(self.having_words(&key));
        let test = self.known_as(topic, name);
        if let Some(test) = &test {
            // "Creatinine" does not mean a urine result that has this label.
            labelled.retain(|&at| specimens::of(&self.group(at).concept).is_none() || test(self.group(at)));
        }
        let known = test.iter().flat_map(|test| self.in_topic(topic).filter(|&at| test(self.group(at)))).collect_vec();
        let others = match topic {
            Topic::Procedure | Topic::Unit | Topic::Output | Topic::Intake
                if self.is_full_title(topic, &key, &labelled) =>
            {
                vec![]
            }
            Topic::Output if labelled.is_empty() => {
                [known, loose(), within(self.having_words(&format!("{key} output")))].concat()
            }
            Topic::Result | Topic::Lab | Topic::Vital | Topic::Problem if test.is_some() || !labelled.is_empty() => {
                known
            }
            _ if topic.is_drug() && test.is_some() => {
                // "Metoprolol succinate" says more than its ingredient does.
                let is_class = self.ontology.drugs.lookup(name).is_some_and(|set| set.is_class());
                let spelt_out = if key.contains(' ') && !is_class { loose() } else { Vec::new() };
                if spelt_out.is_empty() { known } else { spelt_out }
            }
            _ => [known, loose()].concat(),
        };
        let is_other_entry = |at: &u32| {
            let entry = &self.group(*at).concept;
            exact
                && !labelled.contains(at)
                && labelled.iter().any(|&own| same_local_list(&self.group(own).concept, entry))
        };
        let (apart, meant): (Vec<u32>, Vec<u32>) = others.into_iter().partition(is_other_entry);
        (meant.into_iter().chain(labelled).sorted().dedup().collect(), apart)
    }

    /// The results that have this label, but measure something else for their specimen.
    pub fn in_other_specimens(&self, name: &str) -> Vec<Row<'a>> {
        let Some(measure) = self.ontology.measures.lookup(name) else { return Vec::new() };
        let is_namesake = |group: &&Group| {
            specimens::of(&group.concept).is_some()
                && group.measure != Some(measure)
                && self.ontology.measures.identify(&Concept::named(&*group.concept.label)) == Some(measure)
        };
        let items = self.catalog.groups.iter().filter(is_namesake).flat_map(|group| &group.items).sorted();
        items.map(|item| self.row(*item)).filter(|row| row.affirms() && self.shows(*row)).collect()
    }

    /// The problems whose label has the words of the name, but that the ontology does not put under it.
    pub fn of_similar_name(&self, name: &str) -> Vec<Row<'a>> {
        let (meant, _) = self.named(Topic::Problem, name, false);
        let is_other = |at: &u32| self.group(*at).topics.has(Topic::Problem) && !meant.contains(at);
        let groups = self.having_words(&words::key(name)).into_iter().filter(is_other);
        let rows = |at| self.group(at).items.iter().map(|item| self.row(*item));
        groups.filter_map(|at| rows(at).rfind(|row| row.affirms() && self.shows(*row))).collect()
    }

    /// Whether the name says how something was looked for: "legionella antigen", as against "legionella".
    pub fn names_a_method(&self, name: &str) -> bool {
        markers::in_text("method of testing", name)
    }

    fn is_full_title(&self, topic: Topic, key: &str, labelled: &[u32]) -> bool {
        !labelled.is_empty() && (topic != Topic::Procedure || key.split(' ').count() >= FULL_TITLE_WORDS)
    }

    fn known_as(&self, topic: Topic, name: &str) -> Option<Test<'a>> {
        let (terms, drugs, measures) = (&self.ontology.terms, &self.ontology.drugs, &self.ontology.measures);
        match topic {
            Topic::Result | Topic::Lab | Topic::Vital | Topic::Output | Topic::Microbiology => {
                let measure = measures.lookup(name)?;
                let parts = measures.parts(measure);
                Some(Box::new(move |group| group.measure.is_some_and(|own| own == measure || parts.contains(&own))))
            }
            Topic::Vaccine => {
                let set = drugs.vaccine(name)?;
                Some(Box::new(move |group| drugs.covers_vaccine(&set, &group.concept)))
            }
            Topic::Allergy if name == "medication" => Some(Box::new(move |group| {
                !drugs.identify(&group.concept).is_empty() || !drugs.classes_named(&group.concept).is_empty()
            })),
            Topic::Allergy if name.eq_ignore_ascii_case("food") => {
                let executor = *self;
                let is_filed = move |item: &u32| {
                    executor.row(*item).fact.details(DetailKind::Category).any(|kind| markers::is("food", kind))
                };
                Some(Box::new(move |group| markers::in_key("food", &group.key) || group.items.iter().any(is_filed)))
            }
            Topic::Allergy => {
                let set = drugs.lookup(name)?;
                // An allergy to a class is one to each of its members.

                Some(Box::new(move |group| {
                    let in_class =
                        || drugs.classes_named(&group.concept).iter().any(|class| class.matches(set.members()));
                    drugs.covers(&set, &group.concept) || !set.is_class() && in_class()
                }))
            }
            _ if topic.is_drug() || matches!(topic, Topic::Intake | Topic::Susceptibility) => {
                let set = drugs.lookup(name)?;
                Some(Box::new(move |group| drugs.covers(&set, &group.concept)))
            }
            Topic::Problem | Topic::FamilyHistory | Topic::Procedure | Topic::Report | Topic::Request => {
                let set = terms.lookup(name)?;
                let is_problem = matches!(topic, Topic::Problem | Topic::FamilyHistory);
                (set.is_procedure() != is_problem)
                    .then(|| Box::new(move |group: &Group| terms.covers(&set, &group.concept)) as Test)
            }
            _ => None,
        }
    }

    /// The groups whose label has every word of the key, or of a synonym, and does not merely speak of it.
    fn having_words(&self, key: &str) -> Vec<u32> {
        let having = |word: &str| {
            let forms = [word.to_owned(), format!("{word}s"), word.strip_suffix('s').unwrap_or(word).to_owned()];
            forms.iter().filter_map(|form| self.catalog.by_word.get(form)).flatten().copied().collect_vec()
        };
        let having_all = |phrase: &str| {
            phrase.split(' ').map(having).reduce(|all, next| all.into_iter().filter(|at| next.contains(at)).collect())
        };
        let is_distanced = |at: &u32| {
            let group = self.group(*at);
            let is_intent = group.topics.has(Topic::Request) || group.topics.has(Topic::CarePlan);
            !is_intent && markers::in_key("distancing", &group.key) && !markers::in_key("distancing", key)
        };
        let meant = |wording: Wording| {
            let phrase = wording.phrase();
            let is_meant = |label: &str| wording.allows(label) && !denies(label, &phrase);
            let mut groups: Vec<u32> = having_all(&phrase).unwrap_or_default();
            groups.retain(|at| !is_distanced(at) && is_meant(&self.group(*at).key));
            groups
        };
        synonyms::wordings(key).flat_map(meant).sorted().dedup().collect()
    }
}

/// Whether the label has a word of the phrase only to deny it: "non invasive ventilation", "sepsis without septic shock".
fn denies(label: &str, phrase: &str) -> bool {
    let (stated, asked) = (affirmed(label), affirmed(phrase));
    asked.iter().any(|word| words::holds(label, word) && !stated.contains(word))
}

fn affirmed(key: &str) -> Vec<&str> {
    let (mut kept, mut last, mut is_denied) = (Vec::new(), ["", ""], false);
    for word in key.split(' ') {
        if matches!(word, "without" | "wo" | "not") || [last[1], word] == ["w", "o"] {
            // "With and without contrast" has both.
            is_denied = last != ["with", "and"];
        } else if word == "with" {
            is_denied = false;
        }
        kept.extend((!is_denied && last[1] != "non").then_some(word));
        last = [last[1], word];
    }
    kept
}

/// Whether two drugs come from a site's own list, which tells them apart on purpose. The drugs of a mixture have no
/// codes, and are taken to.
fn same_local_list(one: &Concept, other: &Concept) -> bool {
    let is_standard = |concept: &Concept| {
        let mut sent = concept.codings.iter().filter(|coding| coding.found == Found::Sent);
        sent.any(|coding| [system::RXNORM, system::SNOMED].contains(&coding.system.as_str()))
    };
    let is_local = |concept: &Concept| concept.codings.iter().any(|coding| coding.found == Found::Sent);
    !is_standard(one) && !is_standard(other) && (is_local(one) || is_local(other))
}
