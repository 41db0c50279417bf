# From the project's root: docker build -f infra/Dockerfile -t council-ledger .
FROM node:26-slim AS build
WORKDIR /app
COPY . .
# Installing also builds, through the prepare script.
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:26-slim
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/package.json /app/package.json
COPY --from=build /app/dist /app/dist
COPY --from=build /app/schemas /app/schemas
COPY --from=build /app/examples /app/examples
RUN ln -s /app/dist/cli/main.js /usr/local/bin/council && install -d -o node -g node /data
ENV NODE_ENV=production
USER node
WORKDIR /data
ENTRYPOINT ["council"]
CMD ["--help"]
