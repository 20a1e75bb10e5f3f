//! An instance as closures over its type's values.

use std::any::Any;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{AnyType, Draft, PipelineType, Run};
use crate::{Error, Result};

/// A [`Step`] or a [`Program`] of some type.
pub(super) type Erased = Box<dyn Any + Send>;

type StartStep<I, R> = Box<dyn Fn(I, &mut Run<'_>) -> Result<R> + Send>;
/// A connector's is given the index of the instance that it runs.
type MiddleStep<R> = Box<dyn Fn(&mut Draft<R>, usize, &mut Run<'_>) -> Result + Send>;
type FinishStep<R, O> = Box<dyn Fn(Draft<R>, &mut Run<'_>) -> Result<O> + Send>;

/// A segment with its parameters.
pub(super) enum Step<T: PipelineType> {
    Start(StartStep<T::Input, T::Record>),
    Middle(MiddleStep<T::Record>),
    Finish(FinishStep<T::Record, T::Result>),
}

/// A segment that fits its instance.
pub(super) struct Fitted {
    pub(super) id: String,
    /// A step of the instance's type, or of [`AnyType`].
    pub(super) step: Erased,
    /// The index of the instance that a connector runs.
    pub(super) connected: Option<usize>,
}

pub(super) struct Program<T: PipelineType> {
    start: (String, StartStep<T::Input, T::Record>),
    middle: Vec<(String, usize, MiddleStep<T::Record>)>,
    finish: (String, FinishStep<T::Record, T::Result>),
}

impl<T: PipelineType> Program<T> {
    /// Takes a start, any middle steps and a finish.
    pub(super) fn assemble(segments: Vec<Fitted>) -> Erased {
        let (mut start, mut middle, mut finish) = (None, Vec::new(), None);
        for Fitted { id, step, connected } in segments {
            let step = match step.downcast::<Step<T>>() {
                Ok(step) => *step,
                Err(step) => through_json(*step.downcast().expect("a segment is for its instance's type or for any")),
            };
            match step {
                Step::Start(step) => start = Some((id, step)),
                Step::Middle(step) => middle.push((id, connected.unwrap_or(0), step)),
                Step::Finish(step) => finish = Some((id, step)),
            }
        }
        let (start, finish) = start.zip(finish).expect("an instance that fits has a start and a finish");
        Box::new(Self { start, middle, finish })
    }

    pub(super) fn run<'a>(&'a self, input: T::Input, run: &mut Run<'a>) -> Result<T::Result> {
        let mut draft = Draft::new(run.step(&self.start.0, |run| (self.start.1)(input, run))?);
        for (id, connected, step) in &self.middle {
            run.step(id, |run| step(&mut draft, *connected, run))?;
        }
        run.step(&self.finish.0, |run| (self.finish.1)(draft, run))
    }
}

/// Makes a segment for every type a step of one.
fn through_json<T: PipelineType>(step: Step<AnyType>) -> Step<T> {
    match step {
        Step::Start(step) => Step::Start(Box::new(move |input, run| typed(step(json(&input)?, run)?, "record"))),
        Step::Middle(step) => Step::Middle(Box::new(move |draft, connected, run| {
            let mut shown = json_draft(draft)?;
            let before = shown.changed.clone();
            step(&mut shown, connected, run)?;
            // A record that is left as it was does not have to survive the way back from JSON.
            if *shown != *before.as_ref().unwrap_or(&shown.original) {
                draft.changed = Some(typed(shown.apply(), "record")?);
            }
            Ok(())
        })),
        Step::Finish(step) => {
            Step::Finish(Box::new(move |draft, run| typed(step(json_draft(&draft)?, run)?, "result")))
        }
    }
}

fn json(value: &impl Serialize) -> Result<Value> {
    serde_json::to_value(value).map_err(|cause| Error::bad_record(format_args!("it cannot be given JSON: {cause}")))
}

fn json_draft<R: Serialize>(draft: &Draft<R>) -> Result<Draft<Value>> {
    Ok(Draft { original: json(&draft.original)?, changed: draft.changed.as_ref().map(json).transpose()? })
}

fn typed<V: DeserializeOwned>(value: Value, what: &str) -> Result<V> {
    let misfit = |cause| Error::bad_record(format_args!("its {what} does not fit the pipeline's type: {cause}"));
    serde_json::from_value(value).map_err(misfit)
}
