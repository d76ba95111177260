//! Whether the patient smokes or drinks: "Tobacco: never", "quit smoking in 2010", "drinks 6 beers daily".

use anamnesis_core::{Coding, Concept, Fact, FactKind, Found, Status, Subject, Value, system};
use serde::Deserialize;

use super::assertion::{self, Stance};
use super::context::{Context, Span};
use super::grammar::Class;
use super::phrases::{Cue, Table, table};
use super::sections::Section;
use crate::Ontology;

static CUES: Table<Sign> = table!("habits.tsv");

/// What a cue does. `habits.tsv` explains each.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Sign {
    Tobacco,
    Smokes,
    Alcohol,
    Drinks,
    Drink,
    Amount,
    Again,
    Quit,
    Never,
    No,
    Other,
}

#[derive(Clone, Copy, PartialEq)]
enum Habit {
    Smoking,
    Drinking,
}

#[derive(Clone, Copy)]
enum Use {
    Current,
    Former,
    Never,
    NotNow,
}

/// Adds what is told of each habit, and gives the words that need be no problem besides.
pub fn read(ontology: &Ontology, context: &Context, facts: &mut Vec<Fact>) -> Vec<Span> {
    let mut used = Vec::new();
    let cues = CUES.find(&context.words);
    for habit in [Habit::Smoking, Habit::Drinking] {
        let mut names = cues.iter().filter(|cue| cue.start >= context.first && named(context, cue) == Some(habit));
        let Some((span, told)) = names.find_map(|cue| Some((cue.start..cue.end, judge(context, &cues, cue, habit)?)))
        else {
            continue;
        };
        let fact = match habit {
            Habit::Smoking => smoking(ontology, context, &span, told),
            Habit::Drinking => drinking(context, &span, told),
        };
        if fact.subject == Subject::Patient {
            let is_denied = !matches!(told, Use::Current) && context.word(span.start) == "tobacco";
            used.extend((habit == Habit::Drinking || is_denied).then_some(span));
            facts.push(fact);
        }
    }
    used
}

fn named(context: &Context, cue: &Cue<Sign>) -> Option<Habit> {
    match (cue.meaning, context.word(cue.start)) {
        (Sign::Tobacco | Sign::Smokes, _) | (_, "nonsmoker") => Some(Habit::Smoking),
        (Sign::Alcohol | Sign::Drinks, _) | (_, "nondrinker") => Some(Habit::Drinking),
        // "Not eating or drinking" is said of water.
        (Sign::Drink, word) => {
            let is_bare = context.is_border(cue.end) || matches!(context.word(cue.end), "anymore" | "again" | "in");
            let is_habit =
                word != "drinking" || matches!(context.word_before(cue.start), "quit" | "resumed" | "started");
            let is_of_meals = context
                .words
                .iter()
                .any(|word| matches!(word.text, "eat" | "eats" | "eating" | "ate" | "fluids" | "water"));
            (is_bare && is_habit && !is_of_meals).then_some(Habit::Drinking)
        }
        _ => None,
    }
}

fn judge(context: &Context, cues: &[Cue<Sign>], name: &Cue<Sign>, habit: Habit) -> Option<Use> {
    let is_border = |&index: &usize| matches!(context.word(index), "," | ";" | "and" | "but" | "with" | "who");
    let other = |cue: &&Cue<Sign>| named(context, cue).is_some_and(|own| own != habit);
    let start = (0..name.start).rfind(is_border).map_or(0, |border| border + 1);
    let end = (name.end..context.words.len()).find(is_border).unwrap_or(context.words.len());
    let has = |sign, within: Span| cues.iter().any(|cue| cue.meaning == sign && cue.overlaps(&within));
    // What stands before the name acts on it from close by, or over "or": "does not smoke or drink".
    let clause = start.max(name.start.saturating_sub(5))..end;
    // "1 ppd for 20 years, quit in 2010": a later "quit" with no object of its own.
    let limit = cues.iter().filter(other).find(|cue| cue.start >= end).map_or(context.words.len(), |cue| cue.start);
    let has_quit_since = cues.iter().any(|cue| {
        let has_no_object = context.is_border(cue.end)
            || context.date_at(cue.end).is_some()
            || context.class(cue.end) == Some(Class::Preposition);
        cue.meaning == Sign::Quit
            && (end..limit).contains(&cue.start)
            && has_no_object
            && matches!(context.word(cue.start), "quit" | "stopped" | "sober")
    });
    let stance = assertion::of_finding(context, &(name.start..name.end));
    let is_advice = matches!(context.section, Section::Plan | Section::Instructions) && name.meaning != Sign::Smokes;
    let has_verb =
        matches!(context.word(name.start), "smokes" | "drinks") || has(Sign::Drink, clause.start..name.start);
    Some(match stance {
        _ if has(Sign::Other, start..end) || is_advice => return None,
        Stance::Hypothetical | Stance::Possible | Stance::Topic => return None,
        _ if has(Sign::Again, start..limit) => Use::Current,
        _ if has(Sign::Never, clause.clone()) => Use::Never,
        _ if has(Sign::No, clause.clone()) && !has(Sign::Amount, name.end..end) && !has_quit_since => Use::NotNow,
        _ if has(Sign::Quit, clause.clone()) || has_quit_since => Use::Former,
        _ if has(Sign::No, clause.clone()) => return None,
        Stance::Absent if !has_verb && !has(Sign::Amount, clause.clone()) && name.meaning != Sign::Smokes => {
            Use::NotNow
        }
        _ if matches!(context.word(name.start), "smoked") || has_word(context, clause.clone(), "drank") => return None,
        _ if has_verb || matches!(name.meaning, Sign::Smokes | Sign::Drinks) || has(Sign::Amount, clause) => {
            Use::Current
        }
        _ => return None,
    })
}

fn has_word(context: &Context, mut within: Span, word: &str) -> bool {
    within.any(|index| context.word(index) == word)
}

/// As structured records tell it, so that the latest of either kind answers.
fn smoking(ontology: &Ontology, context: &Context, span: &Span, told: Use) -> Fact {
    const NAME: &str = "smoking status";
    let concept = ontology.measures.lookup(NAME).map_or_else(|| Concept::named(NAME), |measure| measure.concept());
    let status = match told {
        Use::Current => "Current smoker",
        Use::Former => "Former smoker",
        Use::Never => "Never smoked",
        Use::NotNow => "Does not smoke",
    };
    let fact = context.fact(FactKind::Result, concept, span, Stance::Present);
    Fact { status: Status::Completed, value: Some(Value::Concept(Concept::named(status))), ..fact }
}

fn drinking(context: &Context, span: &Span, told: Use) -> Fact {
    let stance = if matches!(told, Use::Never | Use::NotNow) { Stance::Absent } else { Stance::Present };
    let status = if matches!(told, Use::Former) { Status::Resolved } else { Status::Unknown };
    // With its own code and tag, it is not taken for a disorder.
    let coding = Coding { found: Found::Matched, ..Coding::sent(system::SNOMED, "219006", None) };
    let concept = Concept { label: "Alcohol use (finding)".into(), codings: vec![coding] };
    Fact { status, ..context.fact(FactKind::Problem, concept, span, stance) }
}
