/* The longest stretches in which the chosen threads did not run, as in `report --by gap`. */
/* global describeThread, formatDuration, formatSeconds, html, shownName, spanText */
/* exported GapTable, describeGap, describeStack */

const MAX_GAPS = 100;
/** This many frames of a stack usually reach from a lock or a system call into the program. */
const FRAMES_NAMED = 6;

/** @param {Stretch} gap */
function describeGap({state}) {
    return {running: "Running", waiting: "Waiting", preempted: "Preempted",
        unsampled: "No samples"}[state];
}

/**
 * The innermost names of a sample's stack. The kernel's frames become one, since the scheduler's
 * are the same for every wait, and a short way through a library is named by its entry.
 * @param {Page} page
 * @param {number} record Or -1 for none.
 */
function describeStack(page, record) {
    const {callTree: {contexts: {frame, parent}, names, shownAs}, stored} = page;
    const {frames, leaves, records} = stored;
    /** @type {number[]} */
    const path = [];
    let context = record < 0 ? 0 : shownAs[leaves.context[records.leaf[record]]];
    for (; context && !frames.root[frame[context]]; context = shownAs[parent[context]])
        path.push(frame[context]);
    const user = Math.max(path.findIndex(id => !frames.inKernel[id]), 0);
    const outside = path.slice(user, user + FRAMES_NAMED + 1)
        .findIndex(id => frames.object[id] !== frames.object[path[user]]);
    const isLibrary = outside > 0 && stored.text(path[user], "kind") === "library";
    const first = isLibrary ? user + outside - 1 : user;
    return [...user ? ["kernel"] : [], ...path.slice(first, first + FRAMES_NAMED)
        .map(id => shownName(page, stored.columns.string(names[id])))];
}

class GapTable {
    /** @param {Page} page */
    constructor(page) {
        this.page = page;
        this.body = html("tbody");
        this.note = html("p");
        const labels = ["Start", "Length", "State", "Thread", "Last sample before", "First after"];
        this.element = html("div", {class: "panel"}, html("div", {class: "sheet"},
            html("table", {id: "gaps", class: "listing"}, html("thead", {}, html("tr", {},
                ...labels.map((label, at) => html("th", {class: at < 2 ? "number" : ""}, label)))),
            this.body), this.note));
    }

    /**
     * @param {Lane} lane
     * @param {Stretch} gap
     */
    makeRow(lane, gap) {
        const {page} = this;
        const start = html("button", {type: "button", class: "function",
            title: "Choose this time and thread"}, `${formatSeconds(gap.start)} s`);
        start.addEventListener("click",
            () => page.state.change({time: spanText(gap), threads: lane.id}));
        /** @type {(moment: number, side: "before" | "after") => HTMLElement} */
        const stackCell = (moment, side) => {
            const names = describeStack(page, page.threads.sampleNear(lane, moment, side));
            return html("td", {class: "stack", title: names.join("\n")}, names.join(" \u2190 "));
        };
        return html("tr", {}, html("td", {class: "number"}, start),
            html("td", {class: "number"}, formatDuration(gap.end - gap.start)),
            html("td", {}, html("i", {class: gap.state}), describeGap(gap).toLowerCase()),
            html("td", {title: describeThread(lane)}, `${lane.name} `,
                html("small", {}, `${lane.tid ?? ""}`)),
            stackCell(gap.start, "before"), stackCell(gap.end, "after"));
    }

    update() {
        const {selection, threads} = this.page;
        const {start, end} = selection.span();
        const gaps = selection.lanes.flatMap(lane => threads.gaps(lane, selection.event)
            .filter(gap => gap.end > start && gap.start < end).map(gap => ({lane, gap})));
        gaps.sort((a, b) => b.gap.end - b.gap.start - (a.gap.end - a.gap.start));
        this.body.replaceChildren(
            ...gaps.slice(0, MAX_GAPS).map(({lane, gap}) => this.makeRow(lane, gap)));
        this.note.textContent = !gaps.length ? "The chosen threads ran throughout." :
            gaps.length > MAX_GAPS ? `These are the longest ${MAX_GAPS} of ${gaps.length}.` : "";
    }
}
