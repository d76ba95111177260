use anamnesis_api::tokens::providers;
use anamnesis_core::{Error, Result};
use anamnesis_privacy::safeguards::{self, Change};
use anamnesis_privacy::users;
use anamnesis_store::{Provider, Role};
use jiff::Timestamp;

use super::Whose;
use crate::installation::Installation;
use crate::output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show or change a patient's care team, legal hold and research opt-out
    #[command(subcommand)]
    Safeguards(Safeguards),
    /// Open one chart whole in an emergency; it will be reviewed
    BreakGlass {
        #[command(flatten)]
        whose: Whose,
        #[arg(long)]
        reason: String,
    },
    /// Revoke and reinstate users
    #[command(subcommand)]
    User(User),
    /// Trust an outside identity provider's tokens
    #[command(subcommand)]
    Provider(Providers),
}

#[derive(clap::Subcommand)]
pub enum Safeguards {
    /// Show what is in force
    Show(Whose),
    /// Put a user on the care team
    Grant {
        #[command(flatten)]
        whose: Whose,
        subject: String,
        /// Let them see restricted records too
        #[arg(long)]
        restricted: bool,
        /// Such as 2030-01-31T00:00:00Z
        #[arg(long)]
        until: Option<Timestamp>,
    },
    /// End a user's grant, and any glass that they broke
    Withdraw {
        #[command(flatten)]
        whose: Whose,
        subject: String,
    },
    /// Block erasing and forgetting
    Hold {
        #[command(flatten)]
        whose: Whose,
        #[arg(long)]
        reason: String,
    },
    /// End a legal hold
    ReleaseHold(Whose),
    /// Keep the patient out of cohorts, exports and training
    OptOut(Whose),
    /// End an opt-out
    OptIn(Whose),
}

#[derive(clap::Subcommand)]
pub enum User {
    /// Stop all of a user's tokens
    Revoke { subject: String },
    /// Let their new tokens work
    Reinstate { subject: String },
    /// List those who are, or were, revoked
    Revoked,
}

#[derive(clap::Subcommand)]
pub enum Providers {
    /// Trust an OpenID Connect issuer's tokens for one audience
    Add {
        issuer: String,
        #[arg(long)]
        audience: String,
        /// The claim that lists roles or groups, with dots for nesting [default: roles]
        #[arg(long)]
        roles_claim: Option<String>,
        /// What a value of that claim means here. Without any, the values are the roles' own names
        #[arg(long = "role", value_name = "VALUE=ROLE", value_parser = mapping)]
        roles: Vec<(String, Role)>,
        /// Its tokens need no roles, and allow only what their SMART scopes say
        #[arg(long)]
        smart: bool,
        /// The feed whose Patient ids the patient claim gives [default: default]
        #[arg(long)]
        feed: Option<String>,
    },
    /// Stop trusting one
    Remove {
        issuer: String,
        #[arg(long)]
        audience: String,
    },
    /// List them
    List,
}

fn mapping(text: &str) -> Result<(String, Role)> {
    let (value, role) = text.rsplit_once('=').ok_or_else(|| Error::invalid("write it like doctors=clinician"))?;
    Ok((value.into(), role.parse()?))
}

impl Command {
    pub fn run(self, installation: &Installation) -> Result<()> {
        let (store, caller) = (|| installation.store(), &installation.operator());
        match self {
            Self::Safeguards(command) => command.run(installation),
            Self::BreakGlass { whose, reason } => {
                let (platform, _, patient) = whose.find(installation)?;
                let until = safeguards::break_glass(&platform.store, caller, patient, &reason)?;
                say!("the whole chart is open to {} until {until:.0}", caller.subject)
            }
            Self::User(User::Revoke { subject }) => users::revoke(&store()?, caller, &subject),
            Self::User(User::Reinstate { subject }) => users::reinstate(&store()?, caller, &subject),
            Self::User(User::Revoked) => output::json(&users::revocations(&store()?, caller)?),
            Self::Provider(Providers::Add { issuer, audience, roles_claim, roles, smart, feed }) => {
                let roles = roles.into_iter().collect();
                providers::add(&store()?, caller, &Provider { issuer, audience, roles_claim, roles, smart, feed })
            }
            Self::Provider(Providers::Remove { issuer, audience }) => {
                providers::remove(&store()?, caller, &issuer, &audience)
            }
            Self::Provider(Providers::List) => output::json(&providers::list(&store()?, caller)?),
        }
    }
}

impl Safeguards {
    fn run(self, installation: &Installation) -> Result<()> {
        let (whose, change) = match self {
            Self::Show(whose) => (whose, None),
            Self::Grant { whose, subject, restricted, until } => {
                (whose, Some(Change::Grant { subject, restricted, until }))
            }
            Self::Withdraw { whose, subject } => (whose, Some(Change::Withdraw { subject })),
            Self::Hold { whose, reason } => (whose, Some(Change::Hold { reason })),
            Self::ReleaseHold(whose) => (whose, Some(Change::ReleaseHold)),
            Self::OptOut(whose) => (whose, Some(Change::OptOut)),
            Self::OptIn(whose) => (whose, Some(Change::OptIn)),
        };
        let (platform, caller, patient) = whose.find(installation)?;
        output::json(&match change {
            Some(change) => safeguards::change(&platform.store, &caller, patient, &change),
            None => safeguards::show(&platform.store, &caller, patient),
        }?)
    }
}
