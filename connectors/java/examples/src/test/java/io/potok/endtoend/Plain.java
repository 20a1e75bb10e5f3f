package io.potok.endtoend;

import com.google.protobuf.Int64Value;
import io.potok.At;
import io.potok.Batch;
import io.potok.BatchFunction;
import io.potok.Computation;
import io.potok.Counter;
import io.potok.Declaration;
import io.potok.Emit;
import io.potok.Lookup;
import io.potok.Output;
import io.potok.Params;
import io.potok.Potok;
import io.potok.RowFunction;
import io.potok.Source;
import io.potok.State;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** A program without Spring, whose functions use the parts of the protocol that the examples do not. */
public final class Plain {
    private Plain() {
    }

    public static void main(String[] arguments) {
        Potok.of(Parse.class, Count.class, Convert.class)
                .service(AtomicInteger.class, AtomicInteger::new)
                .declare(Declaration.stream("sales", Sale.class))
                .main(arguments);
    }

    record Sale(String product, BigDecimal price, Instant at, LocalDate day, List<String> notes) {
    }

    record Format(String separator) {
    }

    @Source(ids = true, origins = true)
    record Parse(Params<Format> format, Output<Sale> sales, AtomicInteger outages) implements RowFunction<String> {
        @Override
        public void process(String line, At at) throws IOException {
            if (line.startsWith("flaky") && outages.getAndIncrement() < 2) {
                throw new IOException("the service is down");
            }
            String[] parts = line.split(format.get(at).separator);
            List<String> notes = List.of(at.origin().toString(), at.id().length() + " digits");
            Sale sale = new Sale(parts[0], new BigDecimal(parts[1]), Instant.ofEpochSecond(5), LocalDate.EPOCH, notes);
            sales.emit(at, sale, new Emit().header("headers", Integer.toString(at.headers().size())));
        }
    }

    @Computation
    record Count(State<Int64Value> sold, Output<Long> counts, Counter seen) implements RowFunction<Sale> {
        @Override
        public void process(Sale sale, At at) {
            sold.set(at, Int64Value.of(sold.getOrDefault(at, Int64Value.of(0)).getValue() + 1));
            counts.emit(at, sold.get(at).getValue());
            seen.add(at, 1);
        }

        @Override
        public void onVisit(At at) {
            counts.emit(at, -sold.take(at).getValue());
        }
    }

    @Computation
    record Convert(Lookup<Long> rates, Output<Long> converted) implements BatchFunction<String> {
        @Override
        public void process(Batch<String> batch) throws Exception {
            Map<String, Long> found = rates.getAll(batch.all(), batch.messages());
            batch.each((currency, at) -> converted.emit(at, found.get(currency).longValue()));
        }
    }
}
