//! Allergies: listed, told as a story ("got hives from"), or denied.

use anamnesis_core::{Coding, Concept, Detail, DetailKind, Fact, FactKind, Found, Status, system};
use serde::Deserialize;

use super::assertion::{self, Stance};
use super::context::{Context, Span};
use super::grammar::{self, Class};
use super::named::{Names, overlap};
use super::phrases::{Cue, Table, table};
use super::sections::Section;
use crate::Ontology;

static CUES: Table<Sign> = table!("allergy.tsv");
/// Each meaning is a FHIR allergy category.
static ALLERGENS: Table<&str> = table!("allergens.tsv");

/// An allergen that no table knows may have this many words.
const LONGEST_ALLERGEN: usize = 3;

/// What a cue does. `allergy.tsv` explains each.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Sign {
    AllergicTo,
    Allergy,
    Reaction,
    Effect,
    Causes,
    NoAllergy,
    NoDrugAllergy,
    NoFoodAllergy,
    None,
    Except,
    Inert,
}

struct Allergen {
    span: Span,
    category: Option<&'static str>,
}

struct Reader<'a> {
    ontology: &'a Ontology,
    context: &'a Context<'a>,
    names: &'a Names,
    cues: Vec<Cue<Sign>>,
    facts: Vec<Fact>,
    used: Vec<Span>,
}

/// Adds the sentence's allergies, and gives the words that they used.
pub fn read(ontology: &Ontology, context: &Context, names: &Names, facts: &mut Vec<Fact>) -> Vec<Span> {
    let cues = CUES.find(&context.words);
    let mut reader = Reader { ontology, context, names, cues: cues.clone(), facts: Vec::new(), used: Vec::new() };
    for &cue in &cues {
        match cue.meaning {
            Sign::AllergicTo => reader.list(cue.end, cue.start),
            Sign::Allergy => reader.before_word(cue),
            Sign::Reaction => reader.story(cue),
            _ => {}
        }
    }
    let exception = cues.iter().find(|cue| cue.meaning == Sign::Except);
    let denial = cues.iter().find_map(|cue| reader.denial(*cue));
    match (denial, exception) {
        (Some(_), Some(exception)) => reader.list(exception.end, exception.end),
        (Some(fact), None) if reader.facts.is_empty() || context.section == Section::Allergies => {
            reader.facts.push(fact)
        }
        _ => {}
    }
    if context.section == Section::Allergies {
        reader.list(context.first, context.first);
        // What is named here is a reaction or an allergen, not a problem or a drug that she takes.
        reader.used.push(0..context.words.len());
    }
    let denials =
        cues.iter().filter(|cue| matches!(cue.meaning, Sign::NoAllergy | Sign::NoDrugAllergy | Sign::NoFoodAllergy));
    reader.used.extend(denials.map(|cue| cue.start..cue.end));
    facts.append(&mut reader.facts);
    reader.used
}

