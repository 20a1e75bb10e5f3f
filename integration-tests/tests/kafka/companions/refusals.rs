//! What is refused before anything runs.

use potok_companion::protocol::{Description, Function, Input, Type, Typed, VERSION};
use prost::Message;

use super::*;

#[test]
fn a_companion_that_does_not_start_as_it_should() {
    for (flag, words) in [
        ("--future", "the companion (fixture) speaks protocol version 99, and this worker version 1"),
        ("--open", "the companion admits a caller without the worker's token"),
        ("--twins", "among the companion's functions, the name `guest` is used twice"),
        ("--broken", "the companion exited as it started (exit status: 101). Its last lines:"),
        ("--broken", "\n    a bean cannot be built"),
    ] {
        Desk::with(json!({}), &[flag], GUEST).assert_refused(words);
    }
    Desk::with(json!({ "start_timeout": "200ms" }), &["--mute"], GUEST)
        .assert_refused("did not name its port within 200ms");
    let with_command = |command| Desk::with(json!({ "command": command }), &[], GUEST);
    with_command(json!(["./absent"])).assert_refused("cannot start the companion \"./absent\"");
    with_command(json!("java -jar app.jar")).assert_refused("`command` must list a program and its arguments");
    with_command(json!([program("potok"), "validate", "spec.yaml"])).assert_refused("POTOK_ROLE says that it is one");
}

#[test]
fn a_spec_that_does_not_fit_its_functions() {
    let join = "function: guest_join, lookups: { own: { state: d.count }, any: { state: d.count, replicated: true } }";
    let spec = format!("{GUEST}  d: {{ function: guest, input: in, outputs: {{ out: null }} }}");
    for (node, words) in [
        ("function: gest", "neither this program nor its companion has a function `gest`"),
        ("function: label", "both this program and its companion have a function `label`"),
        ("function: guest, state: { cuont: { ttl: 1h } }", "function `guest` has no state `cuont`"),
        ("function: guest, params: { lable: x }", "`params` of `c`: unknown field `lable`"),
        ("function: guest, dynamic: { label: [] }", "`dynamic` of `c`: invalid type"),
        ("function: guest_script, params: { a: 1 }", "function `guest_script` declares none"),
        ("function: guest, key: account", "`Order` has no field `account`: it has `key`, `act`"),
        ("function: guest_source", "function `guest_source` is a source, and its computation's mode is `transform`"),
        (join, "state `d.count` is a `Count`, and the lookup is of `Name`"),
        (&join.replace("true", "false"), "reads its lookup `any` under any key"),
    ] {
        Desk::new(&spec.replace("c: { function: guest", &format!("c: {{ {node}"))).assert_refused(words);
    }
}

#[test]
fn a_launcher_names_the_command_and_can_have_a_spec_checked_without_it() {
    let mut desk = Desk::with(json!({ "command": ["./absent"] }), &[], GUEST);
    desk.variables = vec![("POTOK_COMPANION_COMMAND", json!([program("potok-fixtures")]).to_string())];
    assert_eq!(printed(&desk.run(&[("in", &[order("")])], 0), "out", "value"), [1]);
    desk.variables = vec![("POTOK_COMPANION_COMMAND", "java -jar app.jar".to_owned())];
    desk.assert_refused("POTOK_COMPANION_COMMAND is not a list");

    desk.variables = vec![("POTOK_COMPANION_DESCRIPTION", "described".to_owned())];
    desk.assert_refused("cannot read the file that POTOK_COMPANION_DESCRIPTION names");
    let describe = |output: &str, stream: &str, kind: &str| {
        let typed = |name: &str, kind: &str| Typed {
            name: name.to_owned(),
            r#type: Some(Type { name: kind.to_owned(), ..Type::default() }),
        };
        let inputs = vec![Input { name: "in".to_owned(), ..Input::default() }];
        let (outputs, streams) = (vec![typed(output, "Total")], vec![typed(stream, kind)]);
        let functions =
            vec![Function { name: "guest".to_owned(), inputs, outputs, params: true, ..Function::default() }];
        desk.file(
            "described",
            Description { protocol: VERSION, sdk: String::new(), functions, streams }.encode_to_vec(),
        );
    };
    describe("out", "out", "Total");
    assert_says(&desk.command(&["validate", "spec.yaml"], 0), "p is valid");
    describe("out", "out", "Sum");
    desk.assert_refused("stream `out` is declared as a `Sum`, and is a `Total` in function `guest`");
    describe("out", "outs", "Total");
    desk.assert_refused("the companion declares the stream `outs`, which the spec lacks");
    describe("a.b", "out", "");
    desk.assert_refused("in the companion's function `guest`, the name `a.b` is not");
}
