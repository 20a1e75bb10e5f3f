//! Joins nodes by the streams that they read and write, and refuses what does not add up.

use std::collections::{BTreeMap, BTreeSet};

use potok_config::{Located, LookupSource, Mode, Spec, SpecError, StreamSpec, suggest};

use super::Guests;
use super::bind::{Bound, Link};

/// Every node, in an order in which each stream is written before it is read and a computation's nodes are together.
pub(super) struct Graph<'a> {
    spec: &'a Spec,
    pub(super) nodes: Vec<Bound<'a>>,
}

impl<'a> Graph<'a> {
    pub(super) fn new(spec: &'a Spec, guests: Guests<'_>) -> Result<Self, SpecError> {
        let nodes = spec
            .computations
            .iter()
            .flat_map(|within| within.1.nodes.iter().map(move |node| Bound::new(spec, guests, within, node)));
        let mut graph = Self { spec, nodes: nodes.collect::<Result<_, _>>()? };
        graph.check_writers()?;
        graph.check_declared()?;
        for node in &graph.nodes {
            node.reads.iter().try_for_each(|read| graph.check_read(node, read))?;
        }
        for node in &graph.nodes {
            node.writes.iter().try_for_each(|write| graph.check_write(node, write))?;
            graph.check_source(node)?;
        }
        graph.check_used()?;
        graph.sort()?;
        Ok(graph)
    }

    pub(super) fn writer(&self, stream: &str) -> Option<(&Bound<'a>, &Link)> {
        self.links(stream, |node| &node.writes).next()
    }

