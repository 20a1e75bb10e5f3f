package io.potok.codec;

import java.nio.charset.StandardCharsets;
import java.util.List;

/** A record's field names, encoded once. */
final class FieldNames {
    final List<String> all;
    private final byte[][] utf8;
    private final byte[][] packed;

    FieldNames(List<String> all) {
        this.all = all;
        utf8 = all.stream().map(name -> name.getBytes(StandardCharsets.UTF_8)).toArray(byte[][]::new);
        packed = all.stream().map(Scalars.of(String.class)::toBytes).toArray(byte[][]::new);
    }

    /** The place of the next field. For one that the record lacks it is -1, and its value is skipped. */
    int read(Unpacker in, int likely) {
        int place = in.readName(utf8, likely);
        if (place < 0) {
            in.skip();
        }
        return place;
    }

    void write(int place, Packer out) {
        out.addBytes(packed[place]);
    }

    Mismatch missing(int place) {
        return new Mismatch("it is missing").within(all.get(place));
    }
}
