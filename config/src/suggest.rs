//! The mend for a name that is not known.

/// Says what to write in place of `wrong`: the closest of `known` if one is close, or else all of them.
pub fn suggest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let wrong = wrong.to_lowercase();
    let closest = known
        .iter()
        // Lengths this far apart cannot be close, and the distance is quadratic.
        .filter(|name| name.len().abs_diff(wrong.len()) <= name.len())
        .map(|name| (strsim::osa_distance(&wrong, &name.to_lowercase()), name))
        .filter(|(distance, name)| *distance <= (name.len().max(wrong.len()) / 3).max(1) && *distance < name.len())
        .min_by_key(|(distance, _)| *distance);
    match closest {
        Some((_, name)) => format!("did you mean `{name}`?"),
        None if known.is_empty() => "remove it".to_owned(),
        None => format!("use one of `{}`", known.join("`, `")),
    }
}
