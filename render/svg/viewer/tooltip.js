/* A panel beside the pointer, and what it says about a box. */
/* global formatCount, formatDuration, formatPercent, formatSeconds, formatWeight, frameWeights */
/* global ROLE_SCRIPT, html, shorten */
/* exported Tooltip, BoxDescriber, describeSpan, describeThread */

const MAX_TOOLTIP_NAME_LENGTH = 2000;
const POINTER_DISTANCE = 14;

/** @typedef {[string, ...string[]]} TooltipRow A heading and its cells. */

/** @typedef {{name: string, costs: TooltipRow[], facts: TooltipRow[]}} TooltipText */

class Tooltip {
    constructor() {
        this.element = html("div", {id: "tooltip", role: "status", hidden: ""});
        /** @type {unknown} */
        this.subject = null;
    }

    hide() {
        this.element.hidden = true;
        this.subject = null;
    }

    /**
     * @param {unknown} subject
     * @param {() => TooltipText} describe Called only if the subject is new.
     * @param {number} x
     * @param {number} y
     */
    show(subject, describe, x, y) {
        const {element} = this;
        if (subject !== this.subject) {
            this.subject = subject;
            const {name, costs, facts} = describe();
            element.replaceChildren(
                html("div", {class: "name"}, shorten(name, MAX_TOOLTIP_NAME_LENGTH)),
                Tooltip.table("costs", costs), Tooltip.table("facts", facts.filter(row => row[1])));
        }
        element.hidden = false;
        const below = y + POINTER_DISTANCE;
        const fitsBelow = below + element.offsetHeight < window.innerHeight;
        const top = fitsBelow ? below : y - POINTER_DISTANCE - element.offsetHeight;
        const left = Math.min(x + POINTER_DISTANCE,
            window.innerWidth - element.offsetWidth - POINTER_DISTANCE);
        element.style.left = `${Math.max(left, 0)}px`;
        element.style.top = `${Math.max(top, 0)}px`;
    }

    /**
     * @param {string} style
     * @param {TooltipRow[]} rows
     */
    static table(style, rows) {
        return html("table", {class: style}, ...rows.map(([heading, ...cells]) =>
            html("tr", {}, html("th", {}, heading), ...cells.map(cell => html("td", {}, cell)))));
    }
}

/**
 * @param {number} start In nanoseconds from the first sample.
 * @param {number} end
 */
function describeSpan(start, end) {
    if (start === end)
        return `${formatSeconds(start)} s`;
    return `${formatSeconds(start)} to ${formatSeconds(end)} s (${formatDuration(end - start)})`;
}

/** @param {{name: string, pid: number | null, tid: number | null}} thread */
function describeThread({name, pid, tid}) {
    return [name, pid === null ? "" : `pid ${pid}`, tid === null ? "" : `tid ${tid}`]
        .filter(Boolean).join(", ");
}

/** Words the tooltip of one box. */
class BoxDescriber {
    /**
     * @param {Scene} scene
     * @param {Box} box
     */
    constructor({tree, focus}, box) {
        this.tree = tree;
        this.profile = tree.profile;
        this.focus = focus;
        this.box = box;
    }

    /** @returns {TooltipText} */
    describe() {
        const {box, profile} = this;
        if (!box.parent)
            return {name: "all", costs: this.costRows(), facts: []};
        return {name: profile.nameOf(box.frame), costs: this.costRows(),
            facts: [...this.timeRows(), ...this.frameRows()]};
    }

    /**
     * @param {number} weight
     * @param {number} samples
     * @param {number} whole
     * @param {string} unit
     */
    cells(weight, samples, whole, unit) {
        const amount = formatWeight(weight, this.profile.stored.decimals, unit);
        const count = samples ? formatWeight(samples, 0, "samples") : amount;
        return [formatPercent(weight, whole), amount, count === amount ? "" : count];
    }

    /**
     * The function's cost everywhere in the profile, or null if the box holds all of it.
     * @param {ProfileEvent} event
     */
    costOfAllCalls(event) {
        const {box, profile, tree} = this;
        if (!box.parent)
            return null;
        const namesakes = profile.matchNames(name => name === profile.names[box.frame]);
        const overall = profile.costOf(namesakes, profile.events.indexOf(event));
        /** @type {(a: Cost, b: Cost | null) => boolean} */
        const same = (a, b) => b !== null && a.weight === b.weight && a.baseline === b.baseline;
        const isAll = same(overall.total, tree.cost(box)) && same(overall.self, tree.selfCost(box));
        return isAll ? null : overall;
    }

