//! Services: when they are built, shared, closed and replaced.

use std::cell::RefCell;
use std::sync::Arc;

use potok::prelude::*;
use potok::testing::Pipeline;
use serde::Deserialize;

use crate::support::*;

thread_local! {
    /// The test kit builds and closes services on the test's own thread.
    static EVENTS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

#[service]
#[derive(Deserialize)]
struct Label {
    text: String,
}

impl Provider for Label {
    type Service = String;

    async fn build(&self) -> Result<Arc<String>> {
        let attempts = EVENTS.with_borrow_mut(|events| {
            events.push(format!("build {}", self.text));
            events.len()
        });
        if self.text == "flaky" && attempts == 1 { Err(Error::retry("down")) } else { Ok(Arc::new(self.text.clone())) }
    }

    async fn close(&self, text: &String) {
        EVENTS.with_borrow_mut(|events| events.push(format!("close {text}")));
    }
}

#[function]
struct Serve {
    first: Service<String>,
    second: Service<String>,
    out: Output<String>,
}

impl Process for Serve {
    type Input = String;

    fn process(&mut self, _: String, at: At) -> Result {
        self.out.emit(at, format!("{} {}", *self.first, *self.second));
        Ok(())
    }
}

/// The services are on line 6.
fn served(services: &str) -> String {
    format!("{}services: {{ {services} }}", single("serve", "services: { second: other }"))
}

const THREE: &str =
    "first: { type: label, text: z }, other: { type: label, text: a }, unused: { type: label, text: u }";

#[test]
fn services_are_built_on_first_use_once_for_all_tasks_and_closed_in_reverse() -> Result {
    let mut it = Pipeline::builder(&served(THREE)).partitions(3).start()?;
    assert_eq!(EVENTS.take(), NOTHING);
    it.say("a", 1, "");
    assert_eq!(it.ran(), ["z a"]);
    it.restart()?;
    it.run()?;
    drop(it);
    assert_eq!(EVENTS.take(), ["build z", "build a", "close a", "close z"]);
    Ok(())
}

#[test]
fn a_replaced_service_is_neither_built_nor_closed() -> Result {
    let mut it = Pipeline::builder(&served(THREE)).service("first", Arc::new("fake".to_owned())).start()?;
    it.say("a", 1, "");
    assert_eq!(it.ran(), ["fake a"]);
    drop(it);
    assert_eq!(EVENTS.take(), ["build a", "close a"]);
    Ok(())
}

#[test]
fn a_service_that_fails_to_build_is_tried_again() -> Result {
    let mut it = Pipeline::new(&served("first: { type: label, text: flaky }, other: { type: label, text: a }"))?;
    it.say("a", 1, "");
    assert_eq!(failure(it.run()), "`it` failed at partition 0: service `first`: down");
    assert!(it.is_retrying());
    assert_eq!(it.ran(), ["flaky a"]);
    Ok(())
}

#[test]
fn services_are_checked_at_load_and_none_is_built_for_that() {
    let messages =
        ["first: { type: label, text: z }", "first: { type: lable }", "first: { type: label, text: z, more: 1 }"]
            .map(|services| refusal(&served(services))[0].clone());
    assert_eq!(EVENTS.take(), NOTHING);
    assert_eq!(
        messages,
        [
            "5: `it` needs the service `other`, which is not declared",
            "6: this program has no service of type `lable`",
            "6: service `first`: unknown field `more`: use one of `text`"
        ]
    );
    let yaml = format!("{}services: {{ up: {{ type: label, text: z }} }}", single("remote", ""));
    assert!(refusal(&yaml)[0].starts_with("6: service `up` is a `alloc::string::String`, and `it` needs a `"));
}
