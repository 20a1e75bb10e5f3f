package io.potok.codec;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;

/** Collections, maps and optionals of other types. */
final class Containers {
    private Containers() {
    }

    static Codec collection(Codec item, IntFunction<Collection<Object>> create) {
        return new Codec() {
            @Override
            Object read(Unpacker in) {
                in.expect(Token.ARRAY, "an array");
                int count = in.readLength();
                Collection<Object> items = create.apply(count);
                for (int i = 0; i < count; i++) {
                    try {
                        items.add(item.readNullable(in));
                    } catch (Mismatch mismatch) {
                        throw mismatch.within(i);
                    }
                }
                return items;
            }

            @Override
            void write(Object value, Packer out) {
                // A copy, so that the count is right even if another thread is changing it.
                Object[] items = ((Collection<?>) value).toArray();
                out.beginArray(items.length);
                for (Object each : items) {
                    item.writeNullable(each, out);
                }
                out.end();
            }
        };
    }

    static Codec map(Codec key, Codec item) {
        return new Codec() {
            @Override
            Object read(Unpacker in) {
                in.expect(Token.MAP, "an object");
                Map<Object, Object> entries = new LinkedHashMap<>();
                for (int left = in.readLength(); left > 0; left--) {
                    Object name = key.read(in);
                    try {
                        entries.put(name, item.readNullable(in));
                    } catch (Mismatch mismatch) {
                        throw mismatch.within(name);
                    }
                }
                return entries;
            }

            @Override
            void write(Object value, Packer out) {
                Map.Entry<?, ?>[] entries = ((Map<?, ?>) value).entrySet().toArray(new Map.Entry<?, ?>[0]);
                out.beginMap(entries.length);
                for (Map.Entry<?, ?> entry : entries) {
                    if (entry.getKey() == null) {
                        throw new Mismatch("a map has the key null");
                    }
                    key.write(entry.getKey(), out);
                    item.writeNullable(entry.getValue(), out);
                }
                out.end();
            }
        };
    }

    static Codec optional(Codec item) {
        return new Codec() {
            @Override
            Object read(Unpacker in) {
                return Optional.ofNullable(item.read(in));
            }

            @Override
            void write(Object value, Packer out) {
                item.writeNullable(((Optional<?>) value).orElse(null), out);
            }

            @Override
            Object absent() {
                return Optional.empty();
            }

            @Override
            public boolean immutable() {
                return item.immutable();
            }
        };
    }
}
