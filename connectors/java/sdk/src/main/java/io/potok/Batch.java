package io.potok;

import java.util.List;

/**
 * The messages that a {@link BatchFunction} gets at once. It and its {@link At}s last until the function returns.
 *
 * @param <T> the type of the messages
 */
public interface Batch<T> {
    /** The messages, in order. */
    List<T> messages();

    /** Each message's key as text, or null. */
    List<String> keys();

    /** Stands for all the messages, as the parents of one output. Its key and state are the first message's. */
    At all();

    /** Gives each message to the handler, and blames an exception on that message. */
    void each(RowFunction<? super T> handler) throws Exception;
}
