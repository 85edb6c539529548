/* A search: the frames that match, their share, and the boxes to step through. */
/* global formatCount, formatPercent */
/* exported Search, describeShare */

/** A leaf-first tree can have millions of boxes. This many are looked at. */
const MAX_BOXES_SEARCHED = 300000;

class Search {
    /**
     * Text that is no regular expression, such as "operator(", is looked for as it is.
     * @param {BoxTree} tree
     * @param {string} pattern
     * @param {boolean} ignoreCase
     */
    constructor(tree, pattern, ignoreCase) {
        const flags = ignoreCase ? "i" : "";
        /** @type {RegExp} */
        let expression;
        try {
            expression = new RegExp(pattern, flags);
        } catch (notAnExpression) {
            expression = new RegExp(pattern.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), flags);
        }
        this.tree = tree;
        this.matches = tree.profile.matchNames(name => expression.test(name));
        /** @type {Box[]} The matches that lie inside no other, widest first. */
        this.found = [];
        this.current = -1;
        const waiting = [tree.root];
        for (let seen = 0; waiting.length && seen < MAX_BOXES_SEARCHED; seen++) {
            const box = /** @type {Box} */ (waiting.pop());
            if (this.matches.frames[box.frame]) {
                this.found.push(box);
                continue;
            }
            const inner = tree.children(box)
                .filter(child => child.size > 0 && tree.holds(child, this.matches));
            for (const child of inner.sort((a, b) => a.size - b.size))
                waiting.push(child);
        }
        this.isPartial = waiting.length > 0;
        this.found.sort((a, b) => b.size - a.size || a.start - b.start);
    }

    /** @param {1 | -1} direction */
    step(direction) {
        const count = this.found.length;
        if (!count)
            return null;
        const from = direction < 0 ? Math.max(this.current, 0) : this.current;
        this.current = (from + direction + count) % count;
        return this.found[this.current];
    }

    /** "3 of 57", or "57 frames" before the first step. */
    position() {
        const count = formatCount(this.found.length) + (this.isPartial ? "+" : "");
        if (this.current >= 0)
            return `${formatCount(this.current + 1)} of ${count}`;
        return count === "0" ? "no match" : count === "1" ? "1 frame" : `${count} frames`;
    }
}

/**
 * The share of the stacks that hold a match, each counted once.
 * @param {BoxTree} tree
 * @param {Box} focus
 * @param {Matches} matches
 */
function describeShare(tree, focus, matches) {
    const {profile} = tree;
    const shares = profile.events.map((event, index) => {
        const {total} = profile.costOf(matches, index);
        const before = event.cost.baseline ?
            `${formatPercent(total.baseline, event.cost.baseline)} \u2192 ` : "";
        const name = profile.events.length > 1 ? ` of ${event.name}` : "";
        return before + formatPercent(total.weight, event.cost.weight) + name;
    }).join(", ");
    const event = tree.eventOf(focus);
    const shown = tree.cost(focus).weight;
    if (!event || event.cost.baseline || shown === event.cost.weight)
        return shares;
    const matched = tree.costWhere(focus, node => matches.outermost[node] > 0).weight;
    return `${shares} (${formatPercent(matched, shown)} of this view)`;
}
