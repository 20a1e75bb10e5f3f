package io.potok;

/** A function, a declaration or a setting is wrong. The message says which, and how to mend it. */
public class SetupException extends RuntimeException {
    /** An exception with a message that is made as by {@link String#format}. */
    public SetupException(String format, Object... arguments) {
        super(format.formatted(arguments));
    }
}
