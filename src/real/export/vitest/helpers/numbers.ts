// Random draws, and the arithmetic that JavaScript lacks.

/** A remainder that is never negative. */
export function mod(dividend: number, divisor: number): number {
  const remainder = dividend % divisor;
  return remainder < 0 ? remainder + Math.abs(divisor) : Math.abs(remainder);
}

/** Includes both ends. */
export function between(low: number, high: number): number {
  return low + Math.floor(Math.random() * (high - low + 1));
}

export function pick(...options: number[]): number;
export function pick(...options: string[]): string;
export function pick(...options: boolean[]): boolean;
export function pick(...options: unknown[]): unknown {
  return options[between(0, options.length - 1)];
}

export function chance(probability: number): boolean {
  return Math.random() < probability;
}

export function uniform(low: number, high: number): number {
  return low + Math.random() * (high - low);
}

export function exponential(mean: number): number {
  return -mean * Math.log(1 - Math.random());
}

function standardNormal(): number {
  return Math.sqrt(exponential(2)) * Math.cos(uniform(0, 2 * Math.PI));
}

/** Is cut off at zero. */
export function normal(mean: number, deviation: number): number {
  return Math.max(0, mean + deviation * standardNormal());
}

export function lognormal(median: number, sigma: number): number {
  return median * Math.exp(sigma * standardNormal());
}

export function pareto(minimum: number, alpha: number): number {
  return minimum * Math.exp(exponential(1 / alpha));
}
