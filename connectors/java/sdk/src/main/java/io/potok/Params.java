package io.potok;

/**
 * A node's {@code params}, which are read at the start.
 *
 * @param <T> a record or another class that Jackson can read
 */
public interface Params<T> {
    /** The parameters of the node that this task, or this {@link At}, belongs to. */
    T get(Task task);
}
