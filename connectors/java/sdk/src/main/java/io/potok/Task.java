package io.potok;

/** Where a function is running. */
public interface Task {
    /** The computation's name in the spec. */
    String computation();

    /** The node's name. Outside a graph it is the computation's. */
    String node();

    /** The partition that the task reads. */
    int partition();
}
