# From the root of the repository:
#   docker build -f deploy/Dockerfile --build-arg VERSION="$(git describe --tags --always)" -t muster .
FROM --platform=$BUILDPLATFORM golang:1.26.8 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -o /out/muster \
      -ldflags "-s -w -X github.com/muster/muster/services/muster/internal/build.stamp=$VERSION" ./services/muster \
 && mkdir /out/data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/muster /usr/local/bin/muster
# For `up --data /data`. A new volume that is mounted there takes this owner.
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
WORKDIR /data
EXPOSE 4222 4280
ENTRYPOINT ["/usr/local/bin/muster"]
CMD ["serve", "--http", ":4280", "--log-format", "json"]
