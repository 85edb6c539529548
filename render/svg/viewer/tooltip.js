/* What is known about a box, beside the pointer. */
/* global CalleeTree, html, formatCount, formatPercent, formatWeight, shorten */
/* exported Tooltip */

const MAX_TOOLTIP_NAME_LENGTH = 2000;
const POINTER_DISTANCE = 14;

/** @typedef {[string, ...string[]]} TooltipRow A heading and its cells. */

class Tooltip {
    /**
     * @param {Settings} settings
     * @param {Profile} profile
     * @param {Comparison | null} comparison
     */
    constructor(settings, profile, comparison) {
        this.settings = settings;
        this.profile = profile;
        this.comparison = comparison;
        this.element = html("div", {id: "tooltip", role: "status", hidden: ""});
        /** @type {Box | null} */
        this.box = null;
    }

    hide() {
        this.element.hidden = true;
        this.box = null;
    }

    /**
     * @param {Scene} scene
     * @param {Box} box
     * @param {number} x
     * @param {number} y
     */
    show(scene, box, x, y) {
        const {element} = this;
        if (box !== this.box) {
            this.box = box;
            const name = shorten(scene.nameOf(box), MAX_TOOLTIP_NAME_LENGTH);
            element.replaceChildren(html("div", {class: "name"}, name),
                Tooltip.table("costs", this.costRows(scene, box)),
                Tooltip.table("facts", box.parent ? this.factRows(scene.tree, box) : []));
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

    /**
     * @param {number} weight
     * @param {number} samples
     * @param {number} whole
     * @param {string} unit
     */
    cells(weight, samples, whole, unit) {
        const amount = formatWeight(weight, this.profile.decimals, unit);
        const count = samples ? formatWeight(samples, 0, "samples") : amount;
        return [formatPercent(weight, whole), amount, count === amount ? "" : count];
    }

    /**
     * @param {Scene} scene
     * @param {Box} box
     * @returns {TooltipRow[]}
     */
    costRows({tree, focus}, box) {
        const cost = tree.cost(box);
        const event = tree.eventOf(box);
        if (!event)
            return [["Total", `${formatCount(cost.samples)} samples`]];
        if (this.comparison)
            return this.changeRows(this.comparison, cost, tree.selfCost(box));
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
        if (!box.parent)
            return rows;
        const names = this.profile.frames.name;
        const namesakes = this.profile.match(frame => names[frame] === names[box.frame]);
        const overall = this.profile.costOf(namesakes, this.profile.events.indexOf(event));
        if (!self || overall.total.weight > cost.weight || overall.self.weight > self.weight)
            rows.push(row("Total, all calls", overall.total), row("Self, all calls", overall.self));
        return rows;
    }

    /**
     * @param {Comparison} comparison
     * @param {Cost} cost
     * @param {Cost | null} self
     * @returns {TooltipRow[]}
     */
    changeRows(comparison, cost, self) {
        /** @type {(heading: string, part: Cost) => TooltipRow} */
        const changeRow = (heading, part) => {
            const change = 100 * comparison.change(part);
            const factor = part.weight / (part.baseline * comparison.scale);
            const size = !part.weight ? "gone" :
                part.baseline ? `\u00d7${factor.toFixed(2)}` : "new";
            if (Math.abs(change) < 1e-9)
                return [heading, "0.00%"];
            return [heading, `${change > 0 ? "+" : ""}${change.toFixed(2)}%`, size,
                comparison.isNoise(part) ? "within noise" : ""];
        };
        const {whole, settings: {unitBefore, unitAfter}} = comparison;
        return [
            ["Before",
                ...this.cells(cost.baseline, cost.baselineSamples, whole.baseline, unitBefore)],
            ["After", ...this.cells(cost.weight, cost.samples, whole.weight, unitAfter)],
            changeRow("Change", cost),
            ...self ? [changeRow("Change in self", self)] : [],
        ];
    }

    /**
     * The ways in which a node's frames were found, each with its share if there are several.
     * @param {number} node
     */
    methodShares(node) {
        const {profile, settings} = this;
        const weights = profile.frameWeightsAt(node);
        /** @type {Map<string, number>} */
        const methods = new Map();
        profile.framesAt(node).forEach((frame, at) => {
            const words = settings.methods[profile.text(frame, "method")];
            if (words)
                methods.set(words, (methods.get(words) || 0) + weights[at]);
        });
        const whole = weights.reduce((a, b) => a + b);
        return [...methods].sort((a, b) => b[1] - a[1]).map(([words, weight]) =>
            weight < whole ? `${words}: ${formatPercent(weight, whole)}` : words).join("\n");
    }

    /**
     * @param {BoxTree} tree
     * @param {Box} box
     * @returns {TooltipRow[]}
     */
    factRows(tree, box) {
        const {profile, settings} = this;
        const frames = tree.framesOf(box);
        const isWholeNode = tree instanceof CalleeTree && !tree.inTimeOrder && !this.comparison;
        /** @type {(describe: (frame: number) => string[]) => string} */
        const list = describe => [...new Set(frames.flatMap(describe))].filter(Boolean)
            .map(text => shorten(text, MAX_TOOLTIP_NAME_LENGTH)).join("\n");
        /** @type {TooltipRow[]} */
        const rows = [
            ["Kind", list(frame => [
                profile.text(frame, "root") || settings.kinds[profile.text(frame, "kind")],
                profile.frames.inlined[frame] ? "inlined" : "",
            ]).replace(/\n/g, ", ")],
            ["Object", list(frame => [profile.text(frame, "object")])],
            ["Found by", isWholeNode ? this.methodShares(box.node) :
                list(frame => [settings.methods[profile.text(frame, "method")]])],
            ["Cause", list(frame => [settings.causes[profile.text(frame, "cause")]])],
        ];
        return rows.filter(row => row[1]);
    }
}
