import { createRequire } from "node:module";

// The client's own copies, so that both ends agree on every class.
const fromClient = createRequire(createRequire(import.meta.url).resolve("@eventstore/db-client"));
export const grpc = fromClient("@grpc/grpc-js");
export const { StreamsService } = fromClient("../generated/streams_grpc_pb.js");
export const { ServerFeaturesService } = fromClient("../generated/serverfeatures_grpc_pb.js");
const { AppendResp, ReadResp, TombstoneResp } = fromClient("../generated/streams_pb.js");
const { Empty, StreamIdentifier, UUID } = fromClient("../generated/shared_pb.js");

const MOST_APPEND_BYTES = 1024 * 1024;

export function failure(code, details, trailers = {}) {
  const metadata = new grpc.Metadata();
  for (const [key, value] of Object.entries(trailers)) metadata.set(key, String(value));
  return Object.assign(new Error(details), { code: grpc.status[code], details, metadata });
}

export const streamOf = (options) => Buffer.from(options.getStreamIdentifier().getStreamName_asU8()).toString();
const identifier = (stream) => new StreamIdentifier().setStreamName(new TextEncoder().encode(stream));

function requireAlive(log, stream) {
  if (log.isGone(stream))
    throw failure("FAILED_PRECONDITION", `Event stream '${stream}' is deleted.`, {
      exception: "stream-deleted",
      "stream-name": stream,
    });
}

export function append(log, [header, ...messages]) {
  const options = header.getOptions();
  const stream = streamOf(options);
  const proposed = messages
    .map((message) => message.getProposedMessage())
    .map((message) => ({
      id: message.getId().getString(),
      type: message.getMetadataMap().get("type"),
      contentType: message.getMetadataMap().get("content-type"),
      data: Buffer.from(message.getData_asU8()),
      metadata: Buffer.from(message.getCustomMetadata_asU8()),
    }));
  if (proposed.some(({ id, type }) => !type || !/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(id)))
    throw failure("INVALID_ARGUMENT", "An event needs a type and a UUID.");
  if (
    proposed.reduce((sum, { data, metadata, type }) => sum + data.length + metadata.length + 2 * type.length, 0) >
    MOST_APPEND_BYTES
  )
    throw failure("INVALID_ARGUMENT", "Maximum append size exceeded.", {
      exception: "maximum-append-size-exceeded",
      "maximum-append-size": MOST_APPEND_BYTES,
    });
  requireAlive(log, stream);

  const length = options.hasAny() ? undefined : options.hasNoStream() ? 0 : Number(options.getRevision()) + 1;
  const stored = log.append(stream, proposed, length);
  const revision = log.entriesOf(stream).length - 1;
  if (stored) return new AppendResp().setSuccess(new AppendResp.Success().setCurrentRevision(String(revision)));
  const conflict = new AppendResp.WrongExpectedVersion();
  if (revision < 0) conflict.setCurrentNoStream(new Empty());
  else conflict.setCurrentRevision(String(revision));
  return new AppendResp().setWrongExpectedVersion(conflict);
}

export function tombstone(log, request) {
  const stream = streamOf(request.getOptions());
  requireAlive(log, stream);
  log.tombstone(stream);
  return new TombstoneResp();
}

function asResponse({ stream, revision, position, id, type, contentType, data, metadata }) {
  const recorded = new ReadResp.ReadEvent.RecordedEvent()
    .setId(new UUID().setString(id))
    .setStreamIdentifier(identifier(stream))
    .setStreamRevision(String(revision))
    .setCommitPosition(String(position))
    .setPreparePosition(String(position))
    .setCustomMetadata(metadata)
    .setData(data);
  recorded.getMetadataMap().set("type", type).set("content-type", contentType).set("created", "0");
  return new ReadResp().setEvent(new ReadResp.ReadEvent().setEvent(recorded).setCommitPosition(String(position)));
}

export function read(log, request) {
  const options = request.getOptions();
  if (options.hasSubscription()) throw failure("UNIMPLEMENTED", "The stand-in has no subscriptions.");
  const [forwards, count] = [options.getReadDirection() === 0, Number(options.getCount())];
  if (options.hasAll()) {
    const from = options.getAll();
    const position = from.hasStart() ? 0 : from.hasEnd() ? Infinity : Number(from.getPosition().getCommitPosition());
    const page = log.page(position, forwards, count);
    if (!page) throw failure("INVALID_ARGUMENT", "Trying to read from an invalid position.");
    return page.map(asResponse);
  }
  const from = options.getStream();
  const stream = streamOf(from);
  requireAlive(log, stream);
  const entries = log.entriesOf(stream);
  if (entries.length === 0)
    return [new ReadResp().setStreamNotFound(new ReadResp.StreamNotFound().setStreamIdentifier(identifier(stream)))];
  const revision = from.hasStart() ? 0 : from.hasEnd() ? entries.length : Number(from.getRevision());
  return (forwards ? entries.slice(revision) : entries.slice(0, revision + 1).reverse())
    .slice(0, count)
    .map(asResponse);
}
