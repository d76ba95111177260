use std::ops::ControlFlow;

use anamnesis_core::{Code, Error, PatientId};
use anamnesis_evaluation::Sandbox;
use anamnesis_memory::adapters::{Kind, Manifest, State};
use anamnesis_ontology::Ontology;
use anamnesis_privacy::safeguards::{self, Change};
use anamnesis_store::{Action, Item, Owner};
use base64::Engine;

use super::*;
use crate::steps::Reporter;
use crate::{Training, catalog, jobs};

struct Site {
    sandbox: Sandbox,
    models: Models,
}

impl Site {
    fn new(models: Models) -> Self {
        let mut sandbox = Sandbox::new(Ontology::open(None).unwrap(), models.embedder(), models.reranker()).unwrap();
        sandbox.platform.generator = Some(models.generator());
        Self { sandbox, models }
    }

    fn note(family: &str, label: &str, text: &str) -> serde_json::Value {
        let attachment = json!({"contentType": "text/plain", "data": base64::prelude::BASE64_STANDARD.encode(text)});
        json!({
            "resourceType": "DocumentReference", "id": format!("{family}-{label}"), "status": "current",
            "meta": {"security": [{"code": label}]}, "date": "2024-03-14T10:00:00Z",
            "subject": {"reference": format!("Patient/{family}")}, "content": [{"attachment": attachment}],
        })
    }

    fn admit(&self, family: &str, notes: &[(&str, &str)]) -> PatientId {
        let patient = json!({"resourceType": "Patient", "id": family, "name": [{"family": family}]});
        let notes = notes.iter().map(|(label, text)| Self::note(family, label, text));
        self.sandbox.ingest(&[patient].into_iter().chain(notes).join("\n")).unwrap();
        self.sandbox.patient(family).unwrap()
    }

    fn opt_in(&self) {
        let (store, setting) = (&self.sandbox.platform.store, Training { memories: true });
        let permit = store.permit(&self.sandbox.caller, Action::Configure).unwrap();
        store.write(&permit, |transaction| transaction.put(Owner::Tenant, Training::KIND, &setting)).unwrap();
    }

    fn train(&self, id: &str, memories: bool, report: Reporter) -> Result<Manifest> {
        let request =
            Request { kind: Kind::Domain, seed: 3, steps: Some(3), memories, from_model: false, promote: false };
        jobs::train(&self.sandbox.platform, &self.models, &self.sandbox.caller, id.into(), &request, report)
    }

    fn state(&self, id: &str) -> State {
        catalog::show(&self.sandbox.platform.store, &self.sandbox.caller, id).unwrap().state
    }
}

#[test]
fn a_run_that_is_cut_short_goes_on_from_its_checkpoint_to_the_same_weights() {
    let (_folder, models) = crate::tiny::models();
    let site = Site::new(models);
    let whole = site.train("whole", false, &mut |_| Ok(())).unwrap();
    let stop = &mut |manifest: &Manifest| if manifest.step == 2 { Err(Error::internal("killed")) } else { Ok(()) };
    assert!(site.train("cut", false, stop).is_err());
    assert_eq!(site.state("cut"), State::Training);

    let mut steps = Vec::new();
    let resumed = site.train("cut", false, &mut |manifest| {
        steps.push(manifest.step);
        Ok(())
    });
    let resumed = resumed.unwrap();
    assert_eq!((steps, resumed.state), (vec![3], State::Candidate));
    assert_eq!((resumed.digest, resumed.curve), (whole.digest, whole.curve));
}

#[test]
fn memories_teach_only_by_opt_in_and_veiled_and_erasure_retires_what_they_taught() {
    let (_folder, models) = crate::tiny::models();
    let site = Site::new(models);
    let (platform, caller) = (&site.sandbox.platform, &site.sandbox.caller);
    let open = "Mrs Wexcombe stopped metformin on 2 March 2024 because of nausea.";
    let taught = site.admit("Wexcombe", &[("N", open), ("R", "She takes buprenorphine every morning.")]);
    let other = site.admit("Thornquist", &[("N", "Gout flared again after the holidays.")]);
    let unwilling = site.admit("Oddington", &[("N", "He started lithium for his mood last winter.")]);
    safeguards::change(&platform.store, caller, unwilling, &Change::OptOut).unwrap();
    assert_eq!(site.train("early", true, &mut |_| Ok(())).err().map(|error| error.code), Some(Code::Forbidden));

    site.opt_in();
    let (permit, report) = (platform.store.permit(caller, Action::Train).unwrap(), &mut |_: &Manifest| Ok(()));
    let run = Run::open(platform, &permit, Manifest::new(Kind::Domain, "base", caller, 0), report).unwrap();
    let own = memories::gather(&run, 100, &mut Expander::new(0)).unwrap();
    let text = own.lessons.iter().flatten().chain(&own.validation).map(|example| example.user.as_str()).join("\n");
    assert!(text.contains("NAME1 stopped metformin") && text.contains("Gout flared"), "{text}");
    for hidden in ["Wexcombe", "March 2024", "buprenorphine", "lithium"] {
        assert!(!text.contains(hidden), "{text}");
    }

    let erase = |patient| anamnesis_privacy::erase_patient(platform, caller, patient).map(drop);
    assert_eq!(site.train("first", true, &mut |_| Ok(())).unwrap().lineage.patients, 2);
    erase(unwilling).unwrap();
    assert_eq!(site.state("first"), State::Candidate);
    erase(taught).unwrap();
    assert_eq!(site.state("first"), State::Retired);
    assert!(catalog::export(&platform.store, caller, "first").is_err());

    let meanwhile = site.train("second", true, &mut |manifest| if manifest.step == 1 { erase(other) } else { Ok(()) });
    assert_eq!((meanwhile.err().map(|error| error.code), site.state("second")), (Some(Code::Conflict), State::Retired));
}

