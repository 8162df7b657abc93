FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS
ARG TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags="-s -w" -o /tamis ./cmd/tamis \
 && mkdir -p /writable/state /writable/tmp

# There is no shell and no Node here. For stdio servers, see docs/install.md.
FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532:65532 /writable/state /var/lib/tamis
COPY --from=build --chown=65532:65532 /writable/tmp /tmp
COPY --from=build /tamis /usr/local/bin/tamis
USER 65532:65532
ENV TAMIS_STATE_DIR=/var/lib/tamis
WORKDIR /etc/tamis
VOLUME /var/lib/tamis
EXPOSE 8787
ENTRYPOINT ["/usr/local/bin/tamis"]
CMD ["serve", "--listen", "0.0.0.0:8787"]
