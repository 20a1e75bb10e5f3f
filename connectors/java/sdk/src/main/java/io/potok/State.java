package io.potok;

import java.util.function.BinaryOperator;

/**
 * One value for each key, which commits with the outputs. A change to a mutable value that {@code get} gave is kept.
 *
 * @param <T> the type of the values
 */
public interface State<T> {
    /** The key's value, or null. */
    T get(At at);

    /** Sets the key's value. Null clears it. */
    void set(At at, T value);

    /** The key's value, or {@code absent}, which is not stored. */
    default T getOrDefault(At at, T absent) {
        T value = get(at);
        return value == null ? absent : value;
    }

    /** Clears the key's value, and gives what it was, or null. */
    default T take(At at) {
        T value = get(at);
        if (value != null) {
            set(at, null);
        }
        return value;
    }

    /** Stores and gives {@code value} if the key has none, and otherwise the old and the new one combined. */
    default T merge(At at, T value, BinaryOperator<T> combine) {
        T old = get(at);
        T merged = old == null ? value : combine.apply(old, value);
        set(at, merged);
        return merged;
    }
}
