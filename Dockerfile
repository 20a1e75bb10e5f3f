# An image for Potok, or for your own program: copy this file and .dockerignore into its crate.
#
#     docker build -t potok:0.1.0 .                                    the standard functions
#     docker build -t orders:1 --build-arg BIN=orders .                another program of the workspace
#     docker build -t orders:1 --build-arg BINARY=orders -f Dockerfile target/release    one that is built already

# It has the compilers, perl and libcurl's headers, which librdkafka needs.
ARG BUILD_IMAGE=docker.io/library/rust:1.95-bookworm
# glibc and the system's certificate authorities, with no shell. Its glibc must be no older than the builder's.
ARG BASE_IMAGE=gcr.io/distroless/cc-debian12:nonroot
ARG BINARY=

FROM ${BUILD_IMAGE} AS build
ARG BIN=potok
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    CARGO_PROFILE_RELEASE_DEBUG=0 CARGO_PROFILE_RELEASE_STRIP=symbols cargo build --release --locked --bin "$BIN" \
    && cp "target/release/$BIN" /program

# Every program gets one name, so that the chart and the manual fit all of them.
FROM ${BASE_IMAGE} AS program
COPY --from=build /program /usr/local/bin/potok

FROM ${BASE_IMAGE} AS program-ready
ARG BINARY
COPY ${BINARY} /usr/local/bin/potok

FROM program${BINARY:+-ready}
USER 65532:65532
# After USER, so that the directory is that user's. Only it and /tmp need to be writable.
WORKDIR /var/lib/potok
ENV POTOK_STATE_DIR=/var/lib/potok POTOK_HTTP=0.0.0.0:9464
EXPOSE 9464
ENTRYPOINT ["/usr/local/bin/potok"]
CMD ["run", "/etc/potok/pipeline.yaml"]
