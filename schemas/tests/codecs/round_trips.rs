use std::collections::BTreeMap;

use apache_avro::reader::datum::GenericDatumReader;
use fastrand::Rng;
use potok_schemas::Bytes;

use super::*;

const SCHEMA: &str = r#"{"type": "record", "name": "Everything", "namespace": "test", "fields": [
    {"name": "flag", "type": "boolean"},
    {"name": "int", "type": "int"},
    {"name": "long", "type": "long"},
    {"name": "float", "type": "float"},
    {"name": "double", "type": "double"},
    {"name": "text", "type": ["string", "null"]},
    {"name": "bytes", "type": "bytes"},
    {"name": "colour", "type": {"type": "enum", "name": "Colour", "symbols": ["Red", "Green"]}},
    {"name": "colours", "type": {"type": "map", "values": "Colour"}},
    {"name": "children", "type": {"type": "array", "items": "Everything"}}
]}"#;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Everything {
    flag: bool,
    int: i32,
    // Out of the schema's order.
    float: f32,
    long: i64,
    double: f64,
    text: Option<String>,
    bytes: Bytes,
    colour: Colour,
    colours: BTreeMap<String, Colour>,
    children: Vec<Everything>,
}

fn random(rng: &mut Rng, depth: usize) -> Everything {
    let text = |rng: &mut Rng| (0..rng.u8(..6)).map(|_| rng.char(..)).collect::<String>();
    let colour = |rng: &mut Rng| if rng.bool() { Colour::Red } else { Colour::Green };
    Everything {
        flag: rng.bool(),
        int: rng.i32(..) >> rng.u8(..32),
        float: rng.f32(),
        long: rng.i64(..) >> rng.u8(..64),
        double: rng.f64() * 1e9,
        text: rng.bool().then(|| text(rng)),
        bytes: (0..rng.u8(..100)).map(|_| rng.u8(..)).collect::<Vec<_>>().into(),
        colour: colour(rng),
        colours: (0..rng.u8(..3)).map(|_| (text(rng), colour(rng))).collect(),
        children: (0..rng.usize(..=depth)).map(|_| random(rng, depth - 1)).collect(),
    }
}

#[test]
fn random_values_come_back_the_same() {
    for mut codec in [Codec::json(), Codec::internal(), avro(SCHEMA)] {
        for seed in 0..200 {
            let value = random(&mut Rng::with_seed(seed), 2);
            let bytes = encoded(&mut codec, &value);
            let json = to_json(&mut codec, &bytes).unwrap();
            let again = from_json(&mut codec, &json).unwrap();
            assert_eq!(codec.decode(Some(&again)).unwrap().as_ref(), Some(&value), "{codec:?}, seed {seed}");
            assert_eq!(codec.decode(Some(&bytes)), Ok(Some(value)), "{codec:?}, seed {seed}");
        }
    }
}

#[test]
fn apache_avro_reads_what_we_write() {
    let (mut codec, schema) = (avro(SCHEMA), apache_avro::Schema::parse_str(SCHEMA).unwrap());
    let reader = GenericDatumReader::builder(&schema).build().unwrap();
    for seed in 0..200 {
        let value = random(&mut Rng::with_seed(seed), 2);
        let theirs = reader.read_value(&mut &encoded(&mut codec, &value)[5..]).unwrap();
        let theirs: Everything = serde_json::from_value(theirs.try_into().unwrap()).unwrap();
        assert_eq!(theirs, value, "seed {seed}");
    }
}

#[test]
fn damaged_records_never_panic() {
    for mut codec in [Codec::json(), Codec::internal(), avro(SCHEMA)] {
        for seed in 0..1000 {
            let mut rng = Rng::with_seed(seed);
            let mut bytes = encoded(&mut codec, &random(&mut rng, 2));
            let at = rng.usize(5..bytes.len());
            bytes[at] = rng.u8(..);
            assert!(!matches!(codec.decode::<Everything>(Some(&bytes)), Err(CodecError::Retry(_))), "seed {seed}");
        }
    }
}
