//! How a companion is to be started, as the spec and a launcher's variables say.

use std::ffi::OsString;
use std::path::PathBuf;

use potok_config::{Secret, Span, Spec, SpecError};

use crate::Refusal;

pub(crate) const ROLE: (&str, &str) = ("POTOK_ROLE", "companion");
pub(crate) const COMMAND: &str = "POTOK_COMPANION_COMMAND";
pub(crate) const DESCRIPTION: &str = "POTOK_COMPANION_DESCRIPTION";
pub(crate) const LAUNCHER: &str = "POTOK_LAUNCHER_PID";

/// A variable that is set and not empty.
pub(crate) fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// If a launcher has started this process, a test of whether that has ended.
pub fn launcher_is_gone() -> Option<impl Fn() -> bool> {
    let launcher: u32 = variable(LAUNCHER)?.to_str()?.parse().ok()?;
    Some(move || std::os::unix::process::parent_id() != launcher)
}

#[derive(Clone, PartialEq)]
pub(crate) struct Launch {
    /// The program, and then its arguments, which may hold passwords.
    pub(crate) command: Vec<Secret>,
    /// Empty for the working directory.
    pub(crate) directory: PathBuf,
    pub(crate) start_timeout: Span,
    pub(crate) timeout: Span,
}

impl Launch {
    pub(crate) fn of(spec: &Spec) -> Result<Option<Self>, SpecError> {
        let (own, refuse) = (&spec.companion, |cause: String, mend| Refusal::new(cause, mend).in_spec(spec));
        let (command, directory) = match variable(COMMAND) {
            Some(json) => match serde_json::from_slice::<Vec<String>>(json.as_encoded_bytes()) {
                Ok(words) if !words.is_empty() => (words.into_iter().map(Secret::from).collect(), PathBuf::new()),
                _ => {
                    let mend = r#"write JSON such as `["java", "-jar", "app.jar"]`"#;
                    return Err(refuse(format!("{COMMAND} is not a list of a program and its arguments"), mend));
                }
            },
            None if own.command.is_empty() => return Ok(None),
            None => (own.command.clone(), own.directory.clone()),
        };
        // A command that starts a worker would otherwise do so without end.
        if variable(ROLE.0).is_some_and(|role| role == ROLE.1) {
            let cause = format!("this worker would start a companion, and {} says that it is one", ROLE.0);
            return Err(refuse(
                cause,
                "name a program that serves functions as the companion, and leave the variable unset",
            ));
        }
        Ok(Some(Self { command, directory, start_timeout: own.start_timeout, timeout: own.timeout }))
    }
}
