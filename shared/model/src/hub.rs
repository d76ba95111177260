//! Fetching a model's files, from Hugging Face or from another machine's folder.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anamnesis_core::{Code, Error, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;
use ureq::tls::{RootCerts, TlsConfig};

pub const CONFIG: &str = "config.json";
pub const TOKENIZER: &str = "tokenizer.json";
pub const WEIGHTS: &str = "model.safetensors";
/// Stands in for the weights of a model that has them in several files.
const SHARDS: &str = "model.safetensors.index.json";

#[derive(Clone, Copy)]
pub struct Published<'a> {
    pub name: &'a str,
    /// Stored vectors and adapters are kept under the name, so it must always mean the same weights.
    pub weights_sha256: Option<&'a str>,
}

#[derive(Clone)]
pub enum Hub {
    Remote(String),
    Offline,
    /// Laid out as the models folder is.
    Folder(PathBuf),
}

impl Hub {
    /// Reads the variables that Hugging Face's own clients do.
    pub fn from_environment() -> Self {
        let offline = env::var("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
        if ["1", "on", "true", "yes"].contains(&offline.as_str()) {
            return Self::Offline;
        }
        let endpoint = env::var("HF_ENDPOINT").ok().filter(|endpoint| !endpoint.is_empty());
        Self::Remote(endpoint.as_deref().unwrap_or("https://huggingface.co").trim_end_matches('/').to_owned())
    }

    /// Brings into `folder` the files that it lacks. A complete folder is only read.
    pub fn fetch(&self, model: Published, folder: &Path) -> Result<()> {
        if is_complete(folder) {
            return Ok(());
        }
        let missing = |code, cause: &dyn std::fmt::Display| {
            let (name, folder) = (model.name, folder.display());
            let remedy = "Run `anamnesis models pull` (with `--gate` for the gate) where there is a network, and copy the folder here";
            Error::new(code, format!("the model {name} is not in {folder}, and {cause}. {remedy}"))
        };
        if let Self::Offline = self {
            return Err(missing(Code::Configuration, &"HF_HUB_OFFLINE forbids fetching it"));
        }
        // Whoever waits here then finds the files, and fetches nothing.
        let _lock = lock(folder)
            .map_err(|error| missing(Code::Configuration, &format!("that folder cannot be written: {error}")))?;
        while let Some(file) = lacking(folder)? {
            let copied = self.copy(model, folder, &file).or_else(|error| {
                let may_be_sharded = file == WEIGHTS && model.weights_sha256.is_none();
                let is_sharded = may_be_sharded && self.copy(model, folder, SHARDS).is_ok();
                if is_sharded { Ok(()) } else { Err(error) }
            });
            copied.map_err(|error| missing(Code::Unavailable, &format!("fetching its {file} failed: {error}")))?;
        }
        Ok(())
    }

    /// The file, and its length if that is known.
    fn open(&self, model: &str, file: &str) -> io::Result<(Box<dyn Read>, Option<u64>)> {
        match self {
            Self::Remote(endpoint) => {
                let agent: ureq::Agent = ureq::Agent::config_builder()
                    .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
                    .timeout_connect(Some(Duration::from_secs(20)))
                    .timeout_recv_response(Some(Duration::from_secs(300)))
                    .timeout_recv_body(Some(Duration::from_secs(3600)))
                    .build()
                    .into();
                let reply = agent.get(format!("{endpoint}/{model}/resolve/main/{file}")).call();
                let body = reply.map_err(ureq::Error::into_io)?.into_body();
                let length = body.content_length();
                Ok((Box::new(body.into_with_config().limit(1 << 35).reader()), length))
            }
            Self::Folder(root) => {
                let path = root.join(model).join(file);
                let named = |error| io::Error::other(format!("{}: {error}", path.display()));
                let file = fs::File::open(&path).map_err(named)?;
                let length = file.metadata()?.len();
                Ok((Box::new(file), Some(length)))
            }
            Self::Offline => Err(io::ErrorKind::NetworkDown.into()),
        }
    }

    /// The file appears under its name only when it is whole and is what was asked for.
    fn copy(&self, model: Published, folder: &Path, file: &str) -> io::Result<()> {
        let (source, length) = self.open(model.name, file)?;
        let mut source = progress(length, format!("Fetching {} {file}", model.name)).wrap_read(source);
        // Made as any file is, so that another account may read a folder that this one prepared.
        let mut part: NamedTempFile = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        let (mut digest, mut buffer) = (Sha256::new(), vec![0; 1 << 20]);
        while let count @ 1.. = source.read(&mut buffer)? {
            digest.update(&buffer[..count]);
            part.write_all(&buffer[..count])?;
        }
        if file.ends_with(".json") {
            serde_json::from_reader::<_, serde::de::IgnoredAny>(BufReader::new(part.reopen()?))
                .map_err(|_| io::Error::other("it is not JSON"))?;
        } else if model.weights_sha256.is_some_and(|published| hex::encode(digest.finalize()) != published) {
            return Err(io::Error::other("its checksum is not the published model's"));
        }
        part.as_file().sync_all()?;
        part.persist(folder.join(file))?;
        Ok(())
    }
}

pub fn is_complete(folder: &Path) -> bool {
    lacking(folder).is_ok_and(|file| file.is_none())
}

/// The first file that the model needs and the folder does not have.
pub fn lacking(folder: &Path) -> Result<Option<String>> {
    let needed = [CONFIG, TOKENIZER].map(String::from).into_iter().chain(weight_files(folder)?);
    Ok(needed.into_iter().find(|file| !folder.join(file).is_file()))
}

pub fn weight_files(folder: &Path) -> Result<BTreeSet<String>> {
    #[derive(Deserialize)]
    struct Shards {
        weight_map: BTreeMap<String, String>,
    }
    let index = folder.join(SHARDS);
    if folder.join(WEIGHTS).is_file() || !index.is_file() {
        return Ok([WEIGHTS.to_owned()].into());
    }
    let files: BTreeSet<_> = read_json::<Shards>(&index)?.weight_map.into_values().collect();
    if files.is_empty() || !files.iter().all(|file| is_plain_name(file)) {
        return Err(Error::configuration("it must name files beside it").at(index.display()));
    }
    Ok(files)
}

/// Whether it is safe as one part of a path and of a URL.
pub fn is_plain_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
}

