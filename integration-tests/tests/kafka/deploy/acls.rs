//! A user who has only the rights that `plan` prints.

use potok_integration_tests::{Acl, Instance, Kafka, Operation, Resource};
use serde_json::json;

use super::{REFUSED, UNCHANGED, assert_found, report};
use crate::fixtures::{RESTORED, WordCount};

/// The word count, as a user with no rights.
fn as_guest() -> WordCount {
    let mut count = WordCount::new(&Kafka::shared());
    let properties = json!({
        "security.protocol": "SASL_PLAINTEXT",
        "sasl.mechanism": "PLAIN",
        "sasl.username": Kafka::GUEST,
        "sasl.password": Kafka::GUEST_PASSWORD,
    });
    count.pipeline.configure("kafka", json!({ "properties": properties }));
    count
}

fn guest(count: &WordCount) -> Instance {
    count.pipeline.instance("a").bootstrap(count.pipeline.kafka.sasl_address())
}

/// The values that follow a flag in a printed command.
fn after<'a>(command: &'a str, flag: &str) -> Vec<&'a str> {
    let words: Vec<_> = command.split_whitespace().collect();
    words.windows(2).filter(|pair| pair[0] == flag).map(|pair| pair[1]).collect()
}

/// The ACLs that the printed commands would add.
fn printed(instance: &Instance) -> Vec<Acl> {
    use Operation::{Alter, AlterConfigs, Create, Delete, DescribeConfigs, Read, Write};
    let kinds =
        [("--topic", Resource::Topic), ("--group", Resource::Group), ("--transactional-id", Resource::TransactionalId)];
    let mut acls = Vec::new();
    for command in instance.command("plan", &["--acls", Kafka::GUEST], 0).log().lines() {
        assert_eq!(after(command, "--allow-principal"), [format!("User:{}", Kafka::GUEST)]);
        let (name, kind) = kinds.iter().find_map(|(flag, kind)| Some((after(command, flag).pop()?, *kind))).unwrap();
        let prefixed = after(command, "--resource-pattern-type") == ["prefixed"];
        for word in after(command, "--operation") {
            let all = [Read, Write, Create, Delete, Alter, DescribeConfigs, AlterConfigs];
            let operation = all.into_iter().find(|operation| format!("{operation:?}") == word).unwrap();
            acls.push(Acl { prefixed, ..Acl::literal(operation, kind, name) });
        }
    }
    acls
}

#[test]
fn the_printed_acls_are_enough_to_create_run_repartition_and_restore() {
    let mut count = as_guest();
    count.pipeline.configure("topics", json!({ "configs": { "segment.ms": "1d" } }));
    let (kafka, instance) = (count.pipeline.kafka.clone(), guest(&count));
    assert!(instance.run_to_end(1).log().contains("the ACL Describe on topic"));

    kafka.allow(&printed(&instance));
    count.write_text(200);
    instance.run_to_end(0);
    assert_eq!(kafka.settings(&count.input)["segment.ms"], "86400000");
    let packs = count.pipeline.internal_topic("repartition.count.words");
    assert!(kafka.read(&packs).is_empty() && kafka.ends(&packs).iter().all(|end| *end > 0), "it is used and purged");

    instance.wipe();
    count.write_text(200);
    assert!(!instance.run_to_end(0).events(RESTORED).is_empty());
    count.assert_final_output();
    assert_eq!(report(&instance, "plan", UNCHANGED)["warnings"], json!([]));
}

#[test]
fn a_user_who_may_create_nothing_runs_on_what_was_printed_and_each_missing_acl_is_named() {
    let mut count = as_guest();
    count.pipeline.configure("topics", json!({ "managed": false }));
    let (kafka, instance) = (count.pipeline.kafka.clone(), guest(&count));
    let acls = printed(&instance);
    assert!(acls.iter().all(|acl| !matches!(acl.operation, Operation::Create | Operation::Alter)));
    kafka.allow(&acls);

    for command in instance.command("plan", &[], REFUSED).log().lines().filter(|line| line.contains("--create")) {
        let settings: Vec<_> = after(command, "--config").iter().map(|pair| pair.split_once('=').unwrap()).collect();
        kafka.create_topic(after(command, "--topic")[0], after(command, "--partitions")[0].parse().unwrap(), &settings);
    }
    assert_eq!(report(&instance, "plan", UNCHANGED)["warnings"], json!([]));

    count.write_text(50);
    for acl in &acls {
        kafka.revoke([acl]);
        let log = instance.run_to_end(1).log();
        let kind = match acl.resource {
            Resource::TransactionalId => "transactional id".to_owned(),
            other => format!("{other:?}").to_lowercase(),
        };
        // A topic's last Read or Write takes with it the right to see the topic.
        let names = |operation: &str| log.contains(&format!("the ACL {operation} on {kind} {}", acl.name));
        let is_only = acls.iter().filter(|other| other.name == acl.name).count() == 2;
        assert!(names(&format!("{:?}", acl.operation)) || (is_only && names("Describe")), "{acl:?}: {log}");
        if acl.operation == Operation::Delete {
            assert_found(&report(&instance, "plan", UNCHANGED)["warnings"], "missing_acl", &["Delete", &acl.name]);
        }
        kafka.allow([acl]);
    }
    instance.run_to_end(0);
    count.assert_final_output();
}

#[test]
fn a_topic_that_may_not_be_created_is_named() {
    let count = as_guest();
    let (instance, denied) = (guest(&count), Acl::literal(Operation::Create, Resource::Topic, &count.output));
    count.pipeline.kafka.allow(printed(&instance).iter().filter(|acl| **acl != denied));
    let log = instance.command("apply", &[], 1).log();
    assert!(log.contains(&format!("the ACL Create on topic {} is missing", count.output)), "{log}");
}
