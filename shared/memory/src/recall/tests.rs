use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{LazyLock, Mutex};

use anamnesis_core::{
    Assertion, Concept, Fact, FactKind, Masked, Memory, Origin, Passage, Quantity, RecordId, Reference, Status,
    Subject, Value, Vaulted, Vector,
};

use super::*;

static ONTOLOGY: LazyLock<Ontology> = LazyLock::new(|| Ontology::open(None).unwrap());

/// Texts are alike as far as they share words. As a reranker it prefers short texts, and keeps what it was shown.
#[derive(Default)]
struct Model(Mutex<Vec<String>>);

fn vector(text: &str) -> Vector {
    let mut vector = [0.0f32; 4093];
    for term in words::split(text).filter_map(words::term) {
        let mut hasher = DefaultHasher::new();
        term.hash(&mut hasher);
        vector[hasher.finish() as usize % 4093] += 1.0;
    }
    let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt().max(1.0);
    vector.iter().map(|x| x / length).collect()
}

impl Embedder for Model {
    fn name(&self) -> &str {
        "words"
    }

    fn embed(&self, texts: &[&Deidentified]) -> Result<Vec<Vector>> {
        Ok(texts.iter().map(|text| vector(text.as_str())).collect())
    }
}

impl Reranker for Model {
    fn score(&self, _: &Deidentified, texts: &[&Deidentified]) -> Result<Vec<f32>> {
        self.0.lock().unwrap().extend(texts.iter().map(|text| text.as_str().to_owned()));
        Ok(texts.iter().map(|text| -(text.as_str().len() as f32)).collect())
    }
}

fn memory<T>(body: T) -> Memory<T> {
    let id = MemoryId { record: RecordId::random(), index: 0 };
    let sources = vec![SourceId::new("Basic", &id.to_string())];
    Memory { id, sources, recorded: Default::default(), labels: Vec::new(), body }
}

fn fact(kind: FactKind, label: &str, time: &str) -> Memory<Fact> {
    memory(Fact { time: time.parse().ok(), ..Fact::new(kind, Concept::named(label)) })
}

/// Its thread is its day.
fn message(time: &str, author: &str, text: &str) -> Memory<Passage> {
    memory(Passage {
        text: Masked { text: Deidentified::vouch(text), vault: Vec::new() },
        time: time.parse().ok(),
        author: Some(author.into()),
        thread: Some(Reference::Id(time.into())),
        is_message: true,
        ..Passage::default()
    })
}

fn chart(facts: Vec<Memory<Fact>>, passages: Vec<Memory<Passage>>) -> Chart {
    Chart { links: vec![Vec::new(); facts.len()], facts, passages, ..Chart::of([]) }
}

fn query(text: &str) -> Query<'_> {
    let (masked, now) = (Deidentified::vouch(text), "2025-06-01".parse().unwrap());
    Query { text, masked, limit: 10, rerank: false, budget: None, now, uses: None }
}

fn run(chart: &Chart, query: &Query, model: &Model) -> Result<Vec<Recalled>> {
    let labels = chart.facts.iter().map(|fact| Deidentified::vouch(fact.concept.label.as_str()));
    let texts = labels.chain(chart.passages.iter().map(|one| without_placeholders(&one.text))).collect_vec();
    let ids = (0..texts.len() as u128).map(u128::to_le_bytes).collect_vec();
    let scan: anamnesis_index::Scan = ids.iter().zip(&texts).map(|(id, text)| (*id, vector(text.as_str()))).collect();
    let (of_facts, of_passages) = ids.split_at(chart.facts.len());
    let points = || Ok(Points { of_facts: of_facts.into(), of_passages: of_passages.into(), ..Points::default() });
    recall(chart, &ONTOLOGY, query, &points, &|_, scoring| scoring(&scan), model, model)
}

fn found(chart: &Chart, query: &Query) -> Vec<Recalled> {
    run(chart, query, &Model::default()).unwrap()
}

fn first(chart: &Chart, text: &str) -> String {
    found(chart, &query(text)).swap_remove(0).text
}

