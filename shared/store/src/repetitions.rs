//! What repeats the words of a record that has left a chart. They may be another patient's, so they must not stay under
//! this one's key, where an export would show them and the other's erasure would miss them.

use anamnesis_core::{RecordId, Result};
use diesel::prelude::*;
use rustc_hash::FxHashSet;
use serde::Deserialize;

use crate::encoding::decode;
use crate::schema::{ItemRow, items};
use crate::{Owner, Patient, Transaction};

/// The kinds of item that keep an answer.
const REPEATING: [&str; 3] = ["turn", "feedback", "derived.evaluation_cases"];

#[derive(Deserialize)]
struct Repetition {
    /// Without them, its words may come from any record.
    records: Option<Vec<RecordId>>,
}

impl Transaction<'_> {
    /// Deletes the kept answers that may rest on `gone`, unless the chart is under a legal hold. One whose records
    /// are not known goes only if these were another patient's.
    pub fn drop_repetitions(&mut self, chart: &Patient, gone: &FxHashSet<RecordId>, is_moved: bool) -> Result<()> {
        for member in self.members_of(chart)? {
            let own = items::table.filter(items::owner.eq(member.id.as_bytes())).filter(items::kind.eq_any(REPEATING));
            let rows: Vec<ItemRow> = sql!(self.connection, |c| own.load(c))?;
            if rows.is_empty() || self.safeguards_in_force(chart)?.hold.is_some() {
                continue;
            }
            for ItemRow { owner, kind, lookup, body, .. } in rows {
                let Repetition { records } =
                    decode(&self.open_sealed(Owner::Patient(&member), &kind, &lookup, body)?)?;
                if records
                    .map_or(is_moved && !gone.is_empty(), |records| records.iter().any(|record| gone.contains(record)))
                {
                    let row = items::table.find((&owner, &kind, &lookup));
                    sql!(self.connection, |c| diesel::delete(row).execute(c))?;
                }
            }
        }
        Ok(())
    }
}
