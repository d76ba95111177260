//! A bundle's entries, and the names by which they know each other.

use anamnesis_core::{ClinicalTime, Content, Digest, Error, Original, Record, Result, SourceId, Standing, Version};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::json::{self, Json};
use super::references::type_and_id;
use super::{Head, MEDIA_TYPE, labels, read_resource, resource};
use crate::readers::limits::{PARTS, RECORD_BYTES, too_many};
use crate::readers::{BATCH, Read, Sink, gathered};

/// How many bundles may lie one inside another.
const DEPTH: usize = 4;
/// How many labels a bundle may pass on to each of its entries.
const LABELS: usize = 64;

#[derive(Deserialize)]
struct Bundle<'a> {
    #[serde(borrow)]
    entry: Option<Vec<&'a RawValue>>,
    #[serde(borrow)]
    meta: Option<Json<'a>>,
    timestamp: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Sent<'a> {
    full_url: Option<String>,
    #[serde(borrow)]
    resource: Option<&'a RawValue>,
    #[serde(borrow)]
    request: Option<Json<'a>>,
}

struct Entry<'a> {
    full_url: Option<String>,
    request: Json<'a>,
    /// Empty where the entry has no resource.
    text: &'a str,
    kind: String,
    id: Option<String>,
}

/// What the URLs within one bundle stand for.
#[derive(Default)]
pub struct Names<'a> {
    by_url: FxHashMap<String, String>,
    /// Each `Type/id` whose server the bundle names: the same id on another server is another resource.
    placed: FxHashSet<String>,
    /// The servers that its entries are on.
    servers: FxHashSet<String>,
    binaries: FxHashMap<String, &'a str>,
    /// Those of the bundle, of the bundles around it, and of the Composition that makes it a document.
    pub labels: Vec<String>,
}

pub fn read(text: &str, name: &str, depth: usize, inherited: &[String], sink: &mut Sink) -> Result<()> {
    if depth == DEPTH {
        return Err(Error::invalid(format!("bundles are nested deeper than the limit of {DEPTH}")).at(name));
    }
    let bundle: Bundle = json::parse(text).map_err(|error| error.at(name))?;
    if bundle.entry.as_ref().is_some_and(|entries| entries.len() > PARTS) {
        return Err(too_many("entries", PARTS).at(name));
    }
    let written = bundle.meta.as_ref().and_then(|meta| meta.text("lastUpdated")).or(bundle.timestamp.as_deref());
    let written = written.and_then(|time| time.parse().ok());
    let mut entries: Vec<_> = bundle.entry.unwrap_or_default().into_par_iter().map(Entry::parse).enumerate().collect();
    let mut names = Names::of(&mut entries.iter_mut().filter_map(|(_, entry)| entry.as_mut().ok()).collect::<Vec<_>>());
    let parsed = entries.iter().filter_map(|(_, entry)| entry.as_ref().ok());
    names.labels = shared_labels(bundle.meta.as_ref(), parsed, inherited).map_err(|error| error.at(name))?;
    entries.sort_by_key(|(_, entry)| !entry.as_ref().is_ok_and(|entry| entry.kind == "Patient"));

    let read_entry = |(at, entry): &(usize, Result<Entry>)| {
        let place = || format!("{name} entry {}", at + 1);
        let reads = entry.as_ref().map_err(Clone::clone).and_then(|entry| match entry.kind.as_str() {
            _ if entry.request.text("method") == Some("DELETE") => Ok(vec![entry.deletion(written)?.into()]),
            "" => Ok(Vec::new()),
            "Bundle" => Ok(collect(entry.text, &place(), depth + 1, &names.labels)),
            kind if !resource::is_read(kind) => Ok(vec![Read::skipped(kind)]),
            _ => read_resource(entry.text, entry.id.as_deref(), entry.urn(), &names, &place),
        });
        reads.unwrap_or_else(|error| vec![Read::rejected(place(), error)])
    };
    entries.chunks(BATCH).try_for_each(|batch| sink(batch.par_iter().flat_map_iter(read_entry).collect()))
}

fn shared_labels<'a>(
    meta: Option<&Json>,
    entries: impl Iterator<Item = &'a Entry<'a>>,
    inherited: &[String],
) -> Result<Vec<String>> {
    let mut codes = inherited.to_vec();
    codes.extend(labels::passed_on(meta.unwrap_or(&Json::Null), "security.code").map_err(|error| error.at("meta"))?);
    for composition in entries.filter(|entry| entry.kind == "Composition") {
        codes.extend(labels::passed_on(&json::parse(composition.text)?, "confidentiality meta.security.code")?);
    }
    codes.sort_unstable();
    codes.dedup();
    if codes.len() > LABELS { Err(too_many("security labels", LABELS)) } else { Ok(codes) }
}

/// A bundle that is only a part of its input.
pub fn collect(text: &str, place: &str, depth: usize, inherited: &[String]) -> Vec<Read> {
    gathered(|sink| read(text, place, depth, inherited, sink))
        .unwrap_or_else(|error| vec![Read::rejected(place, error)])
}

impl<'a> Entry<'a> {
    fn parse(raw: &'a RawValue) -> Result<Self> {
        let Sent { full_url, resource, request } = json::parse(raw.get())?;
        let (text, request) = (resource.map_or("", RawValue::get), request.unwrap_or(Json::Null));
        let mut entry = Self { full_url, request, text, kind: String::new(), id: None };
        if !text.is_empty() {
            let head = Head::parse(text)?;
            entry.kind = head.kind()?.into();
            entry.id = head.id().map(Into::into).or_else(|| entry.id_from_urls());
        }
        Ok(entry)
    }

