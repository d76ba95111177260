use std::sync::{Arc, Mutex};

use anamnesis_conversation::chat::{Message, chat};
use anamnesis_core::Deidentified;
use anamnesis_evaluation::Sandbox;
use anamnesis_memory::adapters::{self, Kind, Manifest};
use anamnesis_ontology::Ontology;
use anamnesis_store::{Action, Owner};

use super::*;
use crate::catalog;

/// Gives every text the chance that its "weights" spell, and notes what it was shown.
#[derive(Clone, Default)]
struct Constant(f32, Arc<Mutex<String>>);

impl Classifier for Constant {
    fn chances(&self, texts: &[&Deidentified]) -> Result<Vec<f32>> {
        self.1.lock().unwrap().extend(texts.iter().map(|text| text.as_str()));
        Ok(vec![self.0; texts.len()])
    }
}

impl ClassifierLoader for Constant {
    fn load(&self, weights: &[u8]) -> Result<Arc<dyn Classifier>> {
        Ok(Arc::new(Self(weights[0].into(), self.1.clone())))
    }
}

#[test]
fn a_gate_that_keeps_everything_fails_with_its_cases() {
    let check = f1(&Constant(1.0, Arc::default())).unwrap();
    assert!(!check.passed && (check.value - 2.0 / 3.0).abs() < 0.01, "{}", check.value);
    assert!(check.failures.contains(&"kept: Got it.".into()));
}

#[test]
fn chat_goes_by_the_live_gate_but_keeps_no_credential_and_loses_no_clinical_fact() {
    let (models, loader) = (Models::new(std::env::var_os("ANAMNESIS_MODELS").map(Into::into)), Constant::default());
    let mut sandbox = Sandbox::new(Ontology::open(None).unwrap(), models.embedder(), models.reranker()).unwrap();
    sandbox.platform.classifiers = Some(Arc::new(loader.clone()));
    sandbox.ingest(r#"{"resourceType":"Patient","id":"p","name":[{"family":"Wexcombe"}]}"#).unwrap();
    let (platform, caller, patient) = (&sandbox.platform, &sandbox.caller, sandbox.patient("p").unwrap());
    let keeps = |message: &str| {
        let message = Message { message: message.into(), ..Message::default() };
        !chat(platform, caller, patient, &message).unwrap().remembered.is_empty()
    };
    let promote = |chance: u8| {
        let mut manifest = Manifest::new(Kind::Gate, "base", caller, 0);
        let check = Check { name: "f1".into(), passed: true, value: 1.0, limit: 0.0, failures: Vec::new() };
        let promoted = platform.store.write(&platform.store.permit(caller, Action::Promote).unwrap(), |transaction| {
            adapters::save(transaction, Owner::Tenant, &mut manifest, &[chance])?;
            adapters::judge(transaction, Owner::Tenant, &manifest.id, vec![check])
        });
        promoted.unwrap();
    };

    assert!(!keeps("The corridor is being repainted."));
    promote(1);
    assert!(keeps("The corridor is being repainted."));
    assert!(!keeps("My password is plum-7731."));
    promote(0);
    assert!(!keeps("Mrs Wexcombe works as a florist."));
    assert!(keeps("She is allergic to penicillin."));
    catalog::rollback(&platform.store, caller, Kind::Gate).unwrap();
    assert!(keeps("The car park is being resurfaced."));
    let shown = loader.1.lock().unwrap();
    assert!(shown.contains("florist") && !shown.contains("Wexcombe") && !shown.contains("plum"), "{shown}");
}
