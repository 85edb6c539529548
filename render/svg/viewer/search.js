/* A search in one tree: the frames that match, their share, and the boxes to step through. */
/* global Cost, formatCount, formatPercent */
/* exported Search, describeShare, findMatches */

/** A leaf-first tree can have millions of boxes. This many are looked at. */
const MAX_BOXES_SEARCHED = 300000;

/**
 * The boxes that match and lie inside no other that does, widest first.
 * @param {BoxTree} tree
 * @param {Matches} matches
 */
function findMatches(tree, matches) {
    const found = [];
    const waiting = [tree.root];
    for (let seen = 0; waiting.length && seen < MAX_BOXES_SEARCHED; seen++) {
        const box = /** @type {Box} */ (waiting.pop());
        if (matches.frames[box.frame]) {
            found.push(box);
            continue;
        }
        const inner = tree.children(box)
            .filter(child => child.size > 0 && tree.holds(child, matches));
        for (const child of inner.sort((a, b) => a.size - b.size))
            waiting.push(child);
    }
    found.sort((a, b) => b.size - a.size || a.start - b.start);
    return {found, isPartial: waiting.length > 0};
}

class Search {
    /**
     * @param {BoxTree} tree
     * @param {Set<number>} names The ids of those that match.
     */
    constructor(tree, names) {
        this.matches = tree.profile.matchNames(name => names.has(name));
        const {found, isPartial} = findMatches(tree, this.matches);
        this.found = found;
        this.isPartial = isPartial;
        this.current = -1;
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
 * The share of the stacks in which the tree shows a match, each counted once. A tree of callers
 * shows no callees, so they do not count there.
 * @param {BoxTree} tree
 * @param {Box} focus
 * @param {Matches} matches
 */
function describeShare(tree, focus, matches) {
    const {profile} = tree;
    /** @param {number} stack */
    const hasMatch = stack => matches.outermost[tree.leafOf(stack)] > 0;
    const totals = profile.events.map(() => new Cost());
    for (const stack of tree.order.filter(hasMatch))
        profile.addCost(totals[profile.stacks.event[stack]], stack);
    const shares = profile.events.map(({name, cost}, index) => {
        const {baseline, weight} = totals[index];
        if (profile.comparison) {
            return `${formatPercent(baseline, cost.baseline)} \u2192 ` +
                formatPercent(weight, profile.comparison.wholeAfter());
        }
        return formatPercent(weight, cost.weight) + (totals.length > 1 ? ` of ${name}` : "");
    }).join(", ");
    const event = tree.eventOf(focus);
    const shown = tree.cost(focus).weight;
    if (!event || profile.comparison || shown === event.cost.weight)
        return shares;
    const matched = tree.costWhere(focus, hasMatch).weight;
    return `${shares} (${formatPercent(matched, shown)} of this view)`;
}
