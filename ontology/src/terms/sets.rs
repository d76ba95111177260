//! What a question means by a name: the concept, and everything below it.

use std::sync::LazyLock;

use anamnesis_core::{Concept, FactKind, system};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::link::LONGEST_PHRASE;
use super::pack::{Hit, Id, Section};
use super::release::{Class, Rank};
use super::tables::{self, items, rows};
use super::words::{self, DENIED};
use super::{Terms, icd, names};

/// Each group's row, by the spelling of each of its names.
static GROUPS: LazyLock<FxHashMap<String, [&str; 4]>> = LazyLock::new(|| {
    rows(tables::GROUPS)
        .flat_map(|row: [&str; 4]| items(row[0]).map(move |name| (words::spelling(name), row)))
        .collect()
});
/// A label with one of these is about the condition without saying that the patient has it.
static DISTANCING: LazyLock<FxHashSet<String>> = LazyLock::new(|| words::with_role("distancing"));
static TAKEN_OUT: LazyLock<FxHashSet<String>> = LazyLock::new(|| words::with_role("taken out"));
/// In place of a range: the name is filed in every chapter.
pub(super) const ANYWHERE: &str = "*";
/// What stands between the conditions of one label: "cirrhosis with ascites".
const JOINERS: [&str; 3] = [" with ", " due to ", " following "];

#[derive(Clone, Default, PartialEq)]
pub struct ConceptSet {
    name: String,
    is_procedure: bool,
    /// SNOMED CT concepts, each with its descendants.
    roots: Vec<Id>,
    within: Vec<CodeRange>,
    except: Vec<CodeRange>,
    /// The ICD-10-CM chapters that it lies in.
    chapters: Vec<char>,
    /// A label that holds one of these meanings is in the set, unless it holds one of `unlike`.
    like: Vec<Vec<String>>,
    unlike: Vec<Vec<String>>,
    /// Like `like`, but only as the label's first words: "poisoning by" a drug, and not "lead poisoning".
    openings: Vec<&'static str>,
    /// Those of `like` that a label must spell with "-pathy": not every disorder of the brain is an encephalopathy.
    pathies: Vec<Vec<String>>,
}

anamnesis_core::opaque_debug!(ConceptSet);

impl ConceptSet {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_procedure(&self) -> bool {
        self.is_procedure
    }

    fn has_code(&self, code: &str) -> bool {
        self.within.iter().any(|range| range.holds(code)) && !self.except.iter().any(|range| range.holds(code))
    }

    fn has_label(&self, label: &str, code: Option<&str>) -> bool {
        let label = Class::split_tag(label).0;
        let all = words::meaning(label);
        let holds = |meaning: &Vec<String>| !meaning.is_empty() && meaning.iter().all(|word| all.contains(word));
        // One shared word proves little across chapters: "heat stroke" is no stroke.
        let chapter = code
            .filter(|_| !self.chapters.is_empty() && !all.contains(&words::meaning("history")[0]))
            .and_then(icd::chapter);
        let is_near = chapter.is_none_or(|chapter| self.chapters.contains(&chapter));
        let is_meant = |meaning: &Vec<String>| {
            let is_distanced = all.iter().any(|word| DISTANCING.contains(word) && !meaning.contains(word));
            let is_part = || (is_near || meaning.len() > 1 || stands_alone(label, meaning)) && has_run(label, meaning);
            let is_spelt = || !self.pathies.contains(meaning) || label.to_lowercase().contains("path");
            holds(meaning)
                && !is_distanced
                && (all == *meaning || is_part())
                && is_spelt()
                && !takes_less(label, meaning)
        };
        let opens = |words: &&str| label.get(..words.len()).is_some_and(|start| start.eq_ignore_ascii_case(words));
        let is_like = || self.like.iter().any(is_meant) || self.openings.iter().any(opens);
        label.len() <= LONGEST_PHRASE && is_like() && !self.unlike.iter().any(holds)
    }
}

/// Whether the meaning is an excision, and the label only takes something out of its organ: a fibroid, and not the uterus.
fn takes_less(label: &str, meaning: &[String]) -> bool {
    let excision = &words::meaning("excision")[0];
    let is_less = |part: Vec<String>| part.iter().any(|word| TAKEN_OUT.contains(word) && !meaning.contains(word));
    let joiners = JOINERS.into_iter().chain([" for ", " and "]);
    meaning.contains(excision) && parts(label, joiners).into_iter().filter(|part| part.contains(excision)).all(is_less)
}

