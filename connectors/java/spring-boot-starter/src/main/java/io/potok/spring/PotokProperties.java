package io.potok.spring;

import io.potok.process.Role;
import java.util.List;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The starter's settings. The pipeline's own are in its spec.
 *
 * @param spec Path of the spec to run when the command line has no command.
 * @param role Role that this process must have. It chooses nothing: the variable POTOK_ROLE does, and a start in the
 *     other role is refused.
 * @param transientExceptions Further exceptions that mean an outage, and are retried, with their subclasses.
 * @param launcher Settings of the launcher.
 */
@ConfigurationProperties("potok")
public record PotokProperties(
        String spec,
        Role role,
        @DefaultValue List<Class<? extends Throwable>> transientExceptions,
        @DefaultValue LauncherProperties launcher) {

    /**
     * Settings of the launcher.
     *
     * @param enabled Whether a start by a user runs the worker. Otherwise it is an ordinary application.
     * @param program Name or path of the potok program.
     * @param jvmOptions Options for the companion's JVM, after those of the launcher's.
     */
    public record LauncherProperties(
            @DefaultValue("true") boolean enabled,
            @DefaultValue("potok") String program,
            @DefaultValue List<String> jvmOptions) {
    }
}
