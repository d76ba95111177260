use anamnesis_core::Code;
use anamnesis_store::Action;

use crate::site::{Scratch, Site, code, file, operator, problem};

/// Its events 2 to 4 keep an answer.
fn with_answers(site: Site) -> Site {
    let patient = site.admit("gout").id;
    for answer in ["one", "two", "three"] {
        site.store.release(&site.permit(Action::Ask, patient), &"question", answer, Vec::new()).unwrap();
    }
    site
}

#[test]
fn an_edited_dropped_or_reordered_event_is_noticed() {
    for tampering in [
        "UPDATE audit SET event = detail WHERE sequence = 3",
        "DELETE FROM audit WHERE sequence = 2",
        "DELETE FROM audit WHERE sequence = 4",
        "UPDATE audit SET sequence = -1 WHERE sequence = 2; UPDATE audit SET sequence = 2 WHERE sequence = 3;
         UPDATE audit SET sequence = 3 WHERE sequence = -1",
        "UPDATE audit SET patient = NULL WHERE sequence = 3",
        "UPDATE audit SET detail = (SELECT detail FROM audit WHERE sequence = 2) WHERE sequence = 3",
        "UPDATE audit SET detail = NULL WHERE sequence = 3",
    ] {
        for site in Site::each().into_iter().map(with_answers) {
            site.execute(tampering);
            assert_eq!(code(site.verify()), Some(Code::Conflict), "{tampering}");
        }
    }
}

#[test]
fn only_a_checkpoint_shows_a_log_that_was_rolled_back() {
    for site in Site::each().into_iter().map(with_answers) {
        site.execute("CREATE TABLE earlier AS SELECT * FROM tenants");
        site.admit("croup");
        let checkpoint = site.verify().unwrap();
        let against =
            |checkpoint| site.store.verify_log(&site.store.permit(&operator(), Action::ReadAudit)?, &[checkpoint]);
        assert_eq!(code(against(checkpoint.clone())), None);
        let foreign = Site::on(Scratch::sqlite()).verify().unwrap();
        assert_eq!(code(against(foreign)), Some(Code::Conflict));

        site.execute(
            "DELETE FROM audit WHERE sequence > 4; DELETE FROM tenants; INSERT INTO tenants SELECT * FROM earlier",
        );
        assert!(against(checkpoint.clone()).unwrap_err().message.contains("it has 5 events"));
        assert_eq!(code(site.verify()), None);
        assert!(against(checkpoint).unwrap_err().message.contains("not the one that a checkpoint signed"));
    }
}

#[test]
fn if_the_audit_write_fails_nothing_is_released_or_written() {
    for site in Site::each() {
        let patient = site.admit("gout");
        let permit = site.permit(Action::Chat, patient.id);
        site.execute("ALTER TABLE audit RENAME TO elsewhere");
        assert_eq!(code(site.store.release(&permit, &"question", "answer", Vec::new())), Some(Code::Unavailable));
        let written = site.store.write(&permit, |transaction| file(transaction, &patient, &problem("c", &["croup"])));
        assert_eq!(code(written), Some(Code::Unavailable));
        site.execute("ALTER TABLE elsewhere RENAME TO audit");
        assert_eq!(site.labels(patient.id).unwrap(), ["gout"]);
        site.verify().unwrap();
    }
}

#[test]
fn writers_in_several_processes_keep_one_chain() {
    for site in Site::each() {
        let (patient, stores) = (site.admit("gout").id, [site.reopen(), site.reopen()]);
        std::thread::scope(|scope| {
            for store in stores.iter().chain(&stores) {
                let permit = store.chart_permit(&operator(), Action::Ask, patient).unwrap();
                scope.spawn(move || (0..10).for_each(|_| store.release(&permit, &"question", (), Vec::new()).unwrap()));
            }
        });
        assert_eq!(site.verify().unwrap().length, 1 + 40 + 1);
    }
}

#[test]
fn nothing_is_released_of_a_patient_who_was_erased_meanwhile() {
    for site in Site::each() {
        // This process knows where the erasure left the log, and the other does not.
        for store in [&site.store, &site.reopen()] {
            let patient = site.admit("gout").id;
            let permit = store.chart_permit(&operator(), Action::Ask, patient).unwrap();
            site.store.erase_patient(&site.permit(Action::Erase, patient)).unwrap();
            assert_eq!(code(store.release(&permit, &"question", "answer", Vec::new())), Some(Code::NotFound));
        }
        assert_eq!(site.count("audit WHERE detail IS NOT NULL"), 0);
        site.verify().unwrap();
    }
}
