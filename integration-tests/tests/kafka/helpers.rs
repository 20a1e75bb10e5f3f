//! The helpers themselves, without Potok. When one of these fails, other failures say little.

use std::time::Duration;

use apache_avro::types::Value;
use potok_integration_tests::{
    Acl, ClosedPort, Kafka, Operation, Output, PARTITIONS, Proxy, Record, Registry, Resource, unique_name, wait_until,
};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};

use crate::fixtures::{await_compaction, create_eagerly_compacted, junk};

const TIMEOUT: Duration = Duration::from_secs(30);

fn new_topic(kafka: &Kafka) -> String {
    let topic = unique_name();
    kafka.create_topic(&topic, PARTITIONS, &[]);
    topic
}

#[test]
fn only_committed_records_are_read() {
    let kafka = Kafka::shared();
    let topic = new_topic(&kafka);
    let headers = vec![("name".to_owned(), None)];
    let record = Record { headers, timestamp: Some(1_700_000_000_000), ..Record::tombstone("key").in_partition(1) };
    kafka.begin().write(&topic, junk("aborted")).abort();
    kafka.begin().write(&topic, [record.clone()]).commit();

    Output::from_iter([&record]).assert_final_in(&kafka, &topic);
    assert_eq!(kafka.read(&topic), [record]);
    assert_eq!(kafka.ends(&topic), [2, 4, 2, 2]);
    assert_eq!(kafka.committed("nobody", &topic), [0; 4]);
    kafka.delete_records(&topic, 1, 4);
    assert_eq!(kafka.read(&topic), []);
    kafka.delete_topic(&topic);
}

#[test]
fn compaction_removes_old_values_and_then_tombstones() {
    let kafka = Kafka::shared();
    let topic = unique_name();
    create_eagerly_compacted(&kafka, &topic, "500");
    kafka.begin().write(&topic, [Record::new("key", "value"), Record::tombstone("key")]).commit();
    wait_until("an empty topic", || {
        await_compaction(&kafka, &topic);
        kafka.read(&topic).is_empty()
    });
}

#[test]
fn the_proxy_holds_a_commit_until_it_is_delivered() {
    let kafka = Kafka::shared();
    let (topic, proxy) = (new_topic(&kafka), Proxy::start(&kafka));
    let hold_commit = |id: &str| {
        let mut config = kafka.client();
        config.set("bootstrap.servers", proxy.address().to_string()).set("transactional.id", id);
        let producer: BaseProducer = config.create().unwrap();
        producer.init_transactions(TIMEOUT).unwrap();
        producer.begin_transaction().unwrap();
        producer.send(BaseRecord::to(&topic).key("key").payload(id)).unwrap();
        producer.flush(TIMEOUT).unwrap();
        proxy.hold_commit(|| assert!(producer.commit_transaction(Duration::from_secs(2)).is_err()))
    };
    let (fenced, accepted) = (unique_name(), unique_name());

    let commit = hold_commit(&fenced);
    kafka.fence(&fenced);
    assert!(!commit.deliver());
    proxy.disconnect();
    proxy.reconnect();
    assert!(hold_commit(&accepted).deliver());
    Output::from_iter([&Record::new("key", accepted)]).assert_final_in(&kafka, &topic);
}

#[test]
fn a_frozen_broker_answers_its_user_after_a_thaw() {
    let kafka = Kafka::start();
    let mut config = kafka.client();
    config.set("bootstrap.servers", kafka.sasl_address().to_string()).set("security.protocol", "SASL_PLAINTEXT");
    config.set("sasl.mechanism", "PLAIN").set("sasl.username", Kafka::USER).set("sasl.password", Kafka::PASSWORD);
    kafka.freeze();
    let producer: BaseProducer = config.create().unwrap();
    assert!(producer.client().fetch_metadata(None, Duration::from_millis(500)).is_err());
    kafka.thaw();
    producer.client().fetch_metadata(None, TIMEOUT).unwrap();
}

#[test]
fn avro_goes_through_the_registry_and_a_closed_port_can_open() {
    let (registry, topic) = (Registry::shared(), unique_name());
    let schema = r#"{"type": "record", "name": "Count", "fields": [{"name": "count", "type": "long"}]}"#;
    let value = Value::Record(vec![("count".to_owned(), Value::Long(7))]);
    let bytes = registry.encoder(&topic, schema)(value.clone());
    assert_eq!(registry.decoder(&topic)(&bytes), value);

    let port = ClosedPort::reserve();
    let http: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    let url = format!("{}/subjects", Registry::url_at(port.address()));
    assert!(http.get(&url).call().is_err());
    port.forward_to(registry.address());
    http.get(&url).call().unwrap();
}

#[test]
fn a_guest_sees_a_topic_only_while_it_is_allowed_to() {
    let kafka = Kafka::shared();
    let topic = new_topic(&kafka);
    let mut config = kafka.client();
    config.set("bootstrap.servers", kafka.sasl_address().to_string()).set("security.protocol", "SASL_PLAINTEXT");
    config.set("sasl.mechanism", "PLAIN").set("sasl.username", Kafka::GUEST);
    let guest: BaseProducer = config.set("sasl.password", Kafka::GUEST_PASSWORD).create().unwrap();
    let sees = || guest.client().fetch_metadata(Some(&topic), TIMEOUT).unwrap().topics()[0].error().is_none();
    let acl = Acl::prefixed(Operation::Describe, Resource::Topic, &topic);

    assert!(!sees());
    kafka.allow([&acl]);
    assert!(sees());
    kafka.revoke([&acl]);
    assert!(!sees());
}
