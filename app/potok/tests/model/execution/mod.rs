//! Execution pipelines.

mod random;
mod refusals;
mod running;
mod segments;
mod stale;

use potok::prelude::*;
use potok::testing::Pipeline;

/// An instance in YAML from `NAME[@SUBJECT] TYPE: SEGMENT...`. A segment is its type, which is also its name, and then
/// any of `=TEXT` for the parameter `text`, `>INSTANCE` or `*INSTANCE` for a connector, and `?` for optional.
fn instance(short: &str) -> String {
    let (head, segments) = short.split_once(':').unwrap();
    let (name, of) = head.split_once(' ').unwrap();
    let segments = segments.split_whitespace().map(|word| {
        let (word, optional) = (word.trim_end_matches('?'), word.ends_with('?'));
        let (segment, rest) = word.split_at(word.find(['=', '>', '*']).unwrap_or(word.len()));
        let (kind, more) = match rest.split_at_checked(1) {
            Some(("=", text)) => ("point", format!("params: {{ text: {text} }}")),
            Some((sign, to)) => ("connector", format!("connectedPipeline: {to}, collection: {}", sign == "*")),
            None if segment == "take" => ("start", String::new()),
            None if ["give", "end"].contains(&segment) => ("finish", String::new()),
            None => ("point", String::new()),
        };
        let name = format!("{segment}{}", rest.get(1..).unwrap_or_default());
        format!("{{ name: {name}, type: {segment}, kind: {kind}, optional: {optional}, {more} }}")
    });
    let (name, segments) = (name.replace('@', ", subject: "), segments.collect::<Vec<_>>().join(", "));
    format!("{{ name: {name}, type: {of}, segments: [{segments}] }}")
}

fn list(instances: &[&str]) -> String {
    format!("[{}]", instances.iter().map(|short| instance(short)).collect::<Vec<_>>().join(", "))
}

/// A spec whose node is the pipeline type `edit`. Its instances are on lines of their own, from line 8 on.
fn spec(instances: &[&str]) -> String {
    let lines: String = instances.iter().map(|short| format!("  - {}\n", instance(short))).collect();
    format!(
        "streams:\n  in: {{ topic: in, format: json }}\n  out: {{ topic: out, format: json }}\n  \
         notes: {{ topic: notes, format: json }}\ncomputations:\n  \
         it: {{ function: edit, input: in, outputs: {{ results: out }} }}\nexecution_pipelines:\n{lines}"
    )
}

fn start(instances: &[&str]) -> Result<Pipeline> {
    Pipeline::new(&spec(instances))
}
