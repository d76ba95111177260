use anamnesis_core::{Code, Digest, Error};
use anamnesis_store::{Action, Database, Owner, Pending, PendingState};
use itertools::Itertools;

use crate::site::{MANIFEST, Memo, Site, code, file, key_of, operator, problem, waiting_for};

#[test]
fn the_manifest_lists_every_column() {
    for site in Site::each() {
        let columns = site.words(match site.scratch.database {
            Database::Sqlite(_) => "SELECT t.name || '.' || c.name AS value FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'",
            Database::Postgres(_) => "SELECT table_name || '.' || column_name AS value FROM information_schema.columns WHERE table_schema = 'public'",
        });
        let listed = MANIFEST.lines().skip(1).map(|line| line.split('\t').collect_array::<3>().unwrap()[0]);
        assert_eq!(
            columns.iter().filter(|column| !column.starts_with("__diesel")).sorted().collect_vec(),
            listed.collect_vec()
        );
    }
}

#[test]
fn a_retired_version_leaves_the_chart_and_stays_in_history() {
    for site in Site::each() {
        let (patient, corrected) = (site.admit("gout"), problem("gout", &["pseudogout"]));
        let before = site.permit(Action::Ask, patient.id).patient().revision;
        let versions = site.write(|transaction| {
            let old = transaction.versions_of(&patient)?.remove(0);
            transaction.retire(&patient, &old)?;
            file(transaction, &patient, &corrected)?;
            assert!(transaction.original(&patient, &old)?.text.contains("\"gout\""));
            transaction.versions(&[key_of(&corrected)])
        });
        assert_eq!(versions[0].iter().map(|version| version.is_current).sorted().collect_vec(), [false, true]);
        assert_eq!(site.labels(patient.id).unwrap(), ["pseudogout"]);
        assert!(site.permit(Action::Ask, patient.id).patient().revision > before);
    }
}

#[test]
fn failed_work_leaves_nothing() {
    for site in Site::each() {
        let (patient, events) = (site.admit("gout"), site.events().len());
        let outcome = site.store.write(&site.store.permit(&operator(), Action::Ingest).unwrap(), |transaction| {
            file(transaction, &patient, &problem("c", &["croup"]))?;
            Err::<(), _>(Error::invalid("no"))
        });
        assert_eq!((code(outcome), site.events().len()), (Some(Code::Invalid), events));
        assert_eq!(site.labels(patient.id).unwrap(), ["gout"]);
    }
}

#[test]
fn items_and_vectors_belong_to_their_owner() {
    for site in Site::each() {
        let (one, other, text) = (site.admit("gout"), site.admit("croup"), Digest::of("text"));
        site.write(|transaction| {
            for (owner, words) in [(Owner::Patient(&one), "old"), (Owner::Patient(&one), "new"), (Owner::Tenant, "all")]
            {
                transaction.put(owner, "memo", &Memo(words.into()))?;
            }
            assert_eq!(transaction.list::<Memo>(Owner::Patient(&one))?, [Memo("new".into())]);
            assert_eq!(transaction.get::<Memo>(Owner::Patient(&other), "memo")?, None);
            assert_eq!(transaction.get_many::<Memo>(Owner::Tenant, ["memo".into(), "none".into()])?.len(), 1);
            assert!(
                transaction.remove::<Memo>(Owner::Tenant, "memo")?
                    && !transaction.remove::<Memo>(Owner::Tenant, "memo")?
            );
            transaction.add_vectors(&one, "model", &[(text, [0.5, -1.0].into())])?;
            assert_eq!(transaction.vectors(&one, "model", &[text])?, [Some([0.5, -1.0].into())]);
            assert_eq!(transaction.has_vectors(&one, "newer model", &[text])?, [false]);
            assert_eq!(transaction.has_vectors(&other, "model", &[text])?, [false]);
            Ok(())
        });
    }
}

#[test]
fn a_pending_record_is_kept_once_and_is_ready_when_its_patient_comes() {
    for site in Site::each() {
        let ready = || {
            site.write(|transaction| {
                let ids = transaction.ready_ids(PendingState::WaitingForPatient)?;
                transaction.open_pending(&ids)
            })
        };
        site.write(|transaction| transaction.park(&[waiting_for("gout"), waiting_for("croup")]));
        let arrivals = || site.words("SELECT CAST(arrival AS TEXT) AS value FROM pending ORDER BY arrival");
        let first = arrivals();
        site.write(|transaction| transaction.park(&[waiting_for("gout")]));
        assert_eq!(arrivals(), first);
        site.write(|transaction| transaction.park(&[Pending { state: PendingState::Held, ..waiting_for("croup") }]));
        assert_eq!(site.count("pending WHERE state = 'held'"), 1);
        assert_eq!((site.count("pending"), ready().len()), (2, 0));
        site.admit("gout");
        let released = ready();
        assert_eq!(released.iter().map(|pending| &pending.source).collect_vec(), ["Observation/of-gout"]);
        site.write(|transaction| transaction.unpark(&released));
        assert_eq!(site.count("pending"), 1);
    }
}

#[test]
fn ciphertext_moved_between_rows_columns_or_patients_does_not_open() {
    for moved in [
        "UPDATE records SET filed = (SELECT o.filed FROM records o WHERE o.patient = records.patient AND o.id <> records.id)",
        "UPDATE records SET filed = original",
        "UPDATE records SET patient = (SELECT p.id FROM patients p WHERE p.id <> records.patient)",
        "UPDATE patients SET wrapped_key = (SELECT p.wrapped_key FROM patients p ORDER BY p.id LIMIT 1)",
    ] {
        for site in Site::each() {
            let patients = ["gout", "croup"].map(|name| site.admit(name));
            for patient in &patients {
                site.write(|transaction| file(transaction, patient, &problem(&patient.id.to_string(), &["mumps"])));
            }
            site.execute(moved);
            assert!(patients.iter().any(|patient| code(site.labels(patient.id)) == Some(Code::Internal)), "{moved}");
        }
    }
}
