//! The operator's generator profiles. A tenant picks one by name, and can never give an address.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anamnesis_core::{Error, Generator, Result};
use anamnesis_memory::GeneratorProfile;
use serde::Deserialize;

use super::remote::{Remote, Server};

/// What a server is given unless its profile says otherwise: it is expected to run a larger model.
const SERVER_BUDGET: usize = 1500;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    /// For a server, its name for the model; otherwise a model that this program runs.
    model: String,
    budget: Option<usize>,
    server: Option<Server>,
}

pub(super) fn is_name(name: &str) -> bool {
    (1..=40).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

/// Reads a JSON object of profiles by name. `local` opens a model that this program runs itself.
pub fn load(file: &Path, local: impl Fn(&str) -> Arc<dyn Generator>) -> Result<BTreeMap<String, GeneratorProfile>> {
    let profile = |(name, Written { model, budget, server }): (String, Written)| {
        if !is_name(&name) {
            return Err(Error::configuration("a profile's name has 1 to 40 letters, digits, dots and dashes"));
        }
        budget.map_or(Ok(()), super::voice::check_budget).map_err(|error| Error::configuration(error).at(&name))?;
        let profile = match server {
            None => GeneratorProfile { generator: local(&model), recipient: None, budget },
            Some(server) => GeneratorProfile {
                recipient: Some(server.recipient.clone()),
                generator: Arc::new(Remote::new(&name, model, server).map_err(|error| error.at(&name))?),
                budget: budget.or(Some(SERVER_BUDGET)),
            },
        };
        Ok((name, profile))
    };
    let read = || {
        let text = std::fs::read_to_string(file).map_err(Error::configuration)?;
        let written: BTreeMap<String, Written> =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(Error::configuration)?;
        written.into_iter().map(profile).collect::<Result<_>>()
    };
    read().map_err(|error| error.at(file.display()))
}
