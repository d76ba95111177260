//! How fast ORU messages become durable, from a file and over one MLLP connection, on SQLite.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::Instant;

use anamnesis_core::{Deidentified, Embedder, Feed, Reranker, Result, Vector};
use anamnesis_ingest::mllp::{self, Listener, Outcome, Settings};
use anamnesis_ingest::readers::{Input, Options};
use anamnesis_ingest::{Ingest, Report};
use anamnesis_memory::Platform;
use anamnesis_ontology::Ontology;
use anamnesis_store::{Action, Caller, Database, Role, Store};

const PATIENTS: usize = 200;
const FROM_FILE: usize = 10_000;
const OVER_MLLP: usize = 2_000;
const PANEL: [&str; 4] = ["2951-2^Sodium", "2823-3^Potassium", "2075-0^Chloride", "2028-9^Bicarbonate"];

/// Each distinct label is embedded once, and this feed has five, so the model's speed plays no part.
struct NoModel;

impl Embedder for NoModel {
    fn name(&self) -> &str {
        "none"
    }

    fn embed(&self, texts: &[&Deidentified]) -> Result<Vec<Vector>> {
        Ok(vec![vec![384_f32.sqrt().recip(); 384].into(); texts.len()])
    }
}

impl Reranker for NoModel {
    fn score(&self, _: &Deidentified, texts: &[&Deidentified]) -> Result<Vec<f32>> {
        Ok(vec![0.0; texts.len()])
    }
}

fn message(number: usize) -> String {
    let (patient, time) = (number % PATIENTS, format!("2024{:02}{:02}0730", number % 12 + 1, number % 28 + 1));
    let result = |(at, test)| format!("OBX|{at}|NM|{test}^LN||{}|mmol/L|3-150||||F\r", (number + at) % 140);
    format!(
        "MSH|^~\\&|LAB|EAST|||{time}||ORU^R01|M{number}|P|2.5.1\rPID|1||{patient:07}^^^EAST^MR||Thistlewood^Ines||19610203|F\r\
         OBR|1||A{number}|24326-1^Electrolytes^LN|||{time}\r{}",
        (1..).zip(PANEL).map(result).collect::<String>()
    )
}

fn ingest(platform: &Platform, bytes: &[u8]) -> Result<Report> {
    let caller =
        Caller { tenant: "default".into(), subject: "bench".into(), roles: vec![Role::Ingest], ..Caller::default() };
    let permit = platform.store.permit(&caller, Action::Ingest)?;
    let mut ingest = Ingest::new(platform, &permit, Feed::default())?;
    let options = &Options::default();
    ingest.input(Input { name: "feed", media_type: Some(mllp::MEDIA_TYPE), bytes: Box::new(bytes), options })?;
    ingest.finish()
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let store = Store::open(&Database::Sqlite(folder.path().join("data")), &folder.path().join("root.key"))?;
    let platform = Platform::new(store, Ontology::open(None)?, Arc::new(NoModel), Arc::new(NoModel));
    let records_each = PANEL.len() + 1;

    let file: String = (0..FROM_FILE).map(message).collect();
    let start = Instant::now();
    assert_eq!(ingest(&platform, file.as_bytes())?.stored, PATIENTS + FROM_FILE * records_each);
    println!("from a file: {:.0} messages/s", FROM_FILE as f64 / start.elapsed().as_secs_f64());

    let listener = Listener::start(Settings::new(([127, 0, 0, 1], 0).into()), move |frame| {
        let is_stored = ingest(&platform, frame)?.stored == records_each;
        Ok(if is_stored { Outcome::Accepted } else { Outcome::Rejected("not all of it was stored".into()) })
    })?;
    let mut stream = BufReader::new(TcpStream::connect(listener.address())?);
    let start = Instant::now();
    for number in FROM_FILE..FROM_FILE + OVER_MLLP {
        stream.get_mut().write_all(format!("\x0b{}\x1c\r", message(number)).as_bytes())?;
        let mut reply = Vec::new();
        stream.read_until(0x1c, &mut reply)?;
        assert!(String::from_utf8_lossy(&reply).contains("MSA|AA|"));
    }
    println!("over MLLP, one at a time: {:.0} messages/s", OVER_MLLP as f64 / start.elapsed().as_secs_f64());
    Ok(())
}
