import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Period;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import org.apache.avro.Conversion;
import org.apache.avro.Conversions;
import org.apache.avro.LogicalType;
import org.apache.avro.Schema;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericFixed;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.util.TimePeriod;

/** Shows a value as Potok's files and terminal do. What a logical type means is left to Avro's own conversions. */
final class AvroJson {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
    private static final List<Conversion<?>> CONVERSIONS = List.of(
            new Conversions.DecimalConversion(), new Conversions.BigDecimalConversion(),
            new Conversions.UUIDConversion(), new Conversions.DurationConversion(),
            new TimeConversions.DateConversion(),
            new TimeConversions.TimeMillisConversion(), new TimeConversions.TimeMicrosConversion(),
            new TimeConversions.TimestampMicrosConversion(), new TimeConversions.TimestampNanosConversion(),
            new TimeConversions.LocalTimestampMillisConversion(), new TimeConversions.LocalTimestampMicrosConversion(),
            new TimeConversions.LocalTimestampNanosConversion());

    static Conversion<?> conversion(LogicalType logical) {
        return CONVERSIONS.stream().filter(c -> c.getLogicalTypeName().equals(logical.getName())).findAny().get();
    }

    static JsonNode of(Schema schema, Object value) {
        LogicalType logical = schema.getLogicalType();
        if (logical != null && !logical.getName().equals("timestamp-millis")) {
            return NODES.textNode(text(Conversions.convertToLogicalType(value, schema, logical, conversion(logical))));
        }
        return switch (schema.getType()) {
            case NULL -> NODES.nullNode();
            case BOOLEAN -> NODES.booleanNode((Boolean) value);
            case INT, LONG -> NODES.numberNode(((Number) value).longValue());
            // Jackson quotes NaN and the infinities.
            case FLOAT, DOUBLE -> NODES.numberNode(((Number) value).doubleValue());
            case STRING, ENUM -> NODES.textNode(value.toString());
            case FIXED -> bytes(((GenericFixed) value).bytes());
            case BYTES -> {
                byte[] bytes = new byte[((ByteBuffer) value).remaining()];
                ((ByteBuffer) value).duplicate().get(bytes);
                yield bytes(bytes);
            }
            case UNION -> of(schema.getTypes().get(GenericData.get().resolveUnion(schema, value)), value);
            case ARRAY -> {
                ArrayNode items = NODES.arrayNode();
                ((Iterable<?>) value).forEach(item -> items.add(of(schema.getElementType(), item)));
                yield items;
            }
            case MAP -> {
                ObjectNode entries = NODES.objectNode();
                ((Map<?, ?>) value).forEach((k, item) -> entries.set(k.toString(), of(schema.getValueType(), item)));
                yield entries;
            }
            case RECORD -> {
                ObjectNode fields = NODES.objectNode();
                for (Schema.Field field : schema.getFields()) {
                    fields.set(field.name(), of(field.schema(), ((GenericRecord) value).get(field.pos())));
                }
                yield fields;
            }
        };
    }

    static ArrayNode bytes(byte[] bytes) {
        ArrayNode numbers = NODES.arrayNode();
        for (byte each : bytes) {
            numbers.add(each & 0xff);
        }
        return numbers;
    }

    private static String text(Object value) {
        if (value instanceof Instant instant) {
            return text(LocalDateTime.ofInstant(instant, ZoneOffset.UTC)) + "Z";
        } else if (value instanceof LocalDateTime time) {
            return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time);
        } else if (value instanceof LocalTime time) {
            return DateTimeFormatter.ISO_LOCAL_TIME.format(time);
        } else if (value instanceof BigDecimal number) {
            return number.scale() < 0 ? number.unscaledValue() + "e" + -number.scale() : number.toPlainString();
        } else if (value instanceof TimePeriod period) {
            var date = Period.of(0, (int) period.get(ChronoUnit.MONTHS), (int) period.get(ChronoUnit.DAYS));
            var seconds = BigDecimal.valueOf(period.get(ChronoUnit.MILLIS), 3).stripTrailingZeros();
            if (seconds.signum() == 0) {
                return date.isZero() ? Duration.ZERO.toString() : date.toString();
            }
            return (date.isZero() ? "P" : date.toString()) + "T" + seconds.toPlainString() + "S";
        }
        return value.toString();
    }
}
