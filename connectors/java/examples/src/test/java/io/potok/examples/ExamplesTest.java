package io.potok.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.potok.endtoend.Program;
import io.potok.testing.Harness;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class ExamplesTest {
    @Test
    void aPaymentThatOverflowsLeavesNoTrace() {
        Harness ledger = Harness.of(Ledger.class);
        ledger.send("a", new Ledger.Payment(1, "a", 70, Instant.EPOCH));
        ledger.send("a", new Ledger.Payment(2, "a", Long.MAX_VALUE, Instant.EPOCH));
        assertThatThrownBy(ledger::run).hasMessageStartingWith("the balance overflows");
        assertThat(ledger.take("balances")).containsExactly(new Ledger.Balance("a", 70, 1, 1, Instant.EPOCH));
        assertThat(ledger.state("totals", "a")).hasValue(new Ledger.Totals(70, 1));
    }

    @Test
    void theyPassTheCasesOfTheRustExamplesOnARealWorker() throws Exception {
        try (Program examples = new Program(Examples.class, "test", "../../../config/examples/ledger.test.yaml",
                "../../../config/examples/click-join.test.yaml")) {
            assertThat(examples.exitStatus()).as(examples.log()).isZero();
            assertThat(examples.output()).contains("passed, 0 failed, 0 refused");
        }
    }
}
