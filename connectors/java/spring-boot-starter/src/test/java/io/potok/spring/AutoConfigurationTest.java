package io.potok.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.potok.At;
import io.potok.Computation;
import io.potok.Declaration;
import io.potok.DeclarationProvider;
import io.potok.Lookup;
import io.potok.RowFunction;
import io.potok.SetupException;
import io.potok.State;
import io.potok.runtime.Functions;
import io.potok.testing.FunctionFailure;
import io.potok.testing.FunctionFailure.Kind;
import io.potok.testing.Harness;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.dao.CannotAcquireLockException;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.dao.QueryTimeoutException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class AutoConfigurationTest {
    private final ApplicationContextRunner runner =
            new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(PotokAutoConfiguration.class));

    @Computation
    record Owner(State<Long> total, RuntimeException error) implements RowFunction<String> {
        @Override
        public void process(String text, At at) {
            total.set(at, 1L);
            throw error;
        }
    }

    @Computation(name = "owner")
    record Twin() implements RowFunction<String> {
        @Override
        public void process(String text, At at) {
        }
    }

    @Computation
    record Joiner(Lookup<String> total) implements RowFunction<String> {
        @Override
        public void process(String text, At at) {
        }
    }

    @Computation
    record NoFunction() {
    }

    @Configuration(proxyBeanMethods = false)
    static class ByMethod {
        @Bean
        Owner owner(State<Long> total) {
            return new Owner(total, new IllegalStateException("made by a method"));
        }
    }

    private static void refused(ApplicationContextRunner runner, String... parts) {
        runner.run(context -> {
            FailureAnalysis analysis = new SetupFailureAnalyzer().analyze(context.getStartupFailure());
            assertThat(analysis.getCause()).isInstanceOf(SetupException.class);
            assertThat(analysis.getDescription()).contains(parts);
        });
    }

    private static FunctionFailure failureOfOwner(ApplicationContextRunner runner) {
        FunctionFailure[] failure = new FunctionFailure[1];
        runner.run(context -> failure[0] = catchThrowableOfType(FunctionFailure.class,
                Harness.of(context.getBean(Functions.class), "owner").send("k", "")::run));
        return failure[0];
    }

    private Kind kindOf(RuntimeException error) {
        return failureOfOwner(runner.withBean(RuntimeException.class, () -> error).withUserConfiguration(Owner.class)
                .withPropertyValues("potok.transient-exceptions=java.lang.IllegalArgumentException")).kind();
    }

    @Test
    void aWrongClassIsRefused() {
        refused(runner.withUserConfiguration(NoFunction.class), "NoFunction", "RowFunction and BatchFunction");
        RowFunction<String> unmarked = (text, at) -> { };
        refused(runner.withBean("stray", RowFunction.class, () -> unmarked), "`stray`", "neither @Computation");
        refused(runner.withPropertyValues("potok.transient-exceptions=java.lang.String"), "which is no exception");
    }

    @Test
    void aDuplicateIdIsRefused() {
        refused(runner.withUserConfiguration(Twin.class, ByMethod.class), "Twin", "Owner", "both the function `owner`");
    }

    @Test
    void oneNameWithTwoTypesIsRefused() {
        String message = "the state `total` has two types";
        ApplicationContextRunner owner = runner.withUserConfiguration(ByMethod.class);
        refused(owner.withUserConfiguration(Joiner.class), message, "java.lang.Long", "java.lang.String");
        refused(owner.withBean(Declaration.class, () -> Declaration.state("total", String.class)), message);
        refused(owner.withBean(DeclarationProvider.class, () -> () -> List.of(Declaration.state("total", int.class))),
                message);
    }

    @Test
    void aBeanMethodGetsHandlesToo() {
        assertThat(failureOfOwner(runner.withUserConfiguration(ByMethod.class))).hasMessageContaining("by a method");
    }

    @Test
    void transientDataAccessErrorsAndListedOnesAreOutages() {
        assertThat(Stream.of(new QueryTimeoutException(""), new CannotAcquireLockException(""),
                new DataAccessResourceFailureException(""), new NumberFormatException()).map(this::kindOf))
                .containsOnly(Kind.RETRY);
        assertThat(kindOf(new DuplicateKeyException(""))).isEqualTo(Kind.BAD_RECORD);
    }

    /** The beans of a type that are defined in the role that has it. The start is given up before any is built. */
    private List<String> beanNames(Class<?> type, boolean overridden) {
        List<String> names = new ArrayList<>();
        String role = type.getSimpleName().startsWith("Launcher") ? "launcher" : "companion";
        (overridden ? runner.withBean("own", type) : runner).withPropertyValues(RoleChooser.ACTING + "=" + role)
                .withInitializer(context -> context.addBeanFactoryPostProcessor(beans -> {
                    names.addAll(List.of(beans.getBeanNamesForType(type, true, false)));
                    throw new SpringApplication.AbandonedRunException();
                }))
                .run(context -> assertThat(context).hasFailed());
        return names;
    }

    @Test
    void everyBeanCanBeOverridden() {
        List<Class<?>> types = Stream.of(PotokAutoConfiguration.class.getDeclaredMethods())
                .filter(method -> method.isAnnotationPresent(Bean.class)).<Class<?>>map(Method::getReturnType).toList();
        assertThat(types).hasSizeGreaterThan(10);
        for (Class<?> type : types) {
            assertThat(beanNames(type, false)).singleElement().asString().startsWith("potok");
            assertThat(beanNames(type, true)).containsExactly("own");
        }
    }

    @Test
    void everyPropertyIsDescribedForIdes() throws IOException {
        String file = "META-INF/spring-configuration-metadata.json";
        try (InputStream metadata = PotokProperties.class.getClassLoader().getResourceAsStream(file)) {
            JsonNode properties = JsonMapper.shared().readTree(metadata).get("properties");
            assertThat(properties.valueStream().filter(property -> property.has("description"))
                    .map(property -> property.get("name").asString()))
                    .containsExactlyInAnyOrder("potok.spec", "potok.role", "potok.transient-exceptions",
                            "potok.launcher.enabled", "potok.launcher.program", "potok.launcher.jvm-options");
        }
    }
}
