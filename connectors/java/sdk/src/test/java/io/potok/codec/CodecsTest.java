package io.potok.codec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.annotation.JsonAlias;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.google.protobuf.Timestamp;
import io.potok.generated.Code;
import io.potok.generated.Order;
import io.potok.generated.Size;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import org.apache.avro.Schema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.msgpack.core.MessageBufferPacker;
import org.msgpack.core.MessagePack;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;

class CodecsTest {
    private final Codecs codecs = new Codecs();

    enum Colour { RED, GREEN }

    record Sample(long number, String text, double fraction, boolean truth, List<Integer> numbers) {
    }

    record Box<T>(T content) {
    }

    record Everything(
            byte tiny, short small, int medium, float single, char letter, @JsonProperty("re_named") Long boxed,
            Colour colour, BigDecimal price, Instant at, LocalDate day, OffsetDateTime local, UUID id, Duration span,
            Optional<String> maybe, Set<String> tags, Map<Long, Box<Colour>> boxes, Everything next) {
    }

    record Narrow(int count, String name, Optional<String> note, Box<List<Integer>> box) {
    }

    record Aliased(@JsonAlias("old") String name) {
    }

    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
    @JsonSubTypes(@JsonSubTypes.Type(value = Circle.class, name = "circle"))
    sealed interface Shape {
    }

    record Circle(int radius) implements Shape {
    }

    public static class Bean {
        public Instant at;
        public int count = 7;
    }

    private Object read(Class<?> type, String json) {
        return codecs.of(type).fromBytes(Trees.CODEC.toBytes(JsonMapper.shared().readTree(json.replace('\'', '"'))));
    }

    private static String json(Codec codec, Object value) {
        return Trees.CODEC.fromBytes(codec.toBytes(value)).toString().replace('"', '\'');
    }

    private static Sample sample(Random random) {
        int length = new int[] {0, 31, 32, 255, 256, 65_535, 65_536}[random.nextInt(random.nextInt(20) == 0 ? 7 : 5)];
        String text = "a".repeat(length) + List.of("", "", "é", "😀").get(random.nextInt(4));
        int count = random.nextInt(100) == 0 ? 65_536 : random.nextInt(20);
        List<Integer> numbers = random.ints(count).map(number -> number >> random.nextInt(32)).boxed().toList();
        long number = (random.nextBoolean() ? 1L : -1L) * (1L << random.nextInt(64)) + random.nextInt(3) - 1;
        return new Sample(number, text, random.nextGaussian(), random.nextBoolean(), numbers);
    }

    private static byte[] packedByTheLibrary(Sample sample) throws IOException {
        try (MessageBufferPacker out = MessagePack.newDefaultBufferPacker()) {
            out.packMapHeader(5).packString("number").packLong(sample.number).packString("text").packString(sample.text)
                    .packString("fraction").packDouble(sample.fraction).packString("truth").packBoolean(sample.truth)
                    .packString("numbers").packArrayHeader(sample.numbers.size());
            for (int number : sample.numbers) {
                out.packInt(number);
            }
            return out.toByteArray();
        }
    }

    @Test
    void agreesWithTheMessagePackLibrary() throws IOException {
        Random random = new Random(1);
        Codec codec = codecs.of(Sample.class);
        for (int i = 0; i < 500; i++) {
            Sample sample = sample(random);
            byte[] expected = packedByTheLibrary(sample);
            assertThat(Arrays.mismatch(codec.toBytes(sample), expected)).isEqualTo(-1);
            assertThat(codec.fromBytes(expected)).isEqualTo(sample);
            // This type skips every field.
            assertThat(codecs.of(Box.class).fromBytes(expected)).isEqualTo(new Box<>(null));
        }
    }

    @Test
    void damagedBytesAreAMismatchOrAValue() {
        Random random = new Random(2);
        byte[] whole = codecs.of(Sample.class).toBytes(new Sample(70_000, "text", 1, true, List.of(1, 300)));
        for (Class<?> type : List.of(Sample.class, Box.class, JsonNode.class)) {
            for (int length = 0; length < whole.length; length++) {
                byte[] cut = Arrays.copyOf(whole, length);
                assertThatThrownBy(() -> codecs.of(type).fromBytes(cut)).isInstanceOf(Mismatch.class);
            }
            for (int i = 0; i < 1_000; i++) {
                byte[] damaged = whole.clone();
                damaged[random.nextInt(whole.length)] = (byte) random.nextInt();
                Throwable error = catchThrowable(() -> codecs.of(type).fromBytes(damaged));
                assertThat(error == null || error instanceof Mismatch).as("%s", error).isTrue();
            }
        }
        assertThatThrownBy(() -> codecs.of(List.class).fromBytes(HexFormat.of().parseHex("dd7fffffff")))
                .hasMessage("the value is cut short");
    }

