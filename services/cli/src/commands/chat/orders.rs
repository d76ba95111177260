use std::path::{PathBuf, absolute};

use anamnesis_conversation::actions::driver::{self, Driver};
use anamnesis_conversation::actions::{self, Decision, Order, State};
use anamnesis_core::{Code, Error, Result};

use super::About;
use crate::installation::Installation;
use crate::output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Propose an order and check it; nothing is sent
    Propose {
        #[command(flatten)]
        about: About,
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// List a patient's orders
    List(About),
    /// Send a proposal to the tenant's driver
    Confirm {
        #[command(flatten)]
        about: About,
        /// Why it should go ahead despite a warning
        #[arg(long)]
        reason: Option<String>,
        order: String,
    },
    /// Drop a proposal
    Cancel {
        #[command(flatten)]
        about: About,
        order: String,
    },
    /// Show or set where the tenant's confirmed orders go
    Driver {
        #[command(subcommand)]
        new: Option<NewDriver>,
    },
}

#[derive(clap::Subcommand)]
pub enum NewDriver {
    /// Send nothing
    None,
    /// Write each Task to a file in this folder
    Outbox { folder: PathBuf },
    /// Run this program for each Task, which it reads and answers as one line of JSON
    Program {
        /// How many seconds it has to reply
        #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=600))]
        timeout: u64,
        path: PathBuf,
        #[arg(last = true)]
        arguments: Vec<String>,
    },
}

impl Command {
    pub fn run(self, installation: &Installation) -> Result<()> {
        match self {
            Self::Propose { about, text } => {
                let (platform, caller, patient) = about.open(installation)?;
                about.list(&actions::propose(&platform, &caller, patient, &text.join(" "))?, show)
            }
            Self::List(about) => {
                let (platform, caller, patient) = about.open(installation)?;
                about.list(&actions::list(&platform, &caller, patient)?, |order| say!("{}  {}", order.id, order.line()))
            }
            Self::Confirm { about, reason, order } => decide(installation, &about, &order, &Decision::Confirm(reason)),
            Self::Cancel { about, order } => decide(installation, &about, &order, &Decision::Cancel),
            Self::Driver { new } => {
                let new = new.map(NewDriver::resolved).transpose()?;
                output::json(&driver::configure(&installation.store()?, &installation.operator(), new)?)
            }
        }
    }
}

impl NewDriver {
    /// The server may run in another folder.
    fn resolved(self) -> Result<Driver> {
        Ok(match self {
            Self::None => Driver::None,
            Self::Outbox { folder } => Driver::Outbox(absolute(folder)?),
            Self::Program { timeout, path, arguments } => {
                Driver::Program { path: absolute(path)?, arguments, timeout_seconds: timeout }
            }
        })
    }
}

fn decide(installation: &Installation, about: &About, id: &str, decision: &Decision) -> Result<()> {
    let (platform, caller, patient) = about.open(installation)?;
    let (order, refusal) = actions::decide(&platform, &caller, patient, id, decision)?;
    if about.json { output::json(&order) } else { show(&order) }?;
    let failure = (order.state == State::Failed).then(|| Error::new(Code::Unavailable, "the driver failed"));
    refusal.or(failure).map_or(Ok(()), Err)
}

fn show(order: &Order) -> Result<()> {
    output::answer(&order.answer())?;
    say!("  order: {}", order.id)
}
