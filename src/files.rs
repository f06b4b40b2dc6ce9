//! Reading the user's text files, and replacing files atomically.

use std::{
    fs,
    io::{self, Read, Write},
    path::Path,
};

const SIZE_LIMIT: u64 = 256 << 20;

/// The text of a file in UTF-8 or, if it has a byte order mark, UTF-16.
pub fn read_text(path: &Path) -> io::Result<String> {
    text_of(fs::File::open(path)?)
}

pub fn text_of(source: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    if source.take(SIZE_LIMIT + 1).read_to_end(&mut bytes)? as u64 > SIZE_LIMIT {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", SIZE_LIMIT >> 20)));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(io::Error::other("it is not UTF-8 text; save it as UTF-8")),
    }
}

/// Readers see the old content or the new, never a part. Missing folders are made.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        // A pipe or a device such as /dev/stdout is written to, not replaced.
        return fs::write(path, content);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.write_all(content)?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}
