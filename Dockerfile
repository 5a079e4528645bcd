# The gateway, for compose.yaml. The sandboxes' images are in images/, and the gateway builds those itself.
ARG BASE_IMAGE=node:24-trixie-slim

FROM ${BASE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build

FROM ${BASE_IMAGE}
COPY --from=build /app/package.json /app/
COPY --from=build /app/images /app/images
COPY --from=build /app/dist /app/dist
COPY deploy/berth.sh /usr/local/bin/berth
# The checkout's modes follow its user's umask, and the gateway may run as another user.
RUN chmod 755 /usr/local/bin/berth && chmod -R a+rX /app/package.json /app/images
ENV BERTH_HOST=0.0.0.0 BERTH_DATA_DIR=/data
EXPOSE 8818
ENTRYPOINT ["berth"]
CMD ["serve"]