    /** @returns {TooltipRow[]} */
    costRows() {
        const {box, focus, profile, tree} = this;
        const cost = tree.cost(box);
        const event = tree.eventOf(box);
        if (!event)
            return [["Total", `${formatCount(cost.samples)} samples`]];
        const overall = this.costOfAllCalls(event);
        if (profile.comparison)
            return this.changeRows(profile.comparison, overall);
        /** @type {(heading: string, part: Cost) => TooltipRow} */
        const row = (heading, part) =>
            [heading, ...this.cells(part.weight, part.samples, event.cost.weight, event.unit)];
        const rows = [row("Total", cost)];
        const self = tree.selfCost(box);
        if (self && box.parent)
            rows.push(row("Self", self));
        const shown = tree.cost(focus).weight;
        if (box.level > focus.level && tree.eventOf(focus) && shown < event.cost.weight)
            rows.push(["Of this view", formatPercent(cost.weight, shown)]);
        if (overall)
            rows.push(row("Total, all calls", overall.total), row("Self, all calls", overall.self));
        return rows;
    }

    /**
     * @param {Comparison} comparison
     * @param {{total: Cost, self: Cost} | null} overall
     * @returns {TooltipRow[]}
     */
    changeRows(comparison, overall) {
        /** @type {(heading: string, part: Cost | null) => TooltipRow[]} */
        const changeRow = (heading, part) => {
            if (!part)
                return [];
            const points = comparison.points(part);
            if (points === "0.00")
                return [[heading, "0.00 points"]];
            const factor = part.weight / (part.baseline * comparison.scale);
            const size = !part.weight ? "gone" :
                part.baseline ? `\u00d7${factor.toFixed(2)}` : "new";
            return [[heading, `${points} points`, size,
                comparison.isNoise(part) ? "within noise" : ""]];
        };
        const cost = this.tree.cost(this.box);
        const {whole, settings: {unitBefore, unitAfter, before, after}} = comparison;
        return [
            [before,
                ...this.cells(cost.baseline, cost.baselineSamples, whole.baseline, unitBefore)],
            [after, ...this.cells(cost.weight, cost.samples, comparison.wholeAfter(), unitAfter)],
            ...changeRow("Change", cost),
            ...changeRow("Change in self", this.tree.selfCost(this.box)),
            ...changeRow("Change, all calls", overall && overall.total),
            ...changeRow("Change in self, all calls", overall && overall.self),
        ];
    }

    /** @returns {TooltipRow[]} */
    timeRows() {
        const {box, profile: {axis, inTimeOrder, stacks, stored}, tree: {order}} = this;
        if (!inTimeOrder)
            return [];
        const [first, last] = [box.from, box.to - 1].map(at => stacks.record[order[at]]);
        const {thread} = /** @type {Run} */ (stored.runs.find(run => first < run.to));
        const {time} = stored.records;
        const span = axis ? describeSpan(box.start, box.start + box.size) :
            describeSpan(time[first], time[last]);
        return [["Time", stored.settings.hasTimes ? span : ""], ["Thread", describeThread(thread)]];
    }

    /** @returns {TooltipRow[]} */
    frameRows() {
        const {stored} = this.profile;
        const {kinds, methods, causes} = stored.settings;
        const weights = frameWeights(this.tree, this.box);
        const whole = [...weights.values()].reduce((a, b) => a + b);
        /**
         * The distinct texts of the frames, each with its weight, the heaviest first.
         * @param {(frame: number) => string} describe
         */
        const tally = describe => {
            /** @type {Map<string, number>} */
            const sums = new Map();
            for (const [frame, weight] of weights)
                sums.set(describe(frame), (sums.get(describe(frame)) || 0) + weight);
            return [...sums].filter(([text]) => text).sort((a, b) => b[1] - a[1]);
        };
        /** @param {(frame: number) => string} describe */
        const list = describe =>
            tally(describe).map(([text]) => shorten(text, MAX_TOOLTIP_NAME_LENGTH));
        const found = tally(frame => stored.text(frame, "cause"));
        return [
            ["Kind", [
                ...list(frame => stored.text(frame, "root") || kinds[stored.text(frame, "kind")]),
                ...list(frame => stored.frames.role[frame] > ROLE_SCRIPT ? "runtime" : ""),
                ...list(frame => stored.frames.inlined[frame] ? "inlined" : ""),
            ].join(", ")],
            ["Object", list(frame => stored.text(frame, "object")).join("\n")],
            ["Found by", tally(frame => methods[stored.text(frame, "method")])
                .map(([words, weight]) =>
                    weight < whole ? `${words}: ${formatPercent(weight, whole)}` : words)
                .join("\n")],
            ["Cause", found.map(([cause, weight]) =>
                `${causes[cause].summary}: ${formatPercent(weight, whole)}`).join("\n")],
            ["Advice", [...new Set(found.map(([cause]) => causes[cause].advice))].join("\n")],
        ];
    }
}
