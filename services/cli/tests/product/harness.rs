//! A throw-away installation, its server and a client.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use diesel::Connection;
use diesel::connection::SimpleConnection;
use diesel_async::AsyncPgConnection;
use diesel_async::async_connection_wrapper::AsyncConnectionWrapper;
use serde_json::{Value, json};

pub const EVERY_ROLE: &str = "clinician,ingest,researcher,auditor,admin";

/// The longest wait for anything.
pub const PATIENCE: Duration = Duration::from_secs(300);

/// Tries until there is an outcome.
#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        match attempt() {
            Some(outcome) => return outcome,
            None => std::thread::sleep(Duration::from_millis(20)),
        }
    }
    panic!("waited in vain until {what}")
}

pub fn to_ndjson(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

pub fn from_ndjson(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn job_path(job: &Value) -> String {
    format!("/v1/jobs/{}", job["id"].as_str().unwrap())
}

pub struct Product {
    pub folder: tempfile::TempDir,
    /// The name and URL of its own PostgreSQL database.
    database: Option<(String, String)>,
    /// For every command, over the rest.
    pub settings: Vec<(&'static str, String)>,
}

fn postgres() -> Option<(String, AsyncConnectionWrapper<AsyncPgConnection>)> {
    let url = std::env::var("ANAMNESIS_TEST_DATABASE_URL").ok()?;
    let connection = AsyncConnectionWrapper::establish(&url).unwrap();
    Some((url, connection))
}

impl Product {
    /// On SQLite.
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), database: None, settings: Vec::new() }
    }

    /// One on SQLite and, if `ANAMNESIS_TEST_DATABASE_URL` names a server, one on PostgreSQL.
    pub fn on_each_database() -> Vec<Self> {
        std::iter::once(Self::new()).chain(Self::on_postgres()).collect()
    }

    pub fn on_postgres() -> Option<Self> {
        postgres().map(|(url, mut connection)| {
            let name = format!("anamnesis_test_{}", rand::random::<u64>());
            connection.batch_execute(&format!("CREATE DATABASE {name}")).unwrap();
            let url = format!("{}/{name}", url.rsplit_once('/').unwrap().0);
            Self { folder: tempfile::tempdir().unwrap(), database: Some((name, url)), settings: Vec::new() }
        })
    }

    pub fn database_url(&self) -> Option<&str> {
        self.database.as_ref().map(|(_, url)| url.as_str())
    }

    /// Goes round the product, to its database.
    pub fn execute(&self, statements: &str) {
        match self.database_url() {
            Some(url) => AsyncConnectionWrapper::<AsyncPgConnection>::establish(url).unwrap().batch_execute(statements),
            None => diesel::SqliteConnection::establish(self.path("data/anamnesis.db").to_str().unwrap())
                .unwrap()
                .batch_execute(statements),
        }
        .unwrap();
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Returns the file's path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path.to_str().unwrap().into()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_anamnesis"));
        command.args(arguments).current_dir(self.folder.path()).env_remove("ANAMNESIS_TENANT");
        command.env_remove("ANAMNESIS_QDRANT_URL").env_remove("ANAMNESIS_ROLE");
        command.env("ANAMNESIS_DATA", self.path("data")).env("ANAMNESIS_KEY_FILE", self.path("keys/root.key"));
        command.env("ANAMNESIS_DATABASE_URL", self.database_url().unwrap_or_default());
        // Tests run side by side, and a job would yield to all the others.
        command.env("ANAMNESIS_JOB_NICENESS", "0").env("ANAMNESIS_JOB_LEASE_SECONDS", "5");
        command.envs(self.settings.iter().cloned());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// What a command that must succeed prints.
    #[track_caller]
    pub fn cli(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        let printed = String::from_utf8(output.stdout).unwrap();
        assert!(output.status.success(), "{arguments:?}: {printed}{}", String::from_utf8_lossy(&output.stderr));
        printed
    }

    /// The JSON that a command that must succeed prints.
    #[track_caller]
    pub fn printed(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.cli(arguments)).unwrap()
    }

    /// The message of a command that must fail.
    #[track_caller]
    pub fn refusal(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert!(!output.status.success(), "{arguments:?} succeeded");
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }

    /// `roles` has commas between them.
    pub fn token(&self, tenant: &str, subject: &str, roles: &str) -> String {
        self.cli(&["token", "--tenant", tenant, "--subject", subject, "--role", roles]).trim().into()
    }

    pub fn serve(&self) -> Server {
        self.serve_with(&[])
    }

    pub fn serve_with(&self, options: &[&str]) -> Server {
        self.start(self.command(&["serve", "--listen", "127.0.0.1:0"]).args(options))
    }

    pub fn start(&self, server: &mut Command) -> Server {
        let log = std::fs::File::options().create(true).append(true).open(self.path("server.log")).unwrap();
        let mut process = server.stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let mut announced = Vec::new();
        for line in BufReader::new(process.stdout.take().unwrap()).lines().map(Result::unwrap) {
            announced.push(line.rsplit(' ').next().unwrap().to_owned());
            if line.starts_with("listening on") {
                break;
            }
        }
        let url =
            announced.pop().unwrap_or_else(|| panic!("{}", std::fs::read_to_string(self.path("server.log")).unwrap()));
        Server { process, url, mllp: announced.pop() }
    }

    /// A server, and a client of the default tenant with every role.
    pub fn open(&self) -> (Server, Client) {
        let server = self.serve();
        let client = server.client(&self.token("default", "tester", EVERY_ROLE));
        (server, client)
    }
}

