//! Makes the guide's Rust snippets doctests. They are linked into one program, so no two may have a function of the
//! same name.

pub mod guide;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/guide.md")]
struct Guide;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/guide-state.md")]
struct GuideState;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/guide-pipelines.md")]
struct GuidePipelines;
