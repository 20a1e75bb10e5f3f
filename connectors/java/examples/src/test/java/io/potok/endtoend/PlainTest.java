package io.potok.endtoend;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.Test;

class PlainTest {
    @Test
    void itPassesItsCasesOnARealWorker() throws Exception {
        try (Program plain = new Program(Plain.class, "test", "src/test/specs")) {
            assertThat(plain.exitStatus()).as(plain.log()).isZero();
            assertThat(plain.output()).contains("passed, 0 failed, 0 refused");
        }
    }

    @Test
    void aSpecWithoutADeclaredStreamIsRefused() throws Exception {
        try (Program plain = new Program(Plain.class, "run", "src/test/specs/no-sales.yaml")) {
            assertThat(plain.exitStatus()).as(plain.log()).isEqualTo(2);
            assertThat(plain.log()).contains("`sales`");
        }
    }

    @Test
    void anOutageIsRetriedAndASignalEndsAllThreeProcessesCleanly() throws Exception {
        try (Program plain = new Program(Plain.class, "run", "src/test/specs/sales.yaml", "--input", "lines=-")) {
            plain.process.getOutputStream().write("flaky,1\n".getBytes(StandardCharsets.UTF_8));
            plain.process.getOutputStream().flush();
            plain.awaitOutput("{\"topic\":\"counts\",\"key\":\"flaky\",\"value\":\"1\"}");
            List<ProcessHandle> started = plain.process.descendants().toList();
            assertThat(started).anyMatch(process -> process.info().command().orElse("").endsWith("java"));

            plain.process.toHandle().destroy();
            assertThat(plain.exitStatus()).as(plain.log()).isZero();
            // A process that has ended, and that nothing has reaped, has no command.
            assertThat(started).noneMatch(process -> process.info().command().orElse("").matches(".*(java|potok)"));
        }
    }
}