impl Reader<'_> {
    fn cue_at(&self, start: usize) -> Option<Cue<Sign>> {
        self.cues.iter().find(|cue| cue.start == start).copied()
    }

    fn denial(&self, cue: Cue<Sign>) -> Option<Fact> {
        let context = self.context;
        let is_alone =
            context.section == Section::Allergies && cue.start == context.first && context.is_border(cue.end);
        let (label, code) = match cue.meaning {
            _ if context.word(cue.end) == "to" => return None,
            Sign::NoDrugAllergy => ("No known drug allergy", "409137002"),
            Sign::NoFoodAllergy => ("No known food allergy", "429625007"),
            sign if sign == Sign::NoAllergy || sign == Sign::None && is_alone => ("No known allergy", "716186003"),
            _ => return None,
        };
        let coding = Coding { found: Found::Matched, ..Coding::sent(system::SNOMED, code, Some(label)) };
        let concept = Concept { label: label.into(), codings: vec![coding] };
        let span = cue.start..cue.end;
        (!assertion::is_conditional(context, &span))
            .then(|| context.fact(FactKind::Allergy, concept, &span, Stance::Absent))
    }

    /// The drug, food or substance that a table knows at this word.
    fn known_at(&self, start: usize) -> Option<Allergen> {
        let drug = self.names.drugs.iter().chain(&self.names.vaccines).find(|drug| drug.span.start == start);
        let drug = drug.map(|drug| Allergen { span: drug.span.clone(), category: Some("medication") });
        let other = ALLERGENS.at(&self.context.words, start);
        let other = other.map(|cue| Allergen { span: cue.start..cue.end, category: Some(cue.meaning) });
        drug.into_iter().chain(other).max_by_key(|allergen| allergen.span.end)
    }

    /// A short item that no table knows. Leaving out an allergy does more harm than keeping an odd name.
    fn unknown_at(&self, start: usize) -> Option<Allergen> {
        let context = self.context;
        let is_end = |&index: &usize| {
            context.is_border(index) || grammar::is_function_word(&context.words, index) || self.cue_at(index).is_some()
        };
        let end = (start..=start + LONGEST_ALLERGEN).find(is_end)?;
        let span = start..end;
        let is_other = self.names.spans().any(|other| overlap(other, &span))
            || context.signs().iter().any(|cue| cue.overlaps(&span))
            || span.clone().any(|index| !context.words[index].is_alphabetic() || self.known_at(index).is_some());
        let is_whole = context.is_border(end)
            || self.cue_at(end).is_some_and(|cue| cue.meaning == Sign::Causes)
            || matches!(context.word(end), "which" | "with");
        (!span.is_empty() && is_whole && !is_other).then_some(Allergen { span, category: None })
    }

    /// Reads a list of allergens, each perhaps with its reaction. The stance is judged at word `judged`.
    fn list(&mut self, start: usize, judged: usize) {
        let context = self.context;
        let is_section = context.section == Section::Allergies && start == context.first;
        let (mut next, mut opens_item, mut in_brackets, mut has_reaction) = (start, true, false, false);
        let first = self.facts.len();
        while next < context.words.len() {
            let cue = self.cue_at(next);
            let allergen = self.known_at(next).filter(|allergen| cue.is_none_or(|cue| cue.end < allergen.span.end));
            let allergen =
                allergen.or_else(|| self.unknown_at(next).filter(|_| opens_item && !in_brackets && !has_reaction));
            let word = context.word(next);
            if let Some(allergen) = allergen {
                next = allergen.span.end;
                let at = if is_section { allergen.span.clone() } else { judged..judged + 1 };
                if !in_brackets || self.facts.len() == first {
                    self.add(allergen, assertion::of_act(context, &at));
                }
                (opens_item, has_reaction) = (false, false);
            } else if let Some(reaction) =
                self.reaction_at(next).filter(|_| is_section || in_brackets || !opens_item || has_reaction)
            {
                next = reaction.end;
                self.add_reaction(first, reaction);
                (opens_item, has_reaction) = (false, true);
            } else if cue.is_some_and(|cue| cue.meaning == Sign::Inert) && !in_brackets && !opens_item {
                next = cue.map_or(next + 1, |cue| cue.end);
            } else {
                let is_joint = matches!(word, "," | "and" | "or" | "/" | "&") || word == ";" && is_section;
                let is_lead_in = matches!(context.class(next), Some(Class::Article | Class::Modifier))
                    || word == ":" && next == start;
                let is_story = cue.is_some_and(|cue| cue.meaning == Sign::Causes)
                    || context.words[next].is_mark() && word != ";"
                    || matches!(word, "which" | "with" | "her" | "him" | "me");
                let is_tolerated = cue.is_some_and(|cue| cue.meaning == Sign::Except) && self.facts.len() > first
                    || word.starts_with("tolerat")
                    || matches!(word, "takes" | "taking");
                if !in_brackets && (is_tolerated || !is_section && !is_joint && !is_lead_in && !is_story) {
                    break;
                }
                in_brackets = word == "(" || in_brackets && word != ")";
                has_reaction &= word != ")" && word != ";";
                opens_item = is_joint || opens_item && is_lead_in;
                next = cue.map_or(next + 1, |cue| cue.end);
            }
        }
        if self.facts.len() > first {
            self.used.push(judged..start);
        }
    }

    fn reaction_at(&self, start: usize) -> Option<Span> {
        let cue = self.cue_at(start).filter(|cue| matches!(cue.meaning, Sign::Reaction | Sign::Effect));
        let problem = self.names.problem_at(start).filter(|_| self.cue_at(start).is_none() || cue.is_some());
        cue.map(|cue| cue.start..cue.end)
            .into_iter()
            .chain(problem.map(|problem| problem.span.clone()))
            .max_by_key(|span| span.end)
    }

    /// "Penicillin allergy", "sulfa and latex allergies".
    fn before_word(&mut self, cue: Cue<Sign>) {
        let context = self.context;
        let mut end = cue.start - usize::from(context.word_before(cue.start) == "-");
        let first = self.facts.len();
        while let Some(allergen) =
            (end.saturating_sub(3)..end).find_map(|start| self.known_at(start).filter(|one| one.span.end == end))
        {
            let start = allergen.span.start;
            self.add(allergen, assertion::of_finding(context, &(start..cue.end)));
            self.used.push(cue.start..cue.end);
            let is_list =
                matches!(context.word_before(start), "and" | "or" | "/") && context.word(cue.start) != "allergic";
            if !is_list {
                break;
            }
            end = start - 1;
        }
        if let Some(reaction) =
            self.reaction_at(cue.end + 1).filter(|_| matches!(context.word(cue.end), "(" | "-" | ":" | "with"))
        {
            self.add_reaction(first, reaction);
        }
    }

    /// "Got hives from cephalexin", "amoxicillin gives her a rash".
    fn story(&mut self, reaction: Cue<Sign>) {
        let context = self.context;
        let links = [
            "from",
            "with",
            "to",
            "after",
            "on",
            "following",
            "due",
            "secondary",
            "caused",
            "by",
            "taking",
            "eating",
            "starting",
            "receiving",
            "when",
            "she",
            "he",
            "i",
            "takes",
            "took",
            "eats",
            "ate",
            "take",
            "eat",
            "a",
            "dose",
            "of",
            "being",
            "given",
        ];
        let mut after = reaction.end;
        while let Some(other) = self.reaction_at(after + 1).filter(|_| matches!(context.word(after), "," | "and")) {
            after = other.end;
        }
        let named = (after..).find(|&index| !links.contains(&context.word(index))).unwrap_or(after);
        // "Rash, improving on prednisone" and "hives with diphenhydramine given" name the cure.
        let is_cause =
            named > after && !self.is_remedy(named) || context.word(after) == "from" || context.word(after) == "to";
        let following = self.known_at(named).filter(|_| {
            is_cause
                && !matches!(
                    context.word(after),
                    "she" | "he" | "i" | "taking" | "takes" | "took" | "given" | "starting" | "receiving"
                )
        });
        let preceding = || {
            let start = context.skip_back(reaction.start, &[Class::Article, Class::Modifier]);
            let verb = self.cues.iter().find(|cue| cue.meaning == Sign::Causes && cue.end == start)?;
            let end = context.skip_back(verb.start, &[Class::Auxiliary, Class::Adverb, Class::Question]);
            let end = end - usize::from(matches!(context.word_before(end), "," | "-"));
            (end.saturating_sub(4)..end).find_map(|start| self.known_at(start).filter(|one| one.span.end == end))
        };
        let Some(allergen) = following.or_else(preceding) else { return };
        let span = reaction.start..reaction.end;
        let stance = assertion::of_finding(context, &span);
        if matches!(stance, Stance::Present | Stance::Possible | Stance::Resolved) {
            let when = super::timing::trailing(context, allergen.span.end.max(reaction.end));
            let first = self.facts.len();
            self.add(allergen, if stance == Stance::Possible { stance } else { Stance::Present });
            self.add_reaction(first.min(self.facts.len().saturating_sub(1)), span);
            if let Some(fact) = self.facts.get_mut(first) {
                fact.time = when.and_then(|date| date.meaning.time);
            }
        }
    }

    /// Whether the drug at this word is one that allergic reactions are treated with.
    fn is_remedy(&self, start: usize) -> bool {
        let drug = self.names.drugs.iter().find(|drug| drug.span.start == start);
        let remedies = ["antihistamine", "corticosteroid", "epinephrine"]
            .into_iter()
            .filter_map(|name| self.ontology.drugs.lookup(name));
        drug.is_some_and(|drug| {
            remedies.into_iter().any(|remedy| remedy == drug.what || remedy.matches(drug.what.members()))
        })
    }

    fn add(&mut self, allergen: Allergen, stance: Stance) {
        let is_known = self.used.contains(&allergen.span);
        self.used.push(allergen.span.clone());
        if is_known || matches!(stance, Stance::Hypothetical | Stance::Topic) {
            return;
        }
        let mut concept = Concept::named(self.context.phrase(&allergen.span));
        if allergen.category.is_none_or(|category| category == "medication") {
            self.ontology.drugs.code(&mut concept);
        }
        let mut fact = self.context.fact(FactKind::Allergy, concept, &allergen.span, stance);
        fact.status = match stance {
            Stance::Resolved => Status::Resolved,
            Stance::Absent => Status::Unknown,
            _ => Status::Active,
        };
        fact.details
            .extend(allergen.category.map(|name| Detail { kind: DetailKind::Category, value: Concept::named(name) }));
        self.facts.push(fact);
    }

    /// Gives the reaction to the last allergy, if one was added since there were `first`.
    fn add_reaction(&mut self, first: usize, reaction: Span) {
        let detail = Detail { kind: DetailKind::Reaction, value: Concept::named(self.context.phrase(&reaction)) };
        if let Some(fact) = self.facts[first..].last_mut().filter(|fact| !fact.details.contains(&detail)) {
            fact.details.push(detail);
        }
    }
}
