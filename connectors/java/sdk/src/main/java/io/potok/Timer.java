package io.potok;

import java.time.Instant;
import java.util.List;

/** Durable timers for each key, to the millisecond. They go to {@link ProcessFunction#onTimer}. */
public interface Timer {
    /** Adds a timer. Equal ones are merged. */
    void set(At at, Instant due);

    /** Removes a timer, if the key has it. */
    void cancel(At at, Instant due);

    /** The key's timers, earliest first. */
    List<Instant> pending(At at);

    /** Adds a timer if the key has none. */
    void setIfIdle(At at, Instant due);

    /** Removes all the key's timers. */
    default void clear(At at) {
        pending(at).forEach(due -> cancel(at, due));
    }

    /** Makes this the key's only timer. */
    default void reset(At at, Instant due) {
        clear(at);
        set(at, due);
    }
}
