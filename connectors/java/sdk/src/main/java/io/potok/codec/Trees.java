package io.potok.codec;

import java.math.BigInteger;
import java.time.Instant;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.POJONode;

/** Turns MessagePack into Jackson's trees, and back. */
final class Trees {
    static final Codec CODEC = Scalars.codec(JsonNode.class, false, Trees::read, Trees::write);
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

    private Trees() {
    }

    static JsonNode read(Unpacker in) {
        switch (in.next()) {
            case BOOLEAN:
                return NODES.booleanNode(in.readBoolean());
            case INTEGER:
                return in.nextExceedsLong() ? NODES.numberNode(in.readBigInteger()) : integer(in.readLong());
            case FLOAT:
                return NODES.numberNode(in.readDouble());
            case TEXT:
                return NODES.stringNode(in.readText());
            case BINARY:
                return NODES.binaryNode(in.readBinary());
            case TIME:
                return integer(in.readTime());
            case ARRAY:
                ArrayNode array = NODES.arrayNode();
                for (int left = in.readLength(); left > 0; left--) {
                    array.add(read(in));
                }
                return array;
            case MAP:
                ObjectNode object = NODES.objectNode();
                for (int left = in.readLength(); left > 0; left--) {
                    JsonNode key = read(in);
                    if (key.isContainer()) {
                        throw new Mismatch("an object's key is an array or an object");
                    }
                    object.set(key.asString(), read(in));
                }
                return object;
            default:
                in.expect(Token.NIL, "a value");
                in.skip();
                return NODES.nullNode();
        }
    }

    private static JsonNode integer(long value) {
        return value == (int) value ? NODES.numberNode((int) value) : NODES.numberNode(value);
    }

    static void write(JsonNode node, Packer out) {
        switch (node.getNodeType()) {
            case NULL, MISSING -> out.writeNil();
            case BOOLEAN -> out.writeBoolean(node.booleanValue());
            case NUMBER -> writeNumber(node, out);
            case STRING -> out.writeText(node.stringValue());
            case BINARY -> out.writeBinary(node.binaryValue());
            case ARRAY -> {
                out.beginArray(node.size());
                node.forEach(item -> write(item, out));
                out.end();
            }
            case OBJECT -> {
                out.beginMap(node.size());
                for (Map.Entry<String, JsonNode> entry : node.properties()) {
                    out.writeText(entry.getKey());
                    write(entry.getValue(), out);
                }
                out.end();
            }
            default -> {
                if (!(((POJONode) node).getPojo() instanceof Instant time)) {
                    throw new Mismatch("a raw value cannot be written");
                }
                Times.write(time, out);
            }
        }
    }

    private static void writeNumber(JsonNode node, Packer out) {
        if (node.isFloat()) {
            out.writeFloat(node.floatValue());
        } else if (node.isDouble()) {
            out.writeDouble(node.doubleValue());
        } else if (node.isBigDecimal()) {
            Scalars.writeDecimal(node.decimalValue(), out);
        } else if (node.canConvertToLong()) {
            out.writeLong(node.longValue());
        } else {
            BigInteger value = node.bigIntegerValue();
            if (value.signum() > 0 && value.bitLength() == Long.SIZE) {
                out.writeUnsigned(value.longValue());
            } else {
                out.writeText(value.toString());
            }
        }
    }
}
