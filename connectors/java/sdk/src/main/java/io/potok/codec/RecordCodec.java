package io.potok.codec;

import com.fasterxml.jackson.annotation.JacksonAnnotation;
import com.fasterxml.jackson.annotation.JacksonAnnotationsInside;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.lang.annotation.Annotation;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import tools.jackson.databind.JavaType;

/** A Java record, as a map by field name. All reflection is done at the start, and primitives are never boxed. */
final class RecordCodec extends Codec {
    private final FieldNames names;
    private final MethodHandle construct;
    private final Field[] fields;
    private boolean immutable;

    private enum Kind { INTEGER, BOOLEAN, FLOAT, DOUBLE, OBJECT }

    /** {@code getter} takes an {@code Object} and gives the field's {@linkplain Frame#carrier carrier}. */
    private record Field(Kind kind, int bits, boolean required, MethodHandle getter, JavaType type, Codec codec) {
    }

    RecordCodec(Class<?> type) throws ReflectiveOperationException {
        RecordComponent[] components = type.getRecordComponents();
        names = new FieldNames(Arrays.stream(components).map(RecordCodec::nameOf).toList());
        Constructor<?> canonical = type.getDeclaredConstructor(
                Arrays.stream(components).map(RecordComponent::getType).toArray(Class<?>[]::new));
        canonical.setAccessible(true);
        construct = Frame.feeding(MethodHandles.lookup().unreflectConstructor(canonical));
        fields = new Field[components.length];
    }

    /** Finds the fields' codecs. It is a step of its own, since a field may be of this very type. */
    void resolve(Class<?> type, Function<RecordComponent, JavaType> typeOf, Codecs codecs)
            throws ReflectiveOperationException {
        for (int place = 0; place < fields.length; place++) {
            RecordComponent component = type.getRecordComponents()[place];
            Class<?> raw = component.getType();
            Class<?> carrier = Frame.carrier(raw);
            Method accessor = component.getAccessor();
            accessor.setAccessible(true);
            MethodHandle getter = MethodHandles.explicitCastArguments(
                    MethodHandles.lookup().unreflect(accessor), MethodType.methodType(carrier, Object.class));
            Kind kind = raw == boolean.class ? Kind.BOOLEAN : raw == float.class ? Kind.FLOAT
                    : raw == double.class ? Kind.DOUBLE : carrier == long.class ? Kind.INTEGER : Kind.OBJECT;
            int bits = raw == byte.class ? 8 : raw == short.class ? 16 : raw == int.class ? 32 : 64;
            JsonProperty property = accessor.getAnnotation(JsonProperty.class);
            boolean required = raw.isPrimitive() || property != null && property.required();
            JavaType fieldType = typeOf.apply(component);
            fields[place] = new Field(kind, bits, required, getter, fieldType, codecs.of(fieldType));
        }
        immutable = Arrays.stream(fields).allMatch(field -> field.codec.immutable());
    }

    static boolean suits(Class<?> type) {
        return type.isRecord() && type.getRecordComponents().length <= Frame.WIDEST && !speaksToJackson(type);
    }

    /** Whether a class, or one that it stems from, has a Jackson annotation that does more than name a component. */
    static boolean speaksToJackson(Class<?> type) {
        List<AnnotatedElement> places = new ArrayList<>(List.of(type));
        places.addAll(List.of(type.getDeclaredConstructors()));
        places.addAll(List.of(type.getDeclaredMethods()));
        places.addAll(List.of(type.getDeclaredFields()));
        if (type.isRecord()) {
            for (RecordComponent component : type.getRecordComponents()) {
                JsonProperty property = component.getAccessor().getAnnotation(JsonProperty.class);
                if (property != null && property.access() == JsonProperty.Access.AUTO
                        && component.getAccessor().getAnnotations().length == 1) {
                    places.remove(component.getAccessor());
                    places.removeIf(place -> place instanceof java.lang.reflect.Field field
                            && field.getName().equals(component.getName()));
                }
            }
        }
        return places.stream().flatMap(place -> Stream.of(place.getAnnotations())).anyMatch(RecordCodec::isJacksons)
                || Stream.of(type.getInterfaces()).anyMatch(RecordCodec::speaksToJackson);
    }

