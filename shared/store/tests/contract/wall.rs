//! Row-level security, as PostgreSQL itself reports and enforces it.

use anamnesis_core::{Code, RecordId};
use anamnesis_store::{Action, Caller, Database, Owner, Store};

use crate::site::{Memo, Scratch, Site, code, operator};

fn on_postgres() -> Option<(Scratch, String)> {
    let scratch = Scratch::each().pop()?;
    let Database::Postgres(url) = scratch.database.clone() else { return None };
    Some((scratch, url))
}

#[test]
fn every_table_but_one_is_walled_under_a_role_that_owns_none() {
    let Some(site) = on_postgres().map(|(scratch, _)| Site::on(scratch)) else { return };
    let tables =
        "SELECT relname::text AS value FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace";
    let open = site.words(&format!("{tables} AND NOT (relrowsecurity AND relforcerowsecurity) ORDER BY 1"));
    assert_eq!(open, ["__diesel_schema_migrations", "installation"]);
    assert_eq!(site.words(&format!("{tables} AND relowner = 'anamnesis_service'::regrole")), [""; 0]);
    assert_eq!(site.store.verify_database().unwrap(), [""; 0], "the store's own connections are behind the wall");

    site.execute("ALTER TABLE records DISABLE ROW LEVEL SECURITY");
    assert_eq!(site.store.verify_database().unwrap(), ["row-level security is not in force on records"]);
    assert_eq!(site.reopen().verify_database().unwrap(), [""; 0]);
}

#[test]
fn a_query_that_forgets_its_tenant_reaches_no_other() {
    let Some(site) = on_postgres().map(|(scratch, _)| Site::on(scratch)) else { return };
    let (patient, north) = (site.admit("gout"), Caller { tenant: "north".into(), ..operator() });
    site.store.create_tenant(&north).unwrap();
    let permit = site.store.permit(&north, Action::Ingest).unwrap();
    // These queries name only the patient.
    site.write(|transaction| transaction.put(Owner::Patient(&patient), "memo", &Memo("hers".into())));
    assert_eq!(site.write(|transaction| transaction.chart_records(&patient)).len(), 1);
    assert!(site.store.read(&permit, |transaction| transaction.chart_records(&patient)).unwrap().is_empty());
    let overwrite = site.store.write(&permit, |it| it.put(Owner::Patient(&patient), "memo", &Memo("theirs".into())));
    assert_eq!(code(overwrite), Some(Code::Unavailable));
    assert!(!site.store.write(&permit, |it| it.remove::<Memo>(Owner::Patient(&patient), "memo")).unwrap());
}

#[test]
fn a_statement_that_stands_alone_is_walled_too() {
    let Some(site) = on_postgres().map(|(scratch, _)| Site::on(scratch)) else { return };
    let permit = site.permit(Action::Ask, site.admit("gout").id);
    assert_eq!(site.store.chart_records(&permit).unwrap().len(), 1);
    site.execute("UPDATE records SET tenant = id");
    assert!(site.store.chart_records(&permit).unwrap().is_empty());
}

#[test]
fn an_owner_without_other_rights_and_a_login_that_owns_nothing_are_walled_too() {
    let Some((scratch, url)) = on_postgres() else { return };
    let suffix = RecordId::random().to_string().replace('-', "");
    let [owner, member] = ["owner", "member"].map(|name| format!("anamnesis_test_{name}_{suffix}"));
    let as_user = |user: &str| Database::Postgres(format!("{url}?user={user}&password=test"));
    let site = Site::on(scratch);
    site.execute(&format!(
        "CREATE ROLE {owner} LOGIN PASSWORD 'test'; CREATE SCHEMA AUTHORIZATION {owner};
         CREATE ROLE {member} LOGIN PASSWORD 'test' IN ROLE anamnesis_service"
    ));
    for user in [&owner, &member] {
        let store = Store::open(&as_user(user), &site.key_file).unwrap();
        store.create_tenant(&Caller { tenant: user[..20].into(), ..operator() }).unwrap();
        assert_eq!(store.verify_database().unwrap(), [""; 0]);
    }
    site.execute(&format!("DROP OWNED BY {owner} CASCADE; DROP ROLE {owner}, {member}"));
}
