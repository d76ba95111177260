//! The root key's file: 64 hexadecimal digits, readable by its owner alone.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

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
    match write_whole(file, &text_of(&Key::random()), false) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(failure(file, error)),
        _ => existing(file),
    }
}

/// Puts a new key in the file. The old one is kept, since backups need it, in the file whose name is returned.
pub fn replace(file: &Path) -> Result<PathBuf> {
    // Two replacements at once would retire one key twice, and the other never.
    let lock = File::create(file.with_added_extension("lock")).map_err(|error| failure(file, error))?;
    lock.lock()?;
    let old = existing(file)?;
    let kept = retired_folder(file).join(format!("{}.key", &old.public_key()[..16]));
    write_whole(&kept, &text_of(&old), true).map_err(|error| failure(&kept, error))?;
    write_whole(file, &text_of(&Key::random()), true).map_err(|error| failure(file, error))?;
    Ok(kept)
}

/// The keys that [`replace`] has kept.
pub fn retired(file: &Path) -> Result<Vec<Key>> {
    let files = files_in(&retired_folder(file))?;
    files.iter().filter(|file| file.extension().is_some_and(|end| end == "key")).map(|file| existing(file)).collect()
}

/// None if there is no such folder.
pub fn files_in(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    match std::fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries?.map(|entry| Ok(entry?.path())).collect(),
    }
}

/// The file has mode 0600, and appears under its name only once it is whole and durable.
pub fn write_whole(file: &Path, bytes: &[u8], may_replace: bool) -> std::io::Result<()> {
    let file = std::path::absolute(file)?;
    let folder = file.parent().unwrap_or(&file);
    std::fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    if may_replace { draft.persist(&file) } else { draft.persist_noclobber(&file) }?;
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

fn existing(file: &Path) -> Result<Key> {
    read(file)?.ok_or_else(|| failure(file, "it does not exist"))
}

fn retired_folder(file: &Path) -> PathBuf {
    file.with_added_extension("retired")
}

fn text_of(key: &Key) -> Zeroizing<Vec<u8>> {
    let mut text = Zeroizing::new(vec![b'\n'; 65]);
    hex::encode_to_slice(key.bytes(), &mut text[..64]).expect("32 bytes are 64 digits");
    text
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
