package io.potok.spring;

import io.potok.SetupException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Splits the arguments: those such as {@code --a.b=c} are Spring's, and the rest are the worker's. */
record CommandLine(List<String> forSpring, List<String> forWorker) {
    static CommandLine of(String[] arguments) {
        Map<Boolean, List<String>> split = Stream.of(arguments)
                .collect(Collectors.partitioningBy(argument -> argument.matches("(?s)--[^=.]*\\..*")));
        return new CommandLine(split.get(true), split.get(false));
    }

    /** The worker's arguments. With no command among them, they are flags for a run of {@code spec}. */
    List<String> command(String spec) {
        if (!forWorker.isEmpty() && forWorker.get(0).matches("(?s)[^-].*|-h|--help|-V|--version")) {
            return forWorker;
        }
        if (spec == null || spec.isBlank()) {
            throw new SetupException("there is no spec to run: set the property potok.spec, or pass `run SPEC`. To "
                    + "start the application without Potok, set potok.launcher.enabled=false");
        }
        return Stream.concat(Stream.of("run", spec), forWorker.stream()).toList();
    }
}
