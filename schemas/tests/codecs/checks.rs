#![allow(dead_code, reason = "the types here are probed, never read")]

use std::collections::BTreeMap;

use potok_schemas::{Bytes, check_field};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::*;

#[derive(Deserialize)]
struct Flattened {
    #[serde(flatten)]
    payment: Payment,
}

#[test]
fn a_field_that_a_type_cannot_have_is_refused() {
    #[derive(Deserialize)]
    struct Order {
        payment: Option<Id<Payment>>,
        extra: BTreeMap<String, u8>,
    }
    fn check<T: DeserializeOwned>(field: &str) -> Result<(), String> {
        check_field::<T>(&field.parse().unwrap())
    }
    assert_refused(check::<Payment>("acount"), "no field `acount`: it has `id`, `account`");
    assert_refused(check::<Order>("payment.x"), "`payment` has `id`");
    assert_refused(check::<String>("x"), "it has no fields");
    assert_eq!(check::<Option<Order>>("payment.account"), Ok(()));
    assert_eq!(check::<Order>("extra.x"), Ok(()));
    assert_eq!(check::<Flattened>("x"), Ok(()));
    assert_eq!(check::<Value>("x.y"), Ok(()));
    assert_eq!(check::<String>("."), Ok(()));
}

#[test]
fn a_struct_does_not_fit_text_or_bytes() {
    assert_refused(Codec::text().check_reading::<Option<Payment>>(), "text topic");
    assert_refused(Codec::bytes().check_writing::<Payment>(), "bytes topic");
    assert_eq!(Codec::text().check_writing::<Id<u64>>(), Ok(()));
    assert_eq!(Codec::text().check_reading::<Colour>(), Ok(()));
    assert_eq!(Codec::bytes().check_reading::<Vec<u8>>(), Ok(()));
    assert_eq!(Codec::bytes().check_reading::<Bytes>(), Ok(()));
}

#[test]
fn fields_are_compared_with_an_avro_schema() {
    #[derive(Deserialize)]
    struct Few {
        #[serde(alias = "owner")]
        account: String,
        note: Option<String>,
        #[serde(default)]
        count: u32,
    }
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Strict {
        id: i64,
    }
    let codec = avro(PAYMENT);
    assert_eq!(codec.check_reading::<Payment>().and(codec.check_writing::<Option<Payment>>()), Ok(()));
    assert_eq!(codec.check_reading::<Flattened>().and(codec.check_writing::<Value>()), Ok(()));
    assert_eq!(codec.check_reading::<Few>(), Ok(()));
    assert_refused(codec.check_writing::<Few>(), "field `id` has no default");
    assert_refused(codec.check_reading::<Strict>(), "denies unknown fields");
    assert_refused(codec.check_reading::<String>(), "record `potok.examples.Payment`");
    assert_refused(avro(BALANCE).check_reading::<Option<Payment>>(), "field `id` that the Avro schema lacks");
    assert_refused(avro(BALANCE).check_writing::<Payment>(), "field `id` that the Avro schema lacks");
}
