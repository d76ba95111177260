use anamnesis_core::{Code, Error};
use anamnesis_store::{Action, Caller, Owner, PendingState, Store};

use crate::site::{Memo, Scratch, Site, code, operator, waiting_for};

#[test]
fn a_wrong_or_missing_root_key_opens_nothing_and_is_not_replaced() {
    for site in Site::each() {
        let (missing, wrong) = (site.scratch.path("missing.key"), site.scratch.path("wrong.key"));
        anamnesis_crypto::root::create(&wrong).unwrap();
        for (file, problem) in [(&missing, "does not exist"), (&wrong, "does not open this store")] {
            assert!(Store::open(&site.scratch.database, file).err().unwrap().message.contains(problem));
        }
        assert!(!missing.exists());
    }
}

#[test]
fn a_tenant_rotation_that_is_cut_short_loses_nothing_and_resumes() {
    for site in Site::each() {
        let patient = site.admit("gout").id;
        site.write(|transaction| {
            (0..600).try_for_each(|_| transaction.create_patient().map(drop))?;
            transaction.park(&[waiting_for("croup")])?;
            transaction.put(Owner::Tenant, "rota", &Memo("kept".into()))
        });
        let old_permit = site.store.permit(&operator(), Action::Ingest).unwrap();
        let reads_all = || {
            let read = site.store.read(&old_permit, |transaction| {
                let waiting = transaction.pending_ids(PendingState::WaitingForPatient)?;
                let patients =
                    transaction.patient_ids()?.into_iter().filter(|id| transaction.patient(*id).is_ok()).count();
                Ok((patients, transaction.open_pending(&waiting)?.len(), transaction.get(Owner::Tenant, "rota")?))
            });
            assert_eq!(read, Ok((601, 1, Some(Memo("kept".into())))));
        };
        site.execute("CREATE TABLE earlier AS SELECT * FROM patients");
        assert!(site.store.rotate_tenant_key(&operator(), |_| Err(Error::internal("killed"))).is_err());
        assert_eq!(site.count("patients p, earlier e WHERE p.id = e.id AND p.wrapped_key = e.wrapped_key"), 101);
        reads_all();
        site.reopen().rotate_tenant_key(&operator(), |_| Ok(())).unwrap();
        reads_all();
        site.verify().unwrap();
        site.execute("DELETE FROM patients; INSERT INTO patients SELECT * FROM earlier");
        assert_eq!(code(site.labels(patient)), Some(Code::Internal), "the old key must be gone");
    }
}

#[test]
fn a_root_rotation_is_followed_by_open_stores_and_finished_after_a_kill() {
    for site in Site::each() {
        let patient = site.admit("gout").id;
        site.store.back_up(&operator(), &site.scratch.path("backup")).unwrap();
        let old = site.reopen().rotate_root_key(&operator()).unwrap();
        site.store.create_tenant(&Caller { tenant: "north".into(), ..operator() }).unwrap();
        assert_eq!(site.labels(patient).unwrap(), ["gout"]);
        assert_eq!(code(Store::open(&site.scratch.database, &old)), Some(Code::Configuration));

        // All that a rotation has done if it is killed before it reaches the database.
        anamnesis_crypto::root::replace(&site.key_file).unwrap();
        assert_eq!(site.labels(patient).unwrap(), ["gout"]);
        site.reopen();
        assert_eq!(site.restored("backup", Scratch::sqlite()).labels(patient).unwrap(), ["gout"]);
        std::fs::remove_dir_all(old.parent().unwrap()).unwrap();
        site.reopen().tenant("north").unwrap();
        assert_eq!(site.labels(patient).unwrap(), ["gout"]);
    }
}
