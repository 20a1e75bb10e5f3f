//! The Rust function that stands for each of a companion's.

use std::time::Instant;

use potok_core::engine::{FaultKind, Handled, Offer, Relay, Stamp, Tap};
use potok_core::{
    Binding, Counter, Dynamic, Field, FieldKind, Function, Gauge, Input, Lookup, Output, Params, Part, Port, PortKind,
    Result, State, TaskInfo, Timer, Timestamp,
};
use potok_schemas::Packed;

use crate::appetite::Appetite;
use crate::batch::Lineup;
use crate::declared::Declared;
use crate::link::Call;
use crate::protocol::{Ask, Batch, Failure, FailureKind, Form, Open, Reply, Values, request, response};
use crate::supervisor::{Companion, Trouble};

/// Parameters, which only the companion understands.
pub(crate) type Object = serde_json::Map<String, serde_json::Value>;

pub(crate) fn json(object: &Object) -> String {
    serde_json::to_string(object).expect("JSON's own values can be written")
}

/// A message, a timer with its due time, or a visit.
pub(crate) struct Arrival {
    pub(crate) port: u8,
    pub(crate) value: Packed,
}

impl Input for Arrival {
    fn ports() -> Vec<(&'static str, PortKind)> {
        Vec::new()
    }

    fn gather(port: usize, tap: Tap<'_>, into: &mut Vec<(Self, Stamp)>) {
        Packed::gather_as(tap, into, |value| Self { port: port as u8, value });
    }

    fn woken(port: usize, due: Timestamp) -> Option<Self> {
        Some(Self { port: port as u8, value: Packed::integer(due.millis()) })
    }

    fn into_message(self) -> Option<(usize, Box<dyn std::any::Any>)> {
        Some((self.port.into(), Box::new(self.value)))
    }
}

/// One node in one task. Its ports and fields are those that it is [`Declared`] with.
pub(crate) struct Remote {
    pub(crate) declared: &'static Declared,
    pub(crate) timers: Vec<Timer>,
    pub(crate) outputs: Vec<Output<Packed>>,
    pub(crate) states: Vec<State<Packed>>,
    pub(crate) lookups: Vec<Lookup<Packed>>,
    pub(crate) counters: Vec<Counter>,
    pub(crate) gauges: Vec<Gauge>,
    params: Option<Params<Object>>,
    dynamic: Option<Dynamic<Object>>,
    pub(crate) lineup: Lineup,
    session: Option<Session>,
    appetite: Appetite,
}

/// An open call, with the life of the companion that it goes to, and the dynamic parameters that it has been told.
struct Session {
    call: Call,
    life: u64,
    dynamic: Object,
}

/// Binds the next `count` fields.
fn bind<F: Field>(binding: &Binding<'_>, next: &mut usize, count: usize) -> Vec<F> {
    *next += count;
    (*next - count..*next).map(|field| F::bind(binding, field)).collect()
}

/// One of some fields, or else how far `field` lies beyond them.
fn pick<'a, F: Field>(fields: &'a mut [F], field: &mut usize) -> Option<&'a mut dyn Part> {
    let index = *field;
    *field = index.saturating_sub(fields.len());
    fields.get_mut(index).map(Field::as_part)
}

impl Function for Remote {
    const NAME: &'static str = "companion";

    type HooksFlag = [(); 0];
    type SetupFlag = ();
    type SyncFlag = [(); 0];

    fn fields() -> Vec<(&'static str, FieldKind)> {
        Vec::new()
    }

    fn bind(binding: &Binding<'_>) -> Self {
        let declared: &Declared = binding.described().expect("it is registered with a declaration");
        let (function, next) = (declared.function, &mut 0);
        Self {
            declared,
            timers: bind(binding, next, function.timers.len()),
            outputs: bind(binding, next, function.outputs.len()),
            states: bind(binding, next, function.states.len()),
            lookups: bind(binding, next, function.lookups.len()),
            counters: bind(binding, next, function.counters.len()),
            gauges: bind(binding, next, function.gauges.len()),
            params: bind(binding, next, function.params.into()).pop(),
            dynamic: bind(binding, next, function.dynamic.into()).pop(),
            lineup: Lineup::default(),
            session: None,
            appetite: Appetite::new(declared.companion().launch.timeout.duration(), function.form() == Form::Row),
        }
    }

    fn part(&mut self, mut field: usize) -> Option<&mut dyn Part> {
        let field = &mut field;
        pick(&mut self.timers, field)
            .or_else(|| pick(&mut self.outputs, field))
            .or_else(|| pick(&mut self.states, field))
            .or_else(|| pick(&mut self.lookups, field))
            .or_else(|| pick(&mut self.counters, field))
            .or_else(|| pick(&mut self.gauges, field))
            .or_else(|| pick(self.params.as_mut_slice(), field))
            .or_else(|| pick(self.dynamic.as_mut_slice(), field))
    }

    fn on_stop(&mut self, _: TaskInfo<'_>) {
        self.session = None;
    }
}

impl Relay for Remote {
    type Input = Arrival;

    fn per_message(&self) -> bool {
        self.declared.function.form() == Form::Row
    }

