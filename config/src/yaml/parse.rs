//! Builds the tree from the parser's events, within bounds.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use granit_parser::{ErrorKind, Event, Marker, Parser, ScalarStyle, ScanError, Span, StrInput};

use super::variables::{Refusal, Variables, substitute};
use super::{Entry, Kind, Node, Scalar, Style, shown_key};
use crate::error::{Checked, Problem};
use crate::{Located, Place};

const MAX_DEPTH: usize = 64;
/// The most that a document may weigh with its aliases expanded. No file of 1 MiB reaches it without aliases.
const MAX_WEIGHT: usize = 8 << 20;
/// What a node weighs, besides its text.
const NODE_WEIGHT: usize = 6;

/// Parses one document. Without `variables`, `${` is ordinary text; with them, call [`require_variables`] next.
pub(crate) fn parse(text: &str, variables: Option<Variables>) -> Checked<Node> {
    let parser = Parser::new_from_str(text);
    let mut builder = Builder { text, parser, variables, anchors: HashMap::new(), weight: 0, deepest: 0 };
    let mut root = None;
    loop {
        match builder.next()? {
            (Event::StreamEnd { .. }, _) => return Ok(root.unwrap_or_default()),
            (event, span) if event.is_node() => {
                let node = builder.node(event, span, 0)?;
                if root.is_none() {
                    root = Some(node);
                } else if !node.is_null() {
                    return Err(Problem::new(node.place, "there is a second YAML document", "keep one in each file"));
                }
            }
            _ => {}
        }
    }
}

/// Refuses a tree that needs a variable which is not set. `text` is what it was parsed from.
pub(crate) fn require_variables(root: &Node, text: &str) -> Checked<()> {
    let mut first = None;
    root.for_each_scalar(&mut |place, scalar| first = first.take().or_else(|| Some((place, scalar.unset.clone()?))));
    let Some((start, name)) = first else { return Ok(()) };
    // A scalar may run over several lines.
    let needle = format!("${{{name}}}");
    let place = (1..)
        .zip(text.lines())
        .skip(start.line.saturating_sub(1) as usize)
        .find_map(|(line, text)| Some(Place { line, column: text[..text.find(&needle)?].chars().count() as u32 + 1 }));
    let mend = format!("set it, or give a default: `${{{name}:-default}}`");
    Err(Problem::new(place.unwrap_or(start), format!("the variable `{name}` is not set"), mend))
}

struct Builder<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    variables: Option<Variables<'a>>,
    anchors: HashMap<usize, Anchor>,
    weight: usize,
    /// The greatest depth reached inside the node that is being built.
    deepest: usize,
}

#[derive(Clone)]
struct Anchor {
    node: Node,
    weight: usize,
    height: usize,
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Checked<(Event<'a>, Span)> {
        match self.parser.next() {
            Some(event) => event.map_err(|error| self.syntax(&error)),
            None => Err(Problem::new(Place::default(), "the YAML ends too early", "complete it")),
        }
    }

