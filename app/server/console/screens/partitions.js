// Each input's partitions: their lag, their watermarks, and which of them holds time back.

import { h } from "../dom.js";
import { ago, counted, moment, own, short, span, sum, whole } from "../format.js";
import { lagTone } from "../graph.js";
import { badge, bar, callout, card, code, empty, faint, table } from "../parts.js";

const MOST_HOLDERS = 3;
/** Some partition is always the last. It matters once it is this far behind the first. */
const NOTABLE = 10_000;

/**
 * How far a partition's time is behind that of its computation's first.
 * @param {Partition} partition
 * @param {Overview} status
 */
function behind({ computation, watermark }, { partitions }) {
  const marks = partitions.flatMap((each) =>
    each.computation === computation && !each.repartition ? (each.watermark ?? []) : [],
  );
  return watermark === null ? Number.POSITIVE_INFINITY : Math.max(watermark, ...marks) - watermark;
}

/** @param {Overview} status */
export function timeHolders(status) {
  const holders = status.partitions.filter(({ holds_time_back }) => holds_time_back);
  if (holders.length === 0) {
    const isIdle = status.partitions.some(({ idle }) => idle);
    return isIdle
      ? [
          callout("plain", "clock", [
            h("strong", {}, "No partition holds time back"),
            h("p", {}, "All are caught up and silent."),
          ]),
        ]
      : [];
  }
  return holders.slice(0, MOST_HOLDERS).map((holder) => {
    const { stream, partition, watermark, lag } = holder;
    const gap = behind(holder, status);
    const where =
      watermark === null
        ? "It has no watermark yet"
        : `Its watermark is ${span(status.at - watermark)} behind the clock`;
    const others = watermark !== null && gap >= 1_000 ? `, and ${span(gap)} behind the leading partition` : "";
    const why = lag > 0 ? `It has ${counted(lag, "offset")} to read.` : "It is caught up, and waits for newer events.";
    const text = [
      h("strong", {}, `Partition ${partition} of `, code(stream), " holds time back"),
      h("p", {}, `${where}${others}. ${why}`),
    ];
    return callout(gap >= NOTABLE ? "warn" : "plain", "clock", text);
  });
}

/**
 * @param {Partition[]} partitions Those of one input.
 * @param {Overview} status
 */
function input(partitions, status) {
  const { computation, stream, topic, repartition, timed } = /** @type {Partition} */ (partitions[0]);
  const rate = own(status.rates.inputs, `${computation}/${topic}`) ?? 0;
  const most = Math.max(...partitions.map(({ lag }) => lag), rate, 1);
  const rows = partitions.map((each) => {
    const owner = status.copies.find((copy) =>
      copy.status?.tasks.some(({ task, phase }) => task === each.partition && phase !== "standby"),
    );
    const isBlocked = status.problems.some(({ set_aside }) => set_aside?.startsWith(`${topic}:${each.partition}:`));
    const isSlow = lagTone(each.lag, rate / partitions.length) === "warn";
    const time =
      each.watermark === null
        ? faint("none yet")
        : [moment(each.watermark), " ", faint(ago(each.watermark, status.at))];
    return [
      h("strong", {}, each.partition),
      owner ? h("span", { class: "nowrap" }, owner.instance) : faint("none"),
      whole(each.position),
      whole(each.end),
      h(
        "span",
        { class: "gauge" },
        bar(each.lag / most, isBlocked ? "bad" : isSlow ? "warn" : "info"),
        h("span", {}, whole(each.lag)),
      ),
      timed && time,
      [
        isBlocked && badge("bad", "Bad record"),
        each.holds_time_back && badge(behind(each, status) >= NOTABLE ? "warn" : "plain", "Holds time back"),
        each.idle && badge("plain", "Idle"),
      ],
    ];
  });
  const lag = `lag ${whole(sum(partitions.map(({ lag }) => lag)))}${repartition ? " packs" : ""}`;
  const headings = ["Partition", "Copy", "#Position", "#End", "#Lag", timed ? "Watermark" : "_Watermark", "_Remarks"];
  const head = {
    title: [stream, faint(" → "), computation],
    note: topic !== stream && code(topic),
    tools: faint(`${short(rate)} messages/s · ${lag}`),
  };
  return card(head, table(`Partitions of ${stream} for ${computation}`, headings, rows, [8, 14, 11, 11, 16, 27]));
}

/** @type {ConsoleScreen} */
export function partitions(app) {
  return () => {
    const inputs = [
      ...Map.groupBy(app.status.partitions, ({ computation, topic }) => `${computation}/${topic}`).values(),
    ];
    return [
      h("div", { class: "stack" }, timeHolders(app.status)),
      inputs.map((partitions) => input(partitions, app.status)),
      inputs.length === 0 && empty("partitions", "No partitions yet", "They show once a copy has reached Kafka."),
    ];
  };
}
