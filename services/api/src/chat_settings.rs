//! The settings that govern conversation.

use crate::settings::Setting;

pub(crate) fn all() -> Vec<Setting> {
    Vec::new()
}
