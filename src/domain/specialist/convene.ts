import { checked } from "../check.js";
import { listed, quoted, refuse } from "../errors.js";
import { notConvened, type Sequel } from "../protocol.js";
import { checkRoster, seatsOf } from "../roster.js";
import type { Settings } from "../settings.js";
import { type Data, MAX_MEMBERS } from "../vocabulary.js";
import { briefSchema, type Route, type Specialist } from "./schemas.js";

export const ADVERSARY = "opus-adversary";

const content: Route = { specialists: ["seo", "geo-optimization", "eeat", "brand-guardian"] };

export const defaultRouting: Readonly<Record<string, Route>> = {
  content,
  "landing-page": content,
  campaign: { owner: "marketing-orchestrator", specialists: ["seo", "geo-optimization", "eeat"] },
  video: { owner: "video-director", specialists: ["heygen-director", "remotion-designer", "brand-guardian"] },
  visual: { specialists: ["remotion-designer", "design-board", "brand-guardian"] },
  "fact-claim": { specialists: ["source-ingest", "eeat", "brand-guardian"] },
};

type Facts = Specialist["brief"];

function routeFor(taskType: string | null | undefined, settings: Settings): Route {
  // An empty table configures nothing, as an empty policy does.
  const routing = settings.routing && Object.keys(settings.routing).length > 0 ? settings.routing : defaultRouting;
  const route = taskType != null && Object.hasOwn(routing, taskType) ? routing[taskType] : undefined;
  if (route) return route;
  const fault = taskType == null ? "No one is consulted" : `No specialists are known for ${quoted(taskType)}`;
  return refuse(
    "ROSTER_INVALID",
    `${fault}. Name specialists, or one of these taskTypes: ${listed(Object.keys(routing))}.`,
    "data.taskType",
  );
}

export function convene(data: Data, settings: Settings): { facts: Facts; sequel: Sequel } {
  const brief = checked(briefSchema, data);
  const coordination = brief.coordination ?? "centralized";
  if (coordination === "independent" && (brief.highStakes || brief.strategic)) {
    refuse(
      "INVALID_COMMAND",
      "High-stakes or strategic work needs a fold-back. Use centralized coordination.",
      "data.coordination",
    );
  }
  const route = brief.specialists?.length ? undefined : routeFor(brief.taskType, settings);
  const seats = seatsOf(route?.specialists ?? brief.specialists);
  const marked = seats.some(({ disconfirming }) => disconfirming);
  const roster: Facts["roster"] = seats.map(({ id, disconfirming }, place) => ({
    id,
    disconfirming: marked ? disconfirming === true : place === seats.length - 1,
  }));
  if (brief.highStakes) roster.push({ id: ADVERSARY, disconfirming: false, adversary: true });
  checkRoster(roster, 1, MAX_MEMBERS, "data.specialists");
  const owner = brief.owner ?? route?.owner;
  if (roster.some(({ id }) => id === owner)) {
    refuse(
      "ROSTER_INVALID",
      `${owner} owns the artifact and cannot also review it. Take it off the roster.`,
      "data.owner",
    );
  }
  return {
    facts: {
      roster,
      route,
      lensAssigned: (!route && !marked) || undefined,
      coordination,
      strategic: brief.strategic ?? false,
    },
    sequel:
      seats.length === 1
        ? notConvened("single-domain")
        : { opens: { type: "propose", round: 1, actors: seats.map(({ id }) => id) } },
  };
}

export const settingsOf = ({ route }: Facts, { taskType }: Data): Settings =>
  route ? { routing: { [String(taskType)]: route } } : {};
