package io.potok.runtime;

import com.google.protobuf.ByteString;
import io.potok.codec.Codec;
import io.potok.codec.Unpacker;
import io.potok.protocol.Values;
import java.util.Arrays;
import java.util.List;

/** The protocol's {@code Values}, for reading in any order. */
public final class ValueList {
    private final byte[] lengths;
    private final byte[] data;
    private final int[] starts;

    /** Indexes a list. */
    public ValueList(Values values) {
        lengths = values.getLengths().toByteArray();
        data = values.getData().toByteArray();
        starts = new int[lengths.length / Integer.BYTES];
        for (int place = 0, start = 0; place < starts.length; place++) {
            starts[place] = start;
            start += Math.max(0, Column.intAt(lengths, place));
        }
    }

    /** The protocol's form of some byte strings, of which null ones are absent. */
    public static Values pack(List<byte[]> values) {
        Column lengths = new Column();
        ByteString.Output data = ByteString.newOutput();
        for (byte[] value : values) {
            lengths.addInt(value == null ? -1 : value.length);
            if (value != null) {
                data.write(value, 0, value.length);
            }
        }
        return Values.newBuilder().setLengths(lengths.view()).setData(data.toByteString()).build();
    }

    /** How many values it has, with the absent ones. */
    public int size() {
        return starts.length;
    }

    /** Whether there is a value. An empty list stands for one in which all are absent. */
    boolean has(int place) {
        return starts.length > 0 && Column.intAt(lengths, place) >= 0;
    }

    /** A copy of a value's bytes, or null. */
    public byte[] bytes(int place) {
        if (!has(place)) {
            return null;
        }
        return Arrays.copyOfRange(data, starts[place], starts[place] + Column.intAt(lengths, place));
    }

    /** A value, or null. */
    Object unpack(int place, Codec codec, Unpacker unpacker) {
        return has(place) ? unpacker.unpack(codec, data, starts[place], Column.intAt(lengths, place)) : null;
    }
}
