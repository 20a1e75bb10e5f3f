package io.potok.spring;

import io.potok.SetupException;
import io.potok.process.Role;
import java.util.Map;
import org.springframework.boot.EnvironmentPostProcessor;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;

/** Decides, before there is any bean, whether this process launches, serves, or does neither. */
final class RoleChooser implements EnvironmentPostProcessor {
    /** The decision. It is set in front of all other properties, so none of them can make it. */
    static final String ACTING = "potok-starter.acting";

    @Override
    public void postProcessEnvironment(ConfigurableEnvironment environment, SpringApplication application) {
        Role role = Role.of(environment.getSystemEnvironment());
        refuseContradiction(environment, role);
        boolean enabled = Binder.get(environment).bind("potok.launcher.enabled", Boolean.class).orElse(true);
        Map<String, Object> decided;
        if (inSpringBootTest() || role == Role.LAUNCHER && !enabled) {
            decided = Map.of(ACTING, "none");
        } else if (role == Role.COMPANION) {
            decided = Map.of(ACTING, role.toString(), "spring.main.keep-alive", true, "spring.main.banner-mode", "off");
        } else {
            decided = Map.of(
                    ACTING, role.toString(),
                    "spring.main.web-application-type", "none",
                    "spring.main.banner-mode", "off",
                    "spring.main.log-startup-info", false,
                    // The launcher has a hook of its own, and Spring's would wait for a start that never ends.
                    "spring.main.register-shutdown-hook", false);
            // Standard output is for the worker's results.
            System.setOut(System.err);
        }
        environment.getPropertySources().addFirst(new MapPropertySource("potokRole", decided));
    }

    /** Each source is asked, since the variable hides most of them. */
    private static void refuseContradiction(ConfigurableEnvironment environment, Role role) {
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            ConfigurationProperty found = source.getConfigurationProperty(ConfigurationPropertyName.of("potok.role"));
            String value = found == null ? "" : environment.resolvePlaceholders(found.getValue().toString());
            if (!value.isEmpty() && !value.equalsIgnoreCase(role.toString())) {
                throw new SetupException("the property potok.role is `%s` (%s), but the variable %s makes this process "
                        + "the %s; remove the property", value, found.getOrigin(), Role.VARIABLE, role);
            }
        }
    }

    private static boolean inSpringBootTest() {
        return StackWalker.getInstance().walk(frames ->
                frames.anyMatch(frame -> frame.getClassName().startsWith("org.springframework.boot.test.")));
    }
}
