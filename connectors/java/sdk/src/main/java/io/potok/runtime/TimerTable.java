package io.potok.runtime;

import io.potok.protocol.Batch;
import io.potok.protocol.TimerChanges;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeSet;

/** A function's pending timers during a batch, and the changes to them. */
final class TimerTable {
    private final ValueList[] stored;
    private final long[] horizons;
    private final Map<Integer, TreeSet<Long>> pending = new HashMap<>();
    private final BitSet halted = new BitSet();
    private final Column inputs = new Column();
    private final Column actions = new Column();
    private final Column dues = new Column();

    TimerTable(Batch batch) {
        stored = batch.getTimersList().stream().map(ValueList::new).toArray(ValueList[]::new);
        horizons = batch.getHorizonsList().stream().mapToLong(Long::longValue).toArray();
    }

    TreeSet<Long> pending(int timer, int group) {
        return pending.computeIfAbsent(group * stored.length + timer, unused -> {
            TreeSet<Long> times = new TreeSet<>();
            byte[] column = stored[timer].bytes(group);
            for (int place = 0; column != null && place < column.length / Long.BYTES; place++) {
                times.add(Column.longAt(column, place));
            }
            return times;
        });
    }

    void change(int timer, int group, int input, long due, boolean set) {
        if (set ? pending(timer, group).add(due) : pending(timer, group).remove(due)) {
            inputs.addInt(input);
            actions.addByte(2 * timer + (set ? 1 : 0));
            dues.addLong(due);
            if (set && timer < horizons.length && due <= horizons[timer]) {
                halted.set(group);
            }
        }
    }

    /** Whether the group has set a timer that is due before its next input, which the worker has to put in place. */
    boolean isHalted(int group) {
        return halted.get(group);
    }

    TimerChanges changes() {
        return TimerChanges.newBuilder().setInputs(inputs.view()).setActions(actions.view()).setDues(dues.view())
                .build();
    }
}
