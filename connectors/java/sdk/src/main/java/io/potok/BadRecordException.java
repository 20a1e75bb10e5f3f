package io.potok;

/** Makes the input a bad record, even if the cause looks transient. {@link At#reject} also says which input. */
public class BadRecordException extends RuntimeException {
    /** An exception that says why the input can never succeed. */
    public BadRecordException(String message) {
        super(message);
    }

    /** An exception that says why the input can never succeed. */
    public BadRecordException(String message, Throwable cause) {
        super(message, cause);
    }
}
