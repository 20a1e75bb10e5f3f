package io.potok.spring;

import io.potok.SetupException;
import io.potok.process.Launcher;
import io.potok.runtime.Catalog;
import java.util.List;
import org.springframework.beans.factory.BeanFactoryInitializer;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.InstantiationAwareBeanPostProcessor;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.SpringApplication;

/** Runs the worker at the point where Spring would begin to build the application's beans, and then exits. */
public class LauncherRole implements BeanFactoryInitializer<ConfigurableListableBeanFactory> {
    @Override
    public void initialize(ConfigurableListableBeanFactory beans) {
        forbidFunctions(beans);
        Catalog catalog = beans.getBean(Catalog.class);
        int status;
        try {
            List<String> command = CommandLine.of(beans.getBean(ApplicationArguments.class).getSourceArgs())
                    .command(beans.getBean(PotokProperties.class).spec());
            status = beans.getBean(Launcher.class).run(catalog.describe(), command);
        } catch (SetupException error) {
            System.err.println("error: " + error.getMessage());
            status = 2;
        }
        beans.getBean(Exit.class).exit(status);
        throw new SpringApplication.AbandonedRunException();
    }

    private static void forbidFunctions(ConfigurableListableBeanFactory beans) {
        FunctionBeans functions = beans.getBean(FunctionBeans.class);
        beans.addBeanPostProcessor(new InstantiationAwareBeanPostProcessor() {
            @Override
            public Object postProcessBeforeInstantiation(Class<?> type, String name) {
                if (functions.beanNames().containsValue(name)) {
                    throw new SetupException("the launcher builds no functions, but a declaration needs the bean `%s`; "
                            + "declare it in a static @Bean method that takes no function", name);
                }
                return null;
            }
        });
    }
}
