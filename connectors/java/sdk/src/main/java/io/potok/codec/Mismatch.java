package io.potok.codec;

/** A value does not fit its type. It has a path in place of a stack trace. */
public final class Mismatch extends RuntimeException {
    private String path = "";

    /** An exception that says what is wrong with the value itself. */
    public Mismatch(String problem) {
        super(problem, null, false, false);
    }

    Mismatch within(Object field) {
        path = path.isEmpty() ? field.toString() : field + "." + path;
        return this;
    }

    @Override
    public String getMessage() {
        return path.isEmpty() ? super.getMessage() : "field `" + path + "`: " + super.getMessage();
    }
}
