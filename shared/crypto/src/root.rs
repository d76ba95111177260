//! The root key's file: 64 hexadecimal digits, readable by its owner alone.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anamnesis_core::{Error, Result};
use zeroize::Zeroizing;

use crate::Key;

/// `None` if there is no such file.
pub fn read(file: &Path) -> Result<Option<Key>> {
    let text = match std::fs::read(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        other => Zeroizing::new(other.map_err(|error| failure(file, error))?),
    };
    let mut bytes = Zeroizing::new([0; 32]);
    hex::decode_to_slice(text.trim_ascii(), bytes.as_mut_slice())
        .map_err(|_| failure(file, "it does not hold 64 hexadecimal digits"))?;
    Ok(Some(Key::new(*bytes)))
}

/// Writes a new key, unless another process has just done so, and returns what the file then holds.
pub fn create(file: &Path) -> Result<Key> {
    write_new(file).map_err(|error| failure(file, error))?;
    read(file)?.ok_or_else(|| failure(file, "it vanished after it was written"))
}

fn write_new(file: &Path) -> std::io::Result<()> {
    let file = std::path::absolute(file)?;
    let folder = file.parent().unwrap_or(&file);
    std::fs::create_dir_all(folder)?;
    // A temporary file has mode 0600, and appears under its name only once it is whole.
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(draft, "{}", *Zeroizing::new(hex::encode(Key::random().bytes())))?;
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(&file) {
        Err(failed) if failed.error.kind() != ErrorKind::AlreadyExists => Err(failed.error),
        _ if cfg!(unix) => std::fs::File::open(folder)?.sync_all(),
        _ => Ok(()),
    }
}

fn failure(file: &Path, cause: impl std::fmt::Display) -> Error {
    Error::configuration(format!("the root key file {}: {cause}", file.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_is_private_and_never_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("keys/root.key");
        assert!(read(&file).unwrap().is_none());
        assert_eq!(create(&file).unwrap().bytes(), create(&file).unwrap().bytes());
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::PermissionsExt::mode(&file.metadata().unwrap().permissions()) & 0o777, 0o600);
    }
}
