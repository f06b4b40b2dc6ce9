//! `--save`: binary content into files. The server has no say in their names, and no file is overwritten.

use std::path::Path;

use serde_json::Value;

use super::outcome::{Error, note, warn};
use crate::{files, report::answer::binaries_in, text::visible};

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
        let names = numbers.by_ref().map(|number| format!("{}-{number}.{}", binary.kind, binary.extension()));
        let path = files::write_new(folder, names, &bytes).map_err(|why| Error::in_file(folder, why))?;
        note(format_args!("saved {}", visible(&path.to_string_lossy())));
    }
    Ok(())
}
