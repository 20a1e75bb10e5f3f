package io.potok.runtime;

import io.potok.codec.Buffer;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** The protocol's column: little-endian numbers, one after another. */
public final class Column extends Buffer {
    private static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    /** Appends 32 bits. */
    public void addInt(int value) {
        int at = extend(Integer.BYTES);
        INT.set(bytes, at, value);
    }

    /** Appends 64 bits. */
    public void addLong(long value) {
        int at = extend(Long.BYTES);
        LONG.set(bytes, at, value);
    }

    /** An entry of a column of 32 bits. */
    public static int intAt(byte[] column, int place) {
        return (int) INT.get(column, place * Integer.BYTES);
    }

    /** An entry of a column of 64 bits. */
    public static long longAt(byte[] column, int place) {
        return (long) LONG.get(column, place * Long.BYTES);
    }
}
