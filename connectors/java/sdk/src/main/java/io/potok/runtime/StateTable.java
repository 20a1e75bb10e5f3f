package io.potok.runtime;

import io.potok.codec.Codec;
import io.potok.protocol.Values;
import java.util.Arrays;

/** One state's values during a batch, by group. Each is decoded when it is first read, and encoded once at the end. */
final class StateTable {
    private static final byte UNREAD = 0;
    private static final byte READ = 1;
    private static final byte WRITTEN = 2;

    private final BatchRun run;
    private final Slot slot;
    private final Codec codec;
    private final ValueList stored;
    private final Object[] values;
    private final byte[] marks;
    private final int[] lastInputs;
    /**
     * How each mutable value looked when it was read, or null if the type is immutable. A change in place is seen by
     * the batch's later inputs, so it has to be stored too, or results would depend on where batches end.
     */
    private final byte[][] asRead;

    StateTable(BatchRun run, Slot slot, Codec codec, Values values) {
        this.run = run;
        this.slot = slot;
        this.codec = codec;
        stored = new ValueList(values);
        this.values = new Object[stored.size()];
        marks = new byte[stored.size()];
        lastInputs = new int[stored.size()];
        asRead = codec.immutable() ? null : new byte[stored.size()][];
    }

    Object get(int group, int input) {
        if (marks[group] == UNREAD) {
            Object value = run.unpackStored(stored, group, slot, codec);
            if (asRead != null && value != null) {
                asRead[group] = codec.toBytes(value);
            }
            values[group] = value;
            marks[group] = READ;
        }
        if (asRead != null && marks[group] != WRITTEN) {
            lastInputs[group] = input;
        }
        return values[group];
    }

    void set(int group, int input, Object value) {
        values[group] = value;
        marks[group] = WRITTEN;
        lastInputs[group] = input;
    }

    void drainTo(Outbox changes) {
        for (int group = 0; group < marks.length; group++) {
            Object value = values[group];
            if (marks[group] == WRITTEN || asRead != null && value != null) {
                run.running = lastInputs[group];
                if (marks[group] == WRITTEN || !Arrays.equals(asRead[group], codec.toBytes(value))) {
                    changes.add(lastInputs[group], value);
                }
            }
        }
    }
}