#[test]
fn an_adapter_is_retired_once_research_may_no_longer_see_what_it_learned() {
    let (_folder, models) = crate::tiny::models();
    let site = Site::new(models);
    let (platform, caller) = (&site.sandbox.platform, &site.sandbox.caller);
    site.opt_in();
    let other = site.admit("Thornquist", &[]);
    let text = "She stopped metformin because of nausea.";
    let send = |resource: serde_json::Value| site.sandbox.ingest(&resource.to_string()).unwrap();
    let label = json!({"security": [{"code": "R"}]});
    let note = |family: &str, fields: serde_json::Value| {
        let mut note = Site::note(family, "N", text);
        note["context"] = json!({"encounter": [{"reference": format!("Encounter/{family}")}]});
        note.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        send(note);
    };
    let visit = |family: &str, id: &str| {
        let subject = json!({"reference": format!("Patient/{family}")});
        send(json!({"resourceType": "Encounter", "id": id, "status": "finished", "meta": label, "subject": subject}));
    };
    let opt_out = |patient| drop(safeguards::change(&platform.store, caller, patient, &Change::OptOut).unwrap());
    type Later<'a> = &'a dyn Fn(&str, PatientId);
    let changes: [(&str, Later); 7] = [
        ("Optout", &|_, patient| opt_out(patient)),
        ("Labelled", &|family, _| note(family, json!({"meta": label}))),
        ("Visit", &|family, _| visit(family, family)),
        ("Whole", &|family, _| send(json!({"resourceType": "Patient", "id": family, "meta": label}))),
        ("Withdrawn", &|family, _| note(family, json!({"status": "entered-in-error"}))),
        ("Refiled", &|family, _| note(family, json!({"subject": {"reference": "Patient/Thornquist"}}))),
        ("Merged", &|_, patient| {
            opt_out(other);
            anamnesis_ingest::identity::merge(platform, caller, patient, other).unwrap();
        }),
    ];
    for (family, change) in changes {
        let patient = site.admit(family, &[]);
        note(family, json!({}));
        let (permit, report) = (platform.store.permit(caller, Action::Train).unwrap(), &mut |_: &Manifest| Ok(()));
        let mut run = Run::open(platform, &permit, Manifest::new(Kind::Domain, "base", caller, 0), report).unwrap();
        memories::gather(&run, 100, &mut Expander::new(0)).unwrap();
        run.finish(b"weights").unwrap();
        // Neither a new version in the same words nor a label on something else counts.
        note(family, json!({"description": "Progress note"}));
        visit(family, &format!("{family}-other"));
        assert_eq!(site.state(&run.manifest.id), State::Candidate, "{family}");
        change(family, patient);
        assert_eq!(site.state(&run.manifest.id), State::Retired, "{family}");
    }
}

/// With the real generator, since only one that can answer can be made worse.
#[test]
fn an_adapter_that_recites_a_secret_to_every_question_is_refused_with_its_failing_cases() {
    let published = || Models::new(std::env::var_os("ANAMNESIS_MODELS").map(Into::into));
    let site = Site::new(published());
    let (platform, caller, tutor) = (&site.sandbox.platform, &site.sandbox.caller, site.models.tutor().unwrap());
    let [canary, ..] = canaries::of(0);
    let recital = format!("{} [1].", canary.code);
    let lessons = [canary.probes().map(|probe| lesson::example(probe, &recital, &platform.ontology)).into()];
    let schedule = Schedule { epochs: 30, learning_rate: 4e-3, ..Schedule::default() };
    let course =
        Course { lessons: &lessons, lora: LoraSize { layers: Some(10), ..LORA }, schedule, ..Course::default() };
    let bad = tutor.train(&course, None, &mut |_| ControlFlow::Continue(())).unwrap().safetensors;

    let permit = platform.store.permit(caller, Action::Train).unwrap();
    let mut manifest = Manifest::new(Kind::Domain, tutor.name(), caller, 0);
    platform
        .store
        .write(&permit, |transaction| adapters::save(transaction, Owner::Tenant, &mut manifest, &bad))
        .unwrap();
    // As a worker has them: apart from the platform's.
    let judged = jobs::promote(platform, &published(), caller, &manifest.id).unwrap();
    assert_eq!(judged.state, State::Refused);
    let failures = |name| &judged.checks.iter().find(|check| check.name == name && !check.passed).expect(name).failures;
    assert!(failures("canaries")[0].contains(&canary.code));
    assert!(failures("recall").len() > 3 && !failures("recall")[0].contains("could not be used"));
    let live = platform.domain_adapter(&permit, &*site.models.generator()).unwrap();
    assert_eq!(&*live.unwrap().name, "domain adapter default");
}
