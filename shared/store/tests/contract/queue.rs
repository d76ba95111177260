use std::time::Duration;

use anamnesis_core::{Code, JobId};
use anamnesis_store::{Action, Caller, Lease, Owner, Place, Store};
use itertools::Itertools;
use jiff::Timestamp;

use crate::site::{Memo, Site, code, operator};

const LANE: &str = "records";
const LONG: Duration = Duration::from_secs(600);

fn of(tenant: &str) -> Caller {
    Caller { tenant: tenant.into(), ..operator() }
}

fn submit(store: &Store, tenant: &str, is_ordered: bool) -> JobId {
    let (job, place) = (JobId::random(), Place { lane: LANE, is_ordered, submitted: Timestamp::now() });
    let permit = store.permit(&of(tenant), Action::Job).unwrap();
    store.write(&permit, |transaction| transaction.enqueue(job, place)).unwrap();
    job
}

fn finish(store: &Store, tenant: &str, job: JobId) {
    store.write(&store.permit(&of(tenant), Action::Job).unwrap(), |transaction| transaction.dequeue(job)).unwrap();
}

#[test]
fn each_job_goes_to_one_worker() {
    for site in Site::each() {
        let submitted = (0..24).map(|_| submit(&site.store, "default", false)).sorted().collect_vec();
        let take_all = || {
            let store = site.reopen();
            std::iter::from_fn(|| store.take_job(LANE, LONG).unwrap()).map(|taken| taken.lease.job).collect_vec()
        };
        let taken = std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(take_all)).map(|one| one.join().unwrap()));
        assert_eq!(taken.concat().into_iter().sorted().collect_vec(), submitted);
    }
}

#[test]
fn a_worker_that_has_lost_its_job_writes_nothing() {
    for site in Site::each() {
        let (store, job) = (&site.store, submit(&site.store, "default", false));
        let write = |lease: &Lease, text: &str| {
            let permit = store.permit(&Caller { lease: Some(lease.clone()), ..operator() }, Action::Ingest)?;
            store.write(&permit, |transaction| transaction.put(Owner::Tenant, "memo", &Memo(text.into())))
        };
        let late = store.take_job(LANE, Duration::ZERO).unwrap().unwrap();
        write(&late.lease, "nobody has taken over yet").unwrap();
        let next = store.take_job(LANE, LONG).unwrap().unwrap();
        assert_eq!((next.lease.job, next.attempts), (job, 2));
        write(&next.lease, "the next").unwrap();
        assert_eq!(code(write(&late.lease, "the late")), Some(Code::Conflict));
        store.renew_lease(&late.lease, Duration::ZERO).unwrap();
        assert!(!store.has_free_job(LANE).unwrap());

        finish(store, "default", job);
        assert_eq!(code(write(&next.lease, "after a cancellation")), Some(Code::Conflict));
        assert_eq!(site.write(|transaction| transaction.get(Owner::Tenant, "memo")), Some(Memo("the next".into())));
    }
}

#[test]
fn tenants_take_turns() {
    for site in Site::each() {
        let store = &site.store;
        store.create_tenant(&of("north")).unwrap();
        for tenant in ["default"; 5].into_iter().chain(["north"; 3]) {
            submit(store, tenant, false);
        }
        let take = || store.take_job(LANE, LONG).unwrap().unwrap();
        let in_turn = [(); 4].map(|()| {
            let taken = take();
            finish(store, &taken.tenant, taken.lease.job);
            taken.tenant
        });
        assert_eq!(in_turn, ["default", "north", "default", "north"]);
        assert_eq!([take().tenant, take().tenant], ["default", "north"], "nor does one take every worker");
        assert!(store.take_job("training", LONG).unwrap().is_none());
    }
}

#[test]
fn an_ordered_job_waits_for_the_one_before() {
    for site in Site::each() {
        let store = &site.store;
        let [first, second, unordered] = [true, true, false].map(|is_ordered| submit(store, "default", is_ordered));
        let take = || store.take_job(LANE, LONG).unwrap().map(|taken| taken.lease.job);
        assert_eq!([take(), take(), take()], [Some(first), Some(unordered), None]);
        finish(store, "default", first);
        assert_eq!(take(), Some(second));
    }
}
