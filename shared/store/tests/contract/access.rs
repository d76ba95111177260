use anamnesis_core::{Code, Coding, Concept, Detail, DetailKind, Filed, Label, PatientId, SourceId};
use anamnesis_store::{AccessPolicy, Action, Caller, Grant, Item, Owner, Role, Safeguards, Scopes};
use jiff::{Timestamp, ToSpan};

use crate::site::{Memo, Scratch, Site, code, file, operator, problem, user};

#[test]
fn a_permit_needs_a_role_and_a_refusal_is_on_record() {
    for site in Site::each() {
        let patient = site.admit("gout").id;
        assert_eq!(code(site.store.chart_permit(&user("lee", &[Role::Clinician]), Action::Ask, patient)), None);
        assert_eq!(
            code(site.store.chart_permit(&user("kim", &[Role::Auditor]), Action::Ask, patient)),
            Some(Code::Forbidden)
        );
        let last = site.events().pop().unwrap();
        assert_eq!((&*last.subject, last.refused, last.patient), ("kim", Some(Code::Forbidden), Some(patient)));
        assert_eq!(code(site.store.chart_permit(&operator(), Action::Ask, PatientId::random())), Some(Code::NotFound));
    }
}

#[test]
fn tenants_stay_apart() {
    for site in Site::each() {
        let (patient, other) = (site.admit("gout"), Caller { tenant: "north".into(), ..operator() });
        site.write(|transaction| transaction.put(Owner::Tenant, "rota", &Memo("ours".into())));
        site.store.create_tenant(&other).unwrap();
        assert_eq!(code(site.store.create_tenant(&other)), Some(Code::Conflict));
        assert_eq!(code(site.store.chart_permit(&other, Action::Ask, patient.id)), Some(Code::NotFound));
        let checked = site.store.read(&site.store.permit(&other, Action::Search).unwrap(), |transaction| {
            assert!(transaction.find_patients(&["gout"])?.concat().is_empty() && transaction.patient_ids()?.is_empty());
            assert!(transaction.versions(&[crate::site::key_of(&problem("gout", &[]))])?.concat().is_empty());
            assert!(transaction.entries_about(patient.id)?.is_empty());
            transaction.get::<Memo>(Owner::Tenant, "rota")
        });
        assert_eq!(checked, Ok(None));
    }
}

#[test]
fn grants_and_broken_glass_open_one_chart_until_they_end() {
    for site in Site::each() {
        let (patient, other) = (site.admit("gout"), site.admit("croup"));
        let (past, future) = (Timestamp::now() - 1.minute(), Timestamp::now() + 1.hour());
        let grants = [("team", false, None), ("cleared", true, Some(future)), ("lapsed", true, Some(past))];
        let safeguards = Safeguards {
            grants: grants.map(|(name, restricted, until)| (name.into(), Grant { restricted, until })).into(),
            broken_glass: [("urgent".into(), future), ("late".into(), past)].into(),
            ..Safeguards::default()
        };
        site.write(|transaction| {
            transaction.put(
                Owner::Tenant,
                AccessPolicy::KIND,
                &AccessPolicy { care_teams: true, ..Default::default() },
            )?;
            transaction.put(Owner::Patient(&patient), Safeguards::KIND, &safeguards)
        });
        let restricted = Filed { labels: vec![Label("R".into())], ..problem("c", &[]) };
        let sees = |name, action, patient| {
            let permit = site.store.chart_permit(&user(name, &Role::ALL), action, patient);
            permit.ok().map(|permit| permit.sight().sees(&restricted))
        };
        let seen =
            ["team", "cleared", "urgent", "lapsed", "late", "stranger"].map(|name| sees(name, Action::Ask, patient.id));
        assert_eq!(seen, [Some(false), Some(true), Some(true), None, None, None]);
        assert_eq!(sees("urgent", Action::Ask, other.id), None);
        assert_eq!(sees("cleared", Action::Cohort, patient.id), Some(false));
    }
}

#[test]
fn an_opt_out_and_a_binding_follow_a_merge() {
    for site in Site::each() {
        let (retired, survivor, other) = (site.admit("gout"), site.admit("croup"), site.admit("mumps"));
        site.write(|transaction| {
            let opted_out = Safeguards { research_opt_out: true, ..Safeguards::default() };
            transaction.put(Owner::Patient(&retired), Safeguards::KIND, &opted_out)?;
            transaction.set_merged_into(&retired, Some(survivor.id))
        });
        assert_eq!(code(site.store.chart_permit(&operator(), Action::Cohort, survivor.id)), Some(Code::Forbidden));
        let bound = Caller { patient: Some(retired.id), ..operator() };
        assert_eq!(code(site.store.chart_permit(&bound, Action::Ask, survivor.id)), None);
        assert_eq!(code(site.store.chart_permit(&bound, Action::Ask, other.id)), Some(Code::NotFound));
        assert_eq!(code(site.store.permit(&bound, Action::Ask)), Some(Code::Forbidden));
    }
}

#[test]
fn scopes_grant_what_they_say_and_nothing_else() {
    let site = Site::on(Scratch::sqlite());
    let patient = site.admit("gout");
    let mut result = Filed { source: SourceId::new("Observation", "o"), ..problem("o", &["Sodium"]) };
    let laboratory = Concept { label: String::new(), codings: vec![Coding::sent("urn:kinds", "laboratory", None)] };
    result.facts[0].details.push(Detail { kind: DetailKind::Category, value: laboratory });
    for (scopes, sees_result, sees_problem, may_write) in [
        ("user/*.read", true, true, false),
        ("system/*.*", true, true, true),
        ("user/*.write", false, false, true),
        ("user/*.cud?category=laboratory user/Observation.cruds", true, false, false),
        ("openid user/Observation.rs", true, false, false),
        ("user/Observation.rs?category=urn:kinds|laboratory", true, false, false),
        ("user/Observation.rs?category=survey,laboratory", true, false, false),
        ("user/Observation.rs?category=urn:other|laboratory", false, false, false),
        ("user/Observation.rs?category=laboratory&category=survey", false, false, false),
        ("user/Observation.rs?category=laboratory&code=1 user/Condition.rs", false, true, false),
        ("user/*.rs?category:not=survey user/*.rs?", false, false, false),
        ("user/*.sr user/*.search user/*. user/observation.rs", false, false, false),
        ("patient/*.cruds", false, false, false),
        ("", false, false, false),
    ] {
        let caller = Caller { scopes: Some(Scopes::parse(scopes, false)), ..operator() };
        let permit = site.store.chart_permit(&caller, Action::Chat, patient.id).ok();
        let sees = |filed| permit.as_ref().is_some_and(|permit| permit.sight().sees(filed));
        let can_ingest = site.store.permit(&caller, Action::Ingest).is_ok();
        assert_eq!(
            (sees(&result), sees(&problem("c", &[])), can_ingest),
            (sees_result, sees_problem, may_write),
            "{scopes}"
        );
        if let Some(permit) = &permit {
            assert_eq!(site.store.write(permit, |transaction| file(transaction, &patient, &result)).is_ok(), may_write);
        }
    }
}
