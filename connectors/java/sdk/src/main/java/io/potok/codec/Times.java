package io.potok.codec;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAccessor;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Instants and durations, in the spellings that the worker takes. */
final class Times {
    private static final DateTimeFormatter ISO = new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .append(DateTimeFormatter.ISO_LOCAL_DATE)
            .optionalStart()
            .appendPattern("['T'][ ]")
            .append(DateTimeFormatter.ISO_LOCAL_TIME)
            .appendPattern("[ ][XXX][XX][X]")
            .toFormatter(Locale.ROOT)
            .withResolverStyle(ResolverStyle.STRICT);
    private static final Pattern MILLIS = Pattern.compile("-?\\d+");
    private static final Pattern PART = Pattern.compile("\\G\\s*(\\d+)\\s*([a-z]+)\\s*");
    private static final Map<String, ChronoUnit> UNITS = Map.of(
            "ms", ChronoUnit.MILLIS, "s", ChronoUnit.SECONDS, "m", ChronoUnit.MINUTES, "min", ChronoUnit.MINUTES,
            "h", ChronoUnit.HOURS, "d", ChronoUnit.DAYS);
    private static final long SECONDS_IN_MILLIS_RANGE = Long.MAX_VALUE / 1_000;

    private Times() {
    }

    static Instant read(Unpacker in) {
        return switch (in.next()) {
            case INTEGER -> Instant.ofEpochMilli(in.readLong());
            case TIME -> Instant.ofEpochMilli(in.readTime());
            case TEXT -> instant(in.readText());
            default -> throw in.next().isNot("milliseconds or ISO 8601 text");
        };
    }

    static void write(Instant time, Packer out) {
        if (time.getNano() % 1_000_000 == 0 && Math.abs(time.getEpochSecond()) < SECONDS_IN_MILLIS_RANGE) {
            out.writeTime(time.toEpochMilli());
        } else {
            out.writeText(time.toString());
        }
    }

    static Instant instant(String text) {
        return Scalars.parsed(text, "milliseconds or ISO 8601 text", Times::parseInstant);
    }

    private static Instant parseInstant(String text) {
        if (MILLIS.matcher(text).matches()) {
            return Instant.ofEpochMilli(Long.parseLong(text));
        }
        if (text.startsWith("+") || text.startsWith("-")) {
            return Instant.parse(text);
        }
        TemporalAccessor time = ISO.parseBest(text, OffsetDateTime::from, LocalDateTime::from, LocalDate::from);
        if (time instanceof LocalDate date) {
            time = date.atStartOfDay();
        }
        return time instanceof LocalDateTime local ? local.toInstant(ZoneOffset.UTC) : Instant.from(time);
    }

    static Duration duration(String text) {
        return Scalars.parsed(text, "a duration such as 500ms, 30s, 1h 30m or 7d", Times::parseDuration);
    }

    private static Duration parseDuration(String text) {
        if (text.equals("0")) {
            return Duration.ZERO;
        }
        Duration sum = Duration.ZERO;
        for (Matcher part = PART.matcher(text); part.find();) {
            sum = sum.plus(Long.parseLong(part.group(1)), UNITS.get(part.group(2)));
            if (part.end() == text.length()) {
                return sum;
            }
        }
        return Duration.parse(text);
    }
}
