ARG BUILD_IMAGE=docker.io/library/node:26-alpine
ARG RUNTIME_IMAGE=docker.io/library/node:26-alpine

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN node scripts/build.ts /app

# The bundle needs nothing but Node: no node_modules, no sources.
FROM ${RUNTIME_IMAGE}
LABEL org.opencontainers.image.title="WatchPolicy" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /app /app
USER 65532:65532
ENTRYPOINT ["node", "/app/watchpolicy"]
CMD ["run"]
