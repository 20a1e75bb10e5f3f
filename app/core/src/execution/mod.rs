//! Execution pipelines: ordered lists of segments that operators rearrange while the system runs.
//!
//! The program offers pipeline types and segments. Instances put them in order; they are dynamic values under the
//! target [`INSTANCES`], so they are versioned and reach each task between two epochs. An [`Arrangement`] is all the
//! instances of one version, checked and ready to run.

mod arrangement;
mod catalog;
mod connections;
mod draft;
mod field;
mod fit;
mod instances;
mod problem;
mod program;
mod registration;
mod run;
mod segment;

pub use arrangement::{Arrangement, Standing};
pub use catalog::{Access, Catalog, SegmentInfo, TypeInfo};
pub use draft::Draft;
pub use field::{Execution, Outcome};
pub use instances::{INSTANCES, InstanceChange, Instances, instances_in};
pub use potok_config::SegmentKind;
pub use problem::Problem;
pub use registration::{SegmentRegistration, TypeRegistration};
pub use run::{Note, Run};
pub use segment::{
    AnyType, Change, ChangingConnector, Connector, Elements, Finish, Inspect, PipelineType, Segment, Start,
};
