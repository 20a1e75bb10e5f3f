package io.potok.codec;

import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Map;
import org.apache.avro.Conversion;
import org.apache.avro.Conversions;
import org.apache.avro.LogicalType;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericFixed;
import org.apache.avro.generic.IndexedRecord;

/** Fields' defaults as MessagePack, from which a field's own codec makes a fresh value each time. */
record AvroDefaults(GenericData conversions, Codecs codecs) {
    /** Null if the field has none. */
    byte[] of(Schema.Field field) {
        if (!field.hasDefaultValue()) {
            return null;
        }
        Packer out = new Packer();
        write(GenericData.get().getDefaultValue(field), field.schema(), out);
        return out.view().toByteArray();
    }

    private void write(Object value, Schema schema, Packer out) {
        LogicalType logical = schema.getLogicalType();
        Conversion<?> conversion = logical == null ? null : conversions.getConversionFor(logical);
        if (conversion != null) {
            codecs.of(conversion.getConvertedType())
                    .write(Conversions.convertToLogicalType(value, schema, logical, conversion), out);
            return;
        }
        switch (schema.getType()) {
            case NULL -> out.writeNil();
            case UNION -> write(value, schema.getTypes().get(GenericData.get().resolveUnion(schema, value)), out);
            case STRING, ENUM -> out.writeText(value.toString());
            case FIXED -> out.writeBinary(((GenericFixed) value).bytes());
            case BYTES -> codecs.of(ByteBuffer.class).write(value, out);
            case ARRAY -> {
                out.beginArray(((Collection<?>) value).size());
                ((Collection<?>) value).forEach(item -> write(item, schema.getElementType(), out));
                out.end();
            }
            case MAP -> {
                out.beginMap(((Map<?, ?>) value).size());
                ((Map<?, ?>) value).forEach((key, item) -> entry(key, item, schema.getValueType(), out));
                out.end();
            }
            case RECORD -> {
                out.beginMap(schema.getFields().size());
                for (Schema.Field field : schema.getFields()) {
                    entry(field.name(), ((IndexedRecord) value).get(field.pos()), field.schema(), out);
                }
                out.end();
            }
            default -> codecs.of(value.getClass()).write(value, out);
        }
    }

    private void entry(Object key, Object value, Schema schema, Packer out) {
        out.writeText(key.toString());
        write(value, schema, out);
    }
}
