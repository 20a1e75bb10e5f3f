//! Potok's codecs: bytes, text, JSON and Avro.
