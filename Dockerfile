# docker build -t doorstep . && docker run -p 127.0.0.1:8080:8080 -v doorstep:/data doorstep
# Behind a reverse proxy, set DOORSTEP_SERVER_TRUSTED_PROXIES to its address as the container sees it.
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /doorstep ./cmd/doorstep && mkdir /data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /doorstep /doorstep
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
WORKDIR /data
VOLUME /data
ENV DOORSTEP_SERVER_LISTEN=:8080
EXPOSE 8080
ENTRYPOINT ["/doorstep"]
CMD ["serve"]
