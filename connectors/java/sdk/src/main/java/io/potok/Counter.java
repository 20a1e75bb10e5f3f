package io.potok;

/** A metric that counts committed work. */
public interface Counter {
    /** Adds an amount, which is not negative. */
    void add(At at, long amount);
}