    @Test
    void everyKindOfFieldComesBack() {
        Everything inner = new Everything((byte) 0, (short) 0, 0, 0, 'a', null, null, null, null, null, null, null,
                null, Optional.empty(), null, null, null);
        Everything value = new Everything((byte) -128, (short) 300, -70_000, 0.1f, 'я', 5L, Colour.GREEN,
                new BigDecimal("-12.30"), Instant.ofEpochSecond(5, 1_000), LocalDate.of(2024, 1, 2),
                OffsetDateTime.parse("2024-01-02T03:04:05Z"), new UUID(1, 2), Duration.ofMillis(1_500),
                Optional.of("x"), Set.of("t"), Map.of(9L, new Box<>(Colour.RED)), inner);
        Codec codec = codecs.of(Everything.class);
        assertThat(codec).isInstanceOf(RecordCodec.class);
        assertThat(codec.fromBytes(codec.toBytes(value))).isEqualTo(value);
        assertThat(json(codec, value)).contains("'re_named':5", "'price':'-12.30'", "'day':'2024-01-02'");
    }

    @Test
    void fieldsComeInAnyOrderAndUnknownOnesAreSkipped() {
        assertThat(read(Narrow.class, "{'extra': {'a': [1, 2.5, null]}, 'name': 'n', 'count': 3}"))
                .isEqualTo(new Narrow(3, "n", Optional.empty(), null));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', value = {
        "{}                                          | field `count`: it is missing",
        "{'count': null}                             | field `count`: expected an integer, found null",
        "{'count': 1.5}                              | field `count`: expected an integer, found a fraction",
        "{'count': 2147483648}                       | field `count`: 2147483648 does not fit in 32 bits",
        "{'count': 18446744073709551615}             | field `count`: 18446744073709551615 is too large for a long",
        "{'count': 1, 'name': 2}                     | field `name`: expected text, found an integer",
        "{'count': 1, 'box': {'content': [1, '1,5']}} | field `box.content.1`: expected an integer, found \"1,5\"",
        "[]                                          | expected an object, found an array",
    })
    void aMismatchNamesItsField(String json, String message) {
        assertThatThrownBy(() -> read(Narrow.class, json)).isInstanceOf(Mismatch.class).hasMessage(message);
    }

    @ParameterizedTest
    @ValueSource(strings = {"1704153600000", "'1704153600000'", "'2024-01-02'", "'2024-01-02T00:00:00'",
        "'2024-01-02T00:00:00Z'", "'2024-01-02 01:00:00 +0100'", "'2024-01-02T03:00:00.000+03:00'"})
    void aTimeHasTheWorkersSpellings(String json) {
        Instant expected = Instant.parse("2024-01-02T00:00:00Z");
        assertThat(read(Instant.class, json)).isEqualTo(expected);
        assertThat(((Bean) read(Bean.class, "{'at': " + json + "}")).at).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {"'01/02/2024'", "'2024-02-30'", "1.5", "true", "{}"})
    void anUnclearTimeIsRefused(String json) {
        assertThatThrownBy(() -> read(Instant.class, json)).hasMessageContaining("ISO 8601");
        assertThatThrownBy(() -> read(Bean.class, "{'at': " + json + "}")).hasMessageContaining("ISO 8601");
    }

    @Test
    void otherClassesAreLeftToJackson() {
        assertThat(read(Aliased.class, "{'old': 'n', 'extra': 1}")).isEqualTo(new Aliased("n"));
        assertThat(read(Shape.class, "{'type': 'circle', 'radius': 2}")).isEqualTo(new Circle(2));
        assertThat(json(codecs.of(Shape.class), new Circle(2))).isEqualTo("{'type':'circle','radius':2}");
        Bean bean = (Bean) read(Bean.class, "{'at': 5}");
        assertThat(HexFormat.of().formatHex(codecs.of(Bean.class).toBytes(bean))).contains("d7010000000000000005");
        assertThat(bean.count).isEqualTo(7);
        assertThatThrownBy(() -> read(Bean.class, "{'count': 1.5}")).hasMessageStartingWith("field `count`: ");

        Codecs own = new Codecs(
                JsonMapper.builder().propertyNamingStrategy(PropertyNamingStrategies.UPPER_CAMEL_CASE).build());
        assertThat(json(own.of(Box.class), new Box<>(1))).isEqualTo("{'Content':1}");
    }

    @Test
    void aValueThatContainsItselfOrIsAbsurdlyLargeIsRefused() {
        List<Object> endless = new ArrayList<>();
        endless.add(endless);
        assertThatThrownBy(() -> codecs.of(List.class).toBytes(endless))
                .isInstanceOfAny(Mismatch.class, StackOverflowError.class);
        JsonNode deep = JsonMapper.shared().readTree("[".repeat(129) + "]".repeat(129));
        assertThatThrownBy(() -> Trees.CODEC.toBytes(deep)).hasMessageContaining("nested more than 128 deep");
        assertThatThrownBy(() -> read(BigDecimal.class, "'1e999999999'")).hasMessageStartingWith("expected a decimal");
    }

    @Test
    void aJsonNumberIsADecimalOnlyIfADoubleKeepsItsDigits() {
        for (String number : List.of("19.9", "100", "0.001", "-1234567890123.45")) {
            String json = number + (number.contains(".") ? "0" : ".0");
            assertThat(read(BigDecimal.class, json)).isEqualTo(new BigDecimal(number));
            assertThat(read(BigDecimal[].class, "[" + json + ", 7, '1.50']")).isEqualTo(
                    new BigDecimal[] {new BigDecimal(number), new BigDecimal(7), new BigDecimal("1.50")});
        }
        assertThatThrownBy(() -> read(BigDecimal.class, "12345678901234567.89")).hasMessageContaining("lost digits");
        assertThatThrownBy(() -> read(BigDecimal[].class, "[1234567890123456.7]")).hasMessageContaining("lost digits");
    }

    @Test
    void protobufIsStoredAsItsOwnBytes() {
        Timestamp message = Timestamp.newBuilder().setSeconds(5).build();
        byte[] stored = codecs.of(Timestamp.class).toBytes(message);
        assertThat(codecs.of(byte[].class).fromBytes(stored)).isEqualTo(message.toByteArray());
        assertThat(codecs.of(Timestamp.class).fromBytes(stored)).isEqualTo(message);
    }

    @Test
    void generatedAvroClassesAreReadAndWritten() {
        Codec codec = codecs.of(Order.class);
        Order part = (Order) read(Order.class, "{'id': 'p', 'at': '1970-01-01T00:00:00.000001Z', 'price': '1.50'}");
        assertThat(part).isEqualTo(new Order("p", Instant.ofEpochSecond(0, 1_000), null,
                ByteBuffer.wrap(new byte[] {0, (byte) 150}), Size.LARGE, null, Map.of(), List.of()));
        for (Object code : List.of(12L, "12", new Code(new byte[] {1, 2}))) {
            Order order = new Order("o", Instant.EPOCH, LocalDate.EPOCH, part.getPrice(), Size.SMALL, code,
                    Map.of("t", 1), List.of(part));
            assertThat(codec.fromBytes(codec.toBytes(order))).isEqualTo(order);
        }
        assertThat(json(codec, part)).contains("'price':'1.50'");
        assertThatThrownBy(() -> read(Order.class, "{'id': 'p'}")).hasMessage("field `at`: it is missing");
        assertThat(codecs.avroSchema(codecs.resolve(Order.class))).isEqualTo(Order.getClassSchema().toString());
    }

    @Test
    void aRecordHasAnAvroSchema() {
        record Node(long id, @JsonProperty(required = true) String name, Colour colour, List<Node> children) {
        }

        Schema schema = new Schema.Parser().parse(codecs.avroSchema(codecs.resolve(Node.class)));
        assertThat(schema.getFullName()).isEqualTo("io.potok.codec.Node");
        assertThat(schema.getFields()).extracting(field -> field.schema().getName())
                .containsExactly("long", "string", "union[null, Colour]", "union[null, array]");
        assertThat(codecs.avroSchema(codecs.resolve(Bean.class))).isEmpty();
    }
}
