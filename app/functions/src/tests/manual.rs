//! The manual's pages on the standard functions.

use potok::Value;
use potok_testkit::Cases;

use crate::Expression;

fn page(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../docs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
fn the_reference_is_current() {
    assert!(
        page("functions.md") == crate::markdown(),
        "run `cargo run --bin potok -- functions --markdown > docs/functions.md`"
    );
}

#[test]
fn the_steps_in_the_reference_and_the_guide_are_valid() {
    let pages = crate::markdown() + &page("guide-yaml.md");
    let examples: Vec<_> = blocks(&pages, "yaml").filter(|block| block.starts_with("- ")).collect();
    assert!(examples.len() > 11);
    for steps in examples {
        let streams = ["late_sales", "reviews", "refunds", "products", "payments", "customers"];
        let declared = streams
            .iter()
            .filter(|name| steps.contains(**name))
            .map(|name| format!("  {name}: {{ topic: {name}, format: json }}\n"));
        potok_testkit::Pipeline::builder(&(super::spec(steps) + &declared.collect::<String>())).assert_valid();
    }
}

#[test]
fn the_guides_cases_pass() {
    let (guide, folder) = (page("guide-yaml.md"), tempfile::tempdir().unwrap());
    for (name, language) in [("big-sales.yaml", "yaml"), ("big-sales.test.yaml", "yml")] {
        std::fs::write(folder.path().join(name), blocks(&guide, language).next().unwrap()).unwrap();
    }
    Cases::new([folder.path()]).assert_pass();
}

/// A row that begins with an expression and its result, over the page's record.
#[test]
fn the_expressions_give_what_their_page_says() {
    let page = page("expressions.md");
    let record = Value::from_json(blocks(&page, "json").next().unwrap()).unwrap();
    let rows: Vec<_> = page.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("` | `")).collect();
    assert!(rows.len() > 20);
    for (text, rest) in rows {
        let result =
            text.replace("\\|", "|").parse::<Expression>().and_then(|expression| expression.eval(&record, None));
        assert_eq!(result.map(|value| value.to_string()).as_deref(), Ok(rest.split('`').next().unwrap()), "{text}");
    }
}
