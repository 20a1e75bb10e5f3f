//! A companion's functions, as the planner sees them.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use potok_config::Settings;
use potok_core::engine::{MessageType, Shape, printable_cause};
use potok_core::{Described, Dynamic, Field, FieldKind, Params, PortKind, Registration};
use potok_schemas::Packed;

use crate::node::{Object, Remote};
use crate::protocol::{Form, Function, Parameters, Type, Typed};
use crate::supervisor::Companion;

/// The name of the visitor's input.
const VISIT: &str = "visit";

pub(crate) struct Declared {
    pub(crate) function: &'static Function,
    /// There is none behind a launcher's description.
    companion: Option<Arc<Companion>>,
    /// Every change of any node's parameters has all of them checked, which must not wait for the companion each time.
    accepted: Mutex<HashSet<(bool, String)>>,
    registration: OnceLock<Registration>,
}

impl Declared {
    /// Checks a declaration, and keeps it for as long as any plan may live.
    pub(crate) fn leak(function: Function, companion: Option<Arc<Companion>>) -> Result<&'static Self, String> {
        Form::try_from(function.form).map_err(|_| format!("the form {} is not known", function.form))?;
        let function = Box::leak(Box::new(function));
        let this = Self { function, companion, accepted: Mutex::default(), registration: OnceLock::new() };
        check_names(this.ports().into_iter().map(|(name, _)| name))?;
        let named = |(_, kind): &(&str, FieldKind)| !matches!(kind, FieldKind::Params(_) | FieldKind::Dynamic(_));
        check_names(this.fields().into_iter().filter(named).map(|(name, _)| name))?;
        Ok(Box::leak(Box::new(this)))
    }

    pub(crate) fn companion(&self) -> &Companion {
        self.companion.as_ref().expect("a plan that is only checked does not run")
    }

    pub(crate) fn registration(&'static self) -> &'static Registration {
        let Function { name, reads_ids, .. } = self.function;
        self.registration.get_or_init(|| Registration::of::<Remote, _>().described(name, *reads_ids, self))
    }
}

/// Names become parts of stored keys, topics' names and messages.
pub(crate) fn check_names<'a>(names: impl Iterator<Item = &'a str>) -> Result<(), String> {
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
