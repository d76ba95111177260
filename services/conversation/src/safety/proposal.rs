//! Recognises questions that propose a drug: "Can I start X?", "ok to give X 500 mg tid", "does X interact with her meds?"

use std::fmt;
use std::ops::Range;

use anamnesis_core::{Concept, Fact, FactKind, Quantity, Status};
use anamnesis_ontology::drugs::{DrugSet, Mention, Route};
use anamnesis_ontology::safety::tells_pregnancy;
use anamnesis_ontology::{Ontology, prose};
use itertools::Itertools;

use super::directions::drugs_in;
use super::wording::{Role, Token, tokens};
use crate::reply::rounded;

/// Longer text is a note, not a question.
const LONGEST_QUESTION: usize = 1000;

#[derive(Clone, Default)]
pub struct Proposal {
    /// None, with nothing unknown, asks about the current drugs.
    pub drugs: Vec<Proposed>,
    /// What stood where a drug's name was due.
    pub unknown: Vec<String>,
    /// Current drugs that would stop.
    pub replacing: Vec<DrugSet>,
    /// What the question says of the patient: "she is pregnant", "on top of warfarin".
    pub stated: Vec<Fact>,
}

#[derive(Clone)]
pub struct Proposed {
    pub set: DrugSet,
    pub dose: Option<Quantity>,
    pub times_per_day: Option<f64>,
    pub route: Option<Route>,
    /// Whether it would come on top of any order for the same drug.
    pub is_new: bool,
    /// "Once", "a loading dose": it takes no frequency from an order or an earlier step.
    pub is_single: bool,
    /// It is taken on the same days as the step before: "and 1000 mg at night".
    pub is_added: bool,
    /// The further steps of a regimen.
    pub later: Vec<Proposed>,
}

impl Proposed {
    pub(super) fn of(set: DrugSet, is_new: bool) -> Self {
        let (dose, times_per_day, route, is_single, is_added, later) = Default::default();
        Self { set, dose, times_per_day, route, is_new, is_single, is_added, later }
    }

    fn write_directions(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.dose.iter().try_for_each(|dose| write!(f, " {}", rounded(dose, 1000.0)))?;
        self.route.iter().try_for_each(|route| write!(f, " {}", route.name()))?;
        match self.times_per_day {
            Some(1.0) => f.write_str(" daily"),
            Some(times) if times > 1.0 => write!(f, " {} times a day", (times * 10.0).round() / 10.0),
            Some(times) => write!(f, " every {} days", (10.0 / times).round() / 10.0),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Proposed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.set.name())?;
        self.write_directions(f)?;
        self.later.iter().try_for_each(|step| {
            f.write_str(if step.is_added { " and" } else { ", then" })?;
            step.write_directions(f)
        })
    }
}

/// What a question proposes; `None` if it asks something else, such as what the chart records.
pub fn proposal(question: &str, ontology: &Ontology) -> Option<Proposal> {
    if question.len() > LONGEST_QUESTION {
        return None;
    }
    let tokens = tokens(question, ontology);
    let reader = Reader { text: question, tokens: &tokens, ontology };
    tokens
        .split(|token| token.role == Role::Stop)
        .find_map(|sentence| reader.with_verb(sentence).or_else(|| reader.without_verb(sentence)))
}

struct Reader<'a> {
    text: &'a str,
    tokens: &'a [Token],
    ontology: &'a Ontology,
}

fn has(tokens: &[Token], roles: &[Role]) -> bool {
    tokens.iter().any(|token| roles.contains(&token.role))
}

/// The tokens before the first with one of these roles, and the rest.
fn until<'t>(tokens: &'t [Token], roles: &[Role]) -> (&'t [Token], &'t [Token]) {
    tokens.split_at(tokens.iter().position(|token| roles.contains(&token.role)).unwrap_or(tokens.len()))
}

fn last_clause(tokens: &[Token]) -> &[Token] {
    tokens.rsplit(|token| token.role == Role::Comma).next().unwrap_or_default()
}

fn sets(tokens: &[Token]) -> Vec<DrugSet> {
    tokens.iter().filter_map(|token| token.drug.clone()).collect()
}

