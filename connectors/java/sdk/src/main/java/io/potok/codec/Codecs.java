package io.potok.codec;

import com.google.protobuf.MessageLite;
import io.potok.SetupException;
import io.potok.StateCodec;
import java.lang.invoke.MethodType;
import java.lang.reflect.InaccessibleObjectException;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Picks each type's codec: one of the SDK's own where it has one, and otherwise Jackson. */
public final class Codecs {
    private static final Set<Class<?>> KEYS = Set.of(String.class, Long.class, Integer.class);

    private final JsonMapper mapper;
    private final Map<JavaType, Codec> known = new HashMap<>();

    /** Codecs with a mapper that has the Jackson modules on the class path, such as Kotlin's. */
    public Codecs() {
        this(JsonMapper.builder().findAndAddModules().build());
    }

    /** Codecs with a mapper of your own. A naming strategy or a mix-in leaves records to it too. */
    public Codecs(JsonMapper mapper) {
        this.mapper = JacksonCodec.adapt(mapper);
    }

    /** A type as Jackson resolves it, with a primitive boxed. */
    public JavaType resolve(Type type) {
        return mapper.constructType(type instanceof Class<?> raw ? boxed(raw) : type);
    }

    static Class<?> boxed(Class<?> type) {
        return MethodType.methodType(type).wrap().returnType();
    }

    /** A type's codec. */
    public synchronized Codec of(Type type) {
        JavaType resolved = resolve(type);
        if (!known.containsKey(resolved)) {
            try {
                known.put(resolved, create(resolved));
            } catch (ReflectiveOperationException | InaccessibleObjectException error) {
                throw new SetupException("%s cannot be a message or a state: %s", resolved.toCanonical(), error);
            }
        }
        return known.get(resolved);
    }

    /** The codec of a state in a format of its own. */
    public static Codec opaque(StateCodec<?> format) {
        return new OpaqueCodec<>(format, false);
    }

    private Codec create(JavaType type) throws ReflectiveOperationException {
        Class<?> raw = boxed(type.getRawClass());
        boolean plain = mapper.serializationConfig().getPropertyNamingStrategy() == null
                && mapper.serializationConfig().findMixInClassFor(raw) == null;
        if (Scalars.of(raw) != null) {
            return Scalars.of(raw);
        } else if (raw == JsonNode.class) {
            return Trees.CODEC;
        } else if (raw == Optional.class) {
            return Containers.optional(of(type.containedTypeOrUnknown(0)));
        } else if (raw == List.class || raw == Collection.class) {
            return Containers.collection(of(type.getContentType()), ArrayList::new);
        } else if (raw == Set.class) {
            return Containers.collection(of(type.getContentType()), LinkedHashSet::new);
        } else if (raw == Map.class && KEYS.contains(type.getKeyType().getRawClass())) {
            return Containers.map(of(type.getKeyType()), of(type.getContentType()));
        } else if (MessageLite.class.isAssignableFrom(raw)) {
            return OpaqueCodec.protobuf(raw);
        } else if (isAvroClass(raw)) {
            return AvroClasses.codec(raw, this);
        } else if (plain && raw.isEnum() && !RecordCodec.speaksToJackson(raw)) {
            return Scalars.enumeration(raw);
        } else if (plain && RecordCodec.suits(raw)) {
            RecordCodec codec = new RecordCodec(raw);
            known.put(type, codec);
            codec.resolve(raw,
                    field -> mapper.getTypeFactory().resolveMemberType(field.getGenericType(), type.getBindings()),
                    this);
            return codec;
        }
        return new JacksonCodec(mapper, type);
    }

    private static boolean isAvroClass(Class<?> type) {
        Class<?> parent = type.getSuperclass();
        return parent != null && parent.getName().equals("org.apache.avro.specific.SpecificRecordBase");
    }

    /** The Avro schema that a type is written with by default, or the empty text if it has none. */
    public String avroSchema(JavaType type) {
        if (!isAvroClass(type.getRawClass())) {
            return DerivedSchema.of(type, this).map(JsonMapper.shared()::writeValueAsString).orElse("");
        }
        try {
            return AvroClasses.schema(type.getRawClass());
        } catch (ReflectiveOperationException error) {
            throw new SetupException("%s has no schema: %s", type.toCanonical(), error);
        }
    }

    /** Parameters from a JSON object. Unknown fields are refused, and so are a record's null ones. */
    public static Object parameters(Codec codec, String json) {
        byte[] packed = Trees.CODEC.toBytes(JsonMapper.shared().readTree(json));
        return new Unpacker(true).unpack(codec, packed, 0, packed.length);
    }
}
