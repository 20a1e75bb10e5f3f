package io.potok;

/**
 * Stores a state in a format of your own.
 *
 * @param <T> the type of the values
 */
public interface StateCodec<T> {
    /** The bytes to store. */
    byte[] encode(T value) throws Exception;

    /** The value of stored bytes. A failure stops the worker. */
    T decode(byte[] bytes) throws Exception;
}
