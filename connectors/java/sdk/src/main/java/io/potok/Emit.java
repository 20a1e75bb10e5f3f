package io.potok;

import com.google.protobuf.ByteString;
import io.potok.protocol.Amendment;
import io.potok.protocol.Header;
import java.nio.charset.StandardCharsets;
import java.time.Instant;

/** How one output differs from its parent, as in {@code new Emit().key("k").header("h", "v")}. */
public final class Emit {
    private final Amendment.Builder amendment = Amendment.newBuilder();

    /** Sets the record's key, in a topic whose stream has no {@code key} field. */
    public Emit key(String key) {
        return key(key.getBytes(StandardCharsets.UTF_8));
    }

    /** Sets the record's key, in a topic whose stream has no {@code key} field. */
    public Emit key(byte[] key) {
        amendment.setKey(ByteString.copyFrom(key));
        return this;
    }

    /** Sets the event time. */
    public Emit time(Instant time) {
        amendment.setTime(time.toEpochMilli());
        return this;
    }

    /** Sets a header, in place of the parent's of that name. */
    public Emit header(String name, String value) {
        return header(name, value.getBytes(StandardCharsets.UTF_8));
    }

    /** Sets a header, in place of the parent's of that name. */
    public Emit header(String name, byte[] value) {
        amendment.addHeaders(Header.newBuilder().setName(name).setValue(ByteString.copyFrom(value)));
        return this;
    }

    /** Drops the parent's headers of that name. */
    public Emit withoutHeader(String name) {
        amendment.addHeaders(Header.newBuilder().setName(name));
        return this;
    }

    /** Ends the message's id with this text, in place of its number among its siblings. */
    public Emit idSuffix(String suffix) {
        if (suffix.isEmpty()) {
            throw new IllegalArgumentException("an id's suffix cannot be empty");
        }
        amendment.setIdSuffix(suffix).setIdFromPayload(false);
        return this;
    }

    /** Ends the message's id with a hash of its value. */
    public Emit idFromPayload() {
        amendment.clearIdSuffix().setIdFromPayload(true);
        return this;
    }

    /** In a source: the message moves its stream's watermark, and is not published. */
    public Emit undistributed() {
        amendment.setUndistributed(true);
        return this;
    }

    /** The protocol's form of this. */
    public Amendment toAmendment() {
        return amendment.build();
    }
}
