package io.potok.runtime;

import io.potok.codec.Codec;
import io.potok.codec.Mismatch;
import io.potok.codec.Packer;
import io.potok.protocol.Amendment;
import io.potok.protocol.Values;
import io.potok.protocol.Written;
import java.util.ArrayList;
import java.util.List;

/** What a batch writes to one output or state. Its buffers serve one batch after another. */
final class Outbox {
    private final Slot slot;
    private final Codec codec;
    private final Column inputs = new Column();
    private final Column lengths = new Column();
    private final Packer data = new Packer();
    private final List<Amendment> amendments = new ArrayList<>();

    Outbox(Slot slot, Codec codec) {
        this.slot = slot;
        this.codec = codec;
    }

    void add(int input, Object value) {
        int start = data.size();
        if (value != null) {
            try {
                data.pack(codec, value);
            } catch (Mismatch mismatch) {
                throw new Failures.Rejected(input, "the " + slot + " cannot be written: " + mismatch.getMessage());
            }
        }
        lengths.addInt(value == null ? -1 : data.size() - start);
        inputs.addInt(input);
    }

    void amendLast(Amendment.Builder amendment) {
        amendments.add(amendment.setMessage(inputs.size() / Integer.BYTES - 1).build());
    }

    /** It is good until {@link #clear}. */
    Written written() {
        return Written.newBuilder()
                .setInputs(inputs.view())
                .setValues(Values.newBuilder().setLengths(lengths.view()).setData(data.view()))
                .addAllAmendments(amendments)
                .build();
    }

    void clear() {
        inputs.clear();
        lengths.clear();
        data.clear();
        amendments.clear();
    }
}
