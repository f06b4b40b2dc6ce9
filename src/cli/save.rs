//! `--save`: binary content into files. The server has no say in their names, and no file is overwritten.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::outcome::{Error, note, warn};
use crate::{report::answer::binaries_in, text::visible};

pub fn binaries(folder: &Path, result: &Value) -> Result<(), Error> {
    let binaries = binaries_in(result);
    if binaries.is_empty() {
        warn("the answer has no binary content to save");
    }
    let mut numbers = 1..;
    for binary in binaries {
        let Some(bytes) = binary.decoded() else {
            warn(format_args!("the {} is not valid base64, and was not saved", binary.kind));
            continue;
        };
        let names = numbers.by_ref().map(|number| format!("{}-{number}.{}", binary.kind, extension(binary.mime_type)));
        let path = write_new(folder, names, &bytes).map_err(|why| Error::in_file(folder, why))?;
        note(format_args!("saved {}", visible(&path.to_string_lossy())));
    }
    Ok(())
}

fn extension(mime_type: &str) -> &'static str {
    let subtype = mime_type.split(['/', '+', ';']).nth(1).unwrap_or_default();
    let known =
        mime_guess::get_mime_extensions_str(mime_type).filter(|_| subtype != "octet-stream").unwrap_or_default();
    let usual = if subtype == "mpeg" { "mp3" } else { subtype };
    known.iter().find(|extension| **extension == usual).or(known.first()).copied().unwrap_or("bin")
}

/// Writes to the first of `names` that is free.
fn write_new(folder: &Path, names: impl Iterator<Item = String>, bytes: &[u8]) -> io::Result<PathBuf> {
    fs::create_dir_all(folder)?;
    for path in names.map(|name| folder.join(name)) {
        match File::create_new(&path) {
            Err(taken) if taken.kind() == ErrorKind::AlreadyExists => {}
            created => return created?.write_all(bytes).map(|()| path),
        }
    }
    Err(ErrorKind::AlreadyExists.into())
}
