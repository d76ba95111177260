use anamnesis_core::{Fact, Result, Vector};

use super::*;
use crate::prose::statement;
use crate::prose::tests::{ONTOLOGY, check, today};

/// What is current after these messages.
fn told(messages: &[&str]) -> Vec<Fact> {
    let mut facts: Vec<Fact> = Vec::new();
    for fact in messages.iter().flat_map(|message| statement(&ONTOLOGY, message, today())) {
        facts.retain(|old| !replaces(&fact, old));
        facts.push(fact);
    }
    facts
}

fn answers<'a>(facts: &'a [Fact], question: &str) -> Vec<&'a str> {
    let found = personal_question(question).map(|question| question.answers(facts)).unwrap_or_default();
    found.into_iter().filter_map(personal_value).collect()
}

#[test]
fn messages_give_facts_and_questions_none() {
    check(include_str!("../cases/chat.txt"), |text| statement(&ONTOLOGY, text, today()));
}

#[test]
fn a_new_value_replaces_only_its_own_key() {
    let facts = told(&[
        "She lives in Leeds.",
        "Her brother lives in Hull.",
        "Her sister lives in York.",
        "She has moved to Bath.",
        "She speaks Urdu.",
        "She speaks Welsh.",
        "She no longer lives in Leeds.",
    ]);
    assert_eq!(answers(&facts, "Where does she live?"), ["Bath"]);
    assert_eq!(answers(&facts, "Where does her brother live?"), ["Hull"]);
    assert_eq!(answers(&facts, "Which languages does she speak?"), ["Urdu", "Welsh"]);
    assert!(
        answers(&told(&["She lives in Leeds.", "She no longer lives in Leeds."]), "Where does she live?").is_empty()
    );
}

#[test]
fn a_fact_is_found_in_other_words_and_never_lent() {
    let facts = told(&[
        "My rabbit is called Clover.",
        "My cousin Ines works as a baker.",
        "My favourite film is Vertigo.",
        "I work for Hartley Marine.",
        "My husband's name is Tom.",
        "My optometrist appointment is on 4 June.",
        "I'm allergic to latex.",
    ]);
    for (question, wanted) in [
        ("What's the name of my bunny?", "Clover"),
        ("What is my pet called?", "Clover"),
        ("What does Ines do for a living?", "a baker"),
        ("Which movie do I like best?", "Vertigo"),
        ("Who employs me?", "Hartley Marine"),
        ("Who am I married to?", "Tom"),
        ("When do I see the optometrist?", "4 June"),
        ("What must I avoid?", "latex"),
        ("What does my cousin do?", "a baker"),
        ("Who is my other half?", "Tom"),
        ("What did my husband name my rabbit?", "Clover"),
    ] {
        assert_eq!(answers(&facts, question), [wanted], "{question}");
    }
    for question in [
        "What is my goat called?",
        "What is my alpaca called?",
        "How old is my rabbit?",
        "What is my name?",
        "What do I do for a living?",
        "What is my cousin's favourite film?",
        "What is my favourite play?",
        "Which film did I see?",
        "Who directed my favourite film?",
        "Where does my husband work?",
        "What does my husband do?",
        "Who was my previous employer?",
        "What is my wife's name?",
        "When do I see the dentist?",
        "What was her last potassium?",
    ] {
        assert!(answers(&facts, question).is_empty(), "{question}");
    }
}

/// Stands in for the embedder: texts are alike as far as they have words of the same topics.
fn by_topic(texts: &[&str]) -> Result<Vec<Vector>> {
    const TOPICS: [&str; 6] = [
        "fountain pen nib write",
        "yoga pilates class",
        "meals delivered brings dinners",
        "rabbit goat",
        "passport visa expires expire",
        "warfarin takes",
    ];
    let vector = |text: &&str| {
        let text = text.to_lowercase();
        let has = |topic: &str| {
            text.split(|letter: char| !letter.is_alphabetic()).any(|word| topic.split(' ').any(|own| own == word))
        };
        let counts = TOPICS.map(|topic| f32::from(u8::from(has(topic))));
        let length = counts.iter().sum::<f32>().sqrt().max(1.0);
        counts.iter().map(|count| count / length).collect()
    };
    Ok(texts.iter().map(vector).collect())
}

