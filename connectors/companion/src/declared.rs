//! A companion's functions, as the planner sees them.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use potok_config::{Mode, NodeSpec, Settings, Spec, SpecError};
use potok_core::engine::{MessageType, Shape, printable_cause};
use potok_core::{Described, Dynamic, Field, FieldKind, Params, PortKind, Registration};
use potok_schemas::Packed;

use crate::Refusal;
use crate::node::{Object, Remote};
use crate::protocol::{Description, Form, Function, Parameters, Type, Typed, VERSION};
use crate::supervisor::Companion;

/// The name of the visitor's input.
const VISIT: &str = "visit";

pub(crate) struct Declared {
    pub(crate) function: &'static Function,
    /// There is none behind a launcher's description.
    pub(crate) companion: Option<Arc<Companion>>,
    /// Every change of any node's parameters has all of them checked, which must not wait for the companion each time.
    accepted: Mutex<HashSet<(bool, String)>>,
    registration: OnceLock<Registration>,
}

pub(crate) fn check_version(description: &Description) -> Result<(), Refusal> {
    if description.protocol == VERSION {
        return Ok(());
    }
    let (sdk, version) = (printable_cause(&description.sdk), description.protocol);
    let cause = format!("the companion ({sdk}) speaks protocol version {version}, and this worker version {VERSION}");
    Err(Refusal::new(cause, "use the SDK of this release of Potok"))
}

impl Declared {
    pub(crate) fn all(
        description: &Description,
        companion: Option<&Arc<Companion>>,
    ) -> Result<Vec<&'static Self>, Refusal> {
        check_version(description)?;
        let refuse = |cause: String| Refusal::new(cause, "mend the companion's declarations");
        let names = description.functions.iter().map(|function| function.name.as_str());
        check_names(names).map_err(|cause| refuse(format!("among the companion's functions, {cause}")))?;
        let declare = |function: &Function| -> Result<&'static Self, Refusal> {
            let (function, companion) = (Box::leak(Box::new(function.clone())), companion.cloned());
            let declared = Self { function, companion, accepted: Mutex::default(), registration: OnceLock::new() };
            let name = &declared.function.name;
            declared
                .check_itself()
                .map_err(|cause| refuse(format!("in the companion's function `{name}`, {cause}")))?;
            Ok(Box::leak(Box::new(declared)))
        };
        description.functions.iter().map(declare).collect()
    }

    fn check_itself(&self) -> Result<(), String> {
        Form::try_from(self.function.form).map_err(|_| format!("the form {} is not known", self.function.form))?;
        check_names(self.ports().into_iter().map(|(name, _)| name))?;
        let named = |(_, kind): &(&str, FieldKind)| !matches!(kind, FieldKind::Params(_) | FieldKind::Dynamic(_));
        check_names(self.fields().into_iter().filter(named).map(|(name, _)| name))
    }

    /// What the planner does not know to check of a node.
    fn check_use(&self, spec: &Spec, mode: Mode, node: &NodeSpec) -> Result<(), SpecError> {
        let name = &self.function.name;
        if self.function.source && !matches!(mode, Mode::Source | Mode::OrderedSource) {
            let message = format!("function `{name}` is a source, and its computation's mode is `{mode}`");
            return Err(spec.error(
                node.function.place,
                message,
                "write `mode: source`, or with state `mode: ordered_source`",
            ));
        }
        for lookup in self.function.lookups.iter().filter(|lookup| lookup.on_demand) {
            if let Some(given) = node.lookups.get(&lookup.name).filter(|given| !given.replicated) {
                let message = format!("function `{name}` reads its lookup `{}` under any key", lookup.name);
                return Err(spec.error(given.source.place, message, "set `replicated: true` on the lookup"));
            }
        }
        Ok(())
    }
}

/// The functions, for the planner of this spec.
pub(crate) fn register(spec: &Spec, functions: &[&'static Declared]) -> Result<Vec<&'static Registration>, SpecError> {
    for computation in spec.computations.values() {
        for node in computation.nodes.values() {
            let mut used = functions.iter().filter(|each| each.function.name == node.function.value);
            used.try_for_each(|each| each.check_use(spec, computation.mode.value, node))?;
        }
    }
    let register = |&declared: &&'static Declared| {
        let Function { name, reads_ids, .. } = declared.function;
        declared.registration.get_or_init(|| Registration::of::<Remote, _>().described(name, *reads_ids, declared))
    };
    Ok(functions.iter().map(register).collect())
}

/// Names become parts of stored keys, topics' names and messages.
fn check_names<'a>(names: impl Iterator<Item = &'a str>) -> Result<(), String> {
    let mut seen = HashSet::new();
    for name in names {
        let is_fit = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
        if !(1..=64).contains(&name.len()) || !name.bytes().all(is_fit) {
            return Err(format!("the name `{}` is not 1 to 64 letters, digits, `_` and `-`", printable_cause(name)));
        } else if !seen.insert(name) {
            return Err(format!("the name `{name}` is used twice"));
        }
    }
    Ok(())
}

fn message(declared: &'static Option<Type>) -> MessageType {
    let shape = |given: &'static Type| Shape { name: &given.name, fields: &given.fields, schema: &given.avro_schema };
    MessageType::of::<Packed>().loose(declared.as_ref().map(shape).unwrap_or_default())
}

impl Described for Declared {
    fn ports(&self) -> Vec<(&'static str, PortKind)> {
        let function = self.function;
        let inputs = function.inputs.iter().map(|input| (&*input.name, PortKind::Stream(message(&input.r#type))));
        let timers = function.timers.iter().map(|name| (&**name, PortKind::Timer));
        inputs.chain(timers).chain(function.visits.then_some((VISIT, PortKind::Visit))).collect()
    }

    fn fields(&self) -> Vec<(&'static str, FieldKind)> {
        let function = self.function;
        let typed = |all: &'static [Typed], kind: fn(MessageType) -> FieldKind| {
            all.iter().map(move |each| (&*each.name, kind(message(&each.r#type))))
        };
        let plain = |names: &'static [String], kind: FieldKind| names.iter().map(move |name| (&**name, kind));
        // `Remote` has its fields in this order.
        plain(&function.timers, FieldKind::Timer)
            .chain(typed(&function.outputs, FieldKind::Output))
            .chain(typed(&function.states, FieldKind::Value))
            .chain(function.lookups.iter().map(|each| (&*each.name, FieldKind::Lookup(message(&each.r#type)))))
            .chain(plain(&function.counters, FieldKind::Metric))
            .chain(plain(&function.gauges, FieldKind::Metric))
            .chain(function.params.then_some(("params", Params::<Object>::kind())))
            .chain(function.dynamic.then_some(("dynamic", Dynamic::<Object>::kind())))
            .collect()
    }

    fn check(&self, dynamic: bool, settings: &Settings) -> Result<(), String> {
        let json = crate::node::json(&settings.parse().map_err(|error| error.message)?);
        let key = (dynamic, json.clone());
        if let Some(companion) = self.companion.as_ref().filter(|_| !self.accepted.lock().contains(&key)) {
            companion.check(&Parameters { function: self.function.name.clone(), dynamic, json })?;
            self.accepted.lock().insert(key);
        }
        Ok(())
    }
}
