package io.potok;

/**
 * Writes a stream: the one of its own name, unless the spec's {@code outputs} says otherwise.
 *
 * @param <T> the type of its messages
 */
public interface Output<T> {
    /** Emits a message with its parent's key, event time and headers. Null is a tombstone. */
    void emit(At at, T message);

    /** Emits a message that differs from its parent as {@code how} says. */
    void emit(At at, T message, Emit how);
}
