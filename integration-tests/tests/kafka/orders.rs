//! The example `orders`.

use potok_integration_tests::{Kafka, Output, PARTITIONS, Pipeline, Record};
use serde_json::json;

fn order(customer: &str, product: &str, quantity: u64) -> Record {
    Record::new(customer, json!({ "customer": customer, "product": product, "quantity": quantity }).to_string())
}

#[test]
fn orders_are_priced_and_named_and_alerts_follow_the_limit() {
    let kafka = Kafka::shared();
    let pipeline = Pipeline::example(&kafka, "orders");
    let (orders, customers) = (pipeline.create_topic("orders"), pipeline.topic("customers"));
    kafka.create_topic(&customers, PARTITIONS, &[("cleanup.policy", "compact")]);
    kafka.write(&customers, [Record::new("c1", r#"{"id":"c1","name":"Tea room"}"#)]);
    let instance = pipeline.instance("a");

    kafka.write(&orders, [order("c1", "tea", 2), order("c2", "cake", 25)]);
    instance.run_to_end(0);
    instance.wipe();
    instance.command("params set", &["billing.watch", "limit=1000"], 0);
    kafka.write(&orders, [order("c1", "cake", 1)]);
    instance.run_to_end(0);

    let (mut bills, mut alerts) = (Output::default(), Output::default());
    bills.push("c1", r#"{"customer":"c1","name":"Tea room","cents":700}"#);
    bills.push("c1", r#"{"customer":"c1","name":"Tea room","cents":420}"#);
    bills.push("c2", r#"{"customer":"c2","name":null,"cents":10500}"#);
    bills.assert_final_in(&kafka, &pipeline.topic("bills"));
    alerts.push("c1", r#"{"customer":"c1","spent":1120}"#);
    alerts.push("c2", r#"{"customer":"c2","spent":10500}"#);
    alerts.assert_final_in(&kafka, &pipeline.topic("spending-alerts"));
}
