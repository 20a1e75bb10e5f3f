package io.potok;

import java.util.Collection;
import java.util.List;
import java.util.Map;

/**
 * Joined state: reads another computation's {@link State}, or a compacted topic, as the spec's {@code lookups} says.
 *
 * @param <T> the type of the values
 */
public interface Lookup<T> {
    /** The value under the input's key, or null. It came with the batch. */
    T get(At at);

    /** The values that these keys have. It asks the worker once, and the lookup has to be {@code replicated}. */
    Map<String, T> getAll(At at, Collection<String> keys);

    /** The value under any key, or null, as {@link #getAll} gets it. */
    default T getBy(At at, String key) {
        return getAll(at, List.of(key)).get(key);
    }
}
