use crate::installation::Installation;
use crate::output::Exit;

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _: &Installation) -> Exit {
        match self {}
    }
}
