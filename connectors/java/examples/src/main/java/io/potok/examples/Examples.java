package io.potok.examples;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** Runs {@code ledger.yaml} and {@code click-join.yaml} of {@code config/examples}, in place of the Rust functions. */
@SpringBootApplication(proxyBeanMethods = false)
public class Examples {
    public static void main(String[] arguments) {
        SpringApplication.run(Examples.class, arguments);
    }
}