    fn id_from_urls(&self) -> Option<String> {
        let urls = [self.full_url.as_deref(), self.request.text("url")].into_iter().flatten();
        let stated = urls.filter_map(type_and_id).find_map(|name| name.strip_prefix(&self.kind)?.strip_prefix('/'));
        let search = self.request.text("ifNoneExist").or(self.request.text("url").filter(|url| url.contains('?')));
        let searched = search.and_then(|search| search.rsplit('?').next()).map(|query| Digest::of(query).to_string());
        stated.map(Into::into).or(searched)
    }

    /// Another server's records name a patient by the full URL.
    fn urn(&self) -> Option<&str> {
        self.full_url
            .as_deref()
            .filter(|url| url.starts_with("urn:") || self.kind == "Patient" && server(url).is_some())
    }

    fn deletion(&self, updated: Option<ClinicalTime>) -> Result<Record> {
        let url = self.request.text("url").and_then(type_and_id);
        let url = url.ok_or_else(|| Error::invalid("request.url: a deletion must name Type/id, not a search"))?;
        let entry = json!({"request": {"method": "DELETE", "url": url}});
        let text = json!({"resourceType": "Bundle", "timestamp": updated, "entry": [entry]}).to_string();
        Ok(Record {
            source: SourceId(url.into()),
            aliases: Vec::new(),
            version: Version { updated, number: None, standing: Standing::Withdrawn },
            labels: Vec::new(),
            fingerprint: Digest::of(&text),
            content: Content::Deletion,
            effect: Default::default(),
            original: Original { media_type: MEDIA_TYPE.into(), text },
        })
    }
}

impl<'a> Names<'a> {
    /// Gives an id to each entry that lacks one. Senders make new urns each time, or use the same ones for everybody,
    /// so it comes from the content: first with no urn in it, then with what each urn was found to stand for.
    fn of(entries: &mut [&mut Entry<'a>]) -> Self {
        let mut names = Self::default();
        entries.iter().for_each(|entry| names.add(entry));
        let mut unnamed: Vec<_> = entries.iter_mut().filter(|e| e.id.is_none() && !e.text.is_empty()).collect();
        for _ in 0..2 {
            unnamed.par_iter_mut().for_each(|entry| entry.id = names.id_from_content(entry.text));
            unnamed.iter().for_each(|entry| names.add(entry));
        }
        names
    }

    fn add(&mut self, entry: &Entry<'a>) {
        let name = entry.id.as_ref().map(|id| format!("{}/{id}", entry.kind));
        if entry.kind == "Binary" && entry.text.len() <= RECORD_BYTES {
            self.binaries.extend(name.clone().map(|name| (name, entry.text)));
        }
        let Some(url) = &entry.full_url else { return };
        if url.starts_with("http") {
            self.placed.extend(name.clone());
            self.servers.extend(server(url).map(Into::into));
        }
        self.by_url.insert(url.clone(), name.unwrap_or_default());
    }

    fn id_from_content(&self, text: &str) -> Option<String> {
        let mut json: Json = json::parse(Some(text).filter(|text| text.len() <= RECORD_BYTES)?).ok()?;
        self.rewrite(&mut json);
        Some(Digest::of(json.canonical()).to_string())
    }

    fn resolve<'s>(&'s self, url: &'s str) -> Option<&'s str> {
        let unversioned = url.split_once("/_history/").map_or(url, |(url, _)| url);
        let is_elsewhere = !self.servers.is_empty() && server(unversioned).is_some_and(|it| !self.servers.contains(it));
        let is_ours = |name: &&str| {
            *name == unversioned || !(self.placed.contains(*name) || is_elsewhere && name.starts_with("Patient/"))
        };
        self.by_url.get(unversioned).map(String::as_str).or_else(|| type_and_id(url).filter(is_ours))
    }

    /// Makes each reference `Type/id`, and moves each Binary of the bundle into the attachment that points to it.
    /// Returns the labels of those.
    pub fn rewrite(&self, json: &mut Json) -> Vec<String> {
        let (mut room, mut codes) = (RECORD_BYTES, Vec::new());
        json.for_each_object(&mut |object| {
            if let Some(url) = object.text("reference")
                && let Some(name) = self.resolve(url).filter(|name| *name != url)
            {
                object.set("reference", name.into());
            } else if !self.binaries.is_empty()
                && let Some(binary) = object.text("url").and_then(|url| self.binaries.get(self.resolve(url)?))
                && let Some(left) = room.checked_sub(binary.len())
                && let Ok(binary) = json::parse::<Json>(binary)
                && let Ok(own) = labels::passed_on(&binary, "meta.security.code")
                && codes.len() + own.len() <= LABELS
            {
                codes.extend(own);
                room = left;
                for field in ["contentType", "data"] {
                    if let Some(text) = binary.text(field) {
                        object.set(field, text.into());
                    }
                }
            }
        });
        codes
    }
}

/// What comes before `Type/id` in an absolute URL, without its scheme.
fn server(url: &str) -> Option<&str> {
    let (_, address) = url.split_once("://")?;
    address.strip_suffix(type_and_id(address)?)
}
