package io.potok.codec;

import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import io.potok.StateCodec;
import java.io.IOException;

/** A value in a format of its own, such as Protobuf, as MessagePack's bytes. */
final class OpaqueCodec<T> extends Codec {
    private final StateCodec<T> format;
    private final boolean immutable;

    OpaqueCodec(StateCodec<T> format, boolean immutable) {
        this.format = format;
        this.immutable = immutable;
    }

    static Codec protobuf(Class<?> type) throws ReflectiveOperationException {
        Parser<? extends MessageLite> parser =
                ((MessageLite) type.getMethod("getDefaultInstance").invoke(null)).getParserForType();
        return new OpaqueCodec<>(new StateCodec<MessageLite>() {
            @Override
            public byte[] encode(MessageLite value) {
                return value.toByteArray();
            }

            @Override
            public MessageLite decode(byte[] bytes) throws IOException {
                return parser.parseFrom(bytes);
            }
        }, true);
    }

    @Override
    Object read(Unpacker in) {
        byte[] bytes = Scalars.binary(in);
        try {
            return format.decode(bytes);
        } catch (Exception error) {
            throw new Mismatch(error.toString());
        }
    }

    @Override
    @SuppressWarnings("unchecked")
    void write(Object value, Packer out) {
        byte[] bytes;
        try {
            bytes = format.encode((T) value);
        } catch (Exception error) {
            throw new Mismatch(error.toString());
        }
        out.writeBinary(bytes);
    }

    @Override
    public boolean immutable() {
        return immutable;
    }
}