impl Drop for Product {
    fn drop(&mut self) {
        if let Some(((name, _), (_, mut connection))) =
            self.database.as_ref().and_then(|database| Some((database, postgres()?)))
        {
            connection.batch_execute(&format!("DROP DATABASE {name} WITH (FORCE)")).unwrap();
        }
    }
}

/// Killed when it is dropped.
pub struct Server {
    pub process: Child,
    pub url: String,
    pub mllp: Option<String>,
}

impl Server {
    pub fn client(&self, token: &str) -> Client {
        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        Client { agent, url: self.url.clone(), token: token.into() }
    }

    /// `name` is as `kill` takes it: "TERM".
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.process.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub struct Client {
    pub agent: ureq::Agent,
    url: String,
    /// Empty for none.
    pub token: String,
}

impl Client {
    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &[u8]) -> (u16, String) {
        let response = self.try_send(method, path, headers, body).unwrap();
        (response.status().as_u16(), response.into_body())
    }

    /// For a server that may be gone.
    pub fn try_send(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> Result<ureq::http::Response<String>, ureq::Error> {
        let mut request = ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.url));
        if !self.token.is_empty() {
            request = request.header("Authorization", format!("Bearer {}", self.token));
        }
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let (head, mut body) = self.agent.run(request.body(body).unwrap())?.into_parts();
        Ok(ureq::http::Response::from_parts(head, body.read_to_string()?))
    }

    /// `Null` is no body, in both directions.
    pub fn request(&self, method: &str, path: &str, body: &Value) -> (u16, Value) {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let (status, reply) = self.send(method, path, &[("Content-Type", "application/json")], body.as_bytes());
        (status, serde_json::from_str(&reply).unwrap_or_default())
    }

    /// The reply to a request that must succeed.
    #[track_caller]
    pub fn call(&self, method: &str, path: &str, body: Value) -> Value {
        let (status, reply) = self.request(method, path, &body);
        assert!(status < 300, "{method} {path}: {status} {reply}");
        reply
    }

    /// Sends FHIR resources as a bundle.
    #[track_caller]
    pub fn ingest(&self, resources: &[Value]) -> Value {
        self.ingest_from("default", resources)
    }

    #[track_caller]
    pub fn ingest_from(&self, feed: &str, resources: &[Value]) -> Value {
        self.upload(&format!("?source={feed}"), "application/fhir+json", &crate::fhir::bundle(resources).to_string())
    }

    #[track_caller]
    pub fn upload(&self, query: &str, media_type: &str, file: &str) -> Value {
        let (status, reply) =
            self.send("POST", &format!("/v1/ingest{query}"), &[("Content-Type", media_type)], file.as_bytes());
        assert!(status < 300, "{status} {reply}");
        serde_json::from_str(&reply).unwrap()
    }

    pub fn search(&self, identifier: &str) -> Vec<String> {
        let found = self.call("POST", "/v1/patients/search", json!({"identifier": identifier}));
        found["patients"].as_array().unwrap().iter().map(|patient| patient["id"].as_str().unwrap().into()).collect()
    }

    /// The status of a plain request, which tells whether the token is let in.
    pub fn status(&self) -> u16 {
        self.request("POST", "/v1/patients/search", &json!({"identifier": crate::fhir::INES})).0
    }

    /// The job, once it is neither queued nor running.
    #[track_caller]
    pub fn ended(&self, job: &Value) -> Value {
        eventually("the job ends", || {
            let status = self.call("GET", &job_path(job), Value::Null);
            (status["state"] != "queued" && status["state"] != "running").then_some(status)
        })
    }

    #[track_caller]
    pub fn rows(&self, job: &Value) -> Vec<Value> {
        let (status, lines) = self.send("GET", &format!("{}/results", job_path(job)), &[], b"");
        assert_eq!(status, 200, "{lines}");
        from_ndjson(&lines)
    }

    /// The id of the one patient with this record number.
    #[track_caller]
    pub fn patient(&self, identifier: &str) -> String {
        let [id] = self.search(identifier).try_into().unwrap();
        id
    }

    #[track_caller]
    pub fn ask(&self, patient: &str, question: &str) -> Value {
        self.call(
            "POST",
            &format!("/v1/patients/{patient}/ask"),
            json!({"question": question, "now": "2026-03-01T12:00:00Z"}),
        )
    }
}
