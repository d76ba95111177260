//! The settings that govern access.

use crate::settings::Setting;

pub(crate) fn all() -> Vec<Setting> {
    Vec::new()
}
