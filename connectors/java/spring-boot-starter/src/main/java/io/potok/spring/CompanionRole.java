package io.potok.spring;

import io.potok.process.CompanionServer;
import io.potok.process.WorkerLink;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/**
 * Serves while the application is whole. It goes by events, since no lifecycle phase comes after the default one, or
 * after the runners.
 */
public class CompanionRole {
    private final ConfigurableApplicationContext context;
    private final CompanionServer server;
    private final WorkerLink worker;
    private final Exit exit;

    /** A role that ends the context, and then the process, when the worker has gone. */
    public CompanionRole(ConfigurableApplicationContext context, CompanionServer server, WorkerLink worker, Exit exit) {
        this.context = context;
        this.server = server;
        this.worker = worker;
        this.exit = exit;
    }

    /** Starts the server. */
    @EventListener
    @Order(Ordered.LOWEST_PRECEDENCE)
    public void start(ApplicationReadyEvent ready) {
        if (ready.getApplicationContext() == context) {
            server.start();
            Thread watcher = new Thread(() -> {
                worker.awaitEnd();
                context.close();
                exit.exit(0);
            }, "potok-worker-watch");
            watcher.setDaemon(true);
            watcher.start();
        }
    }

    /** Stops the server. */
    @EventListener
    @Order(Ordered.HIGHEST_PRECEDENCE)
    public void stop(ContextClosedEvent closing) {
        if (closing.getApplicationContext() == context) {
            server.close();
        }
    }
}
