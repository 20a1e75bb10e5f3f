package io.potok.codec;

import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** Numbers, text, bytes and instants. Numbers and booleans are also read from text, which is what a text topic has. */
final class Scalars {
    private static final int MOST_DIGITS = 1_100;
    private static final Map<Class<?>, Codec> CODECS = new HashMap<>();

    static {
        add(Long.class, Scalars::integer, (value, out) -> out.writeLong(value));
        add(Integer.class, in -> (int) integer(in, Integer.SIZE), (value, out) -> out.writeLong(value));
        add(Short.class, in -> (short) integer(in, Short.SIZE), (value, out) -> out.writeLong(value));
        add(Byte.class, in -> (byte) integer(in, Byte.SIZE), (value, out) -> out.writeLong(value));
        add(Double.class, Scalars::fraction, (value, out) -> out.writeDouble(value));
        add(Float.class, in -> (float) fraction(in), (value, out) -> out.writeFloat(value));
        add(Boolean.class, Scalars::truth, (value, out) -> out.writeBoolean(value));
        add(String.class, Scalars::text, (value, out) -> out.writeText(value));
        add(CharSequence.class, Scalars::text, (value, out) -> out.writeText(value.toString()));
        add(byte[].class, Scalars::binary, (value, out) -> out.writeBinary(value));
        add(ByteBuffer.class, in -> ByteBuffer.wrap(binary(in)), (value, out) -> out.writeBinary(remaining(value)));
        add(BigDecimal.class, Scalars::decimal, Scalars::writeDecimal);
        add(Instant.class, Times::read, Times::write);
    }

    private Scalars() {
    }

    /** The codec of a class that is not primitive, or null. */
    static Codec of(Class<?> type) {
        return CODECS.get(type);
    }

    private static <T> void add(Class<T> type, Function<Unpacker, T> read, BiConsumer<T, Packer> write) {
        CODECS.put(type, codec(type, type != byte[].class && type != ByteBuffer.class, read, write));
    }

    static <T> Codec codec(Class<T> type, boolean immutable, Function<Unpacker, T> read, BiConsumer<T, Packer> write) {
        return new Codec() {
            @Override
            Object read(Unpacker in) {
                return read.apply(in);
            }

            @Override
            void write(Object value, Packer out) {
                write.accept(type.cast(value), out);
            }

            @Override
            public boolean immutable() {
                return immutable;
            }
        };
    }

    static Codec enumeration(Class<?> type) {
        Map<String, Object> constants = new HashMap<>();
        for (Object constant : type.getEnumConstants()) {
            constants.put(((Enum<?>) constant).name(), constant);
        }
        String expected = "a " + type.getSimpleName();
        Function<String, Object> find = constants::get;
        Function<Unpacker, Object> read = in -> parsed(text(in), expected, find);
        return codec(Object.class, true, read, (value, out) -> out.writeText(((Enum<?>) value).name()));
    }

    /** Parses text, and quotes its beginning if that fails or gives null. */
    static <T> T parsed(String text, String expected, Function<String, T> parse) {
        T value;
        try {
            value = text.length() > MOST_DIGITS ? null : parse.apply(text);
        } catch (RuntimeException error) {
            value = null;
        }
        if (value == null) {
            String shown = text.length() > 40 ? text.substring(0, 40) + "..." : text;
            throw new Mismatch("expected " + expected + ", found \"" + shown + "\"");
        }
        return value;
    }

    static long integer(Unpacker in) {
        Token token = in.next();
        if (token == Token.INTEGER) {
            return in.readLong();
        }
        return switch (token) {
            case TIME -> in.readTime();
            case TEXT -> parsed(in.readText(), "an integer", Long::valueOf);
            default -> throw token.isNot("an integer");
        };
    }

    static long integer(Unpacker in, int bits) {
        long value = integer(in);
        if (value << -bits >> -bits != value) {
            throw new Mismatch(value + " does not fit in " + bits + " bits");
        }
        return value;
    }

    static double fraction(Unpacker in) {
        return switch (in.next()) {
            case FLOAT -> in.readDouble();
            case INTEGER -> in.nextExceedsLong() ? in.readBigInteger().doubleValue() : in.readLong();
            case TEXT -> parsed(in.readText(), "a number", Double::valueOf);
            default -> throw in.next().isNot("a number");
        };
    }

    static boolean truth(Unpacker in) {
        return switch (in.next()) {
            case BOOLEAN -> in.readBoolean();
            case TEXT -> parsed(in.readText(), "true or false", Map.of("true", true, "false", false)::get);
            default -> throw in.next().isNot("a boolean");
        };
    }

    static String text(Unpacker in) {
        Token token = in.next();
        if (token == Token.TEXT) {
            return in.readText();
        }
        if (token == Token.BINARY) {
            try {
                return StandardCharsets.UTF_8.newDecoder().decode(ByteBuffer.wrap(in.readBinary())).toString();
            } catch (CharacterCodingException error) {
                throw new Mismatch("expected text, found bytes that are not UTF-8");
            }
        }
        if (in.strict && token != Token.ARRAY && token != Token.MAP) {
            return Trees.read(in).asString();
        }
        throw token.isNot("text");
    }

    static byte[] binary(Unpacker in) {
        if (in.next() == Token.BINARY || in.next() == Token.TEXT) {
            return in.readBinary();
        }
        // JSON shows bytes as numbers.
        in.expect(Token.ARRAY, "bytes");
        byte[] bytes = new byte[in.readLength()];
        for (int i = 0; i < bytes.length; i++) {
            long number = integer(in);
            if (number >> Byte.SIZE != 0) {
                throw new Mismatch(number + " is not a byte");
            }
            bytes[i] = (byte) number;
        }
        return bytes;
    }

    private static byte[] remaining(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.remaining()];
        buffer.get(buffer.position(), bytes);
        return bytes;
    }

    private static BigDecimal decimal(Unpacker in) {
        return switch (in.next()) {
            case INTEGER -> new BigDecimal(in.readBigInteger());
            case FLOAT -> decimal(in.readDouble());
            case TEXT -> decimal(in.readText());
            default -> throw in.next().isNot("a decimal");
        };
    }

    static BigDecimal decimal(String text) {
        return parsed(text, "a decimal", Scalars::modestDecimal);
    }

    /** A JSON number has been through a double, which is sure to keep only 15 digits. */
    static BigDecimal decimal(double number) {
        BigDecimal value = Double.isFinite(number) ? new BigDecimal(number, new MathContext(15)) : null;
        if (value == null || value.doubleValue() != number) {
            throw new Mismatch("the number " + number + " may have lost digits; write a decimal of over 15 as text");
        }
        return value.setScale(Math.max(0, value.stripTrailingZeros().scale()));
    }

    /** Null for one such as 1e999999999, on which a function's first sum would take all the memory. */
    private static BigDecimal modestDecimal(String text) {
        BigDecimal value = new BigDecimal(text);
        return Math.abs((long) value.scale()) > MOST_DIGITS ? null : value;
    }

    static void writeDecimal(BigDecimal value, Packer out) {
        String text = Math.abs((long) value.scale()) > MOST_DIGITS ? null : value.toPlainString();
        if (text == null || text.length() > MOST_DIGITS) {
            throw new Mismatch("the decimal has more than " + MOST_DIGITS + " digits");
        }
        out.writeText(text);
    }
}
