package io.potok.runtime;

import io.potok.Timer;
import io.potok.codec.Codec;
import io.potok.codec.Codecs;
import io.potok.runtime.Slot.Kind;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.Function;

/** A function's signature with a codec for each of its slots, in arrays for the path of each record. */
public final class Binding {
    final Signature signature;
    final Slot[] inputs;
    final Slot[] outputs;
    final Slot[] states;
    final Slot[] lookups;
    final Timer[] timers;
    final int counters;
    final Codec[] inputCodecs;
    final Codec[] outputCodecs;
    final Codec[] stateCodecs;
    final Codec[] lookupCodecs;
    private final Map<Kind, Codec[]> codecs = new EnumMap<>(Kind.class);

    Binding(Signature signature, Function<Slot, Codec> codecOf) {
        this.signature = signature;
        for (Kind kind : Kind.values()) {
            codecs.put(kind, signature.slots(kind).stream()
                    .filter(slot -> slot.type() != null).map(codecOf).toArray(Codec[]::new));
        }
        inputs = signature.slots(Kind.INPUT).toArray(Slot[]::new);
        outputs = signature.slots(Kind.OUTPUT).toArray(Slot[]::new);
        states = signature.slots(Kind.STATE).toArray(Slot[]::new);
        lookups = signature.slots(Kind.LOOKUP).toArray(Slot[]::new);
        timers = signature.slots(Kind.TIMER).stream()
                .map(slot -> signature.handles().get(slot.parameter())).toArray(Timer[]::new);
        counters = signature.slots(Kind.COUNTER).size();
        inputCodecs = codecs.get(Kind.INPUT);
        outputCodecs = codecs.get(Kind.OUTPUT);
        stateCodecs = codecs.get(Kind.STATE);
        lookupCodecs = codecs.get(Kind.LOOKUP);
    }

    /** What the function declares. */
    public Signature signature() {
        return signature;
    }

    /** A slot's codec. */
    public Codec codec(Slot slot) {
        return codecs.get(slot.kind())[slot.place()];
    }

    /** The static or the dynamic parameters in a JSON object, or null if the function takes none. */
    Object parameters(Kind kind, String json) {
        Codec[] taken = codecs.get(kind);
        return taken.length == 0 ? null : Codecs.parameters(taken[0], json.isEmpty() ? "{}" : json);
    }
}
