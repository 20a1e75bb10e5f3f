package io.potok.codec;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.avro.Conversion;
import org.apache.avro.Conversions;
import org.apache.avro.LogicalType;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericFixed;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificRecordBase;

/** Codecs for the classes that Avro's compiler generates. It is loaded only if a program has one. */
final class AvroClasses {
    private final Codecs codecs;
    private final ClassLoader loader;
    private final Map<String, Codec> records = new HashMap<>();

    /** How a field's class represents logical types. */
    private record Model(SpecificData data, boolean bigDecimals) {
    }

    private AvroClasses(Codecs codecs, ClassLoader loader) {
        this.codecs = codecs;
        this.loader = loader;
    }

    static Codec codec(Class<?> type, Codecs codecs) throws ReflectiveOperationException {
        return new AvroClasses(codecs, type.getClassLoader()).record(type);
    }

    static String schema(Class<?> type) throws ReflectiveOperationException {
        return sample(type).getSchema().toString();
    }

    private static SpecificRecordBase sample(Class<?> type) throws ReflectiveOperationException {
        return (SpecificRecordBase) type.getConstructor().newInstance();
    }

    private Class<?> classOf(Schema schema) throws ClassNotFoundException {
        return Class.forName(SpecificData.getClassName(schema), true, loader);
    }

    private Codec record(Class<?> type) throws ReflectiveOperationException {
        if (!records.containsKey(type.getName())) {
            Generated codec = new Generated(type);
            records.put(type.getName(), codec);
            List<Field> members = Stream.of(type.getDeclaredFields())
                    .filter(member -> !Modifier.isStatic(member.getModifiers())).toList();
            for (Schema.Field field : codec.schema.getFields()) {
                // Only the member's type tells whether the class was compiled with enableDecimalLogicalType.
                String member = members.get(field.pos()).getGenericType().getTypeName();
                codec.fields[field.pos()] = of(field.schema(), new Model(codec.model, member.contains("BigDecimal")));
                codec.defaults[field.pos()] = new AvroDefaults(codec.model, codecs).of(field);
            }
        }
        return records.get(type.getName());
    }

    private Codec of(Schema schema, Model model) throws ReflectiveOperationException {
        LogicalType logical = schema.getLogicalType();
        Conversion<?> conversion = logical == null ? null : model.data.getConversionFor(logical);
        if (logical instanceof LogicalTypes.Decimal) {
            return model.bigDecimals ? Scalars.of(BigDecimal.class) : rawDecimal(schema, plain(schema, model));
        }
        return conversion == null ? plain(schema, model) : codecs.of(conversion.getConvertedType());
    }

    /** A decimal that the class holds as its unscaled bytes. */
    private static Codec rawDecimal(Schema schema, Codec raw) {
        Conversion<BigDecimal> decimals = new Conversions.DecimalConversion();
        LogicalType logical = schema.getLogicalType();
        Codec text = Scalars.of(BigDecimal.class);
        return Scalars.codec(Object.class, false, in -> {
            Object bytes = Conversions.convertToRawType(text.read(in), schema, logical, decimals);
            return bytes instanceof GenericFixed fixed ? raw.fromBytes(Scalars.of(byte[].class).toBytes(fixed.bytes()))
                    : bytes;
        }, (value, out) -> text.write(Conversions.convertToLogicalType(value, schema, logical, decimals), out));
    }

    private Codec plain(Schema schema, Model model) throws ReflectiveOperationException {
        return switch (schema.getType()) {
            case RECORD -> record(classOf(schema));
            case ENUM -> Scalars.enumeration(classOf(schema));
            case ARRAY -> Containers.collection(of(schema.getElementType(), model), ArrayList::new);
            case MAP -> Containers.map(Scalars.of(CharSequence.class), of(schema.getValueType(), model));
            case UNION -> union(schema, model);
            case FIXED -> fixed(schema);
            case BYTES -> codecs.of(ByteBuffer.class);
            case STRING -> Scalars.of(CharSequence.class);
            case INT -> Scalars.of(Integer.class);
            case LONG -> Scalars.of(Long.class);
            case FLOAT -> Scalars.of(Float.class);
            case DOUBLE -> Scalars.of(Double.class);
            case BOOLEAN -> Scalars.of(Boolean.class);
            case NULL -> Trees.CODEC;
        };
    }

