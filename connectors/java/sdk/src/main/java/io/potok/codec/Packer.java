package io.potok.codec;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/** Writes MessagePack, each value in its shortest form. */
public final class Packer extends Buffer {
    static final VarHandle SHORT = MethodHandles.byteArrayViewVarHandle(short[].class, ByteOrder.BIG_ENDIAN);
    static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
    static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
    static final int TIME_EXTENSION = 1;
    private static final int DEEPEST = 128;

    private int depth;

    /** Appends a whole value, or nothing if that fails. */
    public void pack(Codec codec, Object value) {
        int start = size();
        depth = 0;
        try {
            codec.writeNullable(value, this);
        } catch (RuntimeException | Error error) {
            truncate(start);
            throw error;
        }
    }

    /** Appends nil. */
    public void writeNil() {
        addByte(0xc0);
    }

    void writeBoolean(boolean value) {
        addByte(value ? 0xc3 : 0xc2);
    }

    /** Appends an integer. */
    public void writeLong(long value) {
        if (value >= -32 && value < 128) {
            addByte((int) value);
        } else if (value >= Byte.MIN_VALUE && value < 1 << 8) {
            tagged8(value < 0 ? 0xd0 : 0xcc, (int) value);
        } else if (value >= Short.MIN_VALUE && value < 1 << 16) {
            tagged16(value < 0 ? 0xd1 : 0xcd, (int) value);
        } else if (value >= Integer.MIN_VALUE && value < 1L << 32) {
            tagged32(value < 0 ? 0xd2 : 0xce, (int) value);
        } else {
            tagged64(value < 0 ? 0xd3 : 0xcf, value);
        }
    }

    void writeUnsigned(long bits) {
        tagged64(0xcf, bits);
    }

    void writeFloat(float value) {
        tagged32(0xca, Float.floatToRawIntBits(value));
    }

    void writeDouble(double value) {
        tagged64(0xcb, Double.doubleToRawLongBits(value));
    }

    void writeTime(long millis) {
        addByte(0xd7);
        tagged64(TIME_EXTENSION, millis);
    }

    void writeText(String text) {
        if (text.length() >= 32 || !writeShortAscii(text)) {
            byte[] utf8 = text.getBytes(StandardCharsets.UTF_8);
            if (utf8.length < 32) {
                addByte(0xa0 | utf8.length);
            } else {
                length(0xd9, utf8.length);
            }
            addBytes(utf8);
        }
    }

    private boolean writeShortAscii(String text) {
        int length = text.length();
        int at = extend(length + 1);
        int all = 0;
        bytes[at] = (byte) (0xa0 | length);
        for (int i = 0; i < length; i++) {
            char c = text.charAt(i);
            all |= c;
            bytes[at + 1 + i] = (byte) c;
        }
        if (all >= 0x80) {
            truncate(at);
        }
        return all < 0x80;
    }

    void writeBinary(byte[] value) {
        length(0xc4, value.length);
        addBytes(value);
    }

    void beginArray(int count) {
        begin(0x90, 0xdc, count);
    }

    void beginMap(int count) {
        begin(0x80, 0xde, count);
    }

    void end() {
        depth--;
    }

    private void begin(int fixed, int tag16, int count) {
        if (++depth > DEEPEST) {
            throw new Mismatch("it is nested more than " + DEEPEST + " deep, or contains itself");
        }
        if (count < 16) {
            addByte(fixed | count);
        } else if (count < 1 << 16) {
            tagged16(tag16, count);
        } else {
            tagged32(tag16 + 1, count);
        }
    }

    private void length(int tag8, int length) {
        if (length < 1 << 8) {
            tagged8(tag8, length);
        } else if (length < 1 << 16) {
            tagged16(tag8 + 1, length);
        } else {
            tagged32(tag8 + 2, length);
        }
    }

    private int tag(int tag, int following) {
        int at = extend(1 + following);
        bytes[at] = (byte) tag;
        return at + 1;
    }

    private void tagged8(int tag, int value) {
        int at = tag(tag, 1);
        bytes[at] = (byte) value;
    }

    private void tagged16(int tag, int value) {
        int at = tag(tag, 2);
        SHORT.set(bytes, at, (short) value);
    }

    private void tagged32(int tag, int value) {
        int at = tag(tag, 4);
        INT.set(bytes, at, value);
    }

    private void tagged64(int tag, long value) {
        int at = tag(tag, 8);
        LONG.set(bytes, at, value);
    }
}
