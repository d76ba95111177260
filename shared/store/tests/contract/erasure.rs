use anamnesis_core::{Code, Digest, Filed, PatientId};
use anamnesis_store::{
    Action, Caller, Forgetting, Hold, Item, Owner, Patient, Provider, Safeguards, Store, wording_of,
};
use itertools::Itertools;

use crate::site::{MANIFEST, Memo, Scratch, Site, code, file, key_of, operator, problem, waiting_for};

fn tables() -> impl Iterator<Item = &'static str> {
    MANIFEST.lines().skip(1).filter_map(|line| line.split('.').next()).dedup()
}

/// A patient with a row in every table that can hold one.
fn admit_fully(site: &Site, name: &str) -> Patient {
    let patient = site.admit(name);
    site.write(|transaction| {
        transaction.add_vectors(&patient, "model", &[(Digest::of(name), [1.0].into())])?;
        transaction.put(Owner::Patient(&patient), "memo", &Memo(name.into()))?;
        transaction.park(&[waiting_for(name)])
    });
    site.store.release(&site.permit(Action::Ask, patient.id), &"question", name, Vec::new()).unwrap();
    patient
}

fn erase(site: &Site, patient: PatientId) -> anamnesis_core::Result<Vec<PatientId>> {
    site.store.erase_patient(&site.permit(Action::Erase, patient)).map(|receipt| receipt.patients)
}

/// Forgets a record's first fact.
fn forget(site: &Site, patient: PatientId, filed: &Filed) -> anamnesis_core::Result<usize> {
    let what =
        Forgetting { records: [(key_of(filed), [wording_of(&filed.facts[0])].into())].into(), ..Default::default() };
    site.store.forget(&site.permit(Action::Forget, patient), &what, &|value| value == "rickets", ("model", &[]))
}

#[test]
fn erasure_takes_every_row_of_the_patient_and_of_those_merged_into_them() {
    for site in Site::each() {
        let [retired, survivor, other] = ["gout", "croup", "mumps"].map(|name| admit_fully(&site, name));
        site.write(|transaction| transaction.set_merged_into(&retired, Some(survivor.id)));
        assert_eq!(erase(&site, retired.id).unwrap(), [survivor.id, retired.id]);
        for rows in [
            "patients",
            "records",
            "vectors",
            "items",
            "pending",
            "handles WHERE is_name",
            "audit WHERE detail IS NOT NULL",
        ] {
            assert_eq!(site.count(rows), 1, "{rows}");
        }
        assert_eq!(site.labels(other.id).unwrap(), ["mumps"]);
        assert_eq!(site.write(|transaction| transaction.find_patients(&["gout"])), [[retired.id]], "a tombstone stays");
        site.verify().unwrap();
    }
}

#[test]
fn a_legal_hold_blocks_all_that_destroys() {
    for site in Site::each() {
        let patient = site.admit("gout");
        let held = Safeguards {
            hold: Some(Hold { reason: "a claim".into(), since: jiff::Timestamp::now() }),
            ..Default::default()
        };
        site.write(|transaction| transaction.put(Owner::Patient(&patient), Safeguards::KIND, &held));
        let tenant = site.store.erase_tenant(&site.store.permit(&operator(), Action::EraseTenant).unwrap());
        let outcomes = [
            code(tenant),
            code(erase(&site, patient.id)),
            code(forget(&site, patient.id, &problem("gout", &["gout"]))),
        ];
        assert_eq!(outcomes, [Some(Code::Conflict); 3]);
        assert_eq!(site.events().iter().filter(|event| event.refused.is_some()).count(), 3);
        site.reopen();
        assert_eq!(site.labels(patient.id).unwrap(), ["gout"]);
    }
}

#[test]
fn the_wrapped_key_of_an_erased_patient_is_in_no_file() {
    let site = Site::on(Scratch::sqlite());
    // Enough of them for the table's pages to have been split many times.
    let patients =
        site.write(|transaction| (0..1500).map(|_| transaction.create_patient()).collect::<Result<Vec<_>, _>>());
    let (query, erased) = ("SELECT wrapped_key AS value FROM patients", &patients[..20]);
    let before = site.bytes(query);
    erased.iter().for_each(|patient| drop(erase(&site, patient.id).unwrap()));
    let files =
        std::fs::read_dir(site.scratch.path("data")).unwrap().map(|file| std::fs::read(file.unwrap().path()).unwrap());
    let on_disk = files.concat();
    let found: std::collections::HashSet<_> =
        on_disk.windows(before[0].len()).filter(|bytes| bytes[0] == before[0][0]).collect();
    assert_eq!(before.iter().filter(|key| !found.contains(&key[..])).count(), erased.len());
}

