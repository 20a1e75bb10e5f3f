//! `${NAME}`, `${NAME:-default}` and `$${` in one scalar.

use super::scalar::Substitution;

pub(crate) type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(super) enum Refusal {
    Unset(String),
    Malformed,
}

/// The text with its variables replaced. A variable's value is never scanned again.
pub(super) fn substitute(written: &str, variables: Variables) -> Result<(String, Option<Substitution>), Refusal> {
    let mut text = String::new();
    let mut values = Vec::new();
    let mut substituted = false;
    let mut rest = written;
    while let Some((before, after)) = rest.split_once("${") {
        text.push_str(before);
        if before.ends_with('$') {
            text.push('{');
            rest = after;
            continue;
        }
        let (reference, after) = after.split_once('}').ok_or(Refusal::Malformed)?;
        let (name, default) = reference.split_once(":-").map_or((reference, None), |(name, rest)| (name, Some(rest)));
        if !is_name(name) || reference.contains("${") {
            return Err(Refusal::Malformed);
        }
        // As in a shell, the default also stands in for an empty value.
        match variables(name).filter(|value| !value.is_empty() || default.is_none()) {
            Some(value) => {
                text.push_str(&value);
                values.push(value);
            }
            None => text.push_str(default.ok_or_else(|| Refusal::Unset(name.to_owned()))?),
        }
        substituted = true;
        rest = after;
    }
    text.push_str(rest);
    Ok((text, substituted.then(|| Substitution { written: written.to_owned(), values })))
}

fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
