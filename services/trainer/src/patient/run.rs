//! One sleep or nap, from the chart to a judged adapter.

use anamnesis_conversation::weights::Statement;
use anamnesis_core::{Code, Error, PatientId, Result};
use anamnesis_memory::Platform;
use anamnesis_memory::adapters::{self, Kind, Lineage, Manifest, State};
use anamnesis_model::train::{Course, Example, LoraSize, Schedule, Tutor};
use anamnesis_store::audit::Note;
use anamnesis_store::{Action, Caller, ChartPermit, Owner, Transaction};
use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::checks::examine;
use super::lessons::{Lessons, taught_anchors};
use super::syllabus::{Details, Syllabus};
use super::{OptIn, live, open, permit};
use crate::steps::{Reporter, follow};

const VALIDATIONS: usize = 3;

/// How a sleep or a nap is taught. Its manifest keeps it.
#[derive(Serialize, Deserialize)]
pub struct Recipe {
    lora: LoraSize,
    schedule: Schedule,
    /// Questions for each statement to be learned, and how many of them are answered in full.
    wordings: usize,
    whole: usize,
    /// A few statements get more wordings each, up to this many in all, since learning takes a number of steps.
    least_wordings: usize,
    /// Questions for each statement that the weights beneath know already.
    replays: usize,
    /// Examples of not knowing, for each of the others.
    unknown_share: f32,
}

impl Recipe {
    pub fn of(kind: Kind) -> Self {
        let schedule = Schedule { seed: 1, batch: 12, learning_rate: 2e-3, ..Schedule::default() };
        let lora = LoraSize { rank: 16, layers: Some(20), ..LoraSize::default() };
        let sleep =
            Self { lora, schedule, wordings: 70, whole: 56, least_wordings: 350, replays: 0, unknown_share: 0.35 };
        match kind {
            Kind::Nap => {
                Self { lora: LoraSize { rank: 8, layers: Some(12), ..lora }, least_wordings: 70, replays: 4, ..sleep }
            }
            _ => sleep,
        }
    }

    /// A lesson for each example, and those held out.
    fn examples(
        &self,
        lessons: &mut Lessons,
        new: &[&Statement],
        known: &[&Statement],
    ) -> (Vec<Vec<Example>>, Vec<Example>) {
        let wordings = self.wordings.max(self.least_wordings / new.len());
        let (mut taught, mut held) = (Vec::new(), Vec::new());
        for statement in new {
            let mut examples = lessons.teaching(statement, wordings + 1, self.whole + 1);
            held.push(examples.swap_remove(0));
            taught.extend(examples);
        }
        taught.extend(known.iter().flat_map(|statement| lessons.teaching(statement, self.replays, self.replays)));
        let [more_taught, more_held] = [&taught, &held].map(|all| (all.len() as f32 * self.unknown_share) as usize);
        taught.extend(lessons.not_knowing(more_taught).into_iter().chain(taught_anchors()).chain(taught_anchors()));
        held.extend(lessons.not_knowing(more_held));
        (taught.into_iter().map(|example| vec![example]).collect(), held)
    }
}

/// Opts the patient in, trains and judges. A run that was cut short is taken up, if the chart still says the same.
pub fn train(
    platform: &Platform,
    tutor: &Tutor,
    caller: &Caller,
    patient: PatientId,
    kind: Kind,
    progress: Reporter,
) -> Result<Manifest> {
    train_by(platform, tutor, caller, patient, (kind, Recipe::of(kind)), progress)
}

