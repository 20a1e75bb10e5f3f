//! The difference between what a test wants and what it got.

use std::time::{Duration, Instant};

use serde_json::Value;
use similar::{Algorithm, ChangeTag, capture_diff_slices_deadline, group_diff_ops};

use crate::trouble::{Checked, Trouble};

/// Values are spread over several lines if one that differs is longer than this.
const WIDEST: usize = 110;
/// The most characters of a line, and the most lines, that are shown.
const LONGEST_LINE: usize = 400;
const MOST_LINES: usize = 60;
/// The equal lines that are shown on each side of a change.
const CONTEXT: usize = 3;
/// After this long the difference is still right, but may not be the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

/// Fails, with `what` and the difference, unless the values are equal.
pub(crate) fn compare(what: impl std::fmt::Display, wanted: &[Value], got: &[Value]) -> Checked {
    difference(wanted, got).map_or(Ok(()), |lines| Err(Trouble::Differs(format!("{what} (- wanted, + got):\n{lines}"))))
}

/// Lines with `-` for what is only wanted and `+` for what was only got; `None` if there are none. `1.0` equals `1`.
pub(crate) fn difference(wanted: &[Value], got: &[Value]) -> Option<String> {
    let [wanted, got] = [wanted, got].map(|values| values.iter().map(even).collect::<Vec<_>>());
    if wanted == got {
        return None;
    }
    let mut lines = changes([&wanted, &got], Value::to_string);
    if lines.iter().any(|line| line.starts_with(['-', '+']) && line.len() > WIDEST) {
        lines = changes([&wanted, &got], |value| format!("{value:#}"));
    }
    let hidden = lines.len().saturating_sub(MOST_LINES);
    let mut lines: Vec<_> = lines.iter().take(MOST_LINES).map(|line| printable(&shortened(line))).collect();
    lines.extend((hidden > 0).then(|| format!("  ... and {hidden} more lines")));
    Some(lines.join("\n"))
}

fn changes(sides: [&[Value]; 2], show: fn(&Value) -> String) -> Vec<String> {
    let texts = sides.map(|values| values.iter().map(show).collect::<Vec<_>>());
    let [wanted, got] = texts.each_ref().map(|texts| texts.iter().flat_map(|text| text.lines()).collect::<Vec<_>>());
    let steps = capture_diff_slices_deadline(Algorithm::Myers, &wanted, &got, Some(Instant::now() + PATIENCE));
    let (mut lines, mut shown) = (Vec::new(), 0);
    let gap = |count: usize| (count > 0).then(|| format!("  ... {count} equal"));
    for step in group_diff_ops(steps, CONTEXT).into_iter().flatten() {
        lines.extend(gap(step.old_range().start.saturating_sub(shown)));
        shown = shown.max(step.old_range().end);
        lines.extend(step.iter_changes(&wanted, &got).map(|change| match change.tag() {
            ChangeTag::Equal => format!("  {}", change.value()),
            ChangeTag::Delete => format!("- {}", change.value()),
            ChangeTag::Insert => format!("+ {}", change.value()),
        }));
    }
    lines.extend(gap(wanted.len() - shown));
    lines
}

/// The value with whole floats as integers, since YAML does not tell them apart.
fn even(value: &Value) -> Value {
    match value {
        Value::Number(number) if number.is_f64() => {
            let whole = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < 2f64.powi(53));
            whole.map_or_else(|| value.clone(), |float| (float as i64).into())
        }
        Value::Array(items) => items.iter().map(even).collect(),
        Value::Object(fields) => fields.iter().map(|(name, field)| (name.clone(), even(field))).collect(),
        _ => value.clone(),
    }
}

fn shortened(line: &str) -> String {
    match line.char_indices().nth(LONGEST_LINE) {
        Some((end, _)) => format!("{}... ({} bytes in all)", &line[..end], line.len()),
        None => line.to_owned(),
    }
}

/// The text with all that could steer a terminal escaped, but for the ends of lines.
pub(crate) fn printable(text: &str) -> String {
    let escape = |c: char| if c.is_control() && c != '\n' { c.escape_default().to_string() } else { c.to_string() };
    text.chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn numbers(numbers: impl IntoIterator<Item = u32>) -> Vec<Value> {
        numbers.into_iter().map(Value::from).collect()
    }

    #[test]
    fn equal_lines_far_from_a_change_are_counted() {
        let shown = difference(&numbers(0..20), &numbers((0..10).chain([99]).chain(11..20))).unwrap();
        assert_eq!(shown, "  ... 7 equal\n  7\n  8\n  9\n- 10\n+ 99\n  11\n  12\n  13\n  ... 6 equal");
    }

    #[test]
    fn a_wide_value_shows_the_field_that_differs() {
        let wide = |number: u32| [json!({ "note": "n".repeat(WIDEST), "number": number })];
        let shown = difference(&wide(1), &wide(2)).unwrap();
        assert!(shown.ends_with("\n-   \"number\": 1\n+   \"number\": 2\n  }"), "{shown}");
    }

    #[test]
    fn a_large_difference_is_cut_and_cannot_steer_a_terminal() {
        let shown = difference(&[json!("\u{1b}\u{9b}".repeat(1_000))], &numbers(0..100_000)).unwrap();
        assert_eq!(shown.lines().count(), MOST_LINES + 1);
        assert!(shown.len() < 2_000 && !shown.contains(['\u{1b}', '\u{9b}']), "{shown}");
    }

    #[test]
    fn a_whole_float_equals_its_integer() {
        assert_eq!(difference(&[json!({ "a": [1.0] })], &[json!({ "a": [1] })]), None);
        assert!(difference(&[json!(1.5)], &[json!(1)]).is_some());
    }
}
