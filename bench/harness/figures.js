/**
 * @typedef {object} Figure A time in milliseconds, or a ratio.
 * @property {number} value
 * @property {"≥" | "≤"} [bound] Set if the true value is only known to lie on that side, as for an interrupted query.
 *
 * @typedef {Map<string, Figure>} Series Figures by query; one that was not run is absent.
 */

/** `dividend / divisor` for each query that both have. At most one of the two may hold bounds, and only lower ones. */
export function ratios(dividend, divisor) {
  const series = new Map();
  for (const [id, above] of dividend) {
    const below = divisor.get(id);
    if (below) series.set(id, { value: above.value / below.value, bound: above.bound ?? (below.bound && "≤") });
  }
  return series;
}

/** The lowest figure for each query that every series has. */
export function fastest([first, ...others]) {
  const series = new Map();
  for (const [id, figure] of first) {
    const figures = [figure, ...others.map((other) => other.get(id))];
    if (figures.every(Boolean)) series.set(id, figures.sort((a, b) => a.value - b.value)[0]);
  }
  return series;
}

/** The lowest of some speed-ups, as a series of one. */
export function worst(series) {
  return new Map([...series].sort(([, a], [, b]) => a.value - b.value).slice(0, 1));
}

export function select(series, keep) {
  return new Map([...series].filter(([id]) => keep(id)));
}

/** The geometric mean over all the figures of some series, if there are any. */
export function geometricMean(...series) {
  const figures = series.flatMap((one) => [...one.values()]);
  if (figures.length === 0) return undefined;
  const logSum = figures.reduce((sum, { value }) => sum + Math.log(value), 0);
  return { value: Math.exp(logSum / figures.length), bound: figures.find(({ bound }) => bound)?.bound };
}
