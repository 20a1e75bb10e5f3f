package io.potok.spring.shop;

import com.google.protobuf.Int64Value;
import io.potok.At;
import io.potok.Batch;
import io.potok.BatchFunction;
import io.potok.Computation;
import io.potok.Declaration;
import io.potok.DeclarationProvider;
import io.potok.Lookup;
import io.potok.Output;
import io.potok.RowFunction;
import io.potok.Source;
import io.potok.State;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.LongUnaryOperator;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/** An application as a user would write it. Its functions are found by scanning. */
@SpringBootApplication(proxyBeanMethods = false)
public class Shop {
    /** What has been built, started and stopped. */
    public static final List<String> EVENTS = new CopyOnWriteArrayList<>();

    @Bean
    LongUnaryOperator tax(@Value("${shop.tax:20}") long percent) {
        EVENTS.add("tax built");
        return price -> price * (100 + percent) / 100;
    }

    @Bean
    static Declaration prices() {
        return Declaration.stream("prices", long.class);
    }

    @Bean
    static DeclarationProvider more() {
        return () -> List.of(Declaration.stream("bills", Long.class), Declaration.state("spent", Int64Value.class));
    }

    @Source
    record ParsePrice(Output<Long> prices) implements RowFunction<String> {
        @Override
        public void process(String text, At at) {
            prices.emit(at, Long.parseLong(text));
        }
    }

    @Computation(name = "bill")
    static class Billing implements RowFunction<Long> {
        private final State<Int64Value> spent;
        private final LongUnaryOperator tax;
        private final Output<Long> bills;

        Billing(State<Int64Value> spent, LongUnaryOperator tax, Output<Long> bills) {
            EVENTS.add("function built");
            this.spent = spent;
            this.tax = tax;
            this.bills = bills;
        }

        @Override
        public void process(Long price, At at) {
            long before = spent.getOrDefault(at, Int64Value.of(0)).getValue();
            spent.set(at, Int64Value.of(before + tax.applyAsLong(price)));
            bills.emit(at, spent.get(at).getValue());
        }
    }

    @Computation
    record Report(Lookup<Int64Value> spent, Output<String> reports) implements BatchFunction<String> {
        @Override
        public void process(Batch<String> batch) throws Exception {
            int size = batch.messages().size();
            batch.each((name, at) -> reports.emit(at, name + " " + spent.get(at).getValue() + " of " + size));
        }
    }
}
