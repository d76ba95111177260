//! The generators that the operator offers to tenants, beside the built-in one.

use std::sync::Arc;

use anamnesis_core::Generator;

#[derive(Clone)]
pub struct GeneratorProfile {
    pub generator: Arc<dyn Generator>,
    /// Who runs it, if not this program. Each prompt is then a disclosure to them.
    pub recipient: Option<String>,
    /// The most tokens of a prompt, unless the tenant says otherwise.
    pub budget: Option<usize>,
}
