//! The settings that govern conversation. The driver of orders is not among them: only the command line sets it.

use anamnesis_conversation::chat::gate::Gate;
use anamnesis_conversation::cohort::PrivateCounts;
use anamnesis_conversation::narrative::Generation;

use crate::settings::Setting;

pub(crate) fn all() -> Vec<Setting> {
    vec![Setting::of(Gate::check), Setting::of(PrivateCounts::check), Setting::of(Generation::check)]
}
