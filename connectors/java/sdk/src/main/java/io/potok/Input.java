package io.potok;

/**
 * One of a function's several inputs, which the spec joins to streams with {@code inputs}.
 *
 * @param <T> the type of its messages, which is the function's or a subtype of it
 */
public interface Input<T> {
    /** Whether the message or tombstone came through this input. */
    boolean brought(At at);
}
