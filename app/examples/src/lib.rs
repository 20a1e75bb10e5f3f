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

#[cfg(doctest)]
#[doc = include_str!("../../../docs/execution-pipelines.md")]
struct ExecutionPipelines;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/testing.md")]
struct Testing;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/simulation.md")]
struct Simulation;

/// The testing guide's cases pass.
///
/// ```
/// use potok_examples::guide::*;
///
/// let folder = tempfile::tempdir().unwrap();
/// std::fs::write(folder.path().join("budgets.yaml"), yaml("budgets")).unwrap();
/// std::fs::write(folder.path().join("budgets.test.yaml"), &blocks("testing.md", "yml")[0]).unwrap();
/// Cases::new([folder.path()]).assert_pass();
/// ```
#[cfg(doctest)]
struct TestingCases;
