//! Environment variables, read as OpenTelemetry says: an empty one is unset, and one that makes no sense is ignored
//! with a warning.

use std::collections::BTreeMap;

pub(crate) struct Variables(BTreeMap<String, String>);

impl Variables {
    pub(crate) fn of_process() -> Self {
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        Self::of(std::env::vars_os().map(|(name, value)| (text(name), text(value))))
    }

    pub(crate) fn of(pairs: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    /// What `parse` makes of the value, which it gets in lower case. `wanted` says what it takes.
    pub(crate) fn read<T>(&self, name: &str, wanted: &str, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let value = self.get(name)?;
        let parsed = parse(&value.to_ascii_lowercase());
        if parsed.is_none() {
            tracing::warn!("{name}={value:?} is ignored; write {wanted}");
        }
        parsed
    }

    pub(crate) fn is_true(&self, name: &str) -> bool {
        self.read(name, "`true` or `false`", |value| value.parse().ok()).unwrap_or(false)
    }

    /// A whole number above zero.
    pub(crate) fn number(&self, name: &str) -> Option<u32> {
        self.read(name, "a whole number above 0", |value| value.parse().ok().filter(|number| *number > 0))
    }
}