    private static boolean isJacksons(Annotation annotation) {
        return annotation.annotationType().isAnnotationPresent(JacksonAnnotation.class)
                || annotation.annotationType().isAnnotationPresent(JacksonAnnotationsInside.class);
    }

    private static String nameOf(RecordComponent component) {
        JsonProperty property = component.getAccessor().getAnnotation(JsonProperty.class);
        return property == null || property.value().isEmpty() ? component.getName() : property.value();
    }

    @Override
    Object read(Unpacker in) {
        in.expect(Token.MAP, "an object");
        Frame frame = in.enter();
        long seen = 0;
        int likely = 0;
        for (int left = in.readLength(); left > 0; left--) {
            int place = names.read(in, likely);
            if (place >= 0) {
                readField(in, frame, place);
                seen |= 1L << place;
                likely = place + 1;
            }
        }
        if (Long.bitCount(seen) != fields.length) {
            fillMissing(frame, seen);
        }
        in.leave();
        try {
            Object value = (Object) construct.invokeExact(frame);
            if (in.strict) {
                refuseNulls(value);
            }
            return value;
        } catch (Throwable error) {
            throw unchecked(error);
        }
    }

    private void readField(Unpacker in, Frame frame, int place) {
        Field field = fields[place];
        try {
            switch (field.kind) {
                case INTEGER -> frame.integers[place] = Scalars.integer(in, field.bits);
                case BOOLEAN -> frame.integers[place] = Scalars.truth(in) ? 1 : 0;
                case FLOAT, DOUBLE -> frame.fractions[place] = Scalars.fraction(in);
                default -> frame.objects[place] = field.required ? field.codec.read(in) : field.codec.readNullable(in);
            }
        } catch (Mismatch mismatch) {
            throw mismatch.within(names.all.get(place));
        }
    }

    private void fillMissing(Frame frame, long seen) {
        for (int place = 0; place < fields.length; place++) {
            if ((seen >>> place & 1) == 0) {
                if (fields[place].required) {
                    throw names.missing(place);
                }
                frame.objects[place] = fields[place].codec.absent();
            }
        }
    }

    /** The constructor has had its chance to give defaults. */
    private void refuseNulls(Object value) throws Throwable {
        for (int place = 0; place < fields.length; place++) {
            if (fields[place].kind == Kind.OBJECT && (Object) fields[place].getter.invokeExact(value) == null) {
                throw names.missing(place);
            }
        }
    }

    @Override
    void write(Object value, Packer out) {
        out.beginMap(fields.length);
        for (int place = 0; place < fields.length; place++) {
            Field field = fields[place];
            names.write(place, out);
            try {
                switch (field.kind) {
                    case INTEGER -> out.writeLong((long) field.getter.invokeExact(value));
                    case BOOLEAN -> out.writeBoolean((long) field.getter.invokeExact(value) != 0);
                    case FLOAT -> out.writeFloat((float) (double) field.getter.invokeExact(value));
                    case DOUBLE -> out.writeDouble((double) field.getter.invokeExact(value));
                    default -> field.codec.writeNullable((Object) field.getter.invokeExact(value), out);
                }
            } catch (Mismatch mismatch) {
                throw mismatch.within(names.all.get(place));
            } catch (Throwable error) {
                throw unchecked(error);
            }
        }
        out.end();
    }

    static RuntimeException unchecked(Throwable error) {
        if (error instanceof Error fatal) {
            throw fatal;
        }
        return error instanceof RuntimeException unchecked ? unchecked : new IllegalStateException(error);
    }

    @Override
    public boolean immutable() {
        return immutable;
    }

    @Override
    public List<String> fields() {
        return names.all;
    }

    JavaType typeOf(int place) {
        return fields[place].type;
    }

    boolean requires(int place) {
        return fields[place].required;
    }
}
