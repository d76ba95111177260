//! Finds the personal fact that a question asks for in words that the tables do not know.
//!
//! The embedder is good at telling which statement is nearest, and poor at telling whether it is near enough: "my
//! pilates class" is nearer to a yoga class than "who does my taxes" is to an accountant. So it only ranks, and
//! [`Guard`] decides.

use anamnesis_core::{Error, Fact, FactKind, Result, Vector};
use itertools::Itertools;

use super::guard::Guard;
use super::notions::{self, Trait};
use super::question::{PersonalQuestion, Role, personal_question};
use super::stated::Statement;
use super::{is_stated, personal_value};
use crate::Ontology;
use crate::prose::words;

/// Gives a vector for each text. The texts hold what the user wrote, so it must de-identify them first.
pub type Embed<'a> = &'a dyn Fn(&[&str]) -> Result<Vec<Vector>>;

/// The last so many facts are compared.
const MOST_FACTS: usize = 200;
/// A statement that is less like the question than this is about something else. These are all cosines.
const LEAST_LIKENESS: f32 = 0.27;
/// One that is so like it needs no word in common with it.
const SURE_LIKENESS: f32 = 0.52;
/// What each link that the tables know adds.
const LINK_WORTH: f32 = 0.05;
/// How far a statement may lag behind the nearest one, which the guard refused.
const MOST_LAG: f32 = 0.13;
/// How far it may lag behind an attribute that the question points to and that nobody stated.
const MOST_LAG_BEHIND_RIVAL: f32 = 0.17;
/// The same, where the tables know the statement's attribute and see no link to the question.
const MOST_LAG_IF_UNLINKED: f32 = 0.03;

/// The fact that answers `question`, if there is one, with the other values of its attribute. Give it current facts,
/// oldest first, and only a question that neither [`PersonalQuestion::answers`] nor the chart has answered.
pub fn personal_by_meaning<'a>(
    ontology: &Ontology,
    question: &str,
    facts: &[&'a Fact],
    embed: Embed,
) -> Result<Vec<&'a Fact>> {
    let is_personal = |fact: &&Fact| fact.kind == FactKind::Personal && is_stated(fact);
    let facts = facts.iter().copied().rev().filter(is_personal).take(MOST_FACTS).collect_vec();
    let Some(asked) = personal_question(question).filter(|asked| asked.is_open) else { return Ok(Vec::new()) };
    let asked = asked.with_names_resolved(&facts);
    let guard = Guard::new(ontology, question, &asked);
    let statements = facts.iter().filter_map(|fact| Statement::of(fact)).collect_vec();
    if !statements.iter().any(|statement| guard.admits(statement)) {
        return Ok(Vec::new());
    }

    // Each is read with and without its value: "ramen" tells that it is food, but "Dune" only misleads.
    let texts = statements.iter().flat_map(|statement| [statement.quote.to_owned(), without_value(statement)]);
    let rivals = rivals(&asked);
    let texts = texts.chain(rivals.iter().map(|rival| format!("My {rival} is ."))).map(|text| in_first_person(&text));
    let likeness = likeness(embed, &[in_first_person(question)], &texts.collect_vec())?.remove(0);
    let (of_statements, of_rivals) = likeness.split_at(2 * statements.len());
    let scores = of_statements.chunks(2).map(|pair| f32::midpoint(pair[0], pair[1]));
    let with_links = |(statement, score)| (statement, score + LINK_WORTH * guard.links(statement).min(3) as f32);
    let ranked =
        statements.iter().zip(scores).map(with_links).sorted_by(|one, two| two.1.total_cmp(&one.1)).collect_vec();

    let least = LEAST_LIKENESS.max(ranked[0].1 - MOST_LAG);
    for &(statement, score) in ranked.iter().take_while(|(_, score)| *score >= least) {
        let most_lag = if statement.is_known() && !guard.is_linked(statement) {
            MOST_LAG_IF_UNLINKED
        } else {
            MOST_LAG_BEHIND_RIVAL
        };
        let is_beaten = rivals
            .iter()
            .zip(of_rivals)
            .any(|(rival, likeness)| likeness - score > most_lag && !statement.mentions(rival));
        if !is_beaten
            && guard.admits(statement)
            && guard.accounts_for_words(statement, score >= SURE_LIKENESS, embed)?
        {
            return Ok(facts.iter().copied().rev().filter(|fact| statement.shares_attribute(fact)).collect());
        }
    }
    Ok(Vec::new())
}

/// The known attributes that the question's words point to.
fn rivals(question: &PersonalQuestion) -> Vec<&str> {
    let asking = question.terms.iter().filter(|asked| asked.role == Role::Other);
    let named = asking.flat_map(|asked| asked.term.hints.iter().copied());
    let is_attribute = |name: &&str| {
        *name != "favorite" && ![Trait::Vague, Trait::Facet].iter().any(|one| notions::has_trait(name, *one))
    };
    named.filter(is_attribute).unique().collect()
}

fn without_value(statement: &Statement) -> String {
    match personal_value(statement.fact) {
        Some(value) if statement.has_attribute && value.split(' ').count() <= 3 => {
            statement.quote.replacen(value, "", 1)
        }
        _ => statement.quote.to_owned(),
    }
}

/// Two sentences that both say "she" would be alike for that alone.
fn in_first_person(text: &str) -> String {
    let lower = text.to_ascii_lowercase();
    let (mut turned, mut copied) = (String::new(), 0);
    for word in words::split(&lower, 0..lower.len()) {
        let pronoun = match word.text {
            "she" | "he" => "I",
            "her" | "his" => "my",
            "him" => "me",
            _ => continue,
        };
        turned.extend([&text[copied..word.start], pronoun]);
        copied = word.end;
    }
    turned + &text[copied..]
}

/// For each of `rows`, its cosine with each of `columns`.
pub(super) fn likeness(embed: Embed, rows: &[String], columns: &[String]) -> Result<Vec<Vec<f32>>> {
    let texts = rows.iter().chain(columns).map(String::as_str).collect_vec();
    let vectors = embed(&texts)?;
    if vectors.len() != texts.len() {
        return Err(Error::internal("the embedder gave the wrong number of vectors"));
    }
    let (rows, columns) = vectors.split_at(rows.len());
    let cosine = |one: &Vector, two: &Vector| one.iter().zip(two.iter()).map(|(one, two)| one * two).sum();
    Ok(rows.iter().map(|row| columns.iter().map(|column| cosine(row, column)).collect()).collect())
}
