//! The `anamnesis` command. It reads the settings, wires the services together and prints what they return.

#[macro_use]
mod output;

mod commands;
mod installation;

use std::process::ExitCode;

use clap::Parser;

use commands::Command;
use installation::Installation;

/// Parsing and opening charts is mostly small allocations, across threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Long-term memory for patient records: encrypted, coded, and answering with citations.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    installation: Installation,
}

fn main() -> ExitCode {
    // The models share their work among the cores themselves, and candle's own pool would only spin beside them.
    // SAFETY: no other thread exists yet.
    unsafe { std::env::set_var("CANDLE_NUM_THREADS", "1") };
    // Two providers are linked in, so rustls will not pick one for a library that names none.
    rustls::crypto::aws_lc_rs::default_provider().install_default().expect("nothing has used TLS yet");
    let Arguments { command, installation } = Arguments::parse();
    command.run(&installation).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}
