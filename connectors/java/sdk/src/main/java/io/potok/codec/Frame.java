package io.potok.codec;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** A record's fields, unboxed, as they are gathered in any order for its constructor. */
final class Frame {
    static final int WIDEST = Long.SIZE;

    final long[] integers = new long[WIDEST];
    final double[] fractions = new double[WIDEST];
    final Object[] objects = new Object[WIDEST];

    /** The type in which a frame holds a field. A boolean is an integer. */
    static Class<?> carrier(Class<?> field) {
        if (field == double.class || field == float.class) {
            return double.class;
        }
        return field.isPrimitive() && field != char.class ? long.class : Object.class;
    }

    /** Turns a constructor into a handle of the type {@code (Frame) Object}. */
    static MethodHandle feeding(MethodHandle constructor) throws ReflectiveOperationException {
        MethodHandle[] fields = new MethodHandle[constructor.type().parameterCount()];
        for (int place = 0; place < fields.length; place++) {
            Class<?> type = constructor.type().parameterType(place);
            Class<?> carrier = carrier(type);
            String name = carrier == long.class ? "integers" : carrier == double.class ? "fractions" : "objects";
            MethodHandle array = MethodHandles.lookup().findGetter(Frame.class, name, carrier.arrayType());
            MethodHandle element = MethodHandles.insertArguments(
                    MethodHandles.arrayElementGetter(carrier.arrayType()), 1, place);
            fields[place] = MethodHandles.explicitCastArguments(
                    MethodHandles.filterReturnValue(array, element), MethodType.methodType(type, Frame.class));
        }
        MethodHandle fed = MethodHandles.filterArguments(constructor, 0, fields);
        return MethodHandles.permuteArguments(
                fed.asType(fed.type().changeReturnType(Object.class)),
                MethodType.methodType(Object.class, Frame.class),
                new int[fields.length]);
    }
}
