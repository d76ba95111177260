//! Where a tenant's confirmed orders go. A driver writes files or runs a program on the server, so it is no setting:
//! only the command line sets it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use anamnesis_core::{Error, Result};
use anamnesis_store::{Action, Caller, Item, Owner, Store};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::State;

/// In bytes.
const LONGEST_REPLY: u64 = 4096;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Driver {
    #[default]
    None,
    /// Each Task becomes the file `<id>.json` in this folder.
    Outbox(PathBuf),
    /// It is run for each Task, reads it as one line, and prints one line in reply.
    Program { path: PathBuf, arguments: Vec<String>, timeout_seconds: u64 },
}

impl Item for Driver {
    const KIND: &'static str = "order-driver";
}

/// Gives the tenant's driver, after replacing it with `new`.
pub fn configure(store: &Store, caller: &Caller, new: Option<Driver>) -> Result<Driver> {
    store.write(&store.permit(caller, Action::Configure)?, |transaction| {
        match &new {
            Some(Driver::Outbox(folder)) if !folder.is_dir() => {
                Err(Error::invalid("not a folder").at(folder.display()))
            }
            Some(Driver::Program { path, .. }) if !path.is_file() => {
                Err(Error::invalid("not a file").at(path.display()))
            }
            Some(driver) => transaction.put(Owner::Tenant, Driver::KIND, driver),
            None => Ok(()),
        }?;
        transaction.setting()
    })
}

#[derive(Deserialize)]
struct Reply {
    status: Status,
    note: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Accepted,
    Completed,
    Rejected,
}

impl Driver {
    /// What became of the Task, with the receiver's note or the cause of a failure.
    pub(super) fn send(&self, id: &str, task: &Value) -> (State, Option<String>) {
        let sent = match self {
            Self::None => Err(io::Error::other("there is no driver")),
            Self::Outbox(folder) => drop_in(folder, id, task).map(|()| (State::Sent, None)),
            Self::Program { path, arguments, timeout_seconds } => {
                run(Command::new(path).args(arguments), task, Duration::from_secs(*timeout_seconds))
            }
        };
        sent.unwrap_or_else(|error| (State::Failed, Some(error.to_string())))
    }
}

/// Whoever watches the folder never sees half a file.
fn drop_in(folder: &Path, id: &str, task: &Value) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(folder).map_err(|error| error.kind())?;
    writeln!(file, "{task}")?;
    file.as_file().sync_all()?;
    file.persist(folder.join(format!("{id}.json"))).map(drop).map_err(|failure| failure.error)
}

fn run(command: &mut Command, task: &Value, timeout: Duration) -> io::Result<(State, Option<String>)> {
    // Our own settings name the root key and the database, and what the program prints may hold patient data.
    let inherited = std::env::vars_os().filter(|(name, _)| !name.to_string_lossy().starts_with("ANAMNESIS_"));
    command.env_clear().envs(inherited).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn()?;
    let (pipes, line) = (child.stdin.take().zip(child.stdout.take()), format!("{task}\n"));
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let exchange = || {
            let ((mut input, output), mut reply) = (pipes.ok_or(io::ErrorKind::BrokenPipe)?, String::new());
            input.write_all(line.as_bytes())?;
            drop(input);
            BufReader::new(output.take(LONGEST_REPLY)).read_line(&mut reply).map(|_| reply)
        };
        sender.send(exchange())
    });
    let reply = receiver.recv_timeout(timeout);
    if reply.is_err() {
        child.kill()?;
    }
    // A program that has replied may still be finishing its work.
    std::thread::spawn(move || child.wait());
    let reply = reply.map_err(|_| io::Error::other("the program did not reply in time"))??;
    let Reply { status, note } = serde_json::from_str(&reply)
        .map_err(|_| io::Error::other("the program's reply has no status of accepted, completed or rejected"))?;
    let state = match status {
        Status::Accepted => State::Accepted,
        Status::Completed => State::Completed,
        Status::Rejected => State::Rejected,
    };
    Ok((state, note.map(|note| anamnesis_deid::drop_secrets(&note).into())))
}
