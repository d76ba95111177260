mod instructions;
mod orders;
mod session;

use anamnesis_conversation::chat::{self, Telling};
use anamnesis_core::{ClinicalTime, PatientId, Result};
use anamnesis_memory::Platform;
use anamnesis_memory::profiles::Portrait;
use anamnesis_store::Caller;
use serde::Serialize;

use crate::installation::Installation;
use crate::output::{self, DONE, Exit};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Talk about a patient: one message, or a session that reads a message a line
    Chat(session::Arguments),
    /// Remember something about a patient, past the gate
    Remember {
        #[command(flatten)]
        about: About,
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// List what was told about a patient and still stands
    Facts(About),
    /// List each change that conversation made to a chart, with its reason
    History(About),
    /// Show a patient's biography, profiles and insights
    Profile {
        #[command(flatten)]
        about: About,
        /// Cut the chart at this clinical time
        #[arg(long)]
        as_of: Option<ClinicalTime>,
    },
    /// List, set, retire and restore standing instructions
    Instructions(instructions::Arguments),
    /// Propose, confirm and list orders, and set where they go
    #[command(subcommand)]
    Order(orders::Command),
}

#[derive(clap::Args)]
pub struct About {
    /// A record number, an id or a name
    #[arg(long, short)]
    patient: String,
    #[arg(long)]
    json: bool,
}

impl About {
    fn open(&self, installation: &Installation) -> Result<(Platform, Caller, PatientId)> {
        let (platform, caller) = (installation.platform()?, installation.operator());
        let patient = platform.only_patient(&caller, &self.patient)?;
        Ok((platform, caller, patient))
    }

    fn list<T: Serialize>(&self, items: &[T], show: impl Fn(&T) -> Result<()>) -> Result<()> {
        match items {
            _ if self.json => output::json(&items),
            [] => say!("None."),
            _ => items.iter().try_for_each(show),
        }
    }
}

impl Command {
    pub fn run(self, installation: &Installation) -> Exit {
        match self {
            Self::Chat(arguments) => arguments.run(installation),
            Self::Instructions(arguments) => arguments.run(installation),
            Self::Order(command) => command.run(installation),
            Self::Remember { about, text } => {
                let (platform, caller, patient) = about.open(installation)?;
                let receipt = chat::remember(&platform, &caller, patient, &Telling { text: text.join(" ") })?;
                match (receipt.credentials_dropped, &receipt.remembered[..]) {
                    _ if about.json => return output::json(&receipt).and(DONE),
                    (0, []) => say!("That is already known.")?,
                    (0, _) => {}
                    _ => say!("A credential was left out.")?,
                }
                receipt.remembered.iter().try_for_each(|one| output::line(&one.line()))
            }
            Self::Facts(about) => {
                let (platform, caller, patient) = about.open(installation)?;
                about.list(&chat::facts(&platform, &caller, patient)?, |fact| {
                    let by = fact.told_by.as_ref().map(|teller| format!(" by {teller}")).unwrap_or_default();
                    say!("{}\n      told{by} on {}, {}", fact.text, fact.told_at.strftime("%F"), fact.id)
                })
            }
            Self::History(about) => {
                let (platform, caller, patient) = about.open(installation)?;
                about.list(&chat::history(&platform, &caller, patient)?, |change| {
                    let (time, operation) = (change.time.strftime("%F %R"), output::word(&change.operation));
                    let text = change.text.as_deref().unwrap_or("(forgotten)");
                    let before = change.before.as_ref().map(|before| format!("; before: {before}")).unwrap_or_default();
                    say!("{time}  {operation:9} {text}\n      by {}: {}{before}", change.by, change.reason)
                })
            }
            Self::Profile { about, as_of } => {
                let (platform, caller, patient) = about.open(installation)?;
                let portrait = platform.portrait(&caller, patient, as_of)?;
                if about.json { output::json(&portrait) } else { show_portrait(&portrait) }
            }
        }
        .and(DONE)
    }
}

fn show_portrait(portrait: &Portrait) -> Result<()> {
    output::line(&portrait.biography.text)?;
    for profile in &portrait.profiles {
        let empty = if profile.lines.is_empty() { " nothing recorded" } else { "" };
        say!("\n{}:{empty}", output::word(&profile.category).replace('_', " "))?;
        profile.lines.iter().try_for_each(|line| say!("- {}", line.text))?;
    }
    if !portrait.insights.is_empty() {
        say!("\nderived, not recorded:")?;
    }
    portrait.insights.iter().try_for_each(|insight| say!("- {}: {}", output::word(&insight.kind), insight.text))?;
    if portrait.incomplete { say!("\nPart of this chart is restricted, so this may be incomplete.") } else { Ok(()) }
}
