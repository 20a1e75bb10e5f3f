package io.potok;

/**
 * A function that takes one message at a time.
 *
 * <pre>
 * &#64;Computation
 * record CountWords(State&lt;Long&gt; total, Output&lt;Long&gt; counts) implements RowFunction&lt;String&gt; {
 *     public void process(String word, At at) {
 *         counts.emit(at, total.merge(at, 1L, Long::sum));
 *     }
 * }
 * </pre>
 *
 * @param <T> the type of its messages
 */
public non-sealed interface RowFunction<T> extends ProcessFunction {
    /** Handles a message. {@code at} stands for it until this method returns. */
    void process(T message, At at) throws Exception;
}