#[test]
fn a_backup_holds_every_table_and_either_database_restores_it() {
    for site in Site::each() {
        let patient = admit_fully(&site, "gout");
        site.write(|transaction| transaction.put_provider(&Provider::default()));
        forget(&site, patient.id, &problem("absent", &["rickets"])).unwrap();
        let backup = site.scratch.path("backup");
        site.store.back_up(&operator(), &backup).unwrap();
        assert_eq!(code(site.store.back_up(&operator(), &backup)), Some(Code::Conflict));
        assert_eq!(
            code(Store::restore(&site.scratch.database, &site.key_file, &operator(), &backup)),
            Some(Code::Conflict)
        );
        for scratch in Scratch::each() {
            let whole = std::fs::read(&backup).unwrap();
            for damaged in [&whole[..whole.len() - 2], &whole[..whole.len() / 2], b"notes"] {
                std::fs::write(scratch.path("damaged"), damaged).unwrap();
                let outcome = Store::restore(&scratch.database, &site.key_file, &operator(), &scratch.path("damaged"));
                assert_eq!(code(outcome), Some(Code::Invalid));
            }
            let with_no_key = Store::restore(&scratch.database, &scratch.path("none.key"), &operator(), &backup);
            assert_eq!(code(with_no_key), Some(Code::Configuration));
            let restored = site.restored("backup", scratch);
            for table in tables() {
                assert_eq!(restored.count(table), site.count(table) + usize::from(table == "audit"), "{table}");
            }
            assert_eq!(restored.labels(patient.id).unwrap(), ["gout"]);
            restored.verify().unwrap();
        }
    }
}

#[test]
fn a_restored_backup_revives_nothing() {
    for (site, scratch) in Site::each().into_iter().zip(Scratch::each()) {
        let [erased, kept] = ["gout", "croup"].map(|name| admit_fully(&site, name));
        let (early, late) = (problem("early", &["rickets", "asthma"]), problem("late", &["scurvy", "eczema"]));
        let north = Caller { tenant: "north".into(), ..operator() };
        site.store.create_tenant(&north).unwrap();
        site.write(|transaction| {
            transaction.put(Owner::Patient(&kept), "said", &Memo("rickets".into()))?;
            let version = transaction.versions_of(&kept)?.remove(0);
            transaction.move_version(&version, &kept, &erased, kept.id)?;
            transaction.set_merged_into(&kept, Some(erased.id))?;
            let sealed =
                transaction.tenant().seal_record(&erased, kept.id, &early, Digest::of(""), &Default::default())?;
            transaction.insert_records(vec![sealed])
        });
        site.store.back_up(&operator(), &site.scratch.path("backup")).unwrap();

        site.write(|transaction| {
            for version in transaction.versions_of(&erased)?.iter().filter(|version| version.origin == kept.id) {
                transaction.move_version(version, &erased, &kept, kept.id)?;
            }
            transaction.set_merged_into(&kept, None)?;
            file(transaction, &kept, &late)
        });
        let newcomer = site.admit("mumps");
        assert_eq!([&early, &late].map(|filed| forget(&site, kept.id, filed).unwrap()), [1, 0]);
        [erased.id, newcomer.id].into_iter().for_each(|patient| drop(erase(&site, patient).unwrap()));
        site.store.erase_tenant(&site.store.permit(&north, Action::EraseTenant).unwrap()).unwrap();

        let restored = site.restored("backup", scratch);
        assert_eq!(code(restored.labels(erased.id)), Some(Code::NotFound));
        assert_eq!(restored.store.tenant_names().unwrap(), ["default"]);
        restored.write(|transaction| {
            assert_eq!(transaction.find_patients(&["mumps"])?, [[newcomer.id]], "a feed must not bring them in anew");
            assert_eq!(transaction.list::<Memo>(Owner::Patient(&kept))?, [Memo("croup".into())]);
            file(transaction, &kept, &late)
        });
        assert_eq!(restored.labels(kept.id).unwrap(), ["asthma", "croup", "eczema"]);
        restored.verify().unwrap();
    }
}

#[test]
fn erasing_a_tenant_empties_every_table_and_spares_the_others() {
    for site in Site::each() {
        let patient = admit_fully(&site, "gout");
        site.write(|transaction| transaction.put_provider(&Provider::default()));
        forget(&site, patient.id, &problem("absent", &["rickets"])).unwrap();
        site.store.create_tenant(&Caller { tenant: "north".into(), ..operator() }).unwrap();
        let permit = site.store.permit(&operator(), Action::EraseTenant).unwrap();
        assert_eq!(site.store.erase_tenant(&permit).unwrap().patients, [patient.id]);
        let left = tables().map(|table| (table, site.count(table))).filter(|(_, rows)| *rows > 0).collect_vec();
        assert_eq!(left, [("audit", 1), ("installation", 1), ("tenants", 2)]);
        assert_eq!(
            code(site.store.write(&permit, |_| Ok(()))),
            Some(Code::NotFound),
            "the default tenant is a new one"
        );
    }
}

#[test]
fn nothing_is_written_or_released_under_a_permit_from_before_an_erasure() {
    for site in Site::each() {
        let patient = site.admit("gout");
        let earlier = site.permit(Action::Ask, patient.id);
        site.store.erase_patient(&site.permit(Action::Erase, patient.id)).unwrap();
        assert_eq!(code(site.store.release(&earlier, &"question", "answer", Vec::new())), Some(Code::NotFound));
        assert_eq!(site.count("audit WHERE detail IS NOT NULL"), 0);
    }
}