    private Codec fixed(Schema schema) throws ReflectiveOperationException {
        MethodHandle create = MethodHandles.publicLookup()
                .findConstructor(classOf(schema), MethodType.methodType(void.class, byte[].class));
        return Scalars.codec(GenericFixed.class, false, in -> {
            byte[] bytes = Scalars.binary(in);
            if (bytes.length != schema.getFixedSize()) {
                throw new Mismatch("expected " + schema.getFixedSize() + " bytes, found " + bytes.length);
            }
            try {
                return (GenericFixed) create.invoke(bytes);
            } catch (Throwable error) {
                throw RecordCodec.unchecked(error);
            }
        }, (value, out) -> out.writeBinary(value.bytes()));
    }

    private Codec union(Schema schema, Model model) throws ReflectiveOperationException {
        List<Schema> branches = schema.getTypes();
        List<Codec> each = new ArrayList<>();
        for (Schema branch : branches) {
            each.add(of(branch, model));
        }
        if (branches.size() == 2 && schema.isNullable()) {
            return each.get(branches.get(0).isNullable() ? 1 : 0);
        }
        return Scalars.codec(Object.class, false, in -> {
            Unpacker.Mark start = in.mark();
            Mismatch last = in.next().isNot("a branch of the union");
            for (int branch = 0; branch < branches.size(); branch++) {
                try {
                    if (takes(branches.get(branch), in.next())) {
                        return each.get(branch).read(in);
                    }
                } catch (Mismatch mismatch) {
                    last = mismatch;
                    in.rewind(start);
                }
            }
            throw last;
        }, (value, out) -> each.get(model.data.resolveUnion(schema, value)).write(value, out));
    }

    private static boolean takes(Schema branch, Token token) {
        return branch.getLogicalType() != null || switch (branch.getType()) {
            case RECORD, MAP -> token == Token.MAP;
            case ARRAY -> token == Token.ARRAY;
            case STRING, ENUM -> token == Token.TEXT;
            case BYTES, FIXED -> token == Token.BINARY;
            case INT, LONG -> token == Token.INTEGER;
            case FLOAT, DOUBLE -> token == Token.FLOAT;
            case BOOLEAN -> token == Token.BOOLEAN;
            case NULL, UNION -> false;
        };
    }

    private static final class Generated extends Codec {
        private final Schema schema;
        private final SpecificData model;
        private final FieldNames names;
        private final MethodHandle create;
        private final Codec[] fields;
        private final boolean[] nullable;
        private final byte[][] defaults;

        Generated(Class<?> type) throws ReflectiveOperationException {
            SpecificRecordBase sample = sample(type);
            schema = sample.getSchema();
            model = sample.getSpecificData();
            names = new FieldNames(schema.getFields().stream().map(Schema.Field::name).toList());
            create = MethodHandles.publicLookup().findConstructor(type, MethodType.methodType(void.class))
                    .asType(MethodType.methodType(SpecificRecordBase.class));
            fields = new Codec[names.all.size()];
            nullable = new boolean[fields.length];
            defaults = new byte[fields.length][];
            schema.getFields().forEach(field -> nullable[field.pos()] = field.schema().isNullable());
        }

        @Override
        Object read(Unpacker in) {
            in.expect(Token.MAP, "an object");
            SpecificRecordBase record;
            try {
                record = (SpecificRecordBase) create.invokeExact();
            } catch (Throwable error) {
                throw RecordCodec.unchecked(error);
            }
            boolean[] seen = new boolean[fields.length];
            for (int left = in.readLength(), place = -1; left > 0; left--) {
                place = names.read(in, place + 1);
                if (place >= 0) {
                    try {
                        record.put(place, nullable[place] ? fields[place].readNullable(in) : fields[place].read(in));
                    } catch (Mismatch mismatch) {
                        throw mismatch.within(names.all.get(place));
                    }
                    seen[place] = true;
                }
            }
            for (int place = 0; place < fields.length; place++) {
                if (!seen[place]) {
                    record.put(place, defaultOf(place));
                }
            }
            return record;
        }

        private Object defaultOf(int place) {
            if (defaults[place] == null) {
                throw names.missing(place);
            }
            return fields[place].fromBytes(defaults[place]);
        }

        @Override
        void write(Object value, Packer out) {
            out.beginMap(fields.length);
            for (int place = 0; place < fields.length; place++) {
                Object field = ((SpecificRecordBase) value).get(place);
                if (field == null && !nullable[place]) {
                    throw names.missing(place);
                }
                names.write(place, out);
                fields[place].writeNullable(field, out);
            }
            out.end();
        }

        @Override
        public List<String> fields() {
            return names.all;
        }
    }
}
