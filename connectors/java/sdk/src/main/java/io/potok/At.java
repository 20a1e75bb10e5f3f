package io.potok;

import java.time.Instant;
import java.util.List;

/** Stands for one input: it picks the key's state and timers, and is the parent of outputs. Keep it on its thread. */
public interface At extends Task {
    /** The key as UTF-8 text, or null if there is none. */
    String key();

    /** The key, or null if there is none. */
    byte[] keyBytes();

    /** The event time. */
    Instant time();

    /** The watermark, or {@link Instant#MIN} while it is not known. */
    Instant watermark();

    /** Whether the watermark had passed this message's time when it arrived. */
    boolean isLate();

    /** The worker's clock, which tests can set. */
    Instant now();

    /** The number of the commit that this work will be part of. */
    long epoch();

    /** The headers, in order. */
    List<Header> headers();

    /** The value of the last header of that name, or null. */
    byte[] header(String name);

    /** 32 hexadecimal digits that are the same when the message is replayed. Needs {@link Computation#ids}. */
    String id();

    /** The record that this stems from, or null for a timer or a visit. Needs {@link Computation#origins}. */
    Origin origin();

    /** In a batch function, stands for both inputs as the parents of an output. The key and state stay this one's. */
    At and(At other);

    /** An exception to throw, which makes this input a bad record. */
    BadRecordException reject(String cause);

    /** A Kafka header, whose value may be null. */
    record Header(String name, byte[] value) {
    }

    /** A record's place in Kafka. */
    record Origin(String topic, int partition, long offset) {
    }
}
