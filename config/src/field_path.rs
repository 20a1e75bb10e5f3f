//! The way to a field of a value.

use std::fmt;
use std::str::FromStr;

/// A field of a value: `word`, `a.b`, or `.` for the whole value.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct FieldPath(Vec<String>);

impl FieldPath {
    /// The field names, outermost first. Empty for the whole value.
    pub fn segments(&self) -> &[String] {
        &self.0
    }
}

impl FromStr for FieldPath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "." {
            return Ok(Self(Vec::new()));
        }
        if text.split('.').any(|name| name.is_empty() || name.trim() != name) {
            return Err("write a field as `word` or `a.b`, or `.` for the whole value".to_owned());
        }
        Ok(Self(text.split('.').map(str::to_owned).collect()))
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() { f.pad(".") } else { f.pad(&self.0.join(".")) }
    }
}
