package io.potok;

/** A metric that shows the last committed value. */
public interface Gauge {
    /** Sets the value. */
    void set(At at, double value);
}