impl Reader<'_> {
    /// "Can I start X?", "is adding X ok?", "start X?"
    fn with_verb(&self, sentence: &[Token]) -> Option<Proposal> {
        use Role::{
            Adding, Allowed, Beside, Changes, Chart, Drug, Ends, Fetches, Gives, Interacts, Orders, Switches, To,
            Verdict,
        };
        let verbs = sentence
            .iter()
            .positions(|token| matches!(token.role, Adding | Changes | Fetches | Gives | Orders | Switches));
        verbs.into_iter().find_map(|at| {
            let (lead, verb, rest) = (last_clause(&sentence[..at]), &sentence[at], &sentence[at + 1..]);
            let cue = lead.iter().rev().find(|token| !matches!(token.role, Beside | Ends | To) && !self.is_name(token));
            let is_asked = match cue {
                Some(cue) => matches!(cue.role, Allowed | Interacts | Verdict),
                None => has(rest, &[Interacts, Verdict]),
            };
            let is_ordered =
                lead.is_empty() && verb.role == Orders && rest.first().is_some_and(|next| next.role == Drug);
            ((is_asked || is_ordered) && !has(lead, &[Chart])).then(|| self.object_of(verb, rest))?
        })
    }

    fn object_of(&self, verb: &Token, rest: &[Token]) -> Option<Proposal> {
        const BOUNDS: [Role; 7] =
            [Role::Allergy, Role::Beside, Role::Ends, Role::Instead, Role::Interacts, Role::To, Role::Verdict];
        let ((mut object, mut tail), mut replacing) = (until(rest, &BOUNDS), Vec::new());
        // "switch from X to Y", "treat her cough with Y".
        if let [link, later @ ..] = tail
            && matches!(link.role, Role::Beside | Role::To)
            && has(until(later, &BOUNDS).0, &[Role::Drug])
            && (verb.role == Role::Switches || (sets(object).is_empty() && self.unknown_in(object).is_empty()))
        {
            replacing = sets(object);
            (object, tail) = until(later, &BOUNDS);
        }
        let is_new = matches!(verb.role, Role::Adding | Role::Orders);
        let mut unknown = self.unknown_in(object);
        let is_test = |token: &Token| self.ontology.measures.lookup(&self.text[token.range.clone()]).is_some();
        if has(object, &[Role::Chart]) || (verb.role == Role::Fetches && object.iter().any(is_test)) {
            return None;
        }
        if sets(object).is_empty() && unknown.is_empty() {
            let words = object
                .iter()
                .filter(|token| token.role == Role::Word)
                .map(|token| &self.text[token.range.clone()])
                .join(" ");
            unknown.push(Some(words).filter(|words| is_new && !words.is_empty())?);
        }
        // The dose may lie past the object: "increase lisinopril to 80 mg".
        let end = until(tail, &[Role::Drug]).1.first().map_or(self.text.len(), |next| next.range.start);
        let drugs = self.proposed(object.iter(), verb.range.end..end, is_new);
        let span = verb.range.start..object.last().map_or(verb.range.end, |last| last.range.end);
        Some(self.with_surroundings(Proposal { drugs, unknown, replacing, stated: Vec::new() }, span))
    }

    /// "Does X interact with her meds?", "is X ok?", "can X be given?", "any interactions?"
    fn without_verb(&self, sentence: &[Token]) -> Option<Proposal> {
        let is_passive = |run: &[Token]| {
            run[0].role == Role::Allowed
                && run[1].role == Role::Drug
                && has(&run[2..], &[Role::Adding, Role::Changes, Role::Gives])
        };
        let cue = sentence.iter().position(|token| matches!(token.role, Role::Interacts | Role::Verdict));
        let at = cue.or_else(|| sentence.windows(3).position(is_passive))?;
        let (lead, cue, rest) = (&sentence[..at], &sentence[at], &sentence[at + 1..]);
        let lead = last_clause(lead);
        let clause = &sentence[sentence.len() - rest.len() - 1 - lead.len()..];
        let sure = self.ontology.drugs.mentions(self.text);
        let is_meant = |token: &&Token| {
            let is_sure = sure.iter().any(|mention| mention.range == token.range);
            token.drug.is_some() && (is_sure || cue.role == Role::Interacts) && !self.is_allergen(token)
        };
        let named = clause.iter().filter(is_meant).collect_vec();
        let unknown = self.unknown_in(clause);
        // "Is the INR ok on warfarin?" is about the INR, and "any interactions with the police?" about no drug.
        let subject = if named.is_empty() { clause } else { until(clause, &[Role::Drug]).0 };
        let is_plain = !has(subject, &[Role::Word]) || (cue.role == Role::Interacts && !named.is_empty());
        let has_subject = !named.is_empty() || cue.role == Role::Interacts;
        if has(lead, &[Role::Chart]) || !((is_plain && has_subject) || (named.is_empty() && !unknown.is_empty())) {
            return None;
        }
        let span = named
            .first()
            .zip(named.last())
            .map_or(cue.range.clone(), |(first, last)| first.range.start..last.range.end);
        let drugs = self.proposed(named.into_iter(), 0..self.text.len(), false);
        Some(self.with_surroundings(Proposal { drugs, unknown, ..Proposal::default() }, span))
    }

    fn proposed<'t>(
        &self,
        tokens: impl Iterator<Item = &'t Token>,
        within: Range<usize>,
        is_new: bool,
    ) -> Vec<Proposed> {
        let shifted = |range: &Range<usize>| range.start - within.start..range.end - within.start;
        let mentions = tokens
            .filter_map(|token| Some(Mention { set: token.drug.clone()?, range: shifted(&token.range) }))
            .collect();
        drugs_in(&self.text[within], mentions, self.ontology, is_new)
    }

    /// The words that are neither English nor clinical, in those items of a list that name no known drug.
    fn unknown_in(&self, tokens: &[Token]) -> Vec<String> {
        let items = tokens
            .split(|token| !matches!(token.role, Role::Drug | Role::Word))
            .filter(|item| !has(item, &[Role::Drug]));
        let words = items.flatten().map(|token| &self.text[token.range.clone()]);
        let is_known = |word: &str| self.ontology.terms.is_word(word) || self.ontology.measures.is_word(word);
        words.filter(|word| word.len() > 3 && !is_known(word)).map(str::to_owned).collect()
    }

    /// The patient's, between "can" and the verb.
    fn is_name(&self, token: &Token) -> bool {
        let word = &self.text[token.range.clone()];
        let is_capitalised =
            token.range.start > 0 && word.starts_with(char::is_uppercase) && word.ends_with(char::is_lowercase);
        token.role == Role::Word && (is_capitalised || !self.ontology.terms.is_word(word))
    }

    fn is_allergen(&self, drug: &Token) -> bool {
        let touches = |before: &Token, after: &Token| {
            self.text.get(before.range.end..after.range.start).is_some_and(|gap| matches!(gap, " " | "-"))
        };
        drug.role == Role::Drug
            && self.tokens.iter().any(|cue| cue.role == Role::Allergy && (touches(cue, drug) || touches(drug, cue)))
    }

    /// Adds what the text says around the proposal.
    fn with_surroundings(&self, mut proposal: Proposal, span: Range<usize>) -> Proposal {
        let around = format!("{}.\n{}", &self.text[..span.start], &self.text[span.end..]).replace('?', ".");
        let mut stated = prose::read(self.ontology, &around, None);
        stated.retain(|fact| !fact.kind.is_drug() || matches!(fact.status, Status::Active | Status::Unknown));
        if around.split(['.', ',']).any(|clause| tells_pregnancy(clause) == Some(true)) {
            stated.push(Fact::new(FactKind::Problem, Concept::named("pregnancy")));
        }
        let sure = self.ontology.drugs.mentions(self.text);
        for (at, token) in self.tokens.iter().enumerate().filter(|(_, token)| !span.contains(&token.range.start)) {
            let Some(set) = token.drug.as_ref().filter(|_| sure.iter().any(|mention| mention.range == token.range))
            else {
                continue;
            };
            let concept = Concept::named(&self.text[token.range.clone()]);
            let cue = self.tokens[..at].iter().rfind(|cue| !matches!(cue.role, Role::Comma | Role::Drug | Role::Joins));
            match cue.map(|cue| cue.role) {
                _ if stated
                    .iter()
                    .any(|fact| fact.kind == FactKind::Allergy && self.ontology.drugs.covers(set, &fact.concept)) => {}
                _ if self.is_allergen(token) => stated.push(Fact::new(FactKind::Allergy, concept)),
                Some(Role::Instead) => proposal.replacing.push(set.clone()),
                Some(Role::Beside | Role::To) => stated.push(Fact::new(FactKind::DrugReported, concept)),
                _ => {}
            }
        }
        let is_replaced =
            |fact: &Fact| proposal.replacing.iter().any(|set| self.ontology.drugs.covers(set, &fact.concept));
        stated.retain(|fact| !fact.kind.is_drug() || !is_replaced(fact));
        Proposal { stated, ..proposal }
    }
}
