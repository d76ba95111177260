//! The settings that govern access.

use anamnesis_core::Error;
use anamnesis_store::AccessPolicy;

use crate::settings::Setting;

pub(crate) fn all() -> Vec<Setting> {
    vec![
        crate::console::setting(),
        Setting::of::<AccessPolicy>(|policy| match policy.glass_minutes {
            1..=1440 => Ok(()),
            _ => Err(Error::invalid("it is 1 to 1440").at("glass_minutes")),
        }),
    ]
}
