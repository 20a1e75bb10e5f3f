package io.potok;

import io.potok.codec.Codecs;
import io.potok.process.CompanionServer;
import io.potok.process.Launcher;
import io.potok.process.Role;
import io.potok.process.WorkerLink;
import io.potok.runtime.Catalog;
import io.potok.runtime.Functions;
import io.potok.runtime.Signature;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import tools.jackson.databind.json.JsonMapper;

/** A program without Spring: {@code Potok.of(Ledger.class).main(args)}. */
public final class Potok {
    private final List<Class<?>> classes;
    private final List<Declaration> declarations = new ArrayList<>();
    private final Map<Class<?>, Supplier<?>> services = new HashMap<>();
    private TransientErrors transientErrors = TransientErrors.defaults();
    private Supplier<Codecs> codecs = Codecs::new;

    private Potok(List<Class<?>> classes) {
        this.classes = classes;
    }

    /** A program with these functions, each marked {@link Computation} or {@link Source}. */
    public static Potok of(Class<?>... functions) {
        return new Potok(List.of(functions));
    }

    /** Fills constructors' parameters of this type. It is built once, if it is needed, and never in the launcher. */
    public <T> Potok service(Class<T> type, Supplier<? extends T> build) {
        services.put(type, build);
        return this;
    }

    /** Declares streams and states. */
    public Potok declare(Declaration... more) {
        declarations.addAll(List.of(more));
        return this;
    }

    /** Says which exceptions are outages. */
    public Potok transientErrors(TransientErrors errors) {
        transientErrors = errors;
        return this;
    }

    /** Sets the mapper for the types that are left to Jackson. */
    public Potok mapper(JsonMapper mapper) {
        codecs = () -> new Codecs(mapper);
        return this;
    }

    /** Builds the functions and their services, as for a {@link io.potok.testing.Harness}. */
    public Functions build() {
        return Functions.construct(catalog(), services, transientErrors);
    }

    /** Runs as the launcher, with the arguments of {@code potok}, or as the companion. It does not return. */
    public void main(String... arguments) {
        int status = 0;
        try {
            if (Role.of(System.getenv()) == Role.LAUNCHER) {
                String program = System.getenv().getOrDefault("POTOK_LAUNCHER_PROGRAM", "potok");
                status = new Launcher(program, Launcher.thisProgram(List.of(), List.of()))
                        .run(catalog().describe(), List.of(arguments));
            } else {
                serve();
            }
        } catch (SetupException error) {
            System.err.println("error: " + error.getMessage());
            status = 2;
        }
        System.exit(status);
    }

    private void serve() {
        WorkerLink worker = WorkerLink.standard();
        try (Functions functions = build(); CompanionServer server = new CompanionServer(functions, worker)) {
            server.start();
            worker.awaitEnd();
        }
    }

    private Catalog catalog() {
        return new Catalog(classes.stream().map(Signature::of).toList(), declarations, codecs.get());
    }
}
