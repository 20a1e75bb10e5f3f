package io.potok.testing;

import io.potok.At;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** An input that waits for its batch. {@code origin} is null for a timer and a visit. */
record Pending(int port, String key, byte[] value, long time, List<At.Header> headers, At.Origin origin) {
    byte[] keyBytes() {
        return key == null ? null : key.getBytes(StandardCharsets.UTF_8);
    }
}
