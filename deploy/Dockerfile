# From the repository's root: docker build -f deploy/Dockerfile -t anamnesis .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --release --locked --package anamnesis \
    && install -D target/release/anamnesis /out/usr/local/bin/anamnesis \
    && install -d -o 65532 -g 65532 -m 0700 /state/data /state/keys /state/models

# The C library and the public certificates, with no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /out /
COPY --from=build --chown=65532:65532 /state /var/lib/anamnesis
COPY LICENSE NOTICE.md /usr/share/doc/anamnesis/
ENV ANAMNESIS_DATA=/var/lib/anamnesis/data \
    ANAMNESIS_KEY_FILE=/var/lib/anamnesis/keys/root.key \
    ANAMNESIS_MODELS=/var/lib/anamnesis/models
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["anamnesis"]
CMD ["serve", "--listen", "0.0.0.0:8080"]
