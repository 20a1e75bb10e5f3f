package io.potok.codec;

import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Reads MessagePack in place. Each {@code read} method is for after {@link #next} has named its kind of value. */
public final class Unpacker {
    /** Whether parameters are being read: unknown and null fields are refused, and any scalar can be text. */
    final boolean strict;
    private byte[] bytes;
    private int at;
    private int end;
    private Frame[] frames = new Frame[4];
    private int depth;

    /** A place that reading can go back to. */
    record Mark(int at, int depth) {
    }

    /** An unpacker for messages and state. */
    public Unpacker() {
        this(false);
    }

    Unpacker(boolean strict) {
        this.strict = strict;
    }

    /** The value in a range of bytes. */
    public Object unpack(Codec codec, byte[] source, int from, int length) {
        bytes = source;
        at = from;
        end = from + length;
        depth = 0;
        Object value = codec.readNullable(this);
        if (at != end) {
            throw new Mismatch("there are bytes after the value");
        }
        return value;
    }

    Token next() {
        int tag = at < end ? bytes[at] : take(1);
        return Token.of(tag & 0xff);
    }

    void expect(Token token, String words) {
        if (next() != token) {
            throw next().isNot(words);
        }
    }

    private int take(int count) {
        if (count < 0 || count > end - at) {
            throw new Mismatch("the value is cut short");
        }
        at += count;
        return at - count;
    }

    private int int8() {
        return bytes[take(1)];
    }

    private int int16() {
        return (short) Packer.SHORT.get(bytes, take(2));
    }

    private int int32() {
        return (int) Packer.INT.get(bytes, take(4));
    }

    private long int64() {
        return (long) Packer.LONG.get(bytes, take(8));
    }

    boolean readBoolean() {
        return int8() == (byte) 0xc3;
    }

    boolean nextExceedsLong() {
        return bytes[at] == (byte) 0xcf && at + 1 < end && bytes[at + 1] < 0;
    }

    BigInteger readBigInteger() {
        if (!nextExceedsLong()) {
            return BigInteger.valueOf(readLong());
        }
        return new BigInteger(1, bytes, take(9) + 1, 8);
    }

    long readLong() {
        int tag = int8();
        return tag >= -32 ? tag : switch (tag & 0xff) {
            case 0xcc -> int8() & 0xff;
            case 0xcd -> int16() & 0xffff;
            case 0xce -> int32() & 0xffff_ffffL;
            case 0xcf -> notNegative(int64());
            case 0xd0 -> int8();
            case 0xd1 -> int16();
            case 0xd2 -> int32();
            default -> int64();
        };
    }

    private static long notNegative(long bits) {
        if (bits < 0) {
            throw new Mismatch(Long.toUnsignedString(bits) + " is too large for a long");
        }
        return bits;
    }

    double readDouble() {
        return int8() == (byte) 0xca ? Float.intBitsToFloat(int32()) : Double.longBitsToDouble(int64());
    }

    long readTime() {
        take(1);
        if (int8() != Packer.TIME_EXTENSION) {
            throw Token.UNKNOWN.isNot("a time");
        }
        return int64();
    }

    /** The bytes of text or binary, the items of an array, or the entries of a map. What is left can hold them. */
    int readLength() {
        int tag = int8() & 0xff;
        int length = tag < 0xc0 ? tag & (tag < 0xa0 ? 0x0f : 0x1f) : switch (tag) {
            case 0xc4, 0xd9 -> int8() & 0xff;
            case 0xc5, 0xda, 0xdc, 0xde -> int16() & 0xffff;
            default -> int32();
        };
        at = take(length);
        return length;
    }

    String readText() {
        int length = readLength();
        return new String(bytes, take(length), length, StandardCharsets.UTF_8);
    }

    byte[] readBinary() {
        int from = take(readLength());
        return Arrays.copyOfRange(bytes, from, at);
    }

    /** Reads a map's key, and gives its place among the names or -1. The search begins at {@code likely}. */
    int readName(byte[][] names, int likely) {
        if (next() != Token.TEXT) {
            skip();
            return -1;
        }
        int length = readLength();
        int from = take(length);
        for (int tried = 0, place = likely; tried < names.length; tried++, place++) {
            place = place < names.length ? place : 0;
            byte[] name = names[place];
            if (name.length == length && Arrays.equals(name, 0, length, bytes, from, at)) {
                return place;
            }
        }
        if (strict) {
            String known = Arrays.stream(names).map(name -> new String(name, StandardCharsets.UTF_8)).toList() + "";
            throw new Mismatch("there is no such field; the fields are " + known)
                    .within(new String(bytes, from, length, StandardCharsets.UTF_8));
        }
        return -1;
    }

    void skip() {
        for (long left = 1; left > 0; left--) {
            switch (next()) {
                case NIL, BOOLEAN -> take(1);
                case INTEGER -> take(bytes[at] >= -32 ? 1 : 1 + (1 << (bytes[at] & 3)));
                case FLOAT -> readDouble();
                case TEXT, BINARY -> take(readLength());
                case ARRAY -> left += readLength();
                case MAP -> left += 2L * readLength();
                default -> readTime();
            }
        }
    }

    Mark mark() {
        return new Mark(at, depth);
    }

    void rewind(Mark mark) {
        at = mark.at;
        depth = mark.depth;
    }

    /** Room for one record's fields, until {@link #leave}. */
    Frame enter() {
        if (depth == frames.length) {
            frames = Arrays.copyOf(frames, 2 * depth);
        }
        if (frames[depth] == null) {
            frames[depth] = new Frame();
        }
        return frames[depth++];
    }

    void leave() {
        depth--;
    }
}
