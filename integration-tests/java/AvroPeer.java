import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Random;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;

/**
 * Writes and reads Avro with Java's library, for Potok's to be compared with. It answers each line of JSON with one.
 *
 * <p>To {writer, reader, seed, count} it answers with that many random records, each {bytes, written, resolved} or
 * {bytes, written, error}. To {writer, records} it answers with the records' values.
 */
public final class AvroPeer {
    private static final ObjectMapper JSON = new ObjectMapper();

    public static void main(String[] arguments) throws IOException {
        var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        var out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            JsonNode request = JSON.readTree(line);
            Schema writer = new Schema.Parser().parse(request.get("writer").toString());
            out.println(request.has("records") ? readAll(writer, request.get("records")) : make(writer, request));
        }
    }

    private static ArrayNode make(Schema writer, JsonNode request) throws IOException {
        Schema reader = new Schema.Parser().parse(request.get("reader").toString());
        Random random = new Random(request.get("seed").asLong());
        ArrayNode answers = JSON.createArrayNode();
        for (int i = 0; i < request.get("count").asInt(); i++) {
            Object value = new AvroValues(random).of(writer, 0);
            byte[] bytes = write(writer, value, random.nextBoolean());
            ObjectNode answer = answers.addObject();
            answer.set("bytes", AvroJson.bytes(bytes));
            answer.set("written", AvroJson.of(writer, value));
            try {
                answer.set("resolved", read(writer, reader, bytes));
            } catch (AvroRuntimeException error) {
                answer.put("error", error.toString());
            }
        }
        return answers;
    }

    private static ArrayNode readAll(Schema writer, JsonNode records) throws IOException {
        ArrayNode values = JSON.createArrayNode();
        for (JsonNode record : records) {
            byte[] bytes = new byte[record.size()];
            for (int i = 0; i < bytes.length; i++) {
                bytes[i] = (byte) record.get(i).asInt();
            }
            values.add(read(writer, writer, bytes));
        }
        return values;
    }

    /** A blocking encoder cuts arrays and maps into blocks that carry their sizes. */
    private static byte[] write(Schema schema, Object value, boolean inBlocks) throws IOException {
        var bytes = new ByteArrayOutputStream();
        EncoderFactory factory = new EncoderFactory().configureBlockSize(64);
        BinaryEncoder out = inBlocks ? factory.blockingBinaryEncoder(bytes, null) : factory.binaryEncoder(bytes, null);
        new GenericDatumWriter<Object>(schema).write(value, out);
        out.flush();
        return bytes.toByteArray();
    }

    private static JsonNode read(Schema writer, Schema reader, byte[] bytes) throws IOException {
        // Given the length, the library checks an array's count by the size of the reader's items, not the writer's.
        var stream = new BufferedInputStream(new ByteArrayInputStream(bytes));
        BinaryDecoder in = DecoderFactory.get().binaryDecoder(stream, null);
        Object value = new GenericDatumReader<Object>(writer, reader).read(null, in);
        if (!in.isEnd()) {
            throw new IOException("bytes are left after the value");
        }
        return AvroJson.of(reader, value);
    }
}
