use std::path::PathBuf;

use anamnesis_core::Result;
use anamnesis_store::Store;

use crate::installation::Installation;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Rotate keys, while the store stays in use
    #[command(subcommand)]
    Keys(Keys),
    /// Write every tenant to one encrypted file, which holds no root key
    Backup { file: PathBuf },
    /// Fill a new store from a backup; what was erased since stays erased
    Restore { file: PathBuf },
}

#[derive(clap::Subcommand)]
pub enum Keys {
    /// Replace a key. If this is cut short, run it again
    Rotate { key: Rotated },
}

#[derive(Clone, clap::ValueEnum)]
pub enum Rotated {
    /// It wraps every tenant's keys
    Root,
    /// It wraps the keys of the tenant's patients
    Tenant,
    /// It signs the tenant's own tokens, which all stop working
    Tokens,
}

impl Command {
    pub fn run(self, installation: &Installation) -> Result<()> {
        let caller = &installation.operator();
        match self {
            Self::Keys(Keys::Rotate { key: Rotated::Root }) => {
                let retired = installation.store()?.rotate_root_key(caller)?;
                say!("rotated the root key; delete {} once no backup needs the old one", retired.display())
            }
            Self::Keys(Keys::Rotate { key: Rotated::Tenant }) => {
                let mut count = 0;
                installation.store()?.rotate_tenant_key(caller, |batch| {
                    count += batch;
                    Ok(())
                })?;
                say!("rotated the key of {}, and sealed {count} values again", caller.tenant)
            }
            Self::Keys(Keys::Rotate { key: Rotated::Tokens }) => {
                installation.store()?.rotate_token_key(caller)?;
                say!("rotated the token key of {}: its earlier tokens no longer work", caller.tenant)
            }
            Self::Backup { file } => {
                let rows = installation.store()?.back_up(caller, &file)?;
                say!("wrote {rows} rows to {}; a restore also needs the root key and its ledger", file.display())
            }
            Self::Restore { file } => {
                let rows = Store::restore(&installation.database()?, &installation.key_file()?, caller, &file)?;
                say!("restored {rows} rows; grants and settings are as they were when the backup was made")
            }
        }
    }
}
