//! The subcommands, a file for each group.

mod chart;
mod chat;
mod cluster;
mod cohort;
mod demo;
mod doctor;
mod eval;
mod feedback;
mod generate;
mod identity;
mod ingest;
mod link;
mod ontology;
mod pending;
mod privacy;
pub mod reindex;
mod serve;
mod tenant;
mod text;
mod token;
mod training;

use crate::installation::Installation;
use crate::output::Exit;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Ingest a few invented patients into a throw-away store, and answer questions about them
    Demo(demo::Arguments),
    /// Take in files or folders of records
    Ingest(ingest::Arguments),
    #[command(flatten)]
    Chart(chart::Command),
    #[command(flatten)]
    Chat(chat::Command),
    /// Write the charts of invented patients to a folder
    Generate(generate::Arguments),
    /// Rebuild the vector index from the database, in another layout or with another embedding model
    Reindex(reindex::Arguments),
    /// Put one question to many patients
    #[command(subcommand)]
    Cohort(cohort::Command),
    /// Measure the product on generated charts or on your own cases
    Eval(eval::Arguments),
    /// Flag answers, and review the flags
    #[command(subcommand)]
    Feedback(feedback::Command),
    /// Serve the HTTP API
    Serve(serve::Arguments),
    /// Print a token for the HTTP API
    Token(token::Arguments),
    /// Print a one-time link that signs a browser in to the console
    Link(link::Arguments),
    /// Create, list and configure tenants
    #[command(subcommand)]
    Tenant(tenant::Command),
    /// List, retry and resolve records that are in no chart
    #[command(subcommand)]
    Pending(pending::Command),
    #[command(flatten)]
    Identity(identity::Command),
    #[command(flatten)]
    Privacy(privacy::Command),
    #[command(flatten)]
    Cluster(cluster::Command),
    #[command(flatten)]
    Text(text::Command),
    #[command(flatten)]
    Training(training::Command),
    #[command(flatten)]
    Ontology(ontology::Command),
    #[command(flatten)]
    Doctor(doctor::Command),
}

impl Command {
    pub fn run(self, installation: &Installation) -> Exit {
        match self {
            Self::Demo(arguments) => demo::run(installation, &arguments),
            Self::Ingest(arguments) => arguments.run(installation),
            Self::Chart(command) => command.run(installation),
            Self::Chat(command) => command.run(installation),
            Self::Generate(arguments) => arguments.run(),
            Self::Reindex(arguments) => arguments.run(installation),
            Self::Cohort(command) => command.run(installation),
            Self::Eval(arguments) => arguments.run(installation),
            Self::Feedback(command) => command.run(installation),
            Self::Serve(arguments) => arguments.run(installation),
            Self::Token(arguments) => arguments.run(installation),
            Self::Link(arguments) => arguments.run(installation),
            Self::Tenant(command) => command.run(installation),
            Self::Pending(command) => command.run(installation),
            Self::Identity(command) => command.run(installation),
            Self::Privacy(command) => command.run(installation),
            Self::Cluster(command) => command.run(installation),
            Self::Training(command) => command.run(installation),
            Self::Text(command) => command.run(installation),
            Self::Ontology(command) => command.run(installation),
            Self::Doctor(command) => command.run(installation),
        }
    }
}
