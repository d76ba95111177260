//! A Qdrant for one test, on loopback: the real one if `QDRANT_BIN` or the `PATH` has it, and otherwise a double.

#![allow(dead_code, reason = "the product's tests and an example share it, and each uses a part")]

mod double;

use std::io::Write;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use tokio::runtime::Runtime;

pub const API_KEY: &str = "key-for-tests";

#[expect(clippy::explicit_write, reason = "the test runner would swallow `eprintln!`")]
static PROGRAM: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let on_path = std::env::split_paths(&path).map(|folder| folder.join("qdrant")).find(|file| file.is_file());
    let program = std::env::var_os("QDRANT_BIN").filter(|name| !name.is_empty()).map(PathBuf::from).or(on_path);
    let which = program.as_ref().map_or("a test double".into(), |file| format!("the real server {}", file.display()));
    writeln!(std::io::stderr(), "Qdrant in these tests is {which}").unwrap();
    program
});

enum Running {
    Real(Child),
    Double(Runtime),
}

pub struct Qdrant {
    pub url: String,
    pub folder: tempfile::TempDir,
    address: SocketAddr,
    /// The files of its certificate and key.
    tls: Option<[PathBuf; 2]>,
    double: double::Double,
    running: Option<Running>,
}

fn free_address() -> SocketAddr {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap()
}

impl Qdrant {
    pub fn is_real() -> bool {
        PROGRAM.is_some()
    }

    pub fn new() -> Self {
        Self::with_tls(None)
    }

    pub fn with_tls(tls: Option<[PathBuf; 2]>) -> Self {
        let (address, folder) = (free_address(), tempfile::tempdir().unwrap());
        let url = format!("http{}://{address}", if tls.is_some() { "s" } else { "" });
        let mut server = Self { url, folder, address, tls, double: Default::default(), running: None };
        server.start();
        server
    }

    pub fn process_id(&self) -> Option<u32> {
        if let Some(Running::Real(process)) = &self.running { Some(process.id()) } else { None }
    }

    /// With the data and the port that it had.
    pub fn start(&mut self) {
        self.running = Some(match &*PROGRAM {
            Some(program) => Running::Real(self.spawn(program)),
            None => Running::Double(self.double.serve(self.address, self.tls.as_ref())),
        });
        let started = Instant::now();
        while TcpStream::connect(self.address).is_err() {
            assert!(started.elapsed() < Duration::from_secs(120), "Qdrant does not listen");
            if let Some(Running::Real(process)) = &mut self.running {
                assert!(process.try_wait().unwrap().is_none(), "Qdrant did not start");
            }
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Without warning.
    pub fn stop(&mut self) {
        match self.running.take() {
            Some(Running::Real(mut process)) => drop((process.kill(), process.wait())),
            Some(Running::Double(runtime)) => drop(runtime),
            None => {}
        }
    }

    fn spawn(&self, program: &Path) -> Child {
        let mut command = Command::new(program);
        command.arg("--disable-telemetry").current_dir(&self.folder).stdout(Stdio::null());
        command.env("QDRANT__SERVICE__HOST", "127.0.0.1").env("QDRANT__SERVICE__API_KEY", API_KEY);
        command.env("QDRANT__SERVICE__GRPC_PORT", self.address.port().to_string());
        command.env("QDRANT__SERVICE__HTTP_PORT", "0");
        if let Some([certificate, key]) = &self.tls {
            command.env("QDRANT__SERVICE__ENABLE_TLS", "true");
            command.env("QDRANT__TLS__CERT", certificate).env("QDRANT__TLS__KEY", key);
        }
        command.spawn().unwrap()
    }
}

impl Drop for Qdrant {
    fn drop(&mut self) {
        self.stop();
    }
}