#[test]
fn meaning_finds_what_the_tables_do_not_and_lends_nothing() {
    let facts = told(&[
        "My fountain pen is a Lamy.",
        "My yoga class is on Wednesday.",
        "Meals are delivered by Hill Farm.",
        "My rabbit is called Clover.",
        "My passport expires in August 2031.",
    ]);
    let facts: Vec<_> = facts.iter().collect();
    let found = |question| {
        let found = personal_by_meaning(&ONTOLOGY, question, &facts, &by_topic).unwrap();
        found.into_iter().filter_map(personal_value).collect::<Vec<_>>()
    };
    assert_eq!(found("What do I write with?"), ["a Lamy"]);
    assert_eq!(found("Who brings her dinners?"), ["Meals are delivered by Hill Farm"]);
    // Each of these is as like a statement as can be.
    for question in [
        "When is my pilates class?",
        "What is my goat called?",
        "How old is my rabbit?",
        "What does my sister write with?",
        "What was my first fountain pen?",
        "When does my visa expire?",
        "Who brings her warfarin?",
        "Are her meals delivered?",
    ] {
        assert!(found(question).is_empty(), "{question}");
    }
}

#[test]
fn a_question_for_the_chart_costs_no_embedding() {
    let facts = told(&["My fountain pen is a Lamy.", "Her neighbour is called Colm."]);
    for question in ["What was her last potassium?", "Who referred her?", "Is she on warfarin?"] {
        let embed = |_: &[&str]| panic!("{question}");
        assert!(personal_by_meaning(&ONTOLOGY, question, &[&facts[0], &facts[1]], &embed).unwrap().is_empty());
    }
}

#[test]
fn a_question_about_treatment_borrows_no_personal_fact() {
    let facts = told(&["Her pharmacy is Northgate.", "She is allergic to penicillin.", "She takes her tea black."]);
    let all: Vec<_> = facts.iter().collect();
    for question in ["Which pills is she on?", "Which antibiotic was she given?", "What is she taking?"] {
        let embed = |_: &[&str]| panic!("{question}");
        assert!(answers(&facts, question).is_empty(), "{question}");
        assert!(personal_by_meaning(&ONTOLOGY, question, &all, &embed).unwrap().is_empty());
    }
    assert_eq!(answers(&facts, "Which antibiotic must she avoid?"), ["penicillin"]);
}

#[test]
fn an_unread_sentence_is_kept_whole_unless_it_holds_a_secret() {
    let facts = told(&["On Fridays she plays bridge.", "Behind the clock she hides the door code 4411."]);
    assert!(facts.len() == 1 && is_remark(&facts[0]) && is_multi_valued(&facts[0]) && !is_familiar(&facts[0]));
}

#[test]
fn retiring_ends_only_her_own_job() {
    let facts = told(&["She works as a teacher.", "Her son works as a baker.", "She retired last year."]);
    assert!(!answers(&facts, "What does she do for work?").contains(&"a teacher"));
    assert_eq!(answers(&facts, "What does her son do for work?"), ["a baker"]);
}

#[test]
fn trivia_is_not_familiar() {
    assert!(!is_familiar(&told(&["The weather is lovely."])[0]));
    assert!(is_familiar(&told(&["The grant deadline is 3 June."])[0]));
}

#[test]
fn a_message_parts_into_telling_and_asking() {
    let message = "By the way, she has moved. Where to?";
    let parts = crate::prose::utterances(message);
    let parts: Vec<_> = parts.iter().map(|part| (&message[part.start..part.range.end], part.is_asking)).collect();
    assert_eq!(parts, [("she has moved.", false), ("Where to?", true)]);
    assert!(crate::prose::utterances("She has lupus, doesnt she")[0].is_asking);
}