#[test]
fn an_answer_is_found_by_the_question_before_it_in_its_own_thread() {
    let chart = chart(
        Vec::new(),
        vec![
            message("2025-01-02", "Nurse Okoro", "How is the ankle?"),
            message("2025-01-02", "Ines", "Still swollen at night."),
            message("2025-01-09", "Ines", "The parcel arrived safely today."),
        ],
    );
    assert_eq!(first(&chart, "What did Ines say about her ankle?"), "Still swollen at night.");
    let parcel = found(&chart, &query("ankle")).pop().unwrap();
    assert!(parcel.text.contains("parcel") && parcel.parts.neighbours == 0.0 && parcel.parts.thread == 0.0);
}

#[test]
fn a_period_finds_what_was_said_in_it_or_of_it() {
    let chart = chart(
        Vec::new(),
        vec![
            message("2021-03-10", "Ines", "A migraine again, with aura."),
            message("2021-08-10", "Ines", "A migraine at work."),
            message("2021-12-10", "Ines", "I had a migraine two months ago, on the train."),
        ],
    );
    let cases =
        [("migraine in March 2021", "aura"), ("migraine in August", "work"), ("migraine, October 2021", "train")];
    for (text, word) in cases.into_iter().chain([("When was the migraine?", "train")]) {
        assert!(first(&chart, text).contains(word), "{text}");
    }
}

#[test]
fn a_query_for_the_current_state_prefers_what_was_said_last() {
    let doses = [("2021-03-10", "My pump is set to 12 units."), ("2024-03-10", "My pump is set to 18 units.")];
    let chart = chart(Vec::new(), doses.map(|(time, text)| message(time, "Ines", text)).into());
    assert!(first(&chart, "What is the pump currently set to?").contains("18"));
}

#[test]
fn a_word_that_is_also_a_surname_names_no_author() {
    let chart = chart(Vec::new(), vec![message("2025-01-02", "Dr. Ann Back", "Knee is better.")]);
    let speaker = |text| found(&chart, &query(text))[0].parts.speaker;
    assert_eq!(speaker("any back pain?"), 0.0);
    assert!(speaker("what did dr back say?") > 0.0 && speaker("Notes by Back") > 0.0);
}

#[test]
fn names_are_searched_and_restored_but_the_reranker_sees_none() {
    let mut visit = message("2025-01-02", "Ines", "[NAME_a1b2c] drove me to the clinic and waited outside.");
    visit.body.text.vault.push(Vaulted { start: 0, end: 12, original: "Tobiah".into() });
    let chart = chart(Vec::new(), vec![visit, message("2025-02-02", "Ines", "A cab drove me.")]);
    assert!(first(&chart, "Tobiah").starts_with("Tobiah drove"));

    let model = Model::default();
    let reranked = run(&chart, &Query { rerank: true, ..query("clinic") }, &model).unwrap();
    assert!(reranked[0].text.contains("cab") && reranked[0].parts.rerank > 0.0);
    let shown = model.0.into_inner().unwrap();
    assert!(shown.len() == 2 && !shown.concat().contains("Tobiah"));
}

#[test]
fn codes_find_what_shares_no_word_with_the_query() {
    let facts = vec![
        fact(FactKind::Problem, "Myocardial infarction", "2019"),
        fact(FactKind::DrugOrder, "Atorvastatin 40 mg tablet", "2020"),
        fact(FactKind::Result, "Hemoglobin A1c", "2021"),
        fact(FactKind::Problem, "Anxiety disorder with recurrent panic attacks", "2025"),
    ];
    let chart = chart(facts, Vec::new());
    for (text, label) in [("on a statin?", "Atorvastatin"), ("last HbA1c", "A1c"), ("Ever a heart attack?", "Myoc")] {
        let best = found(&chart, &query(text)).swap_remove(0);
        assert!(best.text.contains(label) && best.parts.codes > 0.0, "{text}: {} {:?}", best.text, best.parts);
    }
}

#[test]
fn a_fact_read_from_a_passage_is_recalled_as_that_passage() {
    let told = message("2025-01-02", "Ines", "Started Lipitor. No aches.");
    let mut read = fact(FactKind::DrugReported, "Lipitor", "2025-01-02");
    read.body.origin = Origin::Note { start: 8, end: 15, quote: "New drugs: Started Lipitor.".into() };
    read.sources.clone_from(&told.sources);
    let memories = found(&chart(vec![read], vec![told]), &query("statin"));
    assert!(memories.len() == 1 && memories[0].is_passage && memories[0].parts.codes > 0.0);
}