/// The meaning of each part of a label.
fn parts<'a>(label: &str, joiners: impl IntoIterator<Item = &'a str>) -> Vec<Vec<String>> {
    let parted = joiners.into_iter().fold(label.to_lowercase(), |label, joiner| label.replace(joiner, "\n"));
    parted.lines().map(words::meaning).collect()
}

/// Whether one of the conditions that the label joins has just this meaning.
fn stands_alone(label: &str, meaning: &[String]) -> bool {
    parts(label, JOINERS).iter().any(|part| part == meaning)
}

/// Whether words that stand together in the label hold the meaning, with at most one to spare.
/// "Type 1 diabetes with stage 2 kidney disease" holds every word of "type 2 diabetes", but not together.
fn has_run(label: &str, meaning: &[String]) -> bool {
    let tokens = words::tokens(label).collect_vec();
    let runs = (1..=meaning.len() + 3).flat_map(|length| tokens.windows(length));
    runs.map(|run| words::meaning(&label[run[0].start..run[run.len() - 1].end]))
        .any(|run| run.len() <= meaning.len() + 1 && meaning.iter().all(|word| run.contains(word)))
}

/// ICD-10-CM codes from `first` to `last` and all below them.
#[derive(Clone, PartialEq)]
struct CodeRange {
    first: String,
    last: String,
}

impl CodeRange {
    fn parse(range: &str) -> Self {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        Self { first: first.into(), last: last.into() }
    }

    fn holds(&self, code: &str) -> bool {
        code >= self.first.as_str() && (code <= self.last.as_str() || code.starts_with(&self.last))
    }
}

impl Terms {
    /// The set that the whole phrase names. Nothing is guessed: a phrase with a word to spare is not known.
    pub fn lookup(&self, phrase: &str) -> Option<ConceptSet> {
        if phrase.len() > LONGEST_PHRASE {
            return None;
        }
        let pack = self.pack();
        let (spelling, meaning) = (words::spelling(phrase), words::meaning(phrase));
        let mut hits = self.spelt(phrase);
        let is_bare = |word: Option<&str>| word.is_some_and(|word| !words::meaning(word).is_empty());
        let mut spelt = spelling.split(' ');
        if spelling.contains(' ') && meaning.len() > 1 && is_bare(spelt.next()) && is_bare(spelt.next_back()) {
            hits.extend(pack.hits(Section::Meanings, &meaning.join(" ")));
        }
        if !spelling.contains(' ') && self.is_everyday(phrase) {
            hits.retain(|hit| hit.rank == Rank::Listed || (hit.rank == Rank::Title && self.is_illness(hit.id)));
        }
        hits.retain(|_| !meaning.iter().all(|word| words::is_light(word)));
        let own = self.set_of(phrase, &hits);
        // "HTN" is a name of the concept whose title names a group.
        let by_title = || GROUPS.get(&words::spelling(&own.as_ref()?.name));
        let Some([group, ranges, unlike, like]) = GROUPS
            .get(&spelling)
            .filter(|_| own.is_some() || spelling.len() > 3 || !self.is_everyday(phrase))
            .or_else(by_title)
        else {
            // A code's title is often a poorer name than the one that was asked for: "eruption of skin" for "rash".
            return own.map(|own| {
                if names::is_abbreviation(phrase) || spelling.len() < 4 {
                    own
                } else {
                    ConceptSet { name: phrase.trim().into(), ..own }
                }
            });
        };
        let (except, within): (Vec<_>, Vec<_>) =
            ranges.split(' ').filter(|range| *range != ANYWHERE).partition(|range| range.starts_with('!'));
        let is_filed_anywhere = ranges.ends_with(ANYWHERE);
        let is_pathy = |name: &&str| name.ends_with("pathy") && !name.contains(' ');
        let others = items(group).filter(|name| !is_pathy(name)).map(words::meaning).collect_vec();
        Some(ConceptSet {
            name: items(group).next()?.into(),
            roots: own.map(|own| own.roots).unwrap_or_default(),
            chapters: within.iter().copied().filter(|_| !is_filed_anywhere).filter_map(icd::chapter).collect(),
            within: within.into_iter().map(CodeRange::parse).collect(),
            except: except.into_iter().map(|range| CodeRange::parse(&range[1..])).collect(),
            like: items(group).chain(items(like).filter(|words| !words.starts_with('^'))).map(words::meaning).collect(),
            openings: items(like).filter_map(|words| words.strip_prefix('^')).collect(),
            pathies: items(group).map(words::meaning).filter(|meaning| !others.contains(meaning)).collect(),
            unlike: items(unlike).map(words::meaning).collect(),
            ..ConceptSet::default()
        })
    }

