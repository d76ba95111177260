//! Printing. Patient text stays text: control characters cannot reach the terminal.

use std::io::{BufWriter, ErrorKind, Write};
use std::process::ExitCode;

use anamnesis_core::{Answer, Error, Result};
use serde::Serialize;

/// What a command returns.
pub type Exit = Result<ExitCode>;

pub const DONE: Exit = Ok(ExitCode::SUCCESS);

const SOURCES_SHOWN: usize = 8;

/// `println!` that returns a `Result`, and takes a closed pipe calmly.
macro_rules! say {
    ($($argument:tt)*) => { $crate::output::line(&format!($($argument)*)) };
}

pub fn line(text: &str) -> Result<()> {
    let text = text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', " ");
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

pub fn json(value: &impl Serialize) -> Result<()> {
    line(&serde_json::to_string_pretty(value).map_err(Error::internal)?)
}

/// An export goes out byte for byte, since a verifier hashes it.
pub fn export<T>(write: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    let mut out = BufWriter::new(std::io::stdout().lock());
    let outcome = write(&mut out)?;
    out.flush()?;
    Ok(outcome)
}

/// An enum's value, as the API spells it.
pub fn word(value: &impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|value| value.as_str().map(Into::into)).unwrap_or_default()
}

/// The reverse, for clap.
pub fn from_word<T: serde::de::DeserializeOwned>(word: &str) -> serde_json::Result<T> {
    serde_json::from_value(word.replace('-', "_").into())
}

pub fn answer(answer: &Answer) -> Result<()> {
    line(&answer.text)?;
    for alert in &answer.alerts {
        say!("  ! {}: {}", word(&alert.kind), alert.text)?;
    }
    if let Some(understood) = &answer.understood {
        say!("  read as: {understood}")?;
    }
    let mut sources: Vec<_> = answer.citations.iter().map(|citation| citation.source.to_string()).collect();
    sources.dedup();
    if sources.len() > SOURCES_SHOWN {
        let more = sources.drain(SOURCES_SHOWN..).count();
        sources.push(format!("and {more} more"));
    }
    if !sources.is_empty() {
        say!("  sources: {}", sources.join(", "))?;
    }
    if let Some(generator) = &answer.generator {
        say!("  worded by: {generator}, and checked")?;
    }
    answer.explanation.as_ref().map_or(Ok(()), explanation)
}

fn explanation(shown: &serde_json::Value) -> Result<()> {
    let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
    let each = |name: &str| shown[name].as_array().into_iter().flatten();
    say!(
        "\nPrompt ({} tokens):\n{}\n{}",
        shown["prompt_tokens"],
        text(&shown["prompt"]["system"]),
        text(&shown["prompt"]["user"])
    )?;
    say!(
        "\nOutput ({} tokens, adapter {}):\n{}\n",
        shown["written_tokens"],
        shown["adapter"].as_str().unwrap_or("none"),
        text(&shown["output"])
    )?;
    for line in each("evidence") {
        let part = if line["bears"] == true { "bears on it" } else { "background" };
        say!("[{}] score {:.2}, {part}", line["number"], line["score"].as_f64().unwrap_or_default())?;
    }
    each("sentences").try_for_each(|sentence| match sentence["fault"].as_str() {
        Some(fault) => say!("Refused ({fault}): {}", text(&sentence["text"])),
        None => say!("Accepted: {}", text(&sentence["text"])),
    })
}
