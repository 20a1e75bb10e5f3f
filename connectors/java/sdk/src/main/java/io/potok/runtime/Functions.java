package io.potok.runtime;

import io.potok.ProcessFunction;
import io.potok.TransientErrors;
import io.potok.protocol.Parameters;
import io.potok.protocol.Verdict;
import io.potok.runtime.Slot.Kind;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;

/** A program's functions, built and ready to run. */
public final class Functions implements AutoCloseable {
    final TransientErrors transientErrors;
    private final Catalog catalog;
    private final Map<String, ProcessFunction> instances = new HashMap<>();
    private Services services;

    /** Takes an instance for each of the catalog's functions, which was given that signature's handles. */
    public Functions(Catalog catalog, Function<Signature, Object> instanceOf, TransientErrors transientErrors) {
        this.catalog = catalog;
        this.transientErrors = transientErrors;
        for (Binding binding : catalog.bindings()) {
            instances.put(binding.signature.name(), (ProcessFunction) instanceOf.apply(binding.signature));
        }
    }

    /** Calls the functions' constructors, with services by type. */
    public static Functions construct(Catalog catalog, Map<Class<?>, Supplier<?>> suppliers, TransientErrors errors) {
        Services services = new Services(suppliers);
        try {
            Functions functions = new Functions(catalog, services::construct, errors);
            functions.services = services;
            return functions;
        } catch (RuntimeException error) {
            services.close();
            throw error;
        }
    }

    /** What the functions declare. */
    public Catalog catalog() {
        return catalog;
    }

    ProcessFunction instance(String name) {
        return instances.get(name);
    }

    /** Says whether a node's parameters fit its function's type. */
    public Verdict check(Parameters parameters) {
        try {
            catalog.binding(parameters.getFunction())
                    .parameters(parameters.getDynamic() ? Kind.DYNAMIC : Kind.PARAMS, parameters.getJson());
            return Verdict.getDefaultInstance();
        } catch (RuntimeException error) {
            return Verdict.newBuilder().setRefusal(Failures.words(error)).build();
        }
    }

    /** Closes the services that {@link #construct} has built, last first. */
    @Override
    public void close() {
        if (services != null) {
            services.close();
        }
    }
}
