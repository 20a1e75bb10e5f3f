package io.potok;

import java.lang.reflect.Type;

/**
 * Says which type a stream or a state has, so that every function and the spec are held to it. A constructor's
 * parameter declares its own, so this is optional.
 *
 * @param kind whether it is a stream or a state
 * @param name its name in the spec
 * @param type its values' type; Jackson's {@code TypeReference} gives a generic one
 * @param codec a state's own format, or null
 */
public record Declaration(Kind kind, String name, Type type, StateCodec<?> codec) {
    /** What can be declared. */
    public enum Kind { STREAM, STATE }

    /** A stream, which the spec has to have. */
    public static Declaration stream(String name, Type type) {
        return new Declaration(Kind.STREAM, name, type, null);
    }

    /** A state, for its owner and its joiners. A Protobuf message is stored as Protobuf. */
    public static Declaration state(String name, Type type) {
        return new Declaration(Kind.STATE, name, type, null);
    }

    /** A state that is stored in a format of your own. */
    public static <T> Declaration state(String name, Class<T> type, StateCodec<T> codec) {
        return new Declaration(Kind.STATE, name, type, codec);
    }
}
