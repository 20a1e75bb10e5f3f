package io.potok;

/**
 * A function that takes a whole batch, so that it can ask another system once for many messages.
 *
 * @param <T> the type of its messages
 */
public non-sealed interface BatchFunction<T> extends ProcessFunction {
    /**
     * Handles a batch that has at least one message. Where batches end depends on timing. Timers, tombstones and visits
     * come between batches, in each key's order.
     */
    void process(Batch<T> batch) throws Exception;
}