/// For comparing recipes.
pub fn train_by(
    platform: &Platform,
    tutor: &Tutor,
    caller: &Caller,
    patient: PatientId,
    (kind, recipe): (Kind, Recipe),
    progress: Reporter,
) -> Result<Manifest> {
    if !matches!(kind, Kind::Sleep | Kind::Nap) {
        return Err(Error::invalid("a patient's adapter is a sleep or a nap"));
    }
    let permit = permit(platform, caller, Action::TrainPatient, patient)?;
    let generator = platform.generator.as_deref().ok_or_else(|| Error::configuration("there is no generator"))?;
    permit.used_model(tutor.name());
    let consultation = open(platform, &permit)?;
    let (syllabus, owner) = (Syllabus::of(&consultation)?, Owner::Patient(permit.patient()));
    if let Err(problem) = syllabus.check_size() {
        platform.store.write(&permit, |transaction| destroy(transaction, owner, |one| syllabus.has_outgrown(one)))?;
        return Err(problem);
    }

    let mut manifest = Manifest::new(kind, tutor.name(), caller, recipe.schedule.seed);
    let beneath = platform.store.read(&permit, |transaction| {
        let sleep = adapters::live(transaction, owner, Kind::Sleep)?.filter(|_| kind == Kind::Nap);
        sleep.map(|sleep| Ok((adapters::weights(transaction, owner, &sleep.id)?, sleep))).transpose()
    })?;
    if kind == Kind::Nap && beneath.as_ref().is_none_or(|(_, sleep)| sleep.base != tutor.name()) {
        return Err(Error::conflict("a nap lies on top of a sleep: run `train sleep` first"));
    }
    let baked = beneath.as_ref().map(|(_, sleep)| Details::of(sleep).baked).unwrap_or_default();
    let (known, new): (Vec<_>, Vec<_>) = syllabus.teachable().partition(|(_, mark)| baked.contains(*mark));
    if new.is_empty() {
        return Err(Error::conflict("there is nothing new to teach: every fact is baked"));
    }
    let [new, known] = [new, known].map(|marked| marked.into_iter().map(|(statement, _)| statement).collect_vec());
    let mut lessons = Lessons::new(&consultation, &syllabus.masker, &syllabus.statements, recipe.schedule.seed);
    let (taught, held) = recipe.examples(&mut lessons, &new, &known);

    let parent = beneath.as_ref().map(|(_, sleep)| sleep.id.clone());
    manifest.lineage = Lineage { examples: taught.len(), parent, ..Lineage::default() };
    (manifest.settings, manifest.steps) = (serde_json::json!(recipe), recipe.schedule.steps(taught.len()));
    Details { taught: syllabus.marks.iter().cloned().collect(), ..Details::default() }.put(&mut manifest);
    let run = Run { platform, permit: &permit };
    let checkpoint = run.begin(&mut manifest, &syllabus)?;

    let mut weights = beneath.iter().map(|(bytes, _)| &bytes[..]).collect_vec();
    let schedule = Schedule { validate_every: manifest.steps.div_ceil(VALIDATIONS), ..recipe.schedule };
    let course =
        Course { lessons: &taught, validation: &held, beneath: &weights, start: None, lora: recipe.lora, schedule };
    let keep = |manifest: &mut Manifest, state: &[u8]| {
        run.store(manifest, |transaction, manifest| {
            adapters::put_checkpoint(transaction, owner, &manifest.id, state)?;
            adapters::update(transaction, owner, manifest)
        })
    };
    let mut begun = manifest.clone();
    let trained = follow(&mut manifest, progress, keep, |watch| {
        // A checkpoint that cannot be taken up must not stand in the way of the next run.
        tutor.train(&course, checkpoint.as_deref(), watch).or_else(|error| {
            run.store(&mut begun, |transaction, begun| adapters::destroy(transaction, owner, &begun.id)).and(Err(error))
        })
    })?;

    weights.push(&trained.safetensors);
    let (checks, baked) = examine(tutor, generator, &weights, &syllabus, &mut lessons)?;
    Details { baked, ..Details::of(&manifest) }.put(&mut manifest);
    manifest.best_step = trained.outcome.best_step;
    run.store(&mut manifest, |transaction, manifest| {
        let earlier = adapters::list(transaction, owner)?;
        adapters::save(transaction, owner, manifest, &trained.safetensors)?;
        let judged = adapters::judge(transaction, owner, &manifest.id, checks)?;
        // What was live stays, to roll back to, unless a sleep has found that it holds what no longer stands.
        let kept = [Kind::Sleep, Kind::Nap].into_iter().filter_map(|kind| live(&earlier, kind));
        let kept = kept.filter(|one| kind == Kind::Nap || !syllabus.has_outgrown(one)).map(|one| &one.id).collect_vec();
        destroy(transaction, owner, |one| one.id != judged.id && !kept.contains(&&one.id))?;
        Ok(judged)
    })
}

fn destroy(transaction: &mut Transaction<'_>, owner: Owner<'_>, is_doomed: impl Fn(&Manifest) -> bool) -> Result<()> {
    let doomed = adapters::list(transaction, owner)?.into_iter().filter(is_doomed);
    doomed.into_iter().try_for_each(|adapter| adapters::destroy(transaction, owner, &adapter.id))
}

struct Run<'a> {
    platform: &'a Platform,
    permit: &'a ChartPermit,
}

impl Run<'_> {
    /// Stores the manifest, or takes over that of the same run and gives its checkpoint.
    fn begin(&self, manifest: &mut Manifest, syllabus: &Syllabus) -> Result<Option<Vec<u8>>> {
        let patient = self.permit.patient();
        let owner = Owner::Patient(patient);
        self.platform.store.write(self.permit, |transaction| {
            // From here on, forgetting takes the manifest with it. Until here, only the revision tells.
            if transaction.patient(patient.id)?.is_none_or(|now| now.revision != patient.revision) {
                return Err(Error::conflict("the chart changed while it was being read: train again"));
            }
            let cited = syllabus.statements.iter().flat_map(|statement| &statement.citations);
            let note = Note::about(patient).records(cited.map(|citation| citation.memory.record).collect());
            transaction.note(note.concerning(format!("weights: {}", manifest.kind.name())));
            transaction.put(Owner::Tenant, &patient.id.to_string(), &OptIn(patient.id))?;

            let what = |one: &Manifest| {
                (one.kind, one.base.clone(), one.settings.clone(), one.lineage.parent.clone(), Details::of(one).taught)
            };
            let mut earlier = adapters::list(transaction, owner)?.into_iter();
            if let Some(same) = earlier.find(|one| one.state == State::Training && what(one) == what(manifest)) {
                *manifest = same;
            }
            destroy(transaction, owner, |one| one.state == State::Training && one.id != manifest.id)?;
            Details { stored: Timestamp::now(), ..Details::of(manifest) }.put(manifest);
            adapters::update(transaction, owner, manifest)?;
            adapters::checkpoint(transaction, owner, &manifest.id)
        })
    }

    /// Writes nothing once the manifest is gone, since the weights may then hold what was forgotten.
    fn store<T>(
        &self,
        manifest: &mut Manifest,
        work: impl FnOnce(&mut Transaction<'_>, &mut Manifest) -> Result<T>,
    ) -> Result<T> {
        let patient = self.permit.patient();
        Details { stored: Timestamp::now(), ..Details::of(manifest) }.put(manifest);
        self.platform.store.write(self.permit, |transaction| {
            match adapters::manifest(transaction, Owner::Patient(patient), &manifest.id) {
                Err(error) if error.code == Code::NotFound => Err(Error::conflict(
                    "the run was dropped: something was forgotten, the patient opted out, or another run took over",
                )),
                found => {
                    transaction.note(Note::about(patient).concerning(manifest.name()));
                    found.and_then(|_| work(transaction, manifest))
                }
            }
        })
    }
}
