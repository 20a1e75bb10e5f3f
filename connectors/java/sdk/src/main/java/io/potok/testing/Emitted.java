package io.potok.testing;

import io.potok.At;
import java.time.Instant;
import java.util.List;

/**
 * An output with all that goes with it.
 *
 * @param <T> the message's type
 * @param message the message, or null for a tombstone
 */
public record Emitted<T>(String key, T message, Instant time, List<At.Header> headers) {
}
