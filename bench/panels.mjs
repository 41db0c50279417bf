// Simulated panels. Each member has a private signal and a part of one that all share, so their errors overlap. It is
// right if the sum is above zero, and states a confidence by its size. The chance that a vote is right is known exactly.
import { drawOf, normalQuantile, tCdf } from "../dist/research/study/statistics.js";

const even = (size, skill) => Array(size).fill(skill);

/** `skills` and `topics` add to the signal. `shared` is the correlation, and `habit` the chance of a random confidence. */
export const PANELS = {
  "even, independent": { skills: even(3, 0.9), shared: 0.1 },
  "even, correlated": { skills: even(5, 1.1), shared: 0.6, topics: [-0.4, 0.4] },
  "uneven, correlated": { skills: [1.4, 1.1, 0.8, 0.5, 0.2], shared: 0.5, topics: [-0.5, 0, 0.5] },
  "uneven, four options": { skills: [1.2, 0.8, 0.4], shared: 0.4, prior: even(4, 0.25), topics: [-0.4, 0.6] },
  "one option likelier": { skills: [1.1, 0.9, 0.7], shared: 0.5, prior: [0.75, 0.25] },
  "idle confidences": { skills: [1.3, 1.2, 1, 0.9, 0.8, 0.7, 0.5], shared: 0.4, habit: 0.9, topics: [-0.3, 0.3] },
  "no confidences, even": { skills: even(5, 0.9), shared: 0.3, silent: true, topics: [-0.5, 0, 0.5] },
  "no confidences, uneven": {
    skills: [1.5, 1, 0.7, 0.4, 0.2],
    shared: 0.4,
    silent: true,
    topics: [-0.6, -0.2, 0.2, 0.6],
  },
};

const LEVELS = [0.6, 0.75, 0.85, 0.9, 0.95, 0.99];
const cutsOf = (seat) => [...LEVELS.map((_, level) => level * (0.3 + 0.1 * (seat % 3))), 40];
const normalCdf = (z) => tCdf(30_000, z);
const STEPS = Array.from({ length: 60 }, (_, step) => normalQuantile((step + 0.5) / 60));
const total = (values) => values.reduce((sum, value) => sum + value, 0);

function pick(chances, name) {
  const draw = drawOf(name);
  const place = chances.findIndex((_, at) => total(chances.slice(0, at + 1)) > draw);
  return place < 0 ? chances.length - 1 : place;
}

/** `size` threads as the rows of a table, and each thread's chance that its commonest answer is wrong. */
export function simulate(name, size) {
  const { skills, shared, topics = [0], prior = [0.5, 0.5], habit = 0.2, silent } = PANELS[name];
  /** A seat's chances of each level of confidence with a right answer, and then with a wrong one. */
  function turnsOf(mean, seat) {
    const cuts = cutsOf(seat);
    const within = (sign, low, high) =>
      normalCdf((high - sign * mean) / (1 - shared) ** 0.5) - normalCdf((low - sign * mean) / (1 - shared) ** 0.5);
    const random = silent ? 1 : habit;
    return [1, -1].flatMap((sign) =>
      LEVELS.map(
        (_, at) => (1 - random) * within(sign, cuts[at], cuts[at + 1]) + (random * within(sign, 0, 40)) / LEVELS.length,
      ),
    );
  }
  const turns = topics.map((ease) =>
    STEPS.map((step) => skills.map((skill, seat) => turnsOf(skill + ease + step * shared ** 0.5, seat))),
  );
  /** Most wrong answers fall for one trap. */
  const lures = (truth, trap) =>
    prior.map((_, option) => (option === truth ? 0 : 0.4 / (prior.length - 1) + (option === trap ? 0.6 : 0)));
  const worlds = prior.flatMap((chance, truth) =>
    [...prior.keys()]
      .filter((trap) => trap !== truth)
      .map((trap) => ({ truth, chance: chance / (prior.length - 1), lures: lures(truth, trap) })),
  );

  const rows = ["thread,member,answer,confidence,truth,topic"];
  const risks = new Map();
  for (let n = 0; n < size; n++) {
    const draw = (what, among) => Math.floor(drawOf(`${name} ${n} ${what}`) * among.length);
    const [topic, step] = [draw("topic", topics), draw("step", STEPS)];
    const world =
      worlds[
        pick(
          worlds.map(({ chance }) => chance),
          `${name} ${n} world`,
        )
      ];
    const said = skills.map((_, seat) => {
      const turn = pick(turns[topic][step][seat], `${name} ${n} turn ${seat}`);
      const answer = turn < LEVELS.length ? world.truth : pick(world.lures, `${name} ${n} lure ${seat}`);
      return { answer, level: turn % LEVELS.length };
    });
    const likelihood = ({ truth, chance, lures }) =>
      chance *
      total(
        turns[topic].map((seats) =>
          said.reduce(
            (product, { answer, level }, seat) =>
              product * (answer === truth ? seats[seat][level] : seats[seat][LEVELS.length + level] * lures[answer]),
            1,
          ),
        ),
      );
    const [vote] = [...Map.groupBy(said, ({ answer }) => answer)].sort(([, a], [, b]) => b.length - a.length)[0];
    risks.set(
      `t${n}`,
      total(worlds.filter(({ truth }) => truth !== vote).map(likelihood)) / total(worlds.map(likelihood)),
    );
    rows.push(
      ...said.map(
        ({ answer, level }, seat) =>
          `t${n},m${seat},o${answer},${silent ? "" : LEVELS[level]},o${world.truth},topic${topic}`,
      ),
    );
  }
  return { table: rows.join("\n"), risks };
}
