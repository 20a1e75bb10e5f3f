//! Reads the spec and the files that it names.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::error::Problem;
use crate::source::Source;
use crate::{Place, SpecError};

pub(crate) const MAX_BYTES: usize = 1 << 20;

/// Reads a text file. The read is bounded, because a pipe or a device has no length to check first.
pub(crate) fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_BYTES {
        return Err(io::Error::other("it is larger than 1 MiB"));
    }
    String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8"))
}

/// Reads a YAML file that a person has named. `what` stands for it in a message.
pub(crate) fn read_yaml(path: &Path, what: &str) -> Result<String, SpecError> {
    read(path).map_err(|cause| {
        let mend = "give the path of a YAML file in UTF-8, of at most 1 MiB";
        Source::new(path, "").error(Problem::new(Place::default(), format!("cannot read {what}: {cause}"), mend))
    })
}
