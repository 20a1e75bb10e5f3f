package io.potok.examples;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.potok.At;
import io.potok.Computation;
import io.potok.Dynamic;
import io.potok.Input;
import io.potok.Name;
import io.potok.Output;
import io.potok.RowFunction;
import io.potok.State;
import io.potok.Timer;
import java.time.Duration;
import java.time.Instant;

/** Tells for each shown advertisement whether it was clicked in time. A click can come first, so it waits too. */
@Computation
record ClickJoin(
        @Name("show") Input<Show> shows,
        @Name("click") Input<Click> clicks,
        Dynamic<Window> window,
        State<Show> show,
        State<Instant> firstClick,
        Timer deadline,
        Output<Attribution> attributions) implements RowFunction<ClickJoin.AdEvent> {

    sealed interface AdEvent {
    }

    record Show(String id, long ad, Instant at) implements AdEvent {
    }

    record Click(String id, Instant at) implements AdEvent {
    }

    record Attribution(String id, long ad, boolean clicked) {
    }

    /** A record cannot have a component named {@code wait}. */
    record Window(@JsonProperty("wait") Duration length) {
    }

    @Override
    public void process(AdEvent event, At at) {
        Instant due = at.time().plus(window.get(at).length);
        if (event instanceof Show shown) {
            show.set(at, shown);
            deadline.reset(at, due);
        } else if (event instanceof Click click) {
            firstClick.merge(at, click.at, (first, next) -> next.isBefore(first) ? next : first);
            deadline.setIfIdle(at, due);
        }
    }

    @Override
    public void onTimer(Timer timer, Instant due, At at) {
        Instant clicked = firstClick.take(at);
        Show shown = show.take(at);
        if (shown != null) {
            attributions.emit(at, new Attribution(shown.id, shown.ad, clicked != null && clicked.isBefore(due)));
        }
    }
}
