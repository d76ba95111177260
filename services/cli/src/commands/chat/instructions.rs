use anamnesis_conversation::instructions::{self, Instruction, Scope};
use anamnesis_core::Result;

use crate::installation::Installation;
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// The tenant's instructions, not your own
    #[arg(long, global = true)]
    everyone: bool,
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    change: Option<Change>,
}

#[derive(clap::Subcommand)]
enum Change {
    /// Add one, such as "use SI units" or "never order fluoroquinolones"
    Set {
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Take one out of force; it stays in the list
    Retire { number: usize },
    /// Put a retired one back in force
    Restore { number: usize },
}

impl Arguments {
    pub fn run(self, installation: &Installation) -> Result<()> {
        let (platform, caller) = (&installation.platform()?, &installation.operator());
        let (store, scope) = (&platform.store, if self.everyone { Scope::Tenant } else { Scope::Clinician });
        let shown = match self.change {
            None => instructions::list(store, caller, scope)?,
            Some(Change::Set { text }) => instructions::set(platform, caller, scope, &text.join(" "))?,
            Some(Change::Retire { number }) => vec![instructions::put_in_force(store, caller, scope, number, false)?],
            Some(Change::Restore { number }) => vec![instructions::put_in_force(store, caller, scope, number, true)?],
        };
        match &shown[..] {
            _ if self.json => output::json(&shown),
            [] => say!("None."),
            _ => shown.iter().try_for_each(show),
        }
    }
}

fn show(instruction: &Instruction) -> Result<()> {
    let Instruction { number, text, support, against, .. } = instruction;
    let state = if instruction.in_force { "in force" } else { "not in force" };
    say!("{} {number}: {text} ({state}; {support} for, {against} against)", output::word(&instruction.scope))
}
