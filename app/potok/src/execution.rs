//! Execution pipelines: ordered lists of segments that operators rearrange while the system runs.
//!
//! [`pipeline_type`] publishes a type, and [`segment`] a segment. A function runs the stored instances of a type through
//! an [`Execution`] field.
//!
//! ```
//! # use potok::{execution::*, prelude::*};
//! #[pipeline_type(input = String, reading)]
//! struct Review;
//!
//! #[derive(serde::Deserialize)]
//! struct Measure;
//!
//! #[segment]
//! impl Inspect<Review> for Measure {
//!     fn inspect(&self, text: &Draft<String>, run: &mut Run) -> Result {
//!         run.note(text.len())
//!     }
//! }
//! ```
//!
//! A reader cannot write:
//!
//! ```compile_fail,E0596
//! # use potok::{execution::*, prelude::*};
//! # #[pipeline_type(input = String, reading)]
//! # struct Review;
//! # #[derive(serde::Deserialize)]
//! # struct Measure;
//! #[segment]
//! impl Inspect<Review> for Measure {
//!     fn inspect(&self, text: &Draft<String>, run: &mut Run) -> Result {
//!         text.clear();
//!         Ok(())
//!     }
//! }
//! ```
//!
//! And a reading type takes no segment that changes the record:
//!
//! ```compile_fail,E0080
//! # use potok::{execution::*, prelude::*};
//! # #[pipeline_type(input = String, reading)]
//! # struct Review;
//! # #[derive(serde::Deserialize)]
//! # struct Clear;
//! #[segment]
//! impl Change<Review> for Clear {
//!     fn change(&self, text: &mut String, run: &mut Run) -> Result {
//!         text.clear();
//!         Ok(())
//!     }
//! }
//! ```

pub use potok_core::execution::{
    Access, AnyType, Catalog, Change, ChangingConnector, Connector, Draft, Elements, Execution, Finish, Inspect, Note,
    Outcome, PipelineType, Run, Segment, SegmentInfo, SegmentKind, Start, TypeInfo,
};
pub use potok_macros::{pipeline_type, segment};
