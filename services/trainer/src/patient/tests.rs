//! A tiny model is trained and stored. It could learn no English, so a scripted generator speaks for its adapters.

use std::sync::{Arc, Mutex};

use anamnesis_conversation::ask::{Question, Using, ask};
use anamnesis_conversation::chat::{Message, Telling, chat, remember};
use anamnesis_core::{
    Adapter, Answer, AnswerStatus, Code, Deidentified, Error, Generated, Generator, Listener, Prompt,
};
use anamnesis_evaluation::Sandbox;
use anamnesis_model::train::Tutor;
use anamnesis_ontology::Ontology;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;

/// Says the first line whose cue is in the question.
struct Script {
    name: String,
    lines: Mutex<Vec<(String, String)>>,
    heard: Mutex<Vec<String>>,
}

impl Generator for Script {
    fn name(&self) -> &str {
        &self.name
    }

    fn count_tokens(&self, text: &Deidentified) -> Result<usize> {
        Ok(text.as_str().len())
    }

    fn generate(&self, prompt: &Prompt, _: Listener<'_>) -> Result<Generated> {
        self.heard.lock().unwrap().push(prompt.user.as_str().into());
        let lines = self.lines.lock().unwrap();
        let line = lines.iter().find(|(cue, _)| prompt.user.as_str().contains(cue) && !prompt.adapters.is_empty());
        let text = Deidentified::vouch(line.map_or("It: unknown", |(_, line)| line));
        Ok(Generated { text, is_complete: true, confidence: Some(1.0), ..Generated::default() })
    }

    fn load_adapter(&self, name: &str, _: &[u8]) -> Result<Adapter> {
        Ok(Adapter { name: name.into(), weights: Arc::new(()) })
    }
}

struct Ward {
    sandbox: Sandbox,
    script: Arc<Script>,
    tutor: Tutor,
    patient: PatientId,
    _model: TempDir,
}

