//! What a module implements: pipeline types, and a trait for each kind and access level of segment.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Draft, Run};
use crate::{Message, Result};

/// A type of execution pipeline. `#[pipeline_type]` implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a pipeline type",
    note = "put `#[pipeline_type(input = ...)]` on the struct"
)]
pub trait PipelineType: 'static {
    /// What its start takes.
    type Input: Message;
    /// What its start makes, and the other segments work on.
    type Record: Message;
    /// What its finish makes; `()` if the result is empty.
    type Result: Message;

    /// The name that instances use.
    const TYPE_NAME: &'static str;
    /// Whether it takes segments that change the record.
    const CHANGES: bool;
    /// The subject of an input, if inputs have one.
    const SUBJECT: Option<fn(&Self::Input) -> &str>;
}

/// What a segment that names no type is for: every type. It sees the input, the record and the result as JSON.
pub struct AnyType;

impl PipelineType for AnyType {
    type Input = Value;
    type Record = Value;
    type Result = Value;

    const TYPE_NAME: &'static str = "*";
    const CHANGES: bool = true;
    const SUBJECT: Option<fn(&Value) -> &str> = None;
}

/// A struct that can be a segment. Its fields are the `params` that an instance gives it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a segment",
    note = "add `#[derive(Deserialize)]` to it: its fields are its parameters"
)]
pub trait Segment: DeserializeOwned + Send + 'static {}

#[diagnostic::do_not_recommend]
impl<S: DeserializeOwned + Send + 'static> Segment for S {}

/// A pipeline's first segment.
pub trait Start<T: PipelineType = AnyType>: Segment {
    /// Makes the record from the input.
    fn start(&self, input: T::Input, run: &mut Run<'_>) -> Result<T::Record>;
}

/// A point that only reads.
pub trait Inspect<T: PipelineType = AnyType>: Segment {
    /// Looks at the record. An error ends the run.
    fn inspect(&self, record: &Draft<T::Record>, run: &mut Run<'_>) -> Result;
}

/// A point that may change the record.
pub trait Change<T: PipelineType = AnyType>: Segment {
    /// Changes the draft. Later segments see that; nothing else does before the finish.
    fn change(&self, record: &mut T::Record, run: &mut Run<'_>) -> Result;
}

/// A connector that only reads. It runs a reading pipeline, and drops the results.
pub trait Connector<T: PipelineType = AnyType>: Segment {
    /// The type of the pipeline that it runs.
    type Connected: PipelineType;
    /// A `Vec` of that type's input, to run it for each element; or an `Option`, to run it once.
    type Inputs: Elements<Item = <Self::Connected as PipelineType>::Input>;

    /// What to run it on.
    fn inputs(&self, record: &Draft<T::Record>, run: &mut Run<'_>) -> Result<Self::Inputs>;
}

/// A connector that may change the record by the results of the pipeline that it runs.
pub trait ChangingConnector<T: PipelineType = AnyType>: Segment {
    /// The type of the pipeline that it runs.
    type Connected: PipelineType;
    /// A `Vec` of that type's input, to run it for each element; or an `Option`, to run it once.
    type Inputs: Elements<Item = <Self::Connected as PipelineType>::Input>;

    /// What to run it on.
    fn inputs(&self, record: &Draft<T::Record>, run: &mut Run<'_>) -> Result<Self::Inputs>;

    /// Changes the draft by the results, of which there is one for each input, in order.
    fn merge(
        &self,
        record: &mut T::Record,
        results: Vec<<Self::Connected as PipelineType>::Result>,
        run: &mut Run<'_>,
    ) -> Result;
}

/// A pipeline's last segment.
pub trait Finish<T: PipelineType = AnyType>: Segment {
    /// Makes the result. [`Draft::apply`] gives the record with every change.
    fn finish(&self, record: Draft<T::Record>, run: &mut Run<'_>) -> Result<T::Result>;
}

/// The inputs that a connector passes on.
pub trait Elements: IntoIterator {
    /// Whether there can be several.
    const COLLECTION: bool;
}

impl<I> Elements for Vec<I> {
    const COLLECTION: bool = true;
}

impl<I> Elements for Option<I> {
    const COLLECTION: bool = false;
}
