FROM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
# With .git, which gives the version.
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /eddy ./cmd/eddy && mkdir /data

FROM gcr.io/distroless/static-debian13:nonroot
COPY --from=build /eddy /usr/local/bin/eddy
COPY --from=build --chown=65532:65532 /data /data
VOLUME /data
EXPOSE 7070
ENTRYPOINT ["/usr/local/bin/eddy"]
CMD ["serve", "/project", "--data", "/data", "--listen", ":7070", "--tls-cert", "/tls/cert.pem", "--tls-key", "/tls/key.pem"]