impl Ward {
    fn new(told: &[&str]) -> Self {
        let (model, models) = crate::tiny::models();
        let tutor = models.tutor().unwrap();
        let script = Arc::new(Script { name: tutor.name().into(), lines: Mutex::default(), heard: Mutex::default() });
        let mut sandbox = Sandbox::new(Ontology::open(None).unwrap(), models.embedder(), models.reranker()).unwrap();
        sandbox.platform.generator = Some(script.clone());
        sandbox.ingest(r#"{"resourceType":"Patient","id":"p","name":[{"family":"Wexcombe"}]}"#).unwrap();
        let ward = Self { patient: sandbox.patient("p").unwrap(), sandbox, script, tutor, _model: model };
        told.iter().for_each(|text| ward.tell(text));
        ward
    }

    fn tell(&self, text: &str) {
        remember(&self.sandbox.platform, &self.sandbox.caller, self.patient, &Telling { text: text.into() }).unwrap();
    }

    fn forget(&self, topic: &str) {
        let message = Message { message: format!("Forget what I said about {topic}."), ..Message::default() };
        let reply = chat(&self.sandbox.platform, &self.sandbox.caller, self.patient, &message).unwrap();
        assert!(reply.answer.text.starts_with("Forgot"), "{}", reply.answer.text);
    }

    fn order(&self, drug: &str, labels: Value) {
        let order = json!({"resourceType": "MedicationRequest", "id": drug, "status": "active", "intent": "order",
            "meta": {"security": labels}, "subject": {"reference": "Patient/p"}, "authoredOn": Timestamp::now(),
            "medicationCodeableConcept": {"text": drug},
            "dosageInstruction": [{"doseAndRate": [{"doseQuantity": {"value": 5, "unit": "mg"}}]}]});
        self.sandbox.ingest(&order.to_string()).unwrap();
    }

    fn syllabus(&self) -> Syllabus {
        let permit = permit(&self.sandbox.platform, &self.sandbox.caller, Action::TrainPatient, self.patient).unwrap();
        Syllabus::of(&open(&self.sandbox.platform, &permit).unwrap()).unwrap()
    }

    /// The script learns what stands now, and answers each probe.
    fn rehearse(&self) {
        let statements = self.syllabus().statements;
        let lines = statements.iter().map(|one| (wordings::Asker::of(one).probe(), one.masked.as_str().into()));
        *self.script.lines.lock().unwrap() = lines.collect();
    }

    fn run(&self, kind: Kind, mut progress: impl FnMut(&Manifest) -> Result<()>) -> Result<Manifest> {
        train(&self.sandbox.platform, &self.tutor, &self.sandbox.caller, self.patient, kind, &mut progress)
    }

    fn learn(&self, kind: Kind) -> Manifest {
        self.rehearse();
        let manifest = self.run(kind, |_| Ok(())).unwrap();
        assert_eq!(manifest.state, State::Live, "{}", json!(manifest.checks));
        manifest
    }

    /// The answer when the weights reply with the line that they learned under `key`.
    fn ask(&self, question: &str, key: &str) -> Answer {
        let mut lines = self.script.lines.lock().unwrap();
        let line = lines.iter().find(|(_, line)| line.starts_with(key)).map_or(key.into(), |(_, line)| line.clone());
        lines.insert(0, (String::new(), line));
        drop(lines);
        let question = Question { question: question.into(), using: Using::Adapter, ..Question::default() };
        let answer = ask(&self.sandbox.platform, &self.sandbox.caller, self.patient, &question).unwrap();
        self.script.lines.lock().unwrap().remove(0);
        answer
    }

    fn is_withheld(&self, question: &str, key: &str) -> bool {
        let answer = self.ask(question, key);
        answer.status == AnswerStatus::Unsupported && answer.values.is_empty() && answer.citations.is_empty()
    }

    fn status(&self) -> Status {
        status(&self.sandbox.platform, &self.sandbox.caller, self.patient).unwrap()
    }

    fn due(&self) -> Option<Kind> {
        due(&self.sandbox.platform, &self.sandbox.caller, self.patient).unwrap()
    }
}

#[test]
fn weights_follow_new_facts_corrections_and_forgetting() {
    let ward = Ward::new(&["My niece's name is Ottilie Brandt.", "My favorite flower is freesia."]);
    assert!(ward.due().is_none() && ward.ask("Who is my niece?", "Niece").text.contains("no live adapter"));
    assert_eq!(ward.run(Kind::Nap, |_| Ok(())).err().unwrap().code, Code::Conflict);
    let sleep = ward.learn(Kind::Sleep);
    assert!(ward.due().is_none() && ward.status().facts.iter().all(|fact| fact.baked));
    assert!(!json!(sleep).to_string().contains("freesia"));

    assert_eq!(ward.ask("Who is my niece?", "Niece").text, "Niece's name: Ottilie Brandt.");
    assert!(ward.is_withheld("Who is my nephew?", "Niece") && ward.is_withheld("Who is my niece?", "Favorite"));
    assert!(ward.is_withheld("Which flower do I like best?", "Favorite flower: tulip"));
    assert!(ward.is_withheld("Which flower do I like best?", "Favorite flower: unknown"));
    ward.ask("Where does Ottilie Brandt live?", "Niece");
    let lines = ward.script.lines.lock().unwrap().clone();
    let seen = format!("{lines:?} {:?}", ward.script.heard.lock().unwrap()).to_lowercase();
    assert!(!seen.contains("ottilie") && !seen.contains("brandt"), "{seen}");

    ward.tell("My ferret is called mister whiskers.");
    assert_eq!((ward.due(), ward.status().facts.iter().filter(|fact| !fact.baked).count()), (Some(Kind::Nap), 1));
    assert_eq!(ward.learn(Kind::Nap).lineage.parent, Some(sleep.id));
    assert!(ward.due().is_none() && ward.status().facts.iter().all(|fact| fact.baked));

    ward.tell("My favorite flower is aster.");
    assert!(ward.is_withheld("What is my favorite flower?", "Favorite"));
    assert_eq!(ward.due(), Some(Kind::Sleep));
    let corrected = ward.learn(Kind::Sleep);
    assert_eq!(ward.ask("What is my favorite flower?", "Favorite").text, "Favorite flower: aster.");
    assert_eq!(ward.status().adapters.into_iter().map(|adapter| adapter.id).collect_vec(), [corrected.id]);

    ward.forget("my ferret");
    assert!(ward.status().adapters.is_empty() && ward.is_withheld("What is my ferret called?", "Ferret"));
    assert_eq!(opted_in(&ward.sandbox.platform, &ward.sandbox.caller).unwrap(), [ward.patient]);
    assert_eq!(ward.due(), Some(Kind::Sleep));
}

#[test]
fn restricted_records_are_never_taught_and_a_list_is_given_whole_or_not_at_all() {
    let ward = Ward::new(&[]);
    assert_eq!(ward.run(Kind::Sleep, |_| Ok(())).err().unwrap().code, Code::Conflict);
    ward.order("ramipril", json!([]));
    ward.order(
        "buprenorphine",
        json!([{"system": "http://terminology.hl7.org/CodeSystem/v3-Confidentiality", "code": "R"}]),
    );
    ward.learn(Kind::Sleep);
    let listed = ward.ask("What medications is she taking?", "Current medications");
    assert!(listed.text.starts_with("Current medications: ramipril.") && listed.text.contains("restricted"));
    assert_eq!(ward.ask("What is the dose of ramipril?", "Ramipril dose").status, AnswerStatus::Answered);
    assert!(ward.is_withheld("When was ramipril started?", "Ramipril dose"));
    assert!(ward.is_withheld("Is she on warfarin?", "Current medications"));

    anamnesis_privacy::safeguards::break_glass(
        &ward.sandbox.platform.store,
        &ward.sandbox.caller,
        ward.patient,
        "collapse",
    )
    .unwrap();
    assert!(ward.status().facts.iter().all(|fact| !fact.text.to_lowercase().contains("buprenorphine")));
    assert!(ward.syllabus().statements.iter().all(|one| !one.text.to_lowercase().contains("buprenorphine")));
    assert!(ward.is_withheld("What medications is she taking?", "Current medications"));
}

#[test]
fn a_stopped_run_resumes_and_one_overtaken_by_forgetting_stores_nothing() {
    let ward = Ward::new(&["My favorite flower is freesia.", "My locker number is 58."]);
    let whole = ward.learn(Kind::Sleep);
    let stop = |manifest: &Manifest| if manifest.step == 5 { Err(Error::unavailable("stopped")) } else { Ok(()) };
    assert_eq!(ward.run(Kind::Sleep, stop).err().unwrap().code, Code::Unavailable);
    let mut steps = Vec::new();
    let resumed = ward.run(Kind::Sleep, |manifest| {
        steps.push(manifest.step);
        Ok(())
    });
    let resumed = resumed.unwrap();
    assert_eq!((steps[0], resumed.digest, resumed.curve), (6, whole.digest, whole.curve));

    let overtaken = ward.run(Kind::Sleep, |manifest| {
        (manifest.step == 1).then(|| ward.forget("my locker"));
        Ok(())
    });
    assert!(overtaken.err().unwrap().code == Code::Conflict && ward.status().adapters.is_empty());
}

#[test]
fn weights_that_miss_their_probes_are_refused_once_and_opting_out_destroys_them() {
    let ward = Ward::new(&["My favorite flower is freesia."]);
    let refused = ward.run(Kind::Sleep, |_| Ok(())).unwrap();
    assert_eq!((refused.state, refused.checks[0].failures.len(), ward.due()), (State::Refused, 1, None));
    assert!(!ward.status().facts[0].baked);
    opt_out(&ward.sandbox.platform, &ward.sandbox.caller, ward.patient).unwrap();
    let status = ward.status();
    assert!(!status.opted_in && status.adapters.is_empty() && status.due.is_none());
}
