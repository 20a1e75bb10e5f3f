package io.potok.codec;

import io.potok.SetupException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.SerializationFeature;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.exc.InvalidDefinitionException;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;

/** Any type that has no quicker codec, by way of a Jackson tree. */
final class JacksonCodec extends Codec {
    private final ObjectReader reader;
    private final ObjectReader strictReader;
    private final ObjectWriter writer;
    private final boolean immutable;

    JacksonCodec(JsonMapper mapper, JavaType type) {
        reader = mapper.readerFor(type).without(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
        strictReader = reader.with(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
        writer = type.isJavaLangObject() ? mapper.writer() : mapper.writerFor(type);
        Class<?> raw = type.getRawClass();
        immutable = raw.isEnum() || raw == UUID.class || raw.getPackageName().equals("java.time");
    }

    /** The mapper, made to treat times and fractions as the other codecs do. */
    static JsonMapper adapt(JsonMapper mapper) {
        SimpleModule scalars = new SimpleModule("potok")
                .addDeserializer(Instant.class, fromText(Times::instant))
                .addDeserializer(Duration.class, fromText(Times::duration))
                .addDeserializer(BigDecimal.class, new ValueDeserializer<BigDecimal>() {
                    @Override
                    public BigDecimal deserialize(JsonParser in, DeserializationContext context) {
                        return in.hasToken(JsonToken.VALUE_NUMBER_FLOAT) ? Scalars.decimal(in.getDoubleValue())
                                : Scalars.decimal(in.getString());
                    }
                })
                .addSerializer(Instant.class, new ValueSerializer<Instant>() {
                    @Override
                    public void serialize(Instant time, JsonGenerator out, SerializationContext context) {
                        out.writeEmbeddedObject(time);
                    }
                });
        return mapper.rebuild()
                .addModule(scalars)
                .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
                // A class whose fields Jackson cannot see would be stored as nothing.
                .enable(SerializationFeature.FAIL_ON_EMPTY_BEANS)
                .build();
    }

    private static <T> ValueDeserializer<T> fromText(Function<String, T> parse) {
        return new ValueDeserializer<>() {
            @Override
            public T deserialize(JsonParser in, DeserializationContext context) {
                return parse.apply(in.getString());
            }
        };
    }

    @Override
    Object read(Unpacker in) {
        try {
            return (in.strict ? strictReader : reader).readValue(Trees.read(in));
        } catch (JacksonException error) {
            throw mismatch(error);
        }
    }

    @Override
    void write(Object value, Packer out) {
        try {
            Trees.write(writer.valueToTree(value), out);
        } catch (JacksonException error) {
            throw mismatch(error);
        }
    }

    private static RuntimeException mismatch(JacksonException error) {
        if (error instanceof InvalidDefinitionException) {
            return new SetupException("Jackson cannot bind a class; make it a record or a bean, or for Kotlin add "
                    + "jackson-module-kotlin: %s", error.getOriginalMessage());
        }
        Mismatch mismatch = new Mismatch(error.getOriginalMessage());
        List<JacksonException.Reference> path = error.getPath();
        for (int i = path.size() - 1; i >= 0; i--) {
            String field = path.get(i).getPropertyName();
            mismatch.within(field == null ? path.get(i).getIndex() : field);
        }
        return mismatch;
    }

    @Override
    public void checkReadable() {
        try {
            reader.readValue("{}");
        } catch (RuntimeException error) {
            if (error instanceof InvalidDefinitionException wrongClass) {
                throw mismatch(wrongClass);
            }
        }
    }

    @Override
    public boolean immutable() {
        return immutable;
    }
}