pub fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    let value = fs::read(path).and_then(|json| Ok(serde_json::from_slice(&json)?));
    value.map_err(|error| Error::configuration(error).at(path.display()))
}

fn lock(folder: &Path) -> io::Result<fs::File> {
    fs::create_dir_all(folder)?;
    let file = fs::File::create(folder.join(".lock"))?;
    file.lock()?;
    Ok(file)
}

/// Draws on standard error, and only on a terminal.
fn progress(bytes: Option<u64>, message: String) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes} {eta}");
    let bar = bytes.map_or_else(ProgressBar::no_length, ProgressBar::new).with_message(message);
    bar.with_style(style.expect("the template is valid")).with_finish(ProgressFinish::AndClear)
}

#[cfg(test)]
mod tests {
    use std::io::BufRead;
    use std::net::TcpListener;
    use std::thread;

    use super::*;

    /// Its weights are the bytes `abc`.
    const MODEL: Published = Published {
        name: "clinic/tiny",
        weights_sha256: Some("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"),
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
        Hub::Remote(endpoint)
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
    fn shards_are_copied_from_a_folder_and_none_from_outside_it() {
        let (from, to) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (source, model) = (from.path().join(MODEL.name), Published { weights_sha256: None, ..MODEL });
        fs::create_dir_all(&source).unwrap();
        for file in [CONFIG, TOKENIZER, "1.safetensors", "2.safetensors"] {
            fs::write(source.join(file), "{}").unwrap();
        }
        let fetch = |second: &str, into: &str| {
            let index = serde_json::json!({"weight_map": {"a": "1.safetensors", "b": second}});
            fs::write(source.join(SHARDS), index.to_string()).unwrap();
            Hub::Folder(from.path().into()).fetch(model, &to.path().join(into))
        };
        fetch("2.safetensors", "good").unwrap();
        assert!(to.path().join("good/2.safetensors").is_file() && is_complete(&to.path().join("good")));
        assert!(fetch("../2.safetensors", "bad").unwrap_err().message.contains("beside it"));
    }

    #[test]
    fn offline_nothing_is_fetched() {
        let (folder, hub) = (tempfile::tempdir().unwrap(), Hub::Offline);
        let error = hub.fetch(MODEL, folder.path()).unwrap_err();
        assert!(error.message.contains("clinic/tiny") && error.message.contains("HF_HUB_OFFLINE"), "{error}");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
