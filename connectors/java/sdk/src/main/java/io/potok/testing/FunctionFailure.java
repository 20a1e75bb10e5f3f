package io.potok.testing;

import io.potok.protocol.Failure;

/** A function has failed in a {@link Harness}. The message is what a dead letter or the log would have. */
public final class FunctionFailure extends RuntimeException {
    /** What a worker would do. */
    public enum Kind {
        /** Set the input aside. The harness has, and can run on. */
        BAD_RECORD,
        /** Try again. The harness keeps the inputs for its next run. */
        RETRY,
        /** Exit. */
        STOP
    }

    private final Kind kind;

    FunctionFailure(Failure failure) {
        super(failure.getCause());
        kind = switch (failure.getKind()) {
            case FAILURE_KIND_BAD_RECORD -> Kind.BAD_RECORD;
            case FAILURE_KIND_RETRY -> Kind.RETRY;
            default -> Kind.STOP;
        };
    }

    /** What a worker would do. */
    public Kind kind() {
        return kind;
    }
}
