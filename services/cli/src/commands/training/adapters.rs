use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use anamnesis_core::{Error, Result};
use anamnesis_memory::Platform;
use anamnesis_memory::adapters::{Check, Kind, Manifest, Point};
use anamnesis_trainer::{catalog, jobs};

use super::Following;
use crate::installation::Installation;
use crate::output::{self, DONE, Exit, from_word, word};

#[derive(clap::Subcommand)]
pub enum Command {
    /// The tenant's shared adapters, or a patient's own
    List {
        #[arg(long, value_name = "ID")]
        patient: Option<String>,
        #[arg(long)]
        json: bool,
    },
    /// An adapter's lineage, loss curve and checks
    Show {
        id: String,
        #[arg(long)]
        json: bool,
    },
    /// Put an adapter to the checks, and make it live if it passes
    Promote {
        id: String,
        #[command(flatten)]
        following: Following,
    },
    /// Take the live adapter out of service, and bring back the one before
    Rollback {
        /// domain or gate; with --patient, sleep or nap
        #[arg(value_parser = from_word::<Kind>)]
        kind: Kind,
        #[arg(long, value_name = "ID")]
        patient: Option<String>,
    },
    /// Destroy an adapter's weights
    Retire { id: String },
    /// Write a folder that Hugging Face PEFT loads, with the manifest
    Export { id: String, folder: PathBuf },
}

impl Command {
    pub fn run(self, installation: &Installation, platform: &Arc<Platform>) -> Exit {
        let (store, caller) = (&platform.store, &installation.operator());
        match self {
            Self::List { patient: Some(patient), json } => {
                let own = catalog::of_patient(platform, caller, platform.only_patient(caller, &patient)?)?;
                if json { output::json(&own) } else { own.status.adapters.iter().try_for_each(heading) }
            }
            Self::List { json: true, .. } => output::json(&catalog::list(store, caller)?),
            Self::List { .. } => catalog::list(store, caller)?.iter().try_for_each(heading),
            Self::Show { id, json } => show(&catalog::show(store, caller, &id)?, json),
            Self::Promote { id, following } => {
                let job = jobs::submit_promotion(store, caller, &id)?;
                return following.report(installation, platform, job.id, |id| catalog::show(store, caller, id));
            }
            Self::Rollback { kind, patient } => {
                let live = match patient {
                    Some(patient) => {
                        catalog::rollback_patient(store, caller, platform.only_patient(caller, &patient)?, kind)
                    }
                    None => catalog::rollback(store, caller, kind),
                }?;
                say!("The live {} adapter is now: {}", kind.name(), live.as_deref().unwrap_or("none"))
            }
            Self::Retire { id } => catalog::retire(store, caller, &id),
            Self::Export { id, folder } => {
                let catalog::Exported { manifest, config, weights } = catalog::export(store, caller, &id)?;
                let files = [
                    ("adapter_model.safetensors", weights),
                    ("adapter_config.json", config.into()),
                    ("manifest.json", serde_json::to_vec(&manifest).map_err(Error::internal)?),
                ];
                fs::create_dir_all(&folder)
                    .and_then(|()| files.iter().try_for_each(|(name, bytes)| fs::write(folder.join(name), bytes)))
                    .map_err(|error| Error::invalid(error).at(folder.display()))
            }
        }
        .and(DONE)
    }
}

fn heading(Manifest { id, kind, state, created, base, .. }: &Manifest) -> Result<()> {
    say!("{id:36}  {:6}  {:9}  {}  {base}", kind.name(), word(state), created.strftime("%F %R"))
}

pub fn show(manifest: &Manifest, json: bool) -> Result<()> {
    if json {
        return output::json(manifest);
    }
    heading(manifest)?;
    let Manifest { step, steps, best_step, seed, seconds, bytes, lineage, .. } = manifest;
    say!("  {step} of {steps} steps in {seconds:.0} s, seed {seed}; the best was step {best_step}; {bytes} bytes")?;
    say!(
        "  {} examples, from {} generated charts, {} patients and {} corrections",
        lineage.examples,
        lineage.generated_charts,
        lineage.patients,
        lineage.corrections
    )?;
    if let Some(model) = &lineage.written_by {
        say!("  {model} wrote {} of them; {} more of its lines were discarded", lineage.written, lineage.discarded)?;
    }
    for points in manifest.curve.split_inclusive(|point| point.validation.is_some()) {
        let loss = points.iter().map(|point| point.loss).sum::<f32>() / points.len() as f32;
        let Point { step, validation, .. } = points[points.len() - 1];
        let validation = validation.map(|loss| format!(", validation {loss:.3}")).unwrap_or_default();
        say!("  to step {step:4}: loss {loss:.3}{validation}")?;
    }
    for Check { name, passed, value, limit, failures } in &manifest.checks {
        say!("  {name}: {} with {value:.3}, against {limit:.3}", if *passed { "passed" } else { "FAILED" })?;
        failures.iter().filter(|_| !passed).try_for_each(|failure| say!("    {failure}"))?;
    }
    Ok(())
}
