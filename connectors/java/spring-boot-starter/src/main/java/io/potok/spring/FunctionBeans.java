package io.potok.spring;

import io.potok.ProcessFunction;
import io.potok.SetupException;
import io.potok.runtime.Signature;
import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.util.ClassUtils;

/** Finds the functions among the bean definitions, and gives each its handles. Spring injects the other parameters. */
public class FunctionBeans implements BeanFactoryPostProcessor {
    private final Map<Signature, String> beanNames = new LinkedHashMap<>();

    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
        for (String name : beans.getBeanDefinitionNames()) {
            Class<?> found = beans.getBeanDefinition(name).isAbstract() ? null : beans.getType(name, false);
            Class<?> type = found == null ? Object.class : ClassUtils.getUserClass(found);
            if (Signature.isMarked(type)) {
                Method factory = ((RootBeanDefinition) beans.getMergedBeanDefinition(name)).getResolvedFactoryMethod();
                Signature signature = factory == null ? Signature.of(type) : new Signature(type, factory);
                signature.handles().forEach(
                        beans.getBeanDefinition(name).getConstructorArgumentValues()::addIndexedArgumentValue);
                beanNames.put(signature, name);
            } else if (ProcessFunction.class.isAssignableFrom(type)) {
                throw new SetupException("the bean `%s` is a function, but its type %s has neither @Computation nor "
                        + "@Source; mark its class, and have a @Bean method return that class", name, type.getName());
            }
        }
    }

    /** Each function's bean name. */
    public Map<Signature, String> beanNames() {
        return beanNames;
    }
}
