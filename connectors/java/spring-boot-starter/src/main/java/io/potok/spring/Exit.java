package io.potok.spring;

/** Ends the process. */
@FunctionalInterface
public interface Exit {
    /** Exits with this status. */
    void exit(int status);
}
