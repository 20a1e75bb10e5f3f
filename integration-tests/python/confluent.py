"""Writes and reads Avro topics with Confluent's own serializers.

confluent.py BOOTSTRAP REGISTRY write TOPIC KEY_SCHEMA < records
confluent.py BOOTSTRAP REGISTRY read TOPIC COUNT > records

A record is a line of JSON, `[key, value]`, whose value is a string.
"""

import json
import sys
import uuid

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

PATIENCE = 120


def contexts(topic: str) -> tuple[SerializationContext, SerializationContext]:
    return SerializationContext(topic, MessageField.KEY), SerializationContext(topic, MessageField.VALUE)


def check_delivery(error: KafkaError | None, _: Message) -> None:
    if error:
        raise KafkaException(error)


def write(bootstrap: str, registry: SchemaRegistryClient, topic: str, key_schema: str) -> None:
    keys, values = AvroSerializer(registry, key_schema), AvroSerializer(registry, '"string"')
    of_key, of_value = contexts(topic)
    producer = Producer({"bootstrap.servers": bootstrap, "enable.idempotence": True})
    for key, value in map(json.loads, sys.stdin):
        producer.produce(topic, key=keys(key, of_key), value=values(value, of_value), on_delivery=check_delivery)
    if producer.flush(PATIENCE):
        sys.exit("not every record was written")


def read(bootstrap: str, registry: SchemaRegistryClient, topic: str, count: str) -> None:
    decode = AvroDeserializer(registry)
    of_key, of_value = contexts(topic)
    consumer = Consumer(
        {"bootstrap.servers": bootstrap, "group.id": str(uuid.uuid4()), "auto.offset.reset": "earliest"}
    )
    consumer.subscribe([topic])
    for message in consumer.consume(int(count), PATIENCE):
        check_delivery(message.error(), message)
        print(json.dumps([decode(message.key(), of_key), decode(message.value(), of_value)]))
    consumer.close()


def main() -> None:
    bootstrap, url, command, topic, argument = sys.argv[1:]
    # The registry can answer 500 while another test registers a schema.
    registry = SchemaRegistryClient({"url": url, "max.retries": 10, "retries.wait.ms": 100})
    {"write": write, "read": read}[command](bootstrap, registry, topic, argument)


if __name__ == "__main__":
    main()
