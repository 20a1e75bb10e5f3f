"""Times Potok and its peers from outside, against a private Kafka."""
