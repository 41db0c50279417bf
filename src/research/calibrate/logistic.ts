export interface Sample {
  /** Its features that are not zero: their columns and their values. */
  readonly columns: readonly number[];
  readonly values: readonly number[];
  readonly right: boolean;
}

const TOLERANCE = 1e-4;

function dot(a: Float64Array, b: Float64Array): number {
  let total = 0;
  for (let at = 0; at < a.length; at++) total += (a[at] as number) * (b[at] as number);
  return total;
}

const plus = (a: Float64Array, factor: number, b: Float64Array): Float64Array =>
  a.map((value, at) => value + factor * (b[at] as number));

/** `vector` plus each sample's features, times a factor that depends on their product with `vector`. */
function withSamples(
  vector: Float64Array,
  samples: readonly Sample[],
  factorOf: (product: number, row: number) => number,
): Float64Array {
  const result = vector.slice();
  samples.forEach(({ columns, values }, row) => {
    let product = 0;
    for (let at = 0; at < columns.length; at++)
      product += (vector[columns[at] as number] as number) * (values[at] as number);
    const factor = factorOf(product, row);
    for (let at = 0; at < columns.length; at++)
      (result[columns[at] as number] as number) += factor * (values[at] as number);
  });
  return result;
}

/** Solves `times(x) = target` by conjugate gradients, as closely as one step of Newton's method needs. */
function solve(times: (vector: Float64Array) => Float64Array, target: Float64Array): Float64Array {
  let x: Float64Array = new Float64Array(target.length);
  let [residual, direction] = [target, target];
  const enough = dot(target, target) * TOLERANCE;
  for (let step = 0, size = dot(target, target); step < 100 && size > enough; step++) {
    const image = times(direction);
    const length = size / dot(direction, image);
    x = plus(x, length, direction);
    residual = plus(residual, -length, image);
    const before = size;
    size = dot(residual, residual);
    direction = plus(residual, size / before, direction);
  }
  return x;
}

/** Logistic regression with a standard normal prior on each weight. Scale a feature to give its weight another prior. */
export function fitLogistic(samples: readonly Sample[], width: number): Float64Array {
  let weights: Float64Array = new Float64Array(width);
  const curvature = new Float64Array(samples.length);
  for (let step = 0; step < 30; step++) {
    const gradient = withSamples(weights, samples, (score, row) => {
      const chance = 1 / (1 + Math.exp(-score));
      curvature[row] = chance * (1 - chance);
      return chance - Number(samples[row]?.right);
    });
    if (dot(gradient, gradient) < TOLERANCE) break;
    const hessianTimes = (vector: Float64Array): Float64Array =>
      withSamples(vector, samples, (product, row) => product * (curvature[row] as number));
    weights = plus(weights, -1, solve(hessianTimes, gradient));
  }
  return weights;
}
