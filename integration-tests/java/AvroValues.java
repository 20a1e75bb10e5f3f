import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import org.apache.avro.Conversions;
import org.apache.avro.LogicalType;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.util.TimePeriod;

/** Random values of a schema, as they are on the wire. */
record AvroValues(Random random) {
    /** From here on arrays and maps are empty, and a union is null if it can be. */
    private static final int DEEPEST = 5;

    Object of(Schema schema, int depth) {
        LogicalType logical = schema.getLogicalType();
        return logical == null ? plain(schema, depth) : logical(schema, logical);
    }

    private Object plain(Schema schema, int depth) {
        int size = depth < DEEPEST ? random.nextInt(4) : 0;
        return switch (schema.getType()) {
            case NULL -> null;
            case BOOLEAN -> random.nextBoolean();
            case INT -> random.nextInt() >> random.nextInt(32);
            case LONG -> random.nextLong() >> random.nextInt(64);
            case FLOAT -> Float.intBitsToFloat(random.nextInt());
            case DOUBLE -> size == 1 ? 1 / (random.nextInt(3) - 1.0) : Double.longBitsToDouble(random.nextLong());
            case STRING -> text();
            // Potok refuses to read other bytes as a string, where Java would put in replacement characters.
            case BYTES -> ByteBuffer.wrap(text().getBytes(StandardCharsets.UTF_8));
            case FIXED -> {
                byte[] bytes = new byte[schema.getFixedSize()];
                random.nextBytes(bytes);
                yield new GenericData.Fixed(schema, bytes);
            }
            case ENUM -> new GenericData.EnumSymbol(schema, pick(schema.getEnumSymbols()));
            case UNION -> depth >= DEEPEST && schema.isNullable() ? null : of(pick(schema.getTypes()), depth);
            case ARRAY -> {
                List<Object> items = new ArrayList<>();
                while (items.size() < size) {
                    items.add(of(schema.getElementType(), depth + 1));
                }
                yield items;
            }
            case MAP -> {
                Map<String, Object> entries = new HashMap<>();
                while (entries.size() < size) {
                    entries.put(text(), of(schema.getValueType(), depth + 1));
                }
                yield entries;
            }
            case RECORD -> {
                var record = new GenericData.Record(schema);
                schema.getFields().forEach(field -> record.put(field.pos(), of(field.schema(), depth + 1)));
                yield record;
            }
        };
    }

    private Object logical(Schema schema, LogicalType logical) {
        long millis = random.nextLong(-62_135_596_800_000L, 253_402_300_800_000L) >> random.nextInt(48);
        Object value = switch (logical.getName()) {
            case "date" -> (int) Math.floorDiv(millis, 86_400_000L);
            case "time-millis" -> random.nextInt(86_400_000);
            case "time-micros" -> random.nextLong(86_400_000_000L);
            case "timestamp-millis", "local-timestamp-millis" -> millis;
            case "timestamp-micros", "local-timestamp-micros" -> millis * 1000 + random.nextInt(1000);
            case "timestamp-nanos", "local-timestamp-nanos" -> random.nextLong();
            case "uuid" -> new UUID(random.nextLong(), random.nextLong());
            case "duration" -> TimePeriod.of(random.nextInt(100), random.nextInt(3), random.nextLong(1L << 32));
            case "big-decimal" -> new BigDecimal(digits(60), random.nextInt(-5, 30));
            default -> {
                var decimal = (LogicalTypes.Decimal) logical;
                yield new BigDecimal(digits(decimal.getPrecision()), decimal.getScale());
            }
        };
        boolean isRaw = value instanceof Integer || value instanceof Long;
        return isRaw ? value : Conversions.convertToRawType(value, schema, logical, AvroJson.conversion(logical));
    }

    private BigInteger digits(int most) {
        BigInteger number = new BigInteger(256, random).mod(BigInteger.TEN.pow(random.nextInt(most + 1)));
        return random.nextBoolean() ? number : number.negate();
    }

    private String text() {
        var text = new StringBuilder();
        for (int length = random.nextInt(8); length > 0; length--) {
            text.append(pick(List.of("a", "7", "-", " ", "\"", "\\", "\n", "\0", "\u017c", "\u20ac", "\ud83d\ude00")));
        }
        return text.toString();
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