    /// Builds the node that starts with `event`, inside `depth` collections.
    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Checked<Node> {
        let place = place_of(&span.start);
        if event.tag().is_some_and(|tag| !tag.is_yaml_core_schema_tag("str")) {
            let place = span.tag_start.as_ref().map_or(place, place_of);
            return Err(Problem::new(place, "YAML tags are not supported", "quote a value that starts with `!`"));
        }
        let anchor_id = event.anchor_id();
        let weight_before = self.weight;
        let deepest_before = std::mem::replace(&mut self.deepest, depth);
        let node = match event {
            Event::Scalar { value, style, tag, .. } => Node {
                place,
                kind: self.scalar(&value, matches!(style, ScalarStyle::Plain { .. }) && tag.is_none(), span)?,
            },
            Event::SequenceStart { .. } => Node { place, kind: self.list(place, depth + 1)? },
            Event::MappingStart { .. } => Node { place, kind: self.map(place, depth + 1)? },
            _ => {
                let anchor = event.alias_id().and_then(|id| self.anchors.get(&id)).cloned();
                let anchor = anchor.ok_or_else(|| Problem::new(place, "an alias refers to itself", "remove it"))?;
                self.charge(place, anchor.weight, depth + anchor.height)?;
                anchor.node
            }
        };
        if let Some(id) = anchor_id {
            let (weight, height) = (self.weight - weight_before, self.deepest - depth);
            self.anchors.insert(id, Anchor { node: node.clone(), weight, height });
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(node)
    }

    fn scalar(&mut self, written: &str, plain: bool, span: Span) -> Checked<Kind> {
        let (text, substitution, unset) = match self.variables.map(|variables| substitute(written, variables)) {
            Some(Ok((text, substitution))) => (text, substitution, None),
            Some(Err(Refusal::Unset(name))) => (written.to_owned(), None, Some(name)),
            Some(Err(Refusal::Malformed)) => {
                let mend = "write `${NAME}` or `${NAME:-default}`, or `$${` for a literal `${`";
                return Err(Problem::new(place_of(&span.start), "`${` does not start a variable", mend));
            }
            None => (written.to_owned(), None, None),
        };
        self.charge(place_of(&span.start), NODE_WEIGHT + text.len(), 0)?;
        let style = match (plain, &substitution) {
            (true, _) if matches!(written, "" | "~" | "null" | "Null" | "NULL") => return Ok(Kind::Null),
            (true, _) => Style::Plain,
            // Inside `{ }` a variable has to be quoted, and must still be able to give a number.
            (false, Some(_)) => Style::Loose,
            (false, None) => Style::Quoted,
        };
        let source =
            span.start.byte_offset().zip(span.end.byte_offset()).and_then(|(start, end)| self.text.get(start..end));
        let spelling = source.filter(|source| *source != text && substitution.is_none()).map(Box::from);
        Ok(Kind::Scalar(Arc::new(Scalar { text, style, spelling, substitution, unset })))
    }

    fn list(&mut self, place: Place, depth: usize) -> Checked<Kind> {
        self.charge(place, NODE_WEIGHT, depth)?;
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok(Kind::List(items.into())),
                (event, span) => items.push(self.node(event, span, depth)?),
            }
        }
    }

    fn map(&mut self, place: Place, depth: usize) -> Checked<Kind> {
        self.charge(place, NODE_WEIGHT, depth)?;
        let mut entries = Vec::new();
        let mut merged = Vec::new();
        let mut lines = HashMap::new();
        loop {
            let (key, merges) = match self.next()? {
                (Event::MappingEnd { .. }, _) => break,
                (Event::Scalar { value, style, .. }, span) => {
                    let merges = value == "<<" && matches!(style, ScalarStyle::Plain { .. });
                    (Located::new(value.into_owned(), place_of(&span.start)), merges)
                }
                (_, span) => {
                    return Err(Problem::new(place_of(&span.start), "a key must be text", "write a name here"));
                }
            };
            self.charge(key.place, key.len(), depth)?;
            if let Some(first) = lines.insert(key.value.clone(), key.place.line) {
                let message = format!("duplicate key `{}`", shown_key(&key));
                return Err(Problem::new(key.place, message, format!("remove this one, or the one on line {first}")));
            }
            let (event, span) = self.next()?;
            let mut node = self.node(event, span, depth)?;
            if !matches!(node.kind, Kind::Scalar(_)) {
                node.place = key.place;
            }
            if merges { merged = merged_entries(&node)? } else { entries.push(Entry { key, node }) }
        }
        let mut taken: HashSet<String> = lines.into_keys().collect();
        entries.extend(merged.into_iter().filter(|entry| taken.insert(entry.key.value.clone())));
        Ok(Kind::Map(entries.into()))
    }

    fn charge(&mut self, place: Place, weight: usize, depth: usize) -> Checked<()> {
        self.weight += weight;
        self.deepest = self.deepest.max(depth);
        if depth > MAX_DEPTH {
            return Err(too_deep(place));
        }
        if self.weight > MAX_WEIGHT {
            return Err(Problem::new(place, "aliases and variables expand to more than 8 MiB", "use fewer of them"));
        }
        Ok(())
    }

    fn syntax(&self, error: &ScanError) -> Problem {
        let place = place_of(error.marker());
        let cause = match error.kind() {
            ErrorKind::RecursionLimitExceeded => return too_deep(place),
            // The parser's own message would quote the first character of what may be a password.
            ErrorKind::UnexpectedCharacter { .. } => "unexpected character".to_owned(),
            _ => error.info(),
        };
        let line = self.text.lines().nth(error.marker().line().saturating_sub(1)).unwrap_or_default();
        let mend = if line.contains("${") {
            "inside `{ }` or `[ ]`, quote a value that holds a variable: \"${NAME}\""
        } else {
            "indent with spaces, close brackets and quotes, and quote a value that holds `: ` or starts with a symbol"
        };
        Problem::new(place, format!("invalid YAML: {cause}"), mend)
    }
}

/// The entries that `<<` brings in, those that win first.
fn merged_entries(node: &Node) -> Checked<Vec<Entry>> {
    let sources = if let Kind::List(items) = &node.kind { items } else { std::slice::from_ref(node) };
    if !sources.iter().all(Node::is_map) {
        return Err(Problem::new(node.place, "`<<` merges only mappings", "write `<<: *anchor`"));
    }
    Ok(sources.iter().flat_map(Node::entries).cloned().collect())
}

fn too_deep(place: Place) -> Problem {
    Problem::new(place, format!("the YAML is nested more than {MAX_DEPTH} levels deep"), "flatten it")
}

fn place_of(marker: &Marker) -> Place {
    Place { line: marker.line() as u32, column: marker.col() as u32 + 1 }
}
