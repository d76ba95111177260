use anamnesis_store::{Action, Caller, DEFAULT_TENANT, Database, Forgetting, Patient, Role, Store};
use tempfile::TempDir;

use super::*;

struct Site {
    store: Store,
    caller: Caller,
    _folder: TempDir,
}

impl Site {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let store = Store::open(&Database::Sqlite(folder.path().join("data")), &folder.path().join("key")).unwrap();
        let caller = Caller { tenant: DEFAULT_TENANT.into(), roles: Role::ALL.into(), ..Caller::default() };
        Self { store, caller, _folder: folder }
    }

    fn write<T>(&self, work: impl FnOnce(&mut Transaction<'_>) -> Result<T>) -> Result<T> {
        self.store.write(&self.store.permit(&self.caller, Action::Train)?, work)
    }

    fn patient(&self) -> Patient {
        self.write(|transaction| transaction.create_patient()).unwrap()
    }

    fn judged(&self, owner: Owner<'_>, kind: Kind, parent: Option<&String>, passed: bool) -> String {
        let mut manifest = Manifest::new(kind, "base", &self.caller, 0);
        manifest.lineage.parent = parent.cloned();
        let check = Check { name: "recall".into(), passed, value: 0.0, limit: 0.0, failures: Vec::new() };
        let judge = |transaction: &mut Transaction<'_>| {
            save(transaction, owner, &mut manifest, b"weights")?;
            judge(transaction, owner, &manifest.id, vec![check])
        };
        self.write(judge).unwrap().id
    }

    fn states(&self, owner: Owner<'_>) -> Vec<State> {
        self.write(|transaction| list(transaction, owner)).unwrap().iter().rev().map(|found| found.state).collect()
    }
}

#[test]
fn only_a_pass_goes_live_and_a_rollback_brings_back_the_one_before() {
    let (site, owner) = (Site::new(), Owner::Tenant);
    let ids = [true, true, false].map(|passed| site.judged(owner, Kind::Domain, None, passed));
    assert_eq!(site.states(owner), [State::Replaced, State::Live, State::Refused]);
    let unchecked = site.write(|transaction| judge(transaction, owner, &ids[2], Vec::new())).unwrap();
    assert_eq!(unchecked.state, State::Refused);

    let back = || site.write(|transaction| rollback(transaction, owner, Kind::Domain));
    assert_eq!(back().unwrap().unwrap().id, ids[0]);
    assert_eq!(site.states(owner), [State::Live, State::Replaced, State::Refused]);
    assert!(back().unwrap().is_none());
    assert!(back().is_err());
}

#[test]
fn a_nap_is_live_only_on_its_own_sleep() {
    let site = Site::new();
    let patient = site.patient();
    let owner = Owner::Patient(&patient);
    let sleep = site.judged(owner, Kind::Sleep, None, true);
    site.judged(owner, Kind::Nap, Some(&sleep), true);
    assert_eq!(site.states(owner), [State::Live, State::Live]);
    site.judged(owner, Kind::Sleep, None, true);
    assert_eq!(site.states(owner), [State::Replaced, State::Replaced, State::Live]);
}

#[test]
fn erasing_or_forgetting_destroys_the_weights_that_the_patient_taught_and_no_others() {
    let site = Site::new();
    let [erased, forgetful, other] = [(); 3].map(|()| site.patient());
    let ids = [&other, &forgetful, &erased].map(|patient| {
        let id = site.judged(Owner::Tenant, Kind::Domain, None, true);
        site.write(|transaction| transaction.share_in_blobs(patient, &id, &[])).unwrap();
        id
    });
    let own = site.judged(Owner::Patient(&forgetful), Kind::Sleep, None, true);

    site.store.erase_patient(&site.store.chart_permit(&site.caller, Action::Erase, erased.id).unwrap()).unwrap();
    assert_eq!(site.states(Owner::Tenant), [State::Replaced, State::Live, State::Retired]);
    assert!(site.write(|transaction| weights(transaction, Owner::Tenant, &ids[2])).is_err());

    let permit = site.store.chart_permit(&site.caller, Action::Forget, forgetful.id).unwrap();
    site.store.forget(&permit, &Forgetting::default(), &|_| false, ("embedder", &[])).unwrap();
    assert_eq!(site.states(Owner::Tenant), [State::Live, State::Retired, State::Retired]);
    assert!(site.write(|transaction| weights(transaction, Owner::Patient(&forgetful), &own)).is_err());
    assert_eq!(site.write(|transaction| weights(transaction, Owner::Tenant, &ids[0])).unwrap(), b"weights");
}
