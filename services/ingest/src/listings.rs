//! Files drugs, places and staff in the tenant's directory.

use anamnesis_core::{Content, FactKind, Record, Reference, Result, SourceId};
use anamnesis_memory::Listing;
use anamnesis_memory::adapters::retire_outdated;
use anamnesis_store::{Owner, Transaction};
use jiff::Timestamp;

use crate::Ingest;

impl Ingest<'_> {
    /// Bundles often number their drugs from 1. Where a known id comes with another drug, for records that are all new, it
    /// gets an id of its own, so that earlier orders keep the drug that they named.
    pub(crate) fn separate_reused(
        &self,
        transaction: &mut Transaction<'_>,
        listed: &mut [Record],
        records: &mut [Record],
    ) -> Result<()> {
        let key = |source: &SourceId| Reference::from(source).key(&self.feed);
        for record in listed.iter_mut().filter(|record| record.source.kind() == "Medication") {
            let Content::Directory(entry) = &record.content else { continue };
            let Some(stored) = transaction.get::<Listing>(Owner::Tenant, &key(&record.source))? else { continue };
            if stored.entry.concept.label == entry.concept.label || stored.fingerprints.contains(&record.fingerprint) {
                continue;
            }
            let (old, own) =
                (Reference::from(&record.source), SourceId(format!("{}~{}", record.source, record.fingerprint)));
            let users = records.iter_mut().filter_map(|user| {
                let name = key(&user.source);
                targets(user).any(|target| *target == old).then_some(name)
            });
            let users: Vec<_> = users.collect();
            let is_reused = !users.is_empty() && transaction.versions(&users)?.iter().all(Vec::is_empty);
            if is_reused || transaction.get::<Listing>(Owner::Tenant, &key(&own))?.is_some() {
                records
                    .iter_mut()
                    .flat_map(targets)
                    .filter(|target| **target == old)
                    .for_each(|target| *target = Reference::from(&own));
                (record.source, record.aliases) = (own, Vec::new());
            }
        }
        Ok(())
    }

    pub(crate) fn list(&mut self, transaction: &mut Transaction<'_>, records: Vec<Record>) -> Result<()> {
        let (mut has_changed, mut has_labels) = (false, false);
        for Record { source, aliases, version, labels, fingerprint, content, .. } in records {
            let Content::Directory(mut entry) = content else { continue };
            let key = Reference::from(&source).key(&self.feed);
            let stored: Option<Listing> = transaction.get(Owner::Tenant, &key)?;
            let is_new = stored.as_ref().is_none_or(|stored| !stored.fingerprints.contains(&fingerprint));
            self.tally.count(is_new);
            if !is_new {
                continue;
            }
            if source.kind() == "Medication" {
                entry.concept = self.coder.code(FactKind::DrugOrder, &entry.concept);
            }
            let mut listing = match stored {
                Some(stored) if version.compare(&stored.version).is_lt() => stored,
                stored => Listing {
                    entry,
                    version,
                    recorded: Timestamp::now(),
                    labels,
                    fingerprints: stored.map(|stored| stored.fingerprints).unwrap_or_default(),
                },
            };
            listing.fingerprints.push(fingerprint);
            for key in aliases.iter().map(|alias| alias.key(&self.feed)).chain([key]) {
                transaction.put(Owner::Tenant, &key, &listing)?;
            }
            has_changed = true;
            has_labels |= !listing.labels.is_empty();
        }
        if has_labels {
            transaction.sharers()?.into_iter().try_for_each(|patient| retire_outdated(transaction, patient))?;
        }
        if has_changed { transaction.directory_changed() } else { Ok(()) }
    }
}

fn targets(record: &mut Record) -> impl Iterator<Item = &mut Reference> {
    let facts = if let Content::Clinical { facts, .. } = &mut record.content { &mut facts[..] } else { &mut [] };
    facts.iter_mut().flat_map(|fact| &mut fact.links).filter_map(|link| link.target.as_mut())
}
