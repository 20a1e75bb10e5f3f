package io.potok;

import io.potok.runtime.KnownErrors;
import java.util.List;

/** Tells outages, which are retried, from bad records. It is asked about an exception and each of its causes. */
@FunctionalInterface
public interface TransientErrors {
    /** Whether this very exception, whatever its cause, means an outage. */
    boolean isTransient(Throwable error);

    /** Errors of I/O, timeouts, and the transient errors of JDBC and of Spring's data access and HTTP clients. */
    static TransientErrors defaults() {
        return KnownErrors::isTransient;
    }

    /** These, and also the given classes with their subclasses. */
    default TransientErrors plus(List<Class<? extends Throwable>> classes) {
        return error -> isTransient(error) || classes.stream().anyMatch(known -> known.isInstance(error));
    }
}
