package io.potok.codec;

import java.util.List;

/** Reads and writes one Java type. It is shared by all threads. */
public abstract class Codec {
    Codec() {
    }

    /** Reads a value that is not nil. */
    abstract Object read(Unpacker in);

    /** Writes a value that is not null. */
    abstract void write(Object value, Packer out);

    /** What stands for nil, and for a missing field. */
    Object absent() {
        return null;
    }

    /** Whether nothing in a value can be changed in place. */
    public boolean immutable() {
        return false;
    }

    /** Throws a {@link io.potok.SetupException} if it is known that no value of the type could be read. */
    public void checkReadable() {
    }

    /** The names of a record's fields, where they are known. */
    public List<String> fields() {
        return List.of();
    }

    final Object readNullable(Unpacker in) {
        if (in.next() == Token.NIL) {
            in.skip();
            return absent();
        }
        return read(in);
    }

    final void writeNullable(Object value, Packer out) {
        if (value == null) {
            out.writeNil();
        } else {
            write(value, out);
        }
    }

    /** A value's bytes, for places where speed does not matter. */
    public final byte[] toBytes(Object value) {
        Packer out = new Packer();
        out.pack(this, value);
        return out.view().toByteArray();
    }

    /** The value of some bytes, for places where speed does not matter. */
    public final Object fromBytes(byte[] bytes) {
        return new Unpacker().unpack(this, bytes, 0, bytes.length);
    }
}
