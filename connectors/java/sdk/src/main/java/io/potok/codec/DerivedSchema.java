package io.potok.codec;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import tools.jackson.databind.JavaType;

/** The Avro schema of a Java record, for an output whose stream has none. Its keys are in a fixed order. */
final class DerivedSchema {
    private static final Map<Class<?>, Object> PLAIN = Map.ofEntries(
            Map.entry(Boolean.class, "boolean"),
            Map.entry(Byte.class, "int"),
            Map.entry(Short.class, "int"),
            Map.entry(Integer.class, "int"),
            Map.entry(Long.class, "long"),
            Map.entry(Float.class, "float"),
            Map.entry(Double.class, "double"),
            Map.entry(String.class, "string"),
            Map.entry(byte[].class, "bytes"),
            Map.entry(ByteBuffer.class, "bytes"),
            Map.entry(BigDecimal.class, logical("bytes", "big-decimal")),
            Map.entry(UUID.class, logical("string", "uuid")),
            Map.entry(Instant.class, logical("long", "timestamp-millis")),
            Map.entry(OffsetDateTime.class, logical("long", "timestamp-micros")),
            Map.entry(LocalDateTime.class, logical("long", "local-timestamp-micros")),
            Map.entry(LocalDate.class, logical("int", "date")),
            Map.entry(LocalTime.class, logical("long", "time-micros")));

    private final Codecs codecs;
    private final Map<String, JavaType> defined = new HashMap<>();

    private DerivedSchema(Codecs codecs) {
        this.codecs = codecs;
    }

    /** The schema as maps and lists, or nothing if a part of the type has none. */
    static Optional<Object> of(JavaType type, Codecs codecs) {
        try {
            return Optional.of(new DerivedSchema(codecs).schema(type));
        } catch (Mismatch none) {
            return Optional.empty();
        }
    }

    private Object schema(JavaType type) {
        Class<?> raw = Codecs.boxed(type.getRawClass());
        if (PLAIN.containsKey(raw)) {
            return PLAIN.get(raw);
        } else if (raw == Optional.class) {
            return nullable(type);
        } else if (type.isCollectionLikeType()) {
            return object("type", "array", "items", schema(type.getContentType()));
        } else if (type.isMapLikeType() && type.getKeyType().hasRawClass(String.class)) {
            return object("type", "map", "values", schema(type.getContentType()));
        }
        String name = raw.getPackageName().isEmpty() ? raw.getSimpleName()
                : raw.getPackageName() + "." + raw.getSimpleName();
        JavaType earlier = defined.putIfAbsent(name, type);
        if (type.equals(earlier)) {
            return name;
        } else if (earlier == null && raw.isEnum() && !RecordCodec.speaksToJackson(raw)) {
            List<String> symbols = Arrays.stream(raw.getEnumConstants()).map(each -> ((Enum<?>) each).name()).toList();
            return object("type", "enum", "name", name, "symbols", symbols);
        } else if (earlier == null && codecs.of(type) instanceof RecordCodec record) {
            return object("type", "record", "name", name, "fields", fields(record));
        }
        throw new Mismatch("no schema");
    }

    private List<Object> fields(RecordCodec record) {
        List<Object> fields = new ArrayList<>();
        for (String name : record.fields()) {
            JavaType type = record.typeOf(fields.size());
            fields.add(record.requires(fields.size())
                    ? object("name", name, "type", schema(type))
                    : object("name", name, "type", nullable(type), "default", null));
        }
        return fields;
    }

    private Object nullable(JavaType type) {
        return List.of("null", schema(type.hasRawClass(Optional.class) ? type.containedTypeOrUnknown(0) : type));
    }

    private static Object logical(String type, String logicalType) {
        return object("type", type, "logicalType", logicalType);
    }

    private static Object object(Object... keysAndValues) {
        Map<Object, Object> object = new LinkedHashMap<>();
        for (int i = 0; i < keysAndValues.length; i += 2) {
            object.put(keysAndValues[i], keysAndValues[i + 1]);
        }
        return object;
    }
}
