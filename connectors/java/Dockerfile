# An image of a Java program with Potok's worker. It takes the same commands and settings as Potok's own image.
#
#     docker build -t potok:0.1.0 .
#     connectors/java/build
#     docker build -t potok-spring-ledger -f connectors/java/Dockerfile connectors/java/examples/target
#
# For your own program, copy this file beside its pom.xml, and pass --build-arg JAR=target/NAME.jar.

ARG POTOK_IMAGE=potok:0.1.0
# It needs Java 17 or later, /bin/sh, and a glibc that is no older than the one that built the worker.
ARG BASE_IMAGE=docker.io/library/eclipse-temurin:17-jre-noble

FROM ${POTOK_IMAGE} AS potok

FROM ${BASE_IMAGE}
ARG JAR=potok-spring-examples.jar
COPY --from=potok /usr/local/bin/potok /usr/local/bin/potok
COPY ${JAR} /opt/potok/app.jar
USER 65532:65532
# After USER, so that the directory is that user's. Only it and /tmp need to be writable.
WORKDIR /var/lib/potok
# The worker comes first and starts the jar, which saves the launcher's JVM.
ENV POTOK_COMPANION_COMMAND='["java","-jar","/opt/potok/app.jar"]'
ENV POTOK_STATE_DIR=/var/lib/potok POTOK_HTTP=0.0.0.0:9464
EXPOSE 9464
ENTRYPOINT ["/usr/local/bin/potok"]
CMD ["run", "/etc/potok/pipeline.yaml"]