    fn most_inputs(&self) -> usize {
        self.appetite.inputs()
    }

    fn relay(&mut self, offer: &Offer<'_, Arrival>) -> Result<Handled> {
        let (batch, sent) = self.batch(offer);
        if batch.ports.is_empty() || offer.is_interrupted() {
            return Ok(Handled { sent, ..Handled::default() });
        }
        let error = |(kind, cause)| offer.error(kind, cause, None);
        match self.call(batch, offer).map_err(error)? {
            Ok(reply) => Ok(Handled { sent, ..self.apply(&reply, offer).map_err(|how| error(broken(how)))? }),
            Err(failure) => {
                let input = failure.input.map(|input| self.lineup.place(input)).transpose();
                Err(offer.error(kind_of(&failure), failure.cause, input.map_err(|how| error(broken(how)))?))
            }
        }
    }
}

fn broken(how: &str) -> Trouble {
    (FaultKind::Stop, format!("the companion breaks the protocol: {how}"))
}

fn kind_of(failure: &Failure) -> FaultKind {
    match failure.kind() {
        FailureKind::Retry => FaultKind::Retry,
        FailureKind::BadRecord => FaultKind::BadRecord,
        FailureKind::Stop => FaultKind::Stop,
    }
}

impl Remote {
    /// Has a batch handled. After any trouble the call is dropped, since a late answer would be taken for the next one.
    fn call(&mut self, mut batch: Batch, offer: &Offer<'_, Arrival>) -> Result<Result<Reply, Failure>, Trouble> {
        let companion = self.declared.companion();
        let mut session = self.session(companion, offer.at(0).task())?;
        if let Some(dynamic) = self.dynamic.as_deref().filter(|dynamic| **dynamic != session.dynamic) {
            (batch.dynamic, session.dynamic) = (json(dynamic), dynamic.clone());
        }
        let (began, inputs, mut request) = (Instant::now(), batch.ports.len(), request::Kind::Batch(batch));
        let outcome = loop {
            let response = session.exchange(companion, request, began);
            match response.inspect_err(|_| self.appetite.note(inputs, began.elapsed(), false))? {
                response::Kind::Reply(reply) => break Ok(reply),
                response::Kind::Failure(failure) => break Err(failure),
                response::Kind::Ask(ask) => request = request::Kind::Answer(self.answer(&ask, offer)?),
            }
        };
        self.session = Some(session);
        match &outcome {
            Err(failure) if kind_of(failure) == FaultKind::Retry => self.appetite.back_off(inputs),
            _ => self.appetite.note(inputs, began.elapsed(), true),
        }
        Ok(outcome)
    }

    /// Takes the open call, or opens one.
    fn session(&mut self, companion: &Companion, task: TaskInfo<'_>) -> Result<Session, Trouble> {
        let (life, link) = companion.link()?;
        if let Some(session) = self.session.take().filter(|session| session.life == life) {
            return Ok(session);
        }
        let session = Session { call: link.run(), life, dynamic: self.dynamic.as_deref().cloned().unwrap_or_default() };
        let open = Open {
            function: self.declared.function.name.clone(),
            computation: task.computation.to_owned(),
            node: task.node.to_owned(),
            partition: task.partition,
            params: json(&self.params.as_deref().cloned().unwrap_or_default()),
            dynamic: json(&session.dynamic),
        };
        match session.exchange(companion, request::Kind::Open(open), Instant::now())? {
            response::Kind::Reply(_) => Ok(session),
            response::Kind::Failure(failure) if kind_of(&failure) == FaultKind::Stop => {
                Err((FaultKind::Stop, failure.cause))
            }
            // No record is to blame.
            response::Kind::Failure(failure) => Err((FaultKind::Retry, failure.cause)),
            response::Kind::Ask(_) => Err(broken("it asks for joined state outside a batch")),
        }
    }

    fn answer(&mut self, ask: &Ask, offer: &Offer<'_, Arrival>) -> Result<Values, Trouble> {
        let lookup =
            self.lookups.get_mut(ask.lookup as usize).ok_or_else(|| broken("it asks for a lookup that it lacks"))?;
        let keys =
            ask.keys.as_ref().and_then(Values::read).ok_or_else(|| broken("it asks for keys that cannot be read"))?;
        let mut values = Values::default();
        for key in keys {
            values.push(key.and_then(|key| lookup.get_by(offer.at(0), key)).as_ref().and_then(Packed::bytes));
        }
        // The engine has noted the cause. The function must not act on a value that only seems to be absent.
        if offer.is_interrupted() {
            Err((FaultKind::Retry, "joined state cannot be read".to_owned()))
        } else {
            Ok(values)
        }
    }
}

impl Session {
    fn exchange(
        &self,
        companion: &Companion,
        request: request::Kind,
        began: Instant,
    ) -> Result<response::Kind, Trouble> {
        let response = self.call.exchange(request, began, companion.launch.timeout.duration());
        response
            .map_err(|silence| companion.unanswered(self.life, silence))?
            .ok_or_else(|| broken("a response is empty"))
    }
}
