//! A tenant's settings by name, as JSON.

use anamnesis_core::{Error, Result};
use anamnesis_deid::Deidentifier;
use anamnesis_memory::{Conventions, Deidentification};
use anamnesis_store::{Action, Caller, Item, Owner, Store, Transaction};
use serde_json::{Map, Value};

pub(crate) struct Setting {
    name: &'static str,
    read: fn(&mut Transaction<'_>) -> Result<Value>,
    write: Box<Write>,
}

type Write = dyn Fn(&mut Transaction<'_>, Value) -> Result<()>;

impl Setting {
    /// `check` refuses a value that has the right shape but could not be used.
    pub(crate) fn of<T: Item + Default + 'static>(check: fn(&T) -> Result<()>) -> Self {
        Self {
            name: T::KIND,
            read: |transaction| serde_json::to_value(transaction.setting::<T>()?).map_err(Error::internal),
            write: Box::new(move |transaction, value| {
                let value: T = serde_json::from_value(value).map_err(|error| Error::invalid(error).at(T::KIND))?;
                check(&value)?;
                transaction.put(Owner::Tenant, T::KIND, &value)
            }),
        }
    }
}

fn all() -> Vec<Setting> {
    let of_text = [
        Setting::of::<Conventions>(|_| Ok(())),
        Setting::of::<anamnesis_trainer::Training>(|_| Ok(())),
        Setting::of::<Deidentification>(|setting| Deidentifier::new(&setting.0).map(drop)),
    ];
    of_text.into_iter().chain(crate::access_settings::all()).chain(crate::chat_settings::all()).collect()
}

pub fn show(store: &Store, caller: &Caller) -> Result<Map<String, Value>> {
    store.write(&store.permit(caller, Action::Configure)?, |transaction| {
        all().iter().map(|setting| Ok((setting.name.into(), (setting.read)(transaction)?))).collect()
    })
}

/// Replaces one setting whole.
pub fn set(store: &Store, caller: &Caller, name: &str, value: Value) -> Result<()> {
    let (permit, all) = (store.permit(caller, Action::Configure)?, all());
    let setting = all.iter().find(|setting| setting.name == name).ok_or_else(|| {
        let names: Vec<_> = all.iter().map(|setting| setting.name).collect();
        Error::not_found(format!("no such setting; there are {}", names.join(", ")))
    })?;
    store.write(&permit, |transaction| (setting.write)(transaction, value))
}