    fn is_illness(&self, id: Id) -> bool {
        let entry = self.pack().entry(id);
        entry.class == Class::Disorder || (self.pack().system(&entry) == system::ICD10CM && icd::is_illness(entry.code))
    }

    fn set_of(&self, phrase: &str, hits: &[Hit]) -> Option<ConceptSet> {
        let pack = self.pack();
        let of = |system| hits.iter().find(|hit| pack.system(&pack.entry(hit.id)) == system);
        let (snomed, icd) = (of(system::SNOMED), of(system::ICD10CM));
        let main = pack.entry(snomed.or(icd)?.id);
        let root = snomed.map(|hit| hit.id).or_else(|| main.twin.filter(|_| hits[0].rank == Rank::Title));
        let mut like = vec![words::meaning(phrase)];
        if let Some(root) = root.map(|id| pack.entry(id)) {
            let listed =
                root.names.iter().filter(|(rank, name)| *rank == Rank::Listed && !names::is_abbreviation(name));
            like.extend(listed.map(|name| name.1).chain([root.title]).map(words::meaning));
        }
        let code = self.codings_of(hits).into_iter().find(|coding| coding.system == system::ICD10CM);
        let scope = code.as_ref().and_then(|coding| self.scope(&coding.code, &like));
        Some(ConceptSet {
            name: if snomed.is_some() || scope.is_some() { names::plain(main.title) } else { phrase.trim().into() },
            is_procedure: main.class == Class::Procedure,
            roots: root.into_iter().collect(),
            within: scope.iter().map(|code| CodeRange::parse(code)).collect(),
            chapters: code.and_then(|coding| icd::chapter(&coding.code)).into_iter().collect(),
            like: like.into_iter().unique().collect(),
            ..ConceptSet::default()
        })
    }

    /// The broadest ICD-10-CM code at or above `code` that means no more than the concept does. A rare disease is
    /// filed under "other disorders of the kidney", and not everyone with that code has it.
    fn scope(&self, code: &str, meanings: &[Vec<String>]) -> Option<String> {
        let pack = self.pack();
        let is_within = |code: &&str| {
            pack.find(system::ICD10CM, code).map(|id| pack.entry(id).title).is_some_and(|title| {
                let mut stated = words::meaning(&names::plain(title));
                stated.retain(|word| !word.starts_with(DENIED));
                let lists_others = title.contains(" and ") || title.contains(" or ");
                let says_all = |name: &Vec<String>| name.iter().all(|word| stated.contains(word));
                meanings.iter().any(|name| *name == stated || (!lists_others && says_all(name)))
            })
        };
        icd::lineage(code).filter(is_within).last().map(Into::into)
    }

    /// Whether a concept is the set's own or lies below it.
    pub fn covers(&self, set: &ConceptSet, concept: &Concept) -> bool {
        let concept = self.coded(concept, if set.is_procedure { FactKind::Procedure } else { FactKind::Problem });
        let codes = concept.codes(system::ICD10CM).filter_map(|code| icd::dotted(system::ICD10CM, code)).collect_vec();
        if codes.iter().any(|code| set.has_code(code)) {
            return true;
        }
        if codes.iter().any(|code| set.except.iter().any(|range| range.holds(code))) {
            return false;
        }
        let mut snomed = concept.codes(system::SNOMED).filter_map(|code| self.pack().find(system::SNOMED, code));
        let code = codes.first().map(String::as_str);
        let titles = concept.codings.iter().filter(|coding| coding.system == system::SNOMED);
        let titles = titles.filter_map(|coding| self.pack().find(system::SNOMED, &coding.code));
        let mut labels = concept.names().chain(titles.map(|id| self.pack().entry(id).title));
        snomed.any(|id| self.descends(id, &set.roots)) || labels.any(|label| set.has_label(label, code))
    }

    fn descends(&self, id: Id, roots: &[Id]) -> bool {
        let (mut seen, mut waiting) = (FxHashSet::default(), vec![id]);
        while let Some(id) = waiting.pop() {
            if roots.contains(&id) {
                return true;
            }
            let entry = self.pack().entry(id);
            let successors = entry.maps.iter().filter(|_| entry.retired);
            waiting.extend(entry.parents.iter().chain(successors).filter(|&&above| seen.insert(above)));
        }
        false
    }
}
