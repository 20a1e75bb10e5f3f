package io.potok.examples;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.potok.At;
import io.potok.Computation;
import io.potok.Output;
import io.potok.RowFunction;
import io.potok.State;
import java.time.Instant;

/** Keeps each account's balance. */
@Computation
record Ledger(State<Totals> totals, Output<Balance> balances) implements RowFunction<Ledger.Payment> {
    /** The schema also has a memo, which is not needed here. */
    record Payment(long id, String account, long amount, Instant at) {
    }

    record Balance(
            String account, long balance, long payments, @JsonProperty("last_payment") long lastPayment, Instant at) {
    }

    record Totals(long balance, long payments) {
        static final Totals NONE = new Totals(0, 0);
    }

    @Override
    public void process(Payment payment, At at) {
        Totals before = totals.getOrDefault(at, Totals.NONE);
        Totals after;
        try {
            after = new Totals(Math.addExact(before.balance, payment.amount), before.payments + 1);
        } catch (ArithmeticException overflow) {
            throw at.reject("the balance overflows");
        }
        totals.set(at, after);
        balances.emit(at, new Balance(payment.account, after.balance, after.payments, payment.id, payment.at));
    }
}
