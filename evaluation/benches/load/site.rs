//! The installation under test: its generated patients, and its servers.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use anamnesis_evaluation::generator::{Charts, GeneratedChart, Size, Split};
use serde_json::{Value, json};

use crate::{Arguments, Result, processes};

pub struct Site {
    binary: PathBuf,
    folder: PathBuf,
    settings: Vec<(&'static str, String)>,
    _temporary: tempfile::TempDir,
}

pub struct Tenant {
    token: String,
    pub patients: Vec<String>,
}

/// It is killed when this is dropped.
pub struct Server {
    process: Child,
    url: String,
    agent: ureq::Agent,
}

fn charts(arguments: &Arguments, tenant: u16) -> impl Iterator<Item = GeneratedChart> {
    let usual_every = arguments.usual_every;
    (0..arguments.patients / usize::from(arguments.tenants)).map(move |index| {
        let size = if (index + 1).is_multiple_of(usual_every) { Size::Usual } else { Size::Small };
        Charts { seed: tenant.into(), split: Split::Development, size }.patient(index)
    })
}

impl Site {
    /// Ingests the tenants that an earlier run has not.
    pub fn prepare(arguments: &Arguments) -> Result<Self> {
        let (temporary, built) = (tempfile::tempdir()?, std::env::current_exe()?.with_file_name("../anamnesis"));
        let mut settings = vec![("ANAMNESIS_DATABASE_URL", arguments.database.clone().unwrap_or_default())];
        settings.push(("ANAMNESIS_QDRANT_URL", arguments.qdrant.clone().unwrap_or_default()));
        settings.push(("ANAMNESIS_QDRANT_LAYOUT", "partitioned".into()));
        let folder = arguments.folder.clone().unwrap_or_else(|| temporary.path().into());
        let site = Self { binary: arguments.binary.clone().unwrap_or(built), folder, settings, _temporary: temporary };
        std::fs::create_dir_all(&site.folder)?;
        let spent = || {
            arguments.watch.iter().copied().chain([std::process::id()]).map(processes::processor_seconds).sum::<f64>()
        };
        let (existing, before, mut patients, mut records) = (site.run(&["tenant", "list"])?, spent(), 0, 0);
        for tenant in (0..arguments.tenants).filter(|tenant| !site.mark(arguments, *tenant).exists()) {
            let (name, file) = (format!("load-{tenant}"), site.folder.join("feed.ndjson"));
            if !existing.lines().any(|line| line == name) {
                site.run(&["tenant", "create", &name])?;
            }
            std::fs::write(&file, charts(arguments, tenant).map(|chart| chart.ndjson()).collect::<String>())?;
            let report: Value =
                serde_json::from_str(&site.run(&["ingest", "--json", "--tenant", &name, &file.to_string_lossy()])?)?;
            patients += report["patients"].as_u64().unwrap_or_default();
            records += report["stored"].as_u64().unwrap_or_default();
            std::fs::remove_file(file)?;
            std::fs::write(site.mark(arguments, tenant), "")?;
        }
        if patients > 0 {
            let each = (spent() - before) * 1e3 / patients as f64;
            println!(
                "generated and ingested {patients} patients, {records} records: {each:.0} ms of processor a patient"
            );
        }
        Ok(site)
    }

    /// It says that the tenant is ingested, and later holds its patients' ids.
    fn mark(&self, arguments: &Arguments, tenant: u16) -> PathBuf {
        let Arguments { patients, tenants, usual_every, .. } = arguments;
        self.folder.join(format!("tenant-{tenant}-with-{}-by-{usual_every}", patients / usize::from(*tenants)))
    }

    pub fn tenants(&self, arguments: &Arguments, server: &Server) -> Result<Vec<Tenant>> {
        let open = |number| {
            let (name, mark) = (format!("load-{number}"), self.mark(arguments, number));
            let token =
                self.run(&["token", "--tenant", &name, "--subject", "load", "--role", "clinician,researcher"])?;
            let patients = std::fs::read_to_string(&mark)?.lines().map(Into::into).collect();
            let mut tenant = Tenant { token: format!("Bearer {}", token.trim()), patients };
            if tenant.patients.is_empty() {
                for chart in charts(arguments, number) {
                    let found = server.post(&tenant, "/v1/patients/search", &json!({"identifier": chart.id}))?;
                    tenant.patients.push(found["patients"][0]["id"].as_str().ok_or("a patient is missing")?.into());
                }
                std::fs::write(mark, tenant.patients.join("\n"))?;
            }
            Ok(tenant)
        };
        (0..arguments.tenants).map(open).collect()
    }

    pub fn serve(&self, role: &str) -> Result<Server> {
        let mut process =
            self.command(&["serve", "--listen", "127.0.0.1:0", "--role", role]).stdout(Stdio::piped()).spawn()?;
        let mut announcement = String::new();
        BufReader::new(process.stdout.take().ok_or("no output")?).read_line(&mut announcement)?;
        let url = announcement.trim().strip_prefix("listening on ").ok_or("a server did not start")?.into();
        let config =
            ureq::Agent::config_builder().proxy(None).max_idle_connections(64).max_idle_connections_per_host(64);
        // The server closes a connection after five idle seconds.
        let agent = config.max_idle_age(std::time::Duration::from_secs(3)).build().into();
        Ok(Server { process, url, agent })
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command
            .args(arguments)
            .envs(self.settings.iter().cloned())
            .env_remove("ANAMNESIS_TENANT")
            .stderr(Stdio::inherit());
        command.env("ANAMNESIS_DATA", self.folder.join("data")).env("ANAMNESIS_KEY_FILE", self.folder.join("root.key"));
        command
    }

    fn run(&self, arguments: &[&str]) -> Result<String> {
        let output = self.command(arguments).output();
        let output = output.map_err(|error| format!("{}: {error}: build it first", self.binary.display()))?;
        if output.status.success() {
            Ok(String::from_utf8(output.stdout)?)
        } else {
            Err(format!("{arguments:?} failed").into())
        }
    }
}

impl Server {
    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    pub fn post(&self, tenant: &Tenant, path: &str, body: &Value) -> Result<Value> {
        let request = self.agent.post(format!("{}{path}", self.url)).header("Authorization", &tenant.token);
        Ok(serde_json::from_slice(&request.send(body.to_string())?.body_mut().read_to_vec()?)?)
    }

    pub fn get(&self, tenant: &Tenant, path: &str) -> Result<Value> {
        let request = self.agent.get(format!("{}{path}", self.url)).header("Authorization", &tenant.token);
        Ok(request.call()?.body_mut().read_json()?)
    }

    pub fn charts_opened(&self, outcome: &str) -> Result<f64> {
        let metrics = self.agent.get(format!("{}/metrics", self.url)).call()?.body_mut().read_to_string()?;
        let series = format!("anamnesis_chart_cache_total{{outcome=\"{outcome}\"}} ");
        Ok(metrics.lines().find_map(|line| line.strip_prefix(&series)).ok_or("a metric is missing")?.parse()?)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