#[test]
fn a_notes_bare_date_line_is_not_recalled() {
    let mut line = message("2025-01-02", "Dr. Ann Back", "2025-01-02");
    line.body.is_message = false;
    assert!(found(&chart(Vec::new(), vec![line]), &query("knee in 2025")).is_empty());
}

#[test]
fn a_thousand_results_do_not_crowd_out_a_diagnosis() {
    let mut facts = vec![fact(FactKind::Problem, "Prediabetes", "1990")];
    facts.extend((1000..2000).map(|year| fact(FactKind::Result, &format!("Glucose {}", year % 50), &year.to_string())));
    let chart = chart(facts, Vec::new());
    for budget in [60, 1000] {
        let memories = found(&chart, &Query { budget: Some(budget), ..query("glucose") });
        assert!(memories.iter().any(|memory| memory.pool == Pool::Standing));
        assert!(memories.iter().map(|memory| memory.text.len().div_ceil(4)).sum::<usize>() <= budget);
        assert!(memories.is_sorted_by(|a, b| a.score >= b.score) && (budget == 60 || memories.len() == 10));
    }
}

#[test]
fn results_of_one_test_come_newest_first_and_leave_room_for_others() {
    let mut facts = vec![fact(FactKind::Problem, "Impaired fasting glucose", "1990")];
    facts.extend((1990..2020).map(|year| fact(FactKind::Result, "Glucose", &year.to_string())));
    let memories = found(&chart(facts, Vec::new()), &query("glucose"));
    assert!(memories[0].text.starts_with("2019") && memories.iter().any(|memory| memory.text.contains("Impaired")));
}

#[test]
fn importance_grows_with_repetition_recency_and_use_and_an_allergy_never_fades() {
    let mut facts =
        ["Gout", "Asthma", "Eczema", "Acne", "Vertigo"].map(|name| fact(FactKind::Problem, name, "1980")).to_vec();
    facts[1].sources.push(SourceId::new("Condition", "other"));
    facts[2].sources = ["a", "b", "c"].map(|id| SourceId::new("DocumentReference", id)).to_vec();
    facts[3].body.time = "2025-06-01".parse().ok();
    facts.push(fact(FactKind::Allergy, "Latex", "1980"));
    let uses = HashMap::from([(facts[4].id, 3)]);
    let memories = found(&chart(facts, Vec::new()), &Query { uses: Some(&uses), ..query("history") });
    let of = |name| memories.iter().find(|memory| memory.text.contains(name)).unwrap().parts.importance;
    assert!(["Asthma", "Acne", "Vertigo"].into_iter().all(|name| of(name) > of("Gout")));
    assert_eq!((of("Eczema"), of("Latex")), (of("Gout"), of("Acne")));
}

#[test]
fn a_line_keeps_what_changes_a_facts_sense() {
    let mut cancer = fact(FactKind::Problem, "Breast cancer", "").body;
    (cancer.subject, cancer.assertion) = (Subject::Relative("mother".into()), Assertion::Absent);
    assert_eq!(line(&cancer), "Undated. Problem (family history: mother, denied or ruled out): Breast cancer");
    let mut result = fact(FactKind::Result, "Creatinine", "2024-03-14").body;
    (result.value, result.status) = (Some(Value::Quantity(Quantity::new(1.4, "mg/dL"))), Status::Preliminary);
    assert_eq!(line(&result), "14 March 2024. Result (preliminary): Creatinine 1.4 mg/dL");
}

#[test]
fn odd_queries_get_finite_scores_or_a_refusal() {
    let chart = chart(vec![fact(FactKind::Problem, "", "")], vec![message("", "", ""), message("9999", "É", "ÿ?")]);
    for text in ["?", "the", "İİİİ ßßß éééééé", "31 February 2024", "when was 9999-12-31"] {
        let query = Query { rerank: true, budget: Some(usize::MAX), limit: usize::MAX, ..query(text) };
        let memories = found(&chart, &query);
        assert!(memories.len() == 3 && memories.iter().all(|memory| memory.score.is_finite()), "{text}");
    }
    for text in [" ".to_owned(), "a".repeat(LONGEST_QUERY + 1)] {
        assert!(run(&chart, &query(&text), &Model::default()).is_err());
    }
    assert!(found(&chart, &Query { limit: 0, ..query("cough") }).is_empty());
}
