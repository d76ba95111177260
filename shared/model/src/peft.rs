//! The names and the configuration file by which PEFT knows an adapter.

use std::collections::BTreeSet;

use anamnesis_core::{Error, Result};
use safetensors::SafeTensors;
use serde_json::json;

pub(crate) const ROOT: &str = "base_model.model";

/// The names of a module's two matrices: down, then up.
pub(crate) fn halves(module: &str) -> [String; 2] {
    ["A", "B"].map(|half| format!("{module}.lora_{half}.weight"))
}

pub(crate) fn rooted(name: &str) -> String {
    format!("{ROOT}.{name}")
}

/// The module whose first matrix has this name in a file.
pub(crate) fn module(name: &str) -> Option<&str> {
    name.strip_prefix(ROOT)?.strip_prefix('.')?.strip_suffix(".lora_A.weight")
}

/// `adapter_config.json`. `whole` are the modules that were trained outright.
pub(crate) fn config(base: &str, task: &str, whole: &[&str], safetensors: &[u8]) -> Result<String> {
    let file = SafeTensors::deserialize(safetensors).map_err(|error| Error::invalid(error).at("the adapter"))?;
    let halves = file.iter().filter_map(|(name, tensor)| Some((module(name)?, *tensor.shape().first()?)));
    let (modules, ranks): (BTreeSet<_>, BTreeSet<_>) = halves.unzip();
    let Some(rank) = ranks.first().filter(|_| ranks.len() == 1) else {
        return Err(Error::invalid("these are not LoRA weights of one rank"));
    };
    let config = json!({
        "peft_type": "LORA",
        "task_type": task,
        "base_model_name_or_path": base,
        "r": rank,
        "lora_alpha": rank,
        "lora_dropout": 0.0,
        "bias": "none",
        "inference_mode": true,
        "target_modules": modules,
        "modules_to_save": Some(whole).filter(|whole| !whole.is_empty()),
    });
    Ok(format!("{config:#}\n"))
}
