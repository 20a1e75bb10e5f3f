package io.potok;

/**
 * A node's {@code dynamic} parameters, which operators can change while it runs.
 *
 * @param <T> a record or another class that Jackson can read
 */
public interface Dynamic<T> {
    /** The present parameters of the node that this task, or this {@link At}, belongs to. */
    T get(Task task);
}
