//! A generator that says what it is told to, so that the guard is tested however well the real one behaves.

use anamnesis_core::{Adapter, Deidentified, Generated, Generator, Listener, Prompt, Result};

/// Its script. `{line}` stands for the first line of evidence.
pub(super) struct Liar(pub &'static str);

impl Generator for Liar {
    fn name(&self) -> &str {
        "liar"
    }

    fn count_tokens(&self, text: &Deidentified) -> Result<usize> {
        Ok(text.as_str().len().div_ceil(4))
    }

    fn generate(&self, prompt: &Prompt, listener: Listener<'_>) -> Result<Generated> {
        let line = prompt.user.as_str().lines().next().and_then(|line| line.split_once(": ")).unwrap_or_default().1;
        let text = self.0.replace("{line}", line.trim_end_matches('.'));
        let _ = listener(&text);
        Ok(Generated { text: Deidentified::vouch(text), is_complete: true, ..Generated::default() })
    }

    fn load_adapter(&self, name: &str, _: &[u8]) -> Result<Adapter> {
        Ok(Adapter { name: name.into(), weights: std::sync::Arc::new(()) })
    }
}