    pub(super) fn readers<'s>(&'s self, stream: &str) -> impl Iterator<Item = (&'s Bound<'a>, &'s Link)> {
        self.links(stream, |node| &node.reads)
    }

    fn links<'s>(
        &'s self,
        stream: &str,
        of: fn(&'s Bound<'a>) -> &'s Vec<Link>,
    ) -> impl Iterator<Item = (&'s Bound<'a>, &'s Link)> {
        let links = self.nodes.iter().flat_map(move |node| of(node).iter().map(move |link| (node, link)));
        links.filter(move |(_, link)| link.stream.value == stream)
    }

    /// The stream's settings, if it is a topic.
    pub(super) fn topic(&self, stream: &str) -> Option<&'a StreamSpec> {
        self.spec.streams.get(stream).filter(|stream| stream.topic.is_some())
    }

    /// Whether a node of this computation writes the stream.
    pub(super) fn is_inside(&self, stream: &str, computation: &str) -> bool {
        self.writer(stream).is_some_and(|(writer, _)| writer.computation.value == computation)
    }

    /// The streams that hold external state.
    fn external(&self) -> impl Iterator<Item = (&Bound<'a>, &'a Located<String>)> {
        self.nodes
            .iter()
            .flat_map(|node| node.spec.state.values().filter_map(move |state| Some((node, state.stream.as_ref()?))))
    }

    fn check_writers(&self) -> Result<(), SpecError> {
        let outputs = self.nodes.iter().flat_map(|node| node.writes.iter().map(move |write| (node, &write.stream)));
        let mut writers = BTreeMap::new();
        for (node, stream) in outputs.chain(self.external()) {
            if let Some(first) = writers.insert(&stream.value, &node.id) {
                let message = format!("stream `{stream}` has two writers, `{first}` and `{}`", node.id);
                return Err(self.spec.error(
                    stream.place,
                    message,
                    "give each its own stream with `outputs: { FIELD: STREAM }`",
                ));
            }
        }
        Ok(())
    }

    /// What graphs list under `reads` and `writes`.
    fn check_declared(&self) -> Result<(), SpecError> {
        for (name, computation) in self.spec.computations.iter() {
            let is_read = |stream: &str| self.readers(stream).any(|(node, _)| node.computation.value == name.value);
            if let Some(input) = computation.reads.iter().flatten().find(|stream| !is_read(stream)) {
                let message = format!("no node of `{name}` reads its input `{input}`");
                return Err(self.spec.error(
                    input.place,
                    message,
                    "remove it from `reads`, or give it to a node as `input`",
                ));
            }
            if let Some(output) = computation.writes.iter().find(|stream| !self.is_inside(stream, name)) {
                let message = format!("no node of `{name}` writes its output `{output}`");
                return Err(self.spec.error(
                    output.place,
                    message,
                    "remove it from `writes`, or name it in a node's `outputs`",
                ));
            }
        }
        Ok(())
    }

    fn check_read(&self, node: &Bound<'a>, read: &Link) -> Result<(), SpecError> {
        let (stream, computation) = (&read.stream, node.computation);
        let refuse = |message: String, mend: String| Err(self.spec.error(stream.place, message, mend));
        let (writer, topic, inside) = (self.writer(stream), self.topic(stream), self.is_inside(stream, computation));
        if writer.is_none() && topic.is_none() {
            let written = self.nodes.iter().flat_map(|node| &node.writes).map(|write| &write.stream);
            let known: BTreeSet<_> = self
                .spec
                .streams
                .keys()
                .chain(written)
                .map(|name| name.as_str())
                .filter(|name| *name != stream.value)
                .collect();
            let other = if known.is_empty() { String::new() } else { format!(", or {}", suggest(stream, known)) };
            return refuse(
                format!("nobody writes stream `{stream}`"),
                format!("declare it under `streams` with a `topic`{other}"),
            );
        }
        if !inside
            && node.within.reads.as_ref().is_some_and(|reads| reads.iter().all(|each| each.value != stream.value))
        {
            return refuse(format!("`{stream}` is not an input of `{computation}`"), "add it to `reads`".to_owned());
        }
        if let Some((writer, _)) = writer.filter(|(writer, _)| !inside && topic.is_none() && writer.within.is_graph)
            && writer.within.writes.iter().all(|each| each.value != stream.value)
        {
            let mend = format!("add `writes: [{stream}]` to `{}`", writer.computation);
            return refuse(format!("stream `{stream}` is internal to `{}`", writer.computation), mend);
        }
        // A topic's format stands between its writer and each computation that reads it. Elsewhere one type has to serve.
        let sibling = self.readers(stream).find(|(other, _)| other.computation.value == computation.value);
        if let Some((other, link)) = writer.filter(|_| inside || topic.is_none()).or(sibling)
            && !link.message.meets(&read.message)
        {
            let message = format!(
                "stream `{stream}` is a `{}` in `{}`, and a `{}` in `{}`",
                link.message.name, other.id, read.message.name, node.id
            );
            return refuse(
                message,
                "use one type on both sides, or put a node between them that converts it".to_owned(),
            );
        }
        if let Some(key) = node.within.key.as_ref().filter(|_| !inside) {
            let described = topic.and_then(|topic| topic.key.as_ref()).is_some_and(|given| given.value == key.value);
            if let (false, Err(cause)) = (described, read.message.check_field(key)) {
                let message = format!("input `{stream}` lacks the key `{key}`: {cause}");
                return Err(self.spec.error(key.place, message, "key the computation by a field that every input has"));
            }
        }
        Ok(())
    }

    fn check_write(&self, node: &Bound<'a>, write: &Link) -> Result<(), SpecError> {
        let stream = &write.stream;
        let is_topic = self.topic(stream).is_some();
        if !is_topic && self.readers(stream).next().is_none() {
            let field = node.fields[write.index].0;
            let mend = if node.within.has_steps && stream.value == field {
                "add `output: STREAM` beside `steps`, or `output: null` to discard it".to_owned()
            } else {
                format!(
                    "read it, declare it under `streams` with a `topic`, or discard it with `outputs: {{ {field}: null }}`"
                )
            };
            return Err(self.spec.error(
                stream.place,
                format!("`{}` writes stream `{stream}`, which is neither read nor an output", node.id),
                mend,
            ));
        }
        let internal = self.readers(stream).any(|(reader, _)| reader.computation.value == node.computation.value);
        if internal && node.spec.changes_key {
            let message = format!(
                "`{}` changes the key of stream `{stream}`, which is read inside `{}`",
                node.id, node.computation
            );
            return Err(self.spec.error(
                stream.place,
                message,
                "use `steps`, or move the reader to a computation of its own",
            ));
        }
        let Some(settings) = self.spec.streams.get(stream) else { return Ok(()) };
        if let Some(key) = &settings.key {
            if internal {
                let message =
                    format!("stream `{stream}` is read inside `{}`, where the key cannot change", node.computation);
                return Err(self.spec.error(
                    key.place,
                    message,
                    "remove `key`, or move the reader to a computation of its own",
                ));
            }
            write.message.check_field(key).map_err(|cause| {
                self.spec.error(
                    key.place,
                    format!("stream `{stream}` lacks the key `{key}`: {cause}"),
                    "name one of its fields",
                )
            })?;
        }
        let from_source = matches!(node.within.mode.value, Mode::Source | Mode::OrderedSource);
        match settings.event_time.as_ref().map(|time| time.place).or(settings.disorder.as_ref().map(|span| span.place)) {
            Some(place) if internal || !(is_topic || from_source) => Err(self.spec.error(
                place,
                format!("stream `{stream}` is internal, so its event time and watermark come from its parents"),
                "set `event_time` and `disorder` on the input topic, or on the output of a computation in mode `source`",
            )),
            _ => Ok(()),
        }
    }

    fn check_source(&self, node: &Bound<'a>) -> Result<(), SpecError> {
        let mode = &node.within.mode;
        if !matches!(mode.value, Mode::Source | Mode::OrderedSource) {
            return Ok(());
        }
        let siblings = self.nodes.iter().filter(|other| other.computation.value == node.computation.value);
        let reads = siblings.flat_map(|other| &other.reads).map(|read| read.stream.as_str());
        let inputs: BTreeSet<_> = reads.filter(|stream| !self.is_inside(stream, node.computation)).collect();
        if inputs.len() > 1 || inputs.iter().any(|stream| self.topic(stream).is_none()) || node.within.key.is_some() {
            return Err(self.spec.error(
                mode.place,
                format!("mode `{mode}` reads one topic, under the keys that it has"),
                "use `mode: transform`",
            ));
        }
        Ok(())
    }

    fn check_used(&self) -> Result<(), SpecError> {
        let lookups = || self.nodes.iter().flat_map(|node| node.spec.lookups.values());
        let is_used = |stream: &str| {
            self.writer(stream).is_some()
                || self.readers(stream).next().is_some()
                || self.external().any(|(_, name)| name.value == stream)
                || lookups().any(|lookup| matches!(&lookup.source.value, LookupSource::Stream(name) if name == stream))
        };
        match self.spec.streams.keys().find(|stream| !is_used(stream)) {
            None => Ok(()),
            Some(stream) => Err(self.spec.error(
                stream.place,
                format!("no node reads or writes stream `{stream}`"),
                "remove it, or name it in a node's `input` or `outputs`",
            )),
        }
    }

    fn sort(&mut self) -> Result<(), SpecError> {
        let this = &*self;
        let edges = || {
            this.nodes.iter().flat_map(move |node| {
                node.reads.iter().filter_map(move |read| Some((this.writer(&read.stream)?.0, node, read)))
            })
        };
        let order = |name: for<'b> fn(&'b Bound<'a>) -> &'b str, loops: bool| {
            let links: Vec<_> =
                edges().map(|(from, to, _)| (name(from), name(to))).filter(|(from, to)| loops || from != to).collect();
            topological(self.nodes.iter().map(name), &links).map_err(|cycle| {
                let closing =
                    edges().find(|(from, to, _)| name(from) == cycle[cycle.len() - 1] && name(to) == cycle[0]);
                let path: Vec<_> = cycle.iter().chain(&cycle[..1]).map(|name| format!("`{name}`")).collect();
                let place = closing.map(|(.., read)| read.stream.place).unwrap_or_default();
                self.spec.error(
                    place,
                    format!("the streams form a cycle: {}", path.join(" -> ")),
                    "remove one of its streams; a function can come back to a key with a timer",
                )
            })
        };
        order(|node| &node.id, true)?;
        let computations = order(|node| node.computation, false)?;
        let inside: Vec<_> = edges()
            .filter(|(from, to, _)| from.computation.value == to.computation.value)
            .map(|(from, to, _)| (&from.name.value, to))
            .collect();
        let mut sorted = Vec::new();
        for computation in computations {
            let names =
                self.nodes.iter().filter(|node| node.computation.value == computation).map(|node| &node.name.value);
            let links: Vec<_> = inside
                .iter()
                .filter(|(_, to)| to.computation.value == computation)
                .map(|(from, to)| (*from, &to.name.value))
                .collect();
            let names = topological(names, &links).expect("the whole graph has no cycle");
            sorted.extend(names.into_iter().map(|name| (computation.to_owned(), name.clone())));
        }
        self.nodes.sort_by_key(|node| {
            sorted
                .iter()
                .position(|(computation, name)| *computation == node.computation.value && *name == node.name.value)
        });
        Ok(())
    }
}

/// The items with each link's first before its second, and otherwise in ascending order; or the items of a cycle.
pub(super) fn topological<T: Ord + Copy>(items: impl Iterator<Item = T>, links: &[(T, T)]) -> Result<Vec<T>, Vec<T>> {
    let (mut left, mut sorted): (BTreeSet<_>, _) = (items.collect(), Vec::new());
    let before = |item: T, left: &BTreeSet<T>| {
        links.iter().find(|(from, to)| *to == item && left.contains(from)).map(|link| link.0)
    };
    while let Some(&next) = left.iter().find(|item| before(**item, &left).is_none()) {
        left.remove(&next);
        sorted.push(next);
    }
    let Some(&start) = left.first() else { return Ok(sorted) };
    let mut path = vec![start];
    while let Some(earlier) = before(path[0], &left) {
        if let Some(again) = path.iter().position(|item| *item == earlier) {
            path.truncate(again + 1);
            break;
        }
        path.insert(0, earlier);
    }
    Err(path)
}
