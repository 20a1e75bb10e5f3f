package io.potok.runtime;

import io.potok.Counter;
import io.potok.Dynamic;
import io.potok.Gauge;
import io.potok.Input;
import io.potok.Lookup;
import io.potok.Output;
import io.potok.Params;
import io.potok.State;
import io.potok.Timer;
import java.util.Locale;
import tools.jackson.databind.JavaType;

/**
 * One thing that a function's constructor asks Potok for.
 *
 * @param type the type of its values, or null if it has none
 * @param place its place among the function's slots of its kind
 * @param parameter its place among the constructor's parameters, or -1 for an input that is only implied
 */
public record Slot(Kind kind, String name, JavaType type, int place, int parameter) {
    /** The kinds of handle. */
    public enum Kind {
        INPUT(Input.class),
        OUTPUT(Output.class),
        STATE(State.class),
        LOOKUP(Lookup.class),
        TIMER(Timer.class),
        PARAMS(Params.class),
        DYNAMIC(Dynamic.class),
        COUNTER(Counter.class),
        GAUGE(Gauge.class);

        final Class<?> handle;

        Kind(Class<?> handle) {
            this.handle = handle;
        }

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    @Override
    public String toString() {
        return kind + " `" + name + "`";
    }
}
