# A static binary in an empty image. The time zone database is compiled in.
FROM rust:1.100-alpine AS build
RUN apk add --no-cache musl-dev
WORKDIR /src
COPY . .
RUN cargo build --release --locked --bin tieout \
    && mkdir -p /image/var/tmp /image/data \
    && chmod 1777 /image/var/tmp \
    && cp target/release/tieout /image/tieout

FROM scratch
# Temporary files go to /var/tmp, which any user may write to.
COPY --from=build /image/ /
WORKDIR /data
ENTRYPOINT ["/tieout"]
