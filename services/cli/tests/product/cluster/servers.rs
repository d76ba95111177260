//! A PostgreSQL of a test's own, which it may stop, limit or configure.

use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::process::Command;

use crate::harness::Product;

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// The same command, which can make no file larger than this. To it, that is a full disk.
pub fn with_largest_file(command: &Command, kilobytes: u64) -> Command {
    let mut limited = Command::new("sh");
    limited.args(["-c", &format!("trap '' XFSZ; ulimit -f {}; exec \"$@\"", kilobytes * 2), "sh"]);
    limited.arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => limited.env(name, value),
            None => limited.env_remove(name),
        };
    }
    limited
}

pub struct Postgres {
    programs: PathBuf,
    folder: tempfile::TempDir,
    /// PostgreSQL refuses to run as root.
    is_root: bool,
    pub port: u16,
}

impl Postgres {
    /// Not started yet. `None` unless `ANAMNESIS_TEST_POSTGRES_PROGRAMS` names the folder of `initdb`.
    pub fn new() -> Option<Self> {
        let (programs, folder) = (std::env::var_os("ANAMNESIS_TEST_POSTGRES_PROGRAMS")?, tempfile::tempdir().unwrap());
        let is_root = folder.path().metadata().unwrap().uid() == 0;
        let server = Self { programs: programs.into(), folder, is_root, port: free_port() };
        server.hand_over("");
        succeed(server.program("initdb").args(["-A", "trust", "-U", "postgres", "--wal-segsize=1", "--no-sync"]));
        Some(server)
    }

    pub fn product(&self) -> Product {
        let mut product = Product::new();
        product
            .settings
            .push(("ANAMNESIS_DATABASE_URL", format!("postgres://postgres@127.0.0.1:{}/postgres", self.port)));
        product
    }

    /// Into its data folder.
    pub fn write(&self, name: &str, text: &str) {
        let file = self.folder.path().join("data").join(name);
        std::fs::write(&file, text).unwrap();
        std::fs::set_permissions(&file, PermissionsExt::from_mode(0o600)).unwrap();
        self.hand_over(&format!("data/{name}"));
    }

    pub fn starting(&self, options: &str) -> Command {
        let options = format!("-p {} -c listen_addresses=127.0.0.1 -c unix_socket_directories= {options}", self.port);
        let mut command = self.program("pg_ctl");
        command.args(["start", "-w", "-t", "300", "-o", &options, "-l"]).arg(self.folder.path().join("log"));
        command
    }

    pub fn start(&self) {
        succeed(&mut self.starting(""));
    }

    /// `fast` shuts down in good order, and `immediate` is a crash.
    pub fn stop(&self, mode: &str) {
        succeed(self.program("pg_ctl").args(["stop", "-w", "-m", mode]));
    }

    fn program(&self, name: &str) -> Command {
        let mut command = Command::new(if self.is_root { "runuser" } else { "env" });
        command.args(if self.is_root { &["-u", "postgres", "--"][..] } else { &[] });
        command.arg(self.programs.join(name)).arg("-D").arg(self.folder.path().join("data"));
        command
    }

    fn hand_over(&self, path: &str) {
        if self.is_root {
            succeed(Command::new("chown").arg("postgres").arg(self.folder.path().join(path)));
        }
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = self.program("pg_ctl").args(["stop", "-w", "-m", "immediate"]).current_dir("/").output();
    }
}

#[track_caller]
pub fn succeed(command: &mut Command) {
    let output = command.current_dir("/").output().unwrap();
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
    );
}
