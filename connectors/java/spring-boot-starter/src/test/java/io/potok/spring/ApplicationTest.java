package io.potok.spring;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Int64Value;
import io.potok.ProcessFunction;
import io.potok.process.CompanionServer;
import io.potok.process.Launcher;
import io.potok.protocol.Description;
import io.potok.protocol.Form;
import io.potok.protocol.Function;
import io.potok.protocol.Typed;
import io.potok.runtime.Functions;
import io.potok.spring.shop.Shop;
import io.potok.testing.Harness;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.ApplicationContext;

@SpringBootTest(classes = Shop.class, properties = {"shop.tax=50", "potok.spec=shop.yaml"})
class ApplicationTest {
    @Autowired
    private ApplicationContext context;
    @Autowired
    private Functions functions;

    @Test
    void springBootTestLaunchesNothing() {
        for (Class<?> type : List.of(Launcher.class, LauncherRole.class, CompanionServer.class, CompanionRole.class)) {
            assertThat(context.getBeanNamesForType(type)).isEmpty();
        }
    }

    @Test
    void annotationsMarkComputationsAndSourcesAndMakeThemBeans() {
        assertThat(context.getBeansOfType(ProcessFunction.class)).hasSize(3);
        assertThat(functions.catalog().describe().getFunctionsList())
                .extracting(function -> function.getName() + (function.getSource() ? ", a source" : ""))
                .containsExactly("bill", "parse_price, a source", "report");
    }

    @Test
    void thereAreRowAndBatchInterfaces() {
        assertThat(functions.catalog().describe().getFunctionsList()).extracting(Function::getForm)
                .containsExactly(Form.FORM_ROW, Form.FORM_ROW, Form.FORM_BATCH);
        Harness report = Harness.of(functions, "report").join("spent", "a", Int64Value.of(9));
        assertThat(report.send("a", "x").send("a", "y").run().take("reports")).containsExactly("x 9 of 2", "y 9 of 2");
    }

    @Test
    void streamsAreDeclaredAsBeansOrByAProvider() {
        assertThat(functions.catalog().describe().getStreamsList()).extracting(Typed::getName)
                .containsExactly("bills", "prices");
    }

    @Test
    void aStatesOwnerAndItsJoinersShareOneName() {
        Description description = functions.catalog().describe();
        Typed owned = description.getFunctions(0).getStates(0);
        assertThat(description.getFunctions(2).getLookups(0).getName()).isEqualTo(owned.getName());
        assertThat(description.getFunctions(2).getLookups(0).getType()).isEqualTo(owned.getType());
    }

    @Test
    void aConstructorGetsBeansBesideItsProtobufState() {
        Harness bill = Harness.of(functions, "bill").send("a", 10L).run().send("a", 100L).run();
        assertThat(bill.take("bills")).containsExactly(15L, 165L);
        assertThat(bill.state("spent", "a")).hasValue(Int64Value.of(165));
    }
}
