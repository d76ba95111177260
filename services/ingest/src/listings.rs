//! Files drugs, places and staff in the tenant's directory.

use anamnesis_core::{Content, FactKind, Record, Reference, Result};
use anamnesis_memory::Listing;
use anamnesis_store::{Owner, Transaction};

use crate::Ingest;

impl Ingest<'_> {
    pub(crate) fn list(&mut self, transaction: &mut Transaction<'_>, records: Vec<Record>) -> Result<()> {
        let mut has_changed = false;
        for Record { source, aliases, version, fingerprint, content, .. } in records {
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
                    fingerprints: stored.map(|stored| stored.fingerprints).unwrap_or_default(),
                },
            };
            listing.fingerprints.push(fingerprint);
            for key in aliases.iter().map(|alias| alias.key(&self.feed)).chain([key]) {
                transaction.put(Owner::Tenant, &key, &listing)?;
            }
            has_changed = true;
        }
        if has_changed { transaction.directory_changed() } else { Ok(()) }
    }
}
