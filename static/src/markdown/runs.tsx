/**
 * Splits a long series of nodes into runs, each in an element of its own. While the series grows,
 * Preact and the browser's layout then visit the last run only.
 */

import { Component, type ComponentChild, h } from "preact";

export const RUN = 32;
const RUNS_A_GROUP = 8;

interface Props<T> {
  tag: string;
  items: T[];
  start: number;
  draw(item: T, index: number): ComponentChild;
}

class Run<T> extends Component<Props<T>> {
  override shouldComponentUpdate({ items }: Props<T>): boolean {
    const held = this.props.items;
    return items.length !== held.length || items.some((item, index) => item !== held[index]);
  }

  override render({ tag, items, start, draw }: Props<T>) {
    const children = items.map((item, index) => draw(item, start + index));
    return h(tag, tag === "tbody" ? null : { role: "none" }, children);
  }
}

export function runsOf<T>(tag: string, items: T[], draw: Props<T>["draw"], from = 0, length = RUN) {
  const runs = [];
  for (let start = from; start < items.length; start += length) {
    const run = items.slice(start, start + length);
    runs.push(<Run key={start} tag={tag} items={run} start={start} draw={draw} />);
  }
  return runs;
}

/** The first run needs no element, so a text of usual length has none. The others come in groups. */
export function inRuns<T>(tag: string, items: T[], draw: Props<T>["draw"], length = RUN) {
  const runs = runsOf(tag, items, draw, length, length);
  return [items.slice(0, length).map(draw), runsOf(tag, runs, (run) => run, 0, RUNS_A_GROUP)];
}
