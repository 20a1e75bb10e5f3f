//! What the guide's snippets import, and the manual's code blocks.

pub use potok::prelude::*;
pub use potok::testing::{Cases, Harness, Pipeline, TestRecord, secs};
pub use serde::{Deserialize, Serialize};

/// The guide's pages in `docs`.
pub const PAGES: [&str; 5] =
    ["execution-pipelines.md", "guide.md", "guide-state.md", "guide-pipelines.md", "testing.md"];

/// A page's code blocks in one language. They are read at run time, so that editing a page rebuilds no program.
pub fn blocks(page: &str, language: &str) -> Vec<String> {
    let path = format!("{}/../../docs/{page}", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"));
    let fenced = text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    fenced.filter(|(tag, _)| *tag == language).map(|(_, block)| block.to_owned()).collect()
}

/// The guide's spec of this name.
pub fn yaml(name: &str) -> String {
    let mut specs = PAGES.iter().flat_map(|page| blocks(page, "yaml"));
    specs.find(|spec| spec.starts_with(&format!("name: {name}\n"))).expect("the guide has the spec")
}
