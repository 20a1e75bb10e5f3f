package io.potok;

/** Reports an outage: the batch is tried again, with back-off and without end, and nothing is dead-lettered. */
public class RetryException extends RuntimeException {
    /** An exception that says what is down. */
    public RetryException(String message) {
        super(message);
    }

    /** An exception that says what is down. */
    public RetryException(String message, Throwable cause) {
        super(message, cause);
    }
}
