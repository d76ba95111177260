//! Drugs, places and staff belong to no patient. A chart looks their names up when it is built, so they may arrive in any order.

use anamnesis_core::{Concept, Digest, DirectoryEntry, Fact, Feed, Filed, Label, Link, Result, Role, Version};
use anamnesis_store::{Item, Owner, Transaction};
use itertools::Itertools;
use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

/// Stored under each key that names it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Listing {
    pub entry: DirectoryEntry,
    pub version: Version,
    #[serde(default)]
    pub recorded: Timestamp,
    /// They pass to the records that name this drug.
    #[serde(default)]
    pub labels: Vec<Label>,
    /// Of every version that has been sent.
    pub fingerprints: Vec<Digest>,
}

impl Item for Listing {
    const KIND: &'static str = "directory";
}

/// The listings that some records point to.
#[derive(Default)]
pub struct Directory(FxHashMap<String, Listing>);

fn key(link: &Link, feed: &Feed) -> Option<String> {
    let is_listed = matches!(link.role, Role::Drug | Role::Place | Role::Performer | Role::Requester);
    link.target.as_ref().filter(|_| is_listed).map(|target| target.key(feed))
}

impl Directory {
    pub fn load<'a>(transaction: &mut Transaction<'_>, records: impl Iterator<Item = &'a Filed>) -> Result<Self> {
        let mut wanted = FxHashSet::default();
        for filed in records {
            let links = filed.facts.iter().flat_map(|fact| &fact.links);
            wanted.extend(links.filter_map(|link| Some((key(link, &filed.feed)?, &filed.feed))));
        }
        let mut listings = transaction.get_many::<Listing>(Owner::Tenant, wanted.iter().map(|(key, _)| key.clone()))?;
        let parts = wanted
            .iter()
            .filter_map(|(name, feed)| Some(listings.get(name)?.entry.parts.iter().filter_map(|part| key(part, feed))));
        let parts = parts.flatten().collect_vec();
        listings.extend(transaction.get_many(Owner::Tenant, parts)?);
        Ok(Self(listings))
    }

    pub(crate) fn last_labelled(&self) -> Option<Timestamp> {
        self.0.values().filter(|listing| !listing.labels.is_empty()).map(|listing| listing.recorded).max()
    }

    pub(crate) fn labels(&self, key: &str) -> &[Label] {
        self.0.get(key).map_or(&[], |listing| &listing.labels)
    }

    fn entry(&self, link: &Link, feed: &Feed) -> Option<&DirectoryEntry> {
        self.0.get(&key(link, feed)?).map(|listing| &listing.entry)
    }

    /// A mixture ends with one drug link for each ingredient. A drug that has not arrived has its link's name, or none.
    pub(crate) fn name_links(&self, fact: &mut Fact, feed: &Feed) {
        let mut links = Vec::with_capacity(fact.links.len());
        for link in std::mem::take(&mut fact.links) {
            let Some(entry) = self.entry(&link, feed) else {
                if link.role == Role::Drug && fact.concept.label.is_empty() {
                    fact.concept.label = link.name.clone().unwrap_or_default();
                }
                links.push(link);
                continue;
            };
            let is_drug = link.role == Role::Drug;
            let parts = entry.parts.iter().filter_map(|part| Some((part, self.concept(part, feed)?))).collect_vec();
            if is_drug {
                let mixed = || Concept {
                    label: parts.iter().map(|(_, concept)| &concept.label).join(" + "),
                    codings: parts.iter().flat_map(|(_, concept)| concept.codings.clone()).collect(),
                };
                let concept = if entry.concept.label.is_empty() { mixed() } else { entry.concept.clone() };
                if !concept.label.is_empty() {
                    fact.concept = concept;
                }
            }
            if is_drug && !parts.is_empty() {
                links.extend(
                    parts.into_iter().map(|(part, concept)| Link { name: Some(concept.label), ..part.clone() }),
                );
            } else {
                // A record names its staff in its own way, often with a title.
                let own = link.name.clone().filter(|_| matches!(link.role, Role::Performer | Role::Requester));
                let listed = || Some(entry.concept.label.clone()).filter(|name| !name.is_empty());
                let name = own.or_else(listed).or(link.name.clone());
                links.push(Link { name, ..link });
            }
        }
        fact.links = links;
    }

    fn concept(&self, part: &Link, feed: &Feed) -> Option<Concept> {
        self.entry(part, feed).map(|entry| entry.concept.clone()).or_else(|| part.name.as_ref().map(Concept::named))
    }
}
