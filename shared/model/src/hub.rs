//! Fetching a model's files from Hugging Face.

use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use anamnesis_core::{Code, Error, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;
use ureq::tls::{RootCerts, TlsConfig};

pub const CONFIG: &str = "config.json";
pub const TOKENIZER: &str = "tokenizer.json";
pub const WEIGHTS: &str = "model.safetensors";
pub const FILES: [&str; 3] = [CONFIG, TOKENIZER, WEIGHTS];

#[derive(Clone, Copy)]
pub struct Published {
    pub name: &'static str,
    /// Stored vectors are kept under the name, so it must always mean the same weights.
    pub weights_sha256: &'static str,
}

#[derive(Clone)]
pub struct Hub {
    endpoint: String,
    offline: bool,
}

impl Hub {
    /// Reads the variables that Hugging Face's own clients do.
    pub fn from_environment() -> Self {
        let endpoint = env::var("HF_ENDPOINT").ok().filter(|endpoint| !endpoint.is_empty());
        let offline = env::var("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
        Self {
            endpoint: endpoint.as_deref().unwrap_or("https://huggingface.co").trim_end_matches('/').to_owned(),
            offline: ["1", "on", "true", "yes"].contains(&offline.as_str()),
        }
    }

    /// Brings into `folder` the files that it lacks. A complete folder is only read.
    pub fn fetch(&self, model: Published, folder: &Path) -> Result<()> {
        if is_complete(folder) {
            return Ok(());
        }
        let missing = |code, cause: &dyn std::fmt::Display| {
            let (name, folder) = (model.name, folder.display());
            let remedy = "Run `anamnesis models pull` where there is a network, and copy the folder here";
            Error::new(code, format!("the model {name} is not in {folder}, and {cause}. {remedy}"))
        };
        if self.offline {
            return Err(missing(Code::Configuration, &"HF_HUB_OFFLINE forbids fetching it"));
        }
        // Whoever waits here then finds the files, and fetches nothing.
        let _lock = lock(folder)
            .map_err(|error| missing(Code::Configuration, &format!("that folder cannot be written: {error}")))?;
        for file in FILES.into_iter().filter(|file| !folder.join(file).is_file()) {
            let url = format!("{}/{}/resolve/main/{file}", self.endpoint, model.name);
            download(&url, model, folder, file)
                .map_err(|error| missing(Code::Unavailable, &format!("fetching its {file} failed: {error}")))?;
        }
        Ok(())
    }
}

pub fn is_complete(folder: &Path) -> bool {
    FILES.iter().all(|file| folder.join(file).is_file())
}

fn lock(folder: &Path) -> io::Result<fs::File> {
    fs::create_dir_all(folder)?;
    let file = fs::File::create(folder.join(".lock"))?;
    file.lock()?;
    Ok(file)
}

/// The file appears under its name only when it is whole and is what was asked for.
fn download(url: &str, model: Published, folder: &Path, file: &str) -> io::Result<()> {
    let agent: ureq::Agent = ureq::Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .timeout_connect(Some(Duration::from_secs(20)))
        .timeout_recv_response(Some(Duration::from_secs(300)))
        .timeout_recv_body(Some(Duration::from_secs(3600)))
        .build()
        .into();
    let body = agent.get(url).call().map_err(ureq::Error::into_io)?.into_body();
    let progress = progress(body.content_length(), format!("Fetching {} {file}", model.name));
    let mut bytes = Vec::new();
    progress.wrap_read(body.into_with_config().limit(1 << 30).reader()).read_to_end(&mut bytes)?;

    if file != WEIGHTS {
        serde_json::from_slice::<serde::de::IgnoredAny>(&bytes).map_err(|_| io::Error::other("it is not JSON"))?;
    } else if hex::encode(Sha256::digest(&bytes)) != model.weights_sha256 {
        return Err(io::Error::other("its checksum is not the published model's"));
    }
    // Made as any file is, so that another account may read a folder that this one prepared.
    let mut part: NamedTempFile = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    part.write_all(&bytes)?;
    part.as_file().sync_all()?;
    part.persist(folder.join(file))?;
    Ok(())
}

/// Draws on standard error, and only on a terminal.
fn progress(bytes: Option<u64>, message: String) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes} {eta}");
    let bar = bytes.map_or_else(ProgressBar::no_length, ProgressBar::new).with_message(message);
    bar.with_style(style.expect("the template is valid")).with_finish(ProgressFinish::AndClear)
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::net::TcpListener;
    use std::thread;

    use super::*;

    /// Its weights are the bytes `abc`.
    const MODEL: Published = Published {
        name: "clinic/tiny",
        weights_sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    };

    /// Answers one request with each body, and then no more.
    fn hub(bodies: &'static [&str]) -> Hub {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        thread::spawn(move || {
            for (body, stream) in bodies.iter().zip(listener.incoming()) {
                let mut stream = stream.unwrap();
                BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
                write!(stream, "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len()).unwrap();
            }
        });
        Hub { endpoint, offline: false }
    }

    #[test]
    fn several_at_once_fetch_each_file_once() {
        let (folder, hub) = (tempfile::tempdir().unwrap(), hub(&["{}", "{}", "abc"]));
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| hub.fetch(MODEL, folder.path()).unwrap());
            }
        });
        assert_eq!(fs::read(folder.path().join(WEIGHTS)).unwrap(), b"abc");
    }

    #[test]
    fn a_wrong_file_is_not_kept_and_the_next_call_goes_on_from_it() {
        let (folder, hub) = (tempfile::tempdir().unwrap(), hub(&["<html>", "{}", "{}", "abd", "abc"]));
        for cause in ["config.json failed: it is not JSON", "checksum"] {
            let error = hub.fetch(MODEL, folder.path()).unwrap_err();
            assert!(error.message.contains(cause), "{error}");
            assert!(!is_complete(folder.path()));
        }
        hub.fetch(MODEL, folder.path()).unwrap();
        assert!(is_complete(folder.path()));
    }

    #[test]
    fn offline_nothing_is_fetched() {
        let (folder, hub) = (tempfile::tempdir().unwrap(), Hub { offline: true, ..hub(&["{}", "{}", "abc"]) });
        let error = hub.fetch(MODEL, folder.path()).unwrap_err();
        assert!(error.message.contains("clinic/tiny") && error.message.contains("HF_HUB_OFFLINE"), "{error}");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
