package io.potok.runtime;

import io.potok.At;
import io.potok.codec.Codec;
import io.potok.codec.Codecs;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.JsonNodeFactory;

/** The MessagePack forms of what comes with a message: its headers, its origin, and a timer's due time. */
public final class Envelope {
    private static final Codecs CODECS = new Codecs(JsonMapper.shared());
    private static final Codec PAIRS = CODECS.of(new TypeReference<List<byte[]>>() { }.getType());
    private static final Codec TREE = CODECS.of(JsonNode.class);
    /** The codec of a due time. */
    public static final Codec NUMBER = CODECS.of(Long.class);

    private Envelope() {
    }

    static List<At.Header> headers(byte[] packed) {
        List<?> parts = packed == null ? List.of() : (List<?>) PAIRS.fromBytes(packed);
        List<At.Header> headers = new ArrayList<>();
        for (int i = 0; i < parts.size(); i += 2) {
            String name = new String((byte[]) parts.get(i), StandardCharsets.UTF_8);
            headers.add(new At.Header(name, (byte[]) parts.get(i + 1)));
        }
        return headers;
    }

    /** Headers as a worker sends them. */
    public static byte[] pack(List<At.Header> headers) {
        List<byte[]> parts = new ArrayList<>();
        for (At.Header header : headers) {
            parts.add(header.name().getBytes(StandardCharsets.UTF_8));
            parts.add(header.value());
        }
        return parts.isEmpty() ? null : PAIRS.toBytes(parts);
    }

    static At.Origin origin(byte[] packed) {
        if (packed == null) {
            return null;
        }
        JsonNode parts = (JsonNode) TREE.fromBytes(packed);
        return new At.Origin(parts.get(0).stringValue(), parts.get(1).intValue(), parts.get(2).longValue());
    }

    /** An origin as a worker sends it. */
    public static byte[] pack(At.Origin origin) {
        return origin == null ? null : TREE.toBytes(
                JsonNodeFactory.instance.arrayNode().add(origin.topic()).add(origin.partition()).add(origin.offset()));
    }
}
