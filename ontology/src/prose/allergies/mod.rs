//! Allergies: listed, told as a story ("got hives from"), or denied.

mod layout;

use anamnesis_core::{Coding, Concept, Detail, DetailKind, Fact, FactKind, Found, Status, system};
use serde::Deserialize;

use super::allergens::{self, Allergen};
use super::assertion::{self, Stance};
use super::context::{Context, Span};
use super::grammar::Class;
use super::named::Names;
use super::phrases::{Cue, Table, table};
use super::sections::Section;
use super::timing;
use crate::Ontology;

static CUES: Table<Sign> = table!("allergy.tsv");

/// What a cue does. `allergy.tsv` explains each.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Sign {
    AllergicTo,
    Intolerant,
    Allergy,
    Reaction,
    Effect,
    Causes,
    CausedBy,
    With,
    StoppedFor,
    Tolerated,
    NoAllergy,
    NoDrugAllergy,
    NoFoodAllergy,
    None,
    Except,
    Inert,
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
            Sign::NoAllergy | Sign::NoDrugAllergy if context.word(cue.end) == "to" => {
                reader.list(cue.end + 1, cue.end - 1)
            }
            Sign::Intolerant if allergens::known_at(context, names, cue.end).is_some() => reader.intolerance(cue),
            Sign::Allergy => reader.before_word(cue),
            Sign::Effect if matches!(context.word_before(cue.start), "her" | "him" | "me") => reader.side_effect(cue),
            Sign::Reaction => reader.story(cue),
            _ => {}
        }
    }
    let exception = cues.iter().find(|cue| cue.meaning == Sign::Except);
    let denial = cues.iter().find_map(|cue| reader.denial(*cue));
    match (denial, exception) {
        (Some(_), Some(exception)) => reader.list(exception.end, exception.end),
        (Some(fact), None) => reader.facts.push(fact),
        _ => {}
    }
    if context.section == Section::Allergies && !reader.is_past_list() {
        reader.list(context.first, context.first);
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

    /// Reads a list of allergens, each perhaps with its reaction. The stance is judged at word `judged`.
    fn list(&mut self, start: usize, judged: usize) {
        let (context, names) = (self.context, self.names);
        let is_section = context.section == Section::Allergies && start == context.first;
        let (mut next, mut opens_item, mut in_brackets, mut has_reaction) = (start, true, false, false);
        let first = self.facts.len();
        while next < context.words.len() {
            let (cue, word) = (self.cue_at(next), context.word(next));
            if let Some(end) =
                self.column(next, first).filter(|_| is_section && cue.is_none_or(|cue| cue.end <= next + 1))
            {
                (next, opens_item) = (end, context.word_before(end) == ":");
                continue;
            }
            let known = allergens::known_at(context, names, next);
            let allergen = known.filter(|allergen| cue.is_none_or(|cue| cue.end < allergen.span.end)).or_else(|| {
                let is_item = opens_item && !in_brackets && !has_reaction;
                is_item.then(|| allergens::unknown_at(context, names, next, |index| self.cue_at(index).is_some()))?
            });
            let may_be_reaction = is_section || in_brackets || !opens_item || has_reaction;
            if let Some(allergen) = allergen {
                if is_section && self.is_prescription(&allergen) {
                    break;
                }
                next = allergen.span.end;
                let at = if is_section { allergen.span.clone() } else { judged..judged + 1 };
                if !in_brackets || self.facts.len() == first {
                    self.add(allergen, assertion::of_act(context, &at));
                }
                (opens_item, has_reaction) = (false, false);
            } else if let Some(reaction) = self.reaction_at(next).filter(|_| may_be_reaction) {
                next = reaction.end;
                self.add_reaction(first, reaction);
                (opens_item, has_reaction) = (false, true);
            } else {
                let sign = cue.map(|cue| cue.meaning);
                let is_joint = matches!(word, "," | "and" | "or" | "/") || word == ";" && is_section;
                let is_lead_in = matches!(context.class(next), Some(Class::Article | Class::Modifier))
                    || word == ":" && next == start;
                let is_story = matches!(sign, Some(Sign::Causes | Sign::Inert)) && !opens_item
                    || context.words[next].is_mark() && word != ";"
                    || matches!(word, "which" | "with");
                let turns = sign == Some(Sign::Tolerated) || sign == Some(Sign::Except) && self.facts.len() > first;
                if !in_brackets && (turns || !(is_section || is_joint || is_lead_in || is_story)) {
                    break;
                }
                in_brackets = word == "(" || in_brackets && word != ")";
                has_reaction &= word != ")" && word != ";";
                opens_item = is_joint || word == "&" || opens_item && is_lead_in;
                next = cue.map_or(next + 1, |cue| cue.end);
            }
        }
        if self.facts.len() > first || is_section && next > start && !self.facts.is_empty() {
            // A reaction is not a problem that she has, nor an allergen a drug that she takes.
            self.used.push(judged..next);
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
        while let Some(allergen) = allergens::known_before(context, self.names, end) {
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
        let span = reaction.start..reaction.end;
        let Some((allergen, is_certain)) = self.cause_after(&span).or_else(|| self.cause_before(&span)) else { return };
        let stance = match assertion::of_finding(context, &span) {
            Stance::Present | Stance::Resolved if is_certain => Stance::Present,
            Stance::Present | Stance::Resolved | Stance::Possible => Stance::Possible,
            _ => return,
        };
        let when = timing::trailing(context, allergen.span.end.max(reaction.end));
        let first = self.facts.len();
        self.add(allergen, stance);
        if !is_certain {
            // The drug is left for the fact that it was stopped.
            self.used.pop();
        }
        self.add_reaction(first.min(self.facts.len().saturating_sub(1)), span);
        if let Some(fact) = self.facts.get_mut(first) {
            fact.time = when.and_then(|date| date.meaning.time);
        }
    }

    /// "Cannot tolerate statins": its "not" denies nothing.
    fn intolerance(&mut self, cue: Cue<Sign>) {
        self.list(cue.end, cue.start.saturating_sub(1));
    }

    /// "Codeine makes her vomit" may be no allergy, but a prescriber must hear of it.
    fn side_effect(&mut self, effect: Cue<Sign>) {
        let span = effect.start..effect.end;
        let Some((allergen, _)) = self.cause_before(&span) else { return };
        if assertion::of_finding(self.context, &span) == Stance::Present {
            let first = self.facts.len();
            self.add(allergen, Stance::Possible);
            // She may still take it.
            self.used.pop();
            self.add_reaction(first, span);
        }
    }

    fn cause_after(&self, reaction: &Span) -> Option<(Allergen, bool)> {
        let context = self.context;
        let mut end = reaction.end;
        while let Some(other) = self.reaction_at(end + 1).filter(|_| matches!(context.word(end), "," | "and")) {
            end = other.end;
        }
        let link = self.cue_at(end).or_else(|| self.cue_at(timing::trailing(context, end)?.end))?;
        // "Treat the rash with clotrimazole" names the cure.
        let has_come_on = reaction.start == context.first || timing::has_befallen(context, self.names, reaction);
        let is_cause = link.meaning == Sign::CausedBy || link.meaning == Sign::With && has_come_on;
        let start = context.skip(link.end, &[Class::Article, Class::Possessive, Class::Modifier]);
        Some((allergens::known_at(context, self.names, start).filter(|_| is_cause)?, true))
    }

    /// A drug that was stopped for a reaction is only a possible allergen.
    fn cause_before(&self, reaction: &Span) -> Option<(Allergen, bool)> {
        let context = self.context;
        let start = context.skip_back(reaction.start, &[Class::Article, Class::Modifier]);
        let verb =
            self.cues.iter().find(|cue| matches!(cue.meaning, Sign::Causes | Sign::StoppedFor) && cue.end == start)?;
        let end = context.skip_back(verb.start, &[Class::Auxiliary, Class::Adverb, Class::Question]);
        let end = end - usize::from(matches!(context.word_before(end), "," | "-"));
        Some((allergens::known_before(context, self.names, end)?, verb.meaning == Sign::Causes))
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
