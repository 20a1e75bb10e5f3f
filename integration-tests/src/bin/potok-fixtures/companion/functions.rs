//! The companion's functions.

use std::fs::File;

use potok_companion::protocol::{
    Amendment, Failure, FailureKind, Form, Function, Header, Input, Lookup, Open, Reply, Type, Typed, Written,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Line;
use super::batch::{Row, decode, list, write};
use crate::script::{World, play};

/// The static and the dynamic parameters.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Label {
    label: String,
}

pub(super) fn all() -> Vec<Function> {
    let typed = |name: &str, kind: &str| Typed {
        name: name.to_owned(),
        r#type: Some(Type { name: kind.to_owned(), ..Type::default() }),
    };
    let function = |name: &str, output| Function {
        name: name.to_owned(),
        inputs: vec![Input { name: "step".to_owned(), ..Input::default() }],
        outputs: vec![typed(output, "")],
        states: vec![typed("count", "Count")],
        ..Function::default()
    };
    let lookup =
        |name: &str, kind, on_demand| Lookup { name: name.to_owned(), r#type: typed("", kind).r#type, on_demand };
    let order = Type { name: "Order".to_owned(), fields: vec!["key".to_owned(), "act".to_owned()], ..Type::default() };
    vec![
        Function {
            inputs: vec![Input { name: "order".to_owned(), r#type: Some(order), tombstones: true }],
            counters: vec!["orders".to_owned()],
            params: true,
            dynamic: true,
            reads_ids: true,
            reads_sources: true,
            ..function("guest", "out")
        },
        Function { timers: vec!["first".to_owned(), "second".to_owned()], ..function("guest_script", "said") },
        Function {
            lookups: vec![lookup("own", "Name", false), lookup("any", "", true)],
            ..function("guest_join", "out")
        },
        Function { visits: true, ..function("guest_visitor", "out") },
        Function { form: Form::Batch.into(), states: Vec::new(), ..function("guest_sum", "out") },
        Function { source: true, ..function("guest_source", "out") },
        function("label", "out"),
    ]
}

type Outcome = Result<(), (FailureKind, String)>;

pub(super) fn handle(open: &Open, row: &mut Row<'_>, fired: Option<(usize, i64)>, line: &mut Line) -> Outcome {
    match open.function.as_str() {
        "guest_script" => {
            let (input, time, watermark) =
                (fired.map_or_else(|| Ok(decode(row.value).unwrap()), Err), row.time, row.watermark);
            return play(row, input, time, watermark).map_err(|cause| (FailureKind::BadRecord, cause.to_owned()));
        }
        "guest_join" => {
            let own: Option<Value> = decode(list(row.batch.lookups.first())[row.index]);
            let answer = line.ask(1, decode::<Value>(row.value).unwrap()["other"].as_str().unwrap());
            let any: Option<Value> = list(Some(&answer)).pop().and_then(decode);
            write(&mut row.reply.outputs[0], row.index, Some(json!([own, any])));
        }
        "guest_visitor" if row.batch.ports[row.index] == 1 => row.say("visited".to_owned()),
        "guest" => return obey(open, row),
        _ => _ = row.count(),
    }
    Ok(())
}

/// Counts an order, answers, and then does what its `act` says. What is done `once` leaves a file of its name.
fn obey(open: &Open, row: &mut Row<'_>) -> Outcome {
    let (Some(order), index) = (decode::<Value>(row.value), row.index) else {
        write(&mut row.reply.outputs[0], row.index, None::<()>);
        return Ok(());
    };
    let (act, count) = (order["act"].as_str().unwrap_or_default(), row.count());
    let is_due = order["once"].as_str().is_none_or(|file| File::create_new(file).is_ok());
    let label = |json: &str| serde_json::from_str::<Label>(json).unwrap().label;
    let answer = match act {
        "echo" => order["value"].clone(),
        "labels" => json!([label(&open.params), label(&open.dynamic)]),
        "envelope" => {
            let headers = list(row.batch.headers.as_ref()).get(index).copied().flatten();
            let source: Option<Value> = decode(list(row.batch.sources.as_ref())[index]);
            let id = format!("{:032x}", u128::from_be_bytes(row.batch.ids.as_chunks().0[index]));
            json!({ "headers": decode::<Vec<Option<String>>>(headers), "source": source, "id": id })
        }
        _ => count.into(),
    };
    row.reply.counters = vec![row.reply.counters.first().unwrap_or(&0) + 1];
    let out = &mut row.reply.outputs[0];
    let message = out.inputs.len() as u32 / 4;
    write(out, index, Some(answer));
    match act {
        _ if !is_due => {}
        "envelope" => {
            let header =
                |name: &str, value: Option<&str>| Header { name: name.to_owned(), value: value.map(Vec::from) };
            let headers = vec![header("added", Some("yes")), header("dropped", None)];
            out.amendments.push(Amendment { message, key: Some("moved".into()), headers, ..Amendment::default() });
        }
        "throw" => return Err((FailureKind::BadRecord, "Boom: no\n\tat Guest.obey(Guest.java:7)".to_owned())),
        "flake" => return Err((FailureKind::Retry, "the database is away".to_owned())),
        "misfit" => return Err((FailureKind::Stop, "state `count` is not a Count".to_owned())),
        "garble" => out.inputs.extend(u32::MAX.to_le_bytes()),
        "dawdle" => std::thread::sleep(std::time::Duration::from_millis(40)),
        "hang" => loop {
            std::thread::park();
        },
        "upgrade" | "exit" => {
            drop((act == "upgrade").then(|| File::create("upgraded")));
            std::process::exit(3);
        }
        _ => {}
    }
    Ok(())
}

/// Gives a batch's sum, with all of it as parents. It fails on a negative number, and does not say which.
pub(super) fn sum(values: &[Option<&[u8]>]) -> Result<Reply, Failure> {
    let numbers: Vec<i64> = values.iter().map(|value| decode(*value).unwrap()).collect();
    if numbers.iter().any(|number| *number < 0) {
        return Err(Failure {
            kind: FailureKind::BadRecord.into(),
            cause: "a number is negative".to_owned(),
            input: None,
        });
    }
    let amendment = Amendment { other_parents: (1..numbers.len() as u32).collect(), ..Amendment::default() };
    let mut out = Written { amendments: vec![amendment], ..Written::default() };
    write(&mut out, 0, Some(numbers.iter().sum::<i64>()));
    Ok(Reply { outputs: vec![out], ..Reply::default() })
}
