// The parts of the page that are plain lists and tables.

import { bar, byID, fill, html, table } from "./dom.js";
import { sum } from "./flow.js";
import { bytes, count, isTime, percent, rate, span, time } from "./format.js";

/** @import { Flow } from "./flow.js" */

/**
 * @param {string} text
 * @param {"good" | "warn" | "bad"} tone
 */
export function drawState(text, tone) {
  byID("state").textContent = text;
  byID("state").className = `badge ${tone}`;
}

/**
 * @param {Map<string, Flow>} flows
 * @param {Instance} instance
 */
export function drawFigures(flows, instance) {
  const all = [...flows.values()], sources = [...flows].flatMap(([id, flow]) => (id.startsWith("source/") ? [flow] : []));
  const figures = {
    input: rate(sources[0].rates && sum(sources, (flow) => flow.rates?.input)),
    lag: count(sum(sources, (flow) => flow.lag)),
    results: count(sum(all, (flow) => flow.totals.results)),
    late: count(sum(all, (flow) => flow.totals.late)),
    dead: count(sum(all, (flow) => flow.totals.dead)),
    state: bytes(sum(all, (flow) => flow.state)),
    commit: `${Math.round(instance.commit_time.last / 1e6)} ms`,
  };
  fill(byID("figures"), ...Object.entries(figures).map(([name, value]) => html("div", "", html("dt", "", name), html("dd", "", value))));
}

/** @param {Application} application */
export function drawWaits(application) {
  fill(byID("waits"), ...application.queries.flatMap((query) => [
    html("strong", "", html("i", query.stalled ? "dot warn" : "dot good"), query.name),
    html("span", "", ...(query.stalled ? [html("span", "badge warn", "stalled"), " "] : []), query.waits),
  ]));
}

/**
 * @param {JobNode[]} nodes
 * @param {Map<string, Flow>} flows
 * @param {number} now
 */
export function drawPartitions(nodes, flows, now) {
  const parent = byID("partitions");
  nodes.filter((node) => node.kind !== "sink").forEach((node, i) => {
    const card = parent.children[i] ?? parent.appendChild(html("div", "card", html("h3", "", node.name, " ", html("small", "", node.kind)), html("div", "scroll")));
    const stateful = node.kind === "stage";
    const columns = [{ name: "#" }, { name: "watermark" }, ...["behind", "lag", ...(stateful ? ["state"] : [])].map((name) => ({ name, numeric: true })), { name: "" }];
    fill(card.children[1], table(columns, (flows.get(node.id)?.tasks ?? []).map((task) => [
      String(task.partition),
      time(task.watermark),
      isTime(task.watermark) ? span(now - task.watermark) : "",
      count(task.lag),
      ...(stateful ? [bytes(task.progress?.state_bytes ?? 0)] : []),
      noteOn(task),
    ])));
  });
}

/**
 * Tells of a task that is not simply running.
 * @param {Task} task
 */
function noteOn({ restore, blocked, phase, owner, progress }) {
  if (restore) {
    const share = (restore.at - restore.from) / Math.max(restore.to - restore.from, 1);
    return html("span", "pressure warn", "restoring", bar(share), percent(share));
  }
  if (blocked) return html("span", "bad", blocked);
  if (phase && phase !== "running") return html("span", "warn", phase);
  if (!owner) return html("span", "warn", "unassigned");
  return html("span", "muted", progress?.idle ? "idle" : "");
}

/**
 * @param {Application} application
 * @param {Instance} instance
 */
export function drawMembers(application, instance) {
  const members = application.members ?? [];
  byID("scope").textContent = members.length > 1 ? `those of this instance, one of ${members.length}` : "";
  fill(byID("members"), table(["instance", "address", "mode", "tasks"].map((name) => ({ name })), members.map((member) => [
    html("span", "", member.instance, " ", member.instance === instance.instance ? html("span", "badge", "this one") : ""),
    member.address ?? member.host,
    member.superseded ? html("span", "warn", "superseded by a newer job") : member.mode,
    String(member.tasks?.length ?? 0),
  ])));
}

/**
 * @param {HTMLElement} parent
 * @param {Shown[]} records Oldest first.
 */
export function drawRejected(parent, records) {
  const entries = records.toReversed().map(({ headers, at, key, value, truncated }) => {
    const header = (/** @type {string} */ name) => headers?.[`aggsvc-${name}`];
    const origin = { topic: header("topic"), partition: header("partition"), offset: header("offset"), query: header("query"), key };
    const facts = Object.entries(origin).flatMap(([name, text]) => (text ? [`${name} ${text}`] : []));
    return html("div", "reject",
      html("div", "", header("reason") ?? ""),
      html("div", "muted", [time(Date.parse(at)), ...facts].join(" · ")),
      html("pre", "", value ?? "no value", truncated ? "…" : ""));
  });
  fill(parent, ...(entries.length ? entries : [html("p", "empty", "None.")]));
}
