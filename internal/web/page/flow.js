// Sums the tasks of each source and stage, and turns their totals into rates.

const RATE_SPAN = 10_000; // milliseconds; long enough to even out commits and windows

/** @typedef {{input: number, used: number, sent: number, results: number, late: number, dead: number}} Totals */
/** @typedef {{tasks: Task[], totals: Totals, rates?: Totals, lag: number, state: number, pressure?: number}} Flow */

/** @type {{at: number, totals: Map<string, Totals>}[]} */
let history = [];

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number | undefined} value
 */
export const sum = (items, value) => items.reduce((total, item) => total + (value(item) ?? 0), 0);

/**
 * @param {Job} job
 * @param {Application} application
 * @param {Instance} instance
 * @returns {Map<string, Flow>} By node.
 */
export function measure(job, application, instance) {
  const at = Date.parse(application.at);
  history = history.filter((sample) => sample.at < at && sample.at >= at - RATE_SPAN);
  const flows = new Map(job.nodes.filter((node) => node.kind !== "sink").map((node) => {
    const flow = flowOf(tasksOf(node, application, instance));
    const before = history[0]?.totals.get(node.id);
    if (before) flow.rates = ratesOf(before, flow.totals, (at - history[0].at) / 1000);
    return [node.id, flow];
  }));
  history.push({ at, totals: new Map([...flows].map(([id, flow]) => [id, flow.totals])) });
  return flows;
}

/**
 * Adds what only this instance knows of its own tasks to what Kafka knows of all.
 * @param {JobNode} node
 * @param {Application} application
 * @param {Instance} instance
 * @returns {Task[]}
 */
function tasksOf(node, application, instance) {
  const ofNode = (/** @type {Task} */ task) => task.kind === node.kind && task.name === node.name;
  const local = new Map((instance.tasks ?? []).filter(ofNode).map((task) => [task.partition, task]));
  return (application.tasks ?? []).filter(ofNode).map((task) => {
    const own = local.get(task.partition);
    return own ? { ...task, phase: own.phase, blocked: own.blocked, restore: own.restore, back_pressure: own.back_pressure ?? 0 } : task;
  });
}

/**
 * @param {Task[]} tasks
 * @returns {Flow}
 */
function flowOf(tasks) {
  const total = (/** @type {keyof Counts} */ name) => sum(tasks, (task) => task.progress?.counts[name]);
  const [used, late, dead] = [total("used"), total("late"), total("dead")];
  const pressures = tasks.flatMap((task) => task.back_pressure ?? []);
  return {
    tasks,
    totals: { input: used + late + dead + total("filtered") + total("tombstones"), used, sent: total("partials"), results: total("results"), late, dead },
    lag: sum(tasks, (task) => task.lag),
    state: sum(tasks, (task) => task.progress?.state_bytes),
    pressure: pressures.length ? Math.max(...pressures) : undefined,
  };
}

/**
 * @param {Totals} before
 * @param {Totals} after
 * @param {number} seconds
 */
function ratesOf(before, after, seconds) {
  const rates = { ...after };
  for (const name of /** @type {(keyof Totals)[]} */ (Object.keys(rates))) rates[name] = Math.max(after[name] - before[name], 0) / seconds;
  return rates;
}
