//! What the dictionaries find in a sentence.

use anamnesis_core::Coding;

use super::context::{Context, Span};
use super::grammar::Class;
use super::people;
use super::phrases::{Cue, Table, table};
use crate::Ontology;
use crate::drugs::DrugSet;
use crate::terms::MentionKind;

static ADJECTIVES: Table<&str> = table!("adjectives.tsv");

pub struct Named<T> {
    pub span: Span,
    pub what: T,
}

#[derive(Default)]
pub struct Names {
    pub problems: Vec<Named<Vec<Coding>>>,
    pub procedures: Vec<Named<Vec<Coding>>>,
    pub drugs: Vec<Named<DrugSet>>,
    pub vaccines: Vec<Named<DrugSet>>,
}

pub fn overlap(one: &Span, two: &Span) -> bool {
    one.start < two.end && two.start < one.end
}

impl Names {
    /// A drug or vaccine hides a name that is no longer than it: "flu shot" is no illness.
    pub fn find(ontology: &Ontology, context: &Context) -> Self {
        let mut names = Self::default();
        let mut drugs: Vec<Named<DrugSet>> = Vec::new();
        for mention in ontology.drugs.mentions(context.body()) {
            let span = context.span_in_body(&mention.range);
            match drugs.last_mut() {
                Some(last) if is_same_product(context, last, &span, &mention.set) => {
                    last.span.end =
                        span.end + usize::from(context.word(last.span.end) == "(" && context.word(span.end) == ")");
                }
                _ if span.is_empty() || people::is_surname(context, &span) => {}
                _ => drugs.push(Named { span, what: mention.set }),
            }
        }
        for mention in ontology.terms.mentions(context.body()) {
            let span = context.span_in_body(&mention.range);
            let is_drug = drugs
                .iter()
                .any(|drug| overlap(&drug.span, &span) && (drug.span.len() >= span.len() || drug.what.is_vaccine()));
            if span.is_empty() || is_drug || people::is_surname(context, &span) {
                continue;
            }
            let named = Named { span, what: mention.codings };
            match mention.kind {
                MentionKind::Problem => names.problems.push(named),
                MentionKind::Procedure => names.procedures.push(named),
            }
        }
        for Cue { meaning, start, end } in ADJECTIVES.find(&context.words) {
            let span = start..end;
            if is_said_of_someone(context, &span) && !names.spans().any(|named| overlap(named, &span)) {
                let noun = ontology.terms.mentions(meaning).pop();
                names.problems.extend(noun.map(|noun| Named { span, what: noun.codings }));
            }
        }
        names.problems.sort_by_key(|problem| problem.span.start);
        (names.vaccines, names.drugs) = drugs.into_iter().partition(|drug| drug.what.is_vaccine());
        if !names.problems.is_empty() {
            context.hide_signs_within(&names.problems.iter().map(|problem| &problem.span).collect::<Vec<_>>());
        }
        names
    }

    /// Drops every name within words that another fact has used.
    pub fn remove(&mut self, used: &[Span]) {
        let is_free = |span: &Span| !used.iter().any(|other| overlap(span, other));
        self.problems.retain(|named| is_free(&named.span));
        self.procedures.retain(|named| is_free(&named.span));
        self.drugs.retain(|named| is_free(&named.span));
        self.vaccines.retain(|named| is_free(&named.span));
    }

    /// "Warfarin toxicity" and "opioid dependence" say nothing of what is taken.
    pub fn remove_drugs_within_problems(&mut self) {
        self.drugs.retain(|drug| !self.problems.iter().any(|problem| overlap(&problem.span, &drug.span)));
    }

    pub fn problem_at(&self, start: usize) -> Option<&Named<Vec<Coding>>> {
        self.problems.iter().find(|problem| problem.span.start == start)
    }

    pub fn spans(&self) -> impl Iterator<Item = &Span> {
        let terms = self.problems.iter().chain(&self.procedures).map(|named| &named.span);
        terms.chain(self.drugs.iter().chain(&self.vaccines).map(|named| &named.span))
    }
}

/// "Lasix (furosemide)" and "lisinopril-hydrochlorothiazide" each name one product.
fn is_same_product(context: &Context, last: &Named<DrugSet>, span: &Span, set: &DrugSet) -> bool {
    span.start == last.span.end + 1
        && match context.word(last.span.end) {
            "(" => last.what == *set,
            "-" | "/" => context.touches_previous(span.start) && !set.is_class() && !last.what.is_class(),
            _ => false,
        }
}

/// "She is diabetic" and "an asthmatic man", but not "a diabetic diet", "diet: diabetic" or "pre-diabetic".
fn is_said_of_someone(context: &Context, span: &Span) -> bool {
    let lead = context.skip_back(span.start, &[Class::Article, Class::Adverb, Class::Modifier]);
    let lead = lead - usize::from(context.word_before(lead) == "-");
    let is_person = matches!(context.word(span.end), "man" | "woman" | "male" | "female" | "lady" | "gentleman");
    let stands_alone = context.is_border(span.end) && context.word(span.end) != "-"
        || matches!(context.class(span.end), Some(Class::Preposition | Class::Adverb));
    let has_verb = (0..lead).any(|index| context.class(index) == Some(Class::Auxiliary));
    let is_told = has_verb || matches!(context.word_before(lead), "not" | "non" | "known");
    !matches!(context.word_before(lead), "pre" | "anti" | "borderline")
        && !(0..span.start).any(|index| matches!(context.word(index), "diet" | "meal" | "meals"))
        && (is_person || stands_alone && is_told)
}

/// The name of the problem that the words say, if they are an adjective.
pub fn noun_for(context: &Context, span: &Span) -> Option<&'static str> {
    ADJECTIVES.whole(&context.words[span.clone()])
}
