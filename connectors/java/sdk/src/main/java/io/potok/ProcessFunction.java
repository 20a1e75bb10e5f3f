package io.potok;

import java.time.Instant;

/**
 * What both kinds of function can handle besides messages.
 *
 * <p>One instance serves all tasks, from several threads, so keep what changes in a {@link State}. An exception takes
 * back all that was done for its input. The input is then a bad record, unless the exception is
 * {@linkplain TransientErrors transient}.
 */
public sealed interface ProcessFunction permits RowFunction, BatchFunction {
    /** Handles a timer that has fired. A function with a {@link Timer} has to override this. */
    default void onTimer(Timer timer, Instant due, At at) throws Exception {
    }

    /** Handles a record with no value. Unless this is overridden, they are passed over. */
    default void onTombstone(At at) throws Exception {
    }

    /** Handles each stored key once a period. If this is overridden, the spec needs {@code visit_every}. */
    default void onVisit(At at) throws Exception {
    }

    /** Runs before a task's first input, and again if the companion is restarted. A failure is retried. */
    default void onStart(Task task) throws Exception {
    }

    /** Runs when a task is given up, unless the companion is killed. */
    default void onStop(Task task) throws Exception {
    }
}
