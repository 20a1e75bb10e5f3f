package io.potok.spring;

import io.potok.Declaration;
import io.potok.DeclarationProvider;
import io.potok.SetupException;
import io.potok.TransientErrors;
import io.potok.codec.Codecs;
import io.potok.process.CompanionServer;
import io.potok.process.Launcher;
import io.potok.process.WorkerLink;
import io.potok.runtime.Catalog;
import io.potok.runtime.Functions;
import java.util.ArrayList;
import java.util.List;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/** The starter's beans. A bean of the same type takes the place of any. */
@AutoConfiguration
@EnableConfigurationProperties(PotokProperties.class)
public class PotokAutoConfiguration {
    @Bean
    @ConditionalOnMissingBean
    static FunctionBeans potokFunctionBeans() {
        return new FunctionBeans();
    }

    @Bean
    @ConditionalOnMissingBean
    Codecs potokCodecs() {
        return new Codecs();
    }

    @Bean
    @ConditionalOnMissingBean
    TransientErrors potokTransientErrors(PotokProperties properties) {
        for (Class<?> type : properties.transientExceptions()) {
            if (!Throwable.class.isAssignableFrom(type)) {
                throw new SetupException("potok.transient-exceptions has %s, which is no exception", type.getName());
            }
        }
        return TransientErrors.defaults().plus(properties.transientExceptions());
    }

    @Bean
    @ConditionalOnMissingBean
    Catalog potokCatalog(ConfigurableApplicationContext context, FunctionBeans functions, Codecs codecs) {
        List<Declaration> declarations = new ArrayList<>();
        context.getBeanProvider(Declaration.class, false).forEach(declarations::add);
        context.getBeanProvider(DeclarationProvider.class, false)
                .forEach(provider -> declarations.addAll(provider.declarations()));
        return new Catalog(functions.beanNames().keySet(), declarations, codecs);
    }

    @Bean
    @ConditionalOnMissingBean
    Functions potokFunctions(
            ConfigurableApplicationContext context, FunctionBeans functions, Catalog catalog, TransientErrors errors) {
        return new Functions(catalog, signature -> context.getBean(functions.beanNames().get(signature)), errors);
    }

    @Bean
    @ConditionalOnMissingBean
    Exit potokExit() {
        return System::exit;
    }

    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnProperty(name = RoleChooser.ACTING, havingValue = "launcher")
    Launcher potokLauncher(PotokProperties properties, ApplicationArguments arguments) {
        List<String> forSpring = CommandLine.of(arguments.getSourceArgs()).forSpring();
        return new Launcher(properties.launcher().program(),
                Launcher.thisProgram(properties.launcher().jvmOptions(), forSpring));
    }

    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnProperty(name = RoleChooser.ACTING, havingValue = "launcher")
    LauncherRole potokLauncherRole() {
        return new LauncherRole();
    }

    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnProperty(name = RoleChooser.ACTING, havingValue = "companion")
    WorkerLink potokWorkerLink() {
        return WorkerLink.standard();
    }

    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnProperty(name = RoleChooser.ACTING, havingValue = "companion")
    CompanionServer potokCompanionServer(Functions functions, WorkerLink worker) {
        return new CompanionServer(functions, worker);
    }

    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnProperty(name = RoleChooser.ACTING, havingValue = "companion")
    CompanionRole potokCompanionRole(
            ConfigurableApplicationContext context, CompanionServer server, WorkerLink worker, Exit exit) {
        return new CompanionRole(context, server, worker, exit);
    }
}
