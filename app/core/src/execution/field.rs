//! The field through which a function runs an execution pipeline.

use std::marker::PhantomData;

use super::{Arrangement, Instances, Note, PipelineType, Run};
use crate::{At, Binding, Field, FieldKind, Part, Result};

/// Runs the instances of the pipeline type `T`. They change only between epochs, so an input meets one arrangement.
pub struct Execution<T> {
    stored: Instances,
    arrangement: Arrangement,
    pipeline_type: PhantomData<fn() -> T>,
}

/// What a run that reached its finish has made.
#[derive(Debug, Clone, PartialEq)]
pub struct Outcome<R> {
    /// What the finish returned.
    pub result: R,
    /// What the segments noted, in order.
    pub notes: Vec<Note>,
}

impl<T: PipelineType> Execution<T> {
    /// Runs the instance that is bound to the input's subject, or else the type's default. Return its error: that makes
    /// a bad record if a segment has failed, and a wait if the instance no longer fits.
    pub fn run(&self, input: T::Input, at: At<'_>) -> Result<Outcome<T::Result>> {
        let mut run = Run::new(&self.arrangement, at);
        let result = self.arrangement.run_type::<T>(input, &mut run)?;
        Ok(Outcome { result, notes: run.notes })
    }

    fn of(stored: Instances) -> Self {
        Self { arrangement: Arrangement::new(&stored, &[T::TYPE_NAME]), stored, pipeline_type: PhantomData }
    }
}

impl<T: PipelineType> Field for Execution<T> {
    fn kind() -> FieldKind {
        FieldKind::Execution(T::TYPE_NAME)
    }

    fn bind(_: &Binding<'_>, _: usize) -> Self {
        Self::of(Instances::new())
    }
}

impl<T: PipelineType> Part for Execution<T> {
    fn arrange(&mut self, instances: &Instances) {
        if self.stored != *instances {
            *self = Self::of(instances.clone());
        }
    }
}
