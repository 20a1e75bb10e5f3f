package io.potok.codec;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import java.util.Arrays;

/** Bytes that are appended to, and used again from batch to batch. */
public abstract class Buffer {
    /** The most that the worker takes in one message. */
    public static final int LIMIT = 256 << 20;
    private static final int FIRST = 256;
    private static final int MOST_KEPT = 4 << 20;

    /** The content, up to {@link #size}. It is replaced as it grows. */
    protected byte[] bytes = new byte[FIRST];
    private int size;

    /** More was written than a reply can hold, which is no single input's fault. */
    public static final class Full extends RuntimeException {
        /** An exception that states the limit. */
        public Full() {
            super("the outputs and state of one call take more than 256 MiB", null, false, false);
        }
    }

    /** Appends room for so many bytes, and gives its place. Call it before reading {@link #bytes}. */
    protected final int extend(int count) {
        int start = size;
        if (count > bytes.length - start) {
            grow(count);
        }
        size = start + count;
        return start;
    }

    private void grow(int count) {
        if (count > LIMIT - size) {
            throw new Full();
        }
        bytes = Arrays.copyOf(bytes, Math.min(LIMIT, Math.max(size + count, 2 * bytes.length)));
    }

    /** Appends the lowest byte of a number. */
    public final void addByte(int value) {
        int at = extend(1);
        bytes[at] = (byte) value;
    }

    /** Appends bytes as they are. */
    public final void addBytes(byte[] more) {
        int at = extend(more.length);
        System.arraycopy(more, 0, bytes, at, more.length);
    }

    /** How many bytes it holds. */
    public final int size() {
        return size;
    }

    /** Drops what came after an earlier size. */
    public final void truncate(int earlier) {
        size = earlier;
    }

    /** Empties it, and lets go of unusual room. */
    public final void clear() {
        size = 0;
        if (bytes.length > MOST_KEPT) {
            bytes = new byte[FIRST];
        }
    }

    /** The content without a copy, which is good until the next change. */
    public final ByteString view() {
        return UnsafeByteOperations.unsafeWrap(bytes, 0, size);
    }
}
